#include <math.h>
#include <string.h>

#include "runner.h"

static void each_variable_has_its_own_value(void **state) {
  TfoScope *s = *state;
  TfoOutput a = tfo_var_new(s, "a", TFO_FLOAT, TFO_SHAPE(2), TFO_ZEROS);
  TfoOutput b = tfo_var_new(s, "b", TFO_FLOAT, TFO_SHAPE(2), TFO_ONES, .scale = 3);
  run_op(s, tfo_var_assign(s, a, tfo_f32s(s, TFO_FLOATS(1, 2))));
  run_op(s, tfo_var_add(s, a, tfo_f32s(s, TFO_FLOATS(10, 10))));
  assert_variable(s, a, "float[2] [11, 12]");
  assert_variable(s, b, "float[2] [3, 3]");
}

static void variables_hold_any_plain_dtype(void **state) {
  TfoScope *s = *state;
  assert_variable(s, tfo_var_new(s, "n", TFO_INT64, TFO_SCALAR, TFO_ONES), "int64[] 1");
  assert_variable(s, tfo_var_new(s, "b", TFO_BOOL, TFO_SHAPE(1), TFO_ZEROS), "bool[1] [false]");
  assert_variable(s, tfo_var_new(s, "t", TFO_STRING, TFO_SHAPE(1), TFO_ZEROS), "string[1] [\"\"]");
  TfoOutput half = tfo_var_new(s, "h", TFO_HALF, TFO_SHAPE(0, 2), TFO_HE_NORMAL);
  TfoTensor *empty = variable_value(s, half);
  assert_int_equal(tfo_tensor_count(empty), 0);
  tfo_tensor_free(empty);
}

static void names_follow_sub_scopes_and_are_never_numbered(void **state) {
  TfoScope *s = *state;
  TfoOutput w = tfo_var_new(tfo_scope_sub(s, "layer"), "w", TFO_FLOAT, TFO_SHAPE(2, 3), TFO_ZEROS);
  TfoScope *again = tfo_scope_sub(s, "layer");
  TfoOutput b = tfo_var_from(again, "b", tfo_f32(s, 1), .trainable = false);
  assert_string_equal(tfo_var_name(w), "layer/w");
  assert_string_equal(tfo_var_name(b), "layer/b");
  assert_ptr_equal(tfo_var_find(s, "layer/b").op, b.op);
  assert_int_equal(tfo_var_spec(w).dtype, TFO_FLOAT);
  assert_int_equal(tfo_var_spec(w).shape.dims[1], 3);

  assert_null(tfo_var_from(again, "w", tfo_f32(s, 1)).op);
  assert_scope_fails(s, TFO_ALREADY_EXISTS, "'layer/w' is taken");
  tfo_var_find(s, "w");
  assert_scope_fails(s, TFO_NOT_FOUND, "no variable 'w'");

  tfo_var_new(s, "count", TFO_INT32, TFO_SCALAR, TFO_ZEROS);
  assert_int_equal(tfo_var_all(s).count, 3);
  assert_int_equal(tfo_var_trainable(s).count, 1);
  assert_ptr_equal(tfo_var_trainable(s).data[0].op, w.op);
}

static void a_name_need_not_suit_an_op(void **state) {
  TfoScope *s = *state;
  tfo_identity(s, tfo_f32(s, 0), .name = "x");
  const char *names[] = {"x", "größe: 1", "_private"};
  for (size_t i = 0; i < 3; i++) {
    TfoOutput v = tfo_var_from(s, names[i], tfo_i32(s, 7));
    assert_string_equal(tfo_var_name(v), names[i]);
    assert_variable(s, v, "int32[] 7");
  }
}

static void an_initial_value_may_read_earlier_variables(void **state) {
  TfoScope *s = *state;
  TfoOutput last = tfo_var_from(s, "first", tfo_f32(s, 1));
  for (char name[] = "a"; name[0] < 'f'; name[0]++)
    last = tfo_var_from(s, name, tfo_mul(s, tfo_var_read(s, last), tfo_f32(s, 2)));
  assert_variable(s, last, "float[] 32");
}

static void an_initial_value_waits_for_the_deepest_that_it_reads(void **state) {
  TfoScope *s = *state;
  TfoOutput a = tfo_var_from(s, "a", tfo_f32(s, 1));
  TfoOutput b = tfo_var_from(s, "b", tfo_add_v2(s, tfo_var_read(s, a), tfo_f32(s, 1)));
  TfoOutput shared = tfo_read_variable_op(s, tfo_identity(s, b), TFO_FLOAT);
  TfoOutput c = tfo_var_from(s, "c", tfo_square(s, shared));
  TfoOutput d = tfo_var_from(s, "d", tfo_f32(s, 10));
  TfoOutputs terms = TFO_OUTPUTS(tfo_var_read(s, d), tfo_var_read(s, c), shared);
  assert_variable(s, tfo_var_from(s, "sum", tfo_add_n(s, terms)), "float[] 16");
}

static void a_long_line_of_initial_values_starts_from_what_has_a_value(void **state) {
  TfoScope *s = *state;
  TfoOutput older = tfo_var_from(s, "first", tfo_i32(s, 7)), last = older;
  run_op(s, tfo_var_assign(s, older, tfo_i32(s, 1)));
  for (char name[] = "a"; name[0] <= 't'; name[0]++) {
    TfoOutput read = tfo_read_variable_op(s, tfo_identity(s, older), TFO_INT32);
    TfoOutput sum = tfo_add_v2(s, read, tfo_var_read(s, last));
    older = last;
    last = tfo_var_from(s, name, tfo_ensure_shape(s, sum, TFO_SCALAR));
  }
  assert_variable(s, last, "int32[] 17711"); /* the 22nd Fibonacci number */
}

static void an_initial_value_that_writes_keeps_its_turn(void **state) {
  TfoScope *s = *state;
  TfoOutput count = tfo_var_from(s, "count", tfo_f32(s, 1));
  TfoOutput first = tfo_var_from(s, "first", tfo_var_read(s, count));
  TfoOutput before =
      tfo_var_from(s, "before", tfo_add_v2(s, tfo_var_read(s, first), tfo_var_read(s, count)));
  TfoOp *add = tfo_var_add(s, count, tfo_f32(s, 10));
  tfo_var_from(s, "writer", tfo_identity(s, tfo_f32(s, 0), .control_inputs = TFO_OPS(add)));
  TfoOutput after = tfo_var_from(s, "after", tfo_var_read(s, count));
  assert_variable(s, before, "float[] 2");
  assert_variable(s, after, "float[] 11");
}

static void an_initial_value_may_read_a_variable_by_its_shared_name(void **state) {
  TfoScope *s = *state;
  TfoOutput a = tfo_var_from(s, "a", tfo_f32(s, 3));
  tfo_var_from(s, "b", tfo_neg(s, tfo_var_read(s, a)));
  TfoOutput twin = tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .shared_name = "b");
  assert_variable(s, tfo_var_from(s, "c", tfo_read_variable_op(s, twin, TFO_FLOAT)), "float[] -3");
}

static void initializing_leaves_alone_what_has_a_value(void **state) {
  TfoScope *s = *state;
  TfoOutput old = tfo_var_from(s, "old", tfo_f32(s, 1));
  run_op(s, tfo_var_assign(s, old, tfo_f32(s, 2)));
  TfoOutput added = tfo_var_from(s, "added", tfo_f32(s, 3));
  assert_variable(s, added, "float[] 3");
  assert_variable(s, old, "float[] 2");

  TfoSession *other;
  TfoTensor *value;
  TfoOutput read = tfo_var_read(s, old);
  assert_ok(tfo_session_new(s, NULL, &other));
  assert_fails(tfo_session_run(other, TFO_NO_FEEDS, TFO_OUTPUTS(read), TFO_NO_OPS, &value),
               TFO_FAILED_PRECONDITION, "old");
  assert_ok(tfo_var_initialize(other));
  assert_ok(tfo_session_run(other, TFO_NO_FEEDS, TFO_OUTPUTS(read), TFO_NO_OPS, &value));
  assert_tensor(value, "float[] 1");
  tfo_session_free(other);
}

static void gather_reads_rows(void **state) {
  TfoScope *s = *state;
  TfoOutput table = tfo_var_from(s, "table", tfo_f32s(s, TFO_FLOATS(10, 11, 12)));
  assert_tensor(value_of(s, tfo_var_gather(s, table, tfo_i64s(s, TFO_INTS(2, 0, 2)))),
                "float[3] [12, 10, 12]");
}

static void count_calls(TfoScope *body, TfoOutputs args, void *user) {
  TfoOutput calls = tfo_var_new(body, "calls", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS);
  tfo_var_add(body, calls, tfo_f32(body, 1));
  tfo_var_add(body, *(TfoOutput *)user, args.data[0]);
  tfo_function_return(body, TFO_OUTPUTS(tfo_var_read(body, calls)));
}

static void function_bodies_use_and_make_variables(void **state) {
  TfoScope *s = *state;
  TfoOutput sum = tfo_var_from(s, "sum", tfo_f32(s, 100));
  TfoFunction *count =
      tfo_function(s, "count", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), count_calls, &sum);
  TfoOutputs five = TFO_OUTPUTS(tfo_f32(s, 5));
  assert_tensor(value_of(s, tfo_at(tfo_function_call(s, count, five), 0)), "float[] 1");
  assert_tensor(value_of(s, tfo_at(tfo_function_call(s, count, five), 0)), "float[] 2");
  assert_variable(s, sum, "float[] 110");
  assert_variable(s, tfo_var_find(s, "calls"), "float[] 2");
}

static void start_from_an_argument(TfoScope *body, TfoOutputs args, void *user) {
  (void)user;
  tfo_var_from(body, "v", args.data[0]);
}

static void bad_variables_are_refused(void **state) {
  TfoScope *s = *state;
  tfo_var_new(s, "v", TFO_FLOAT, TFO_SHAPE(-1, 2), TFO_ZEROS);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "[?,2] is not fully known");
  tfo_var_new(s, "v", TFO_FLOAT, TFO_SHAPE(1 << 20, 1 << 20), TFO_ZEROS);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "TFO_MAX_TENSOR_BYTES");
  tfo_var_new(s, "v", TFO_INT32, TFO_SHAPE(2), TFO_NORMAL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "needs a floating dtype");
  tfo_var_new(s, "v", TFO_FLOAT, TFO_SHAPE(2), TFO_ORTHOGONAL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "rank of 2");
  tfo_var_from(s, "", tfo_f32(s, 1));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "needs a name");
  tfo_var_from(s, "v", tfo_f32(s, 1), .seed = 1);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "options of tfo_var_new");
  tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), start_from_an_argument, NULL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "function body");

  TfoOutput v = tfo_var_new(s, "v", TFO_FLOAT, TFO_SHAPE(2), TFO_ZEROS);
  tfo_var_assign(s, v, tfo_f32(s, 1));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "variable 'v' is float[2], but the value is float[]");
  tfo_var_read(s, tfo_var_read(s, v));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "not a handle");
}

static void initializers_have_their_variance_and_bounds(void **state) {
  TfoScope *s = *state;
  const double in = 3 * 100, out = 3 * 200, cut = 2 / 0.87962566, cut_variance = 0.77374130;
  const struct {
    TfoInitializer initializer;
    double variance, deviations;
  } cases[] = {
      {TFO_UNIFORM, 1. / 3, sqrt(3)},
      {TFO_NORMAL, 1, 7},
      {TFO_TRUNCATED_NORMAL, cut_variance, cut},
      {TFO_GLOROT_UNIFORM, 2 / (in + out), sqrt(3)},
      {TFO_GLOROT_NORMAL, 2 / (in + out), cut},
      {TFO_HE_UNIFORM, 2 / in, sqrt(3)},
      {TFO_HE_NORMAL, 2 / in, cut},
      {TFO_LECUN_UNIFORM, 1 / in, sqrt(3)},
      {TFO_LECUN_NORMAL, 1 / in, cut},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    char name[] = {(char)('a' + i), 0};
    TfoTensor *value = variable_value(s, tfo_var_new(s, name, TFO_FLOAT, TFO_SHAPE(3, 100, 200),
                                                     cases[i].initializer, .scale = 2));
    double count = tfo_tensor_count(value), deviation = 2 * sqrt(cases[i].variance);
    double sum = 0, squares = 0, largest = 0;
    for (size_t j = 0; j < tfo_tensor_count(value); j++) {
      double x = element(value, j) / deviation;
      sum += x, squares += x * x, largest = fmax(largest, fabs(x));
    }
    assert_true(fabs(sum / count) < .02);
    assert_true(fabs(squares / count - 1) < .03);
    assert_true(largest <= cases[i].deviations * 1.00001 && largest > cases[i].deviations / 2);
    tfo_tensor_free(value);
  }
}

static void orthogonal_matrices_are_orthogonal(void **state) {
  TfoScope *s = *state;
  TfoOutput tall =
      tfo_var_read(s, tfo_var_new(s, "t", TFO_DOUBLE, TFO_SHAPE(5, 2), TFO_ORTHOGONAL));
  TfoOutput wide =
      tfo_var_read(s, tfo_var_new(s, "w", TFO_DOUBLE, TFO_SHAPE(2, 5), TFO_ORTHOGONAL));
  const double identity[] = {1, 0, 0, 1};
  assert_near(value_of(s, tfo_mat_mul(s, tall, tall, .transpose_a = true)), identity, 4, 1e-12);
  assert_near(value_of(s, tfo_mat_mul(s, wide, wide, .transpose_b = true)), identity, 4, 1e-12);
}

static double first_value(TfoScope *s, const char *name, int64_t seed) {
  TfoTensor *value =
      variable_value(s, tfo_var_new(s, name, TFO_FLOAT, TFO_SCALAR, TFO_NORMAL, .seed = seed));
  double result = element(value, 0);
  tfo_tensor_free(value);
  return result;
}

static void random_values_follow_from_the_name_and_seed(void **state) {
  double a = first_value(*state, "a", 0), b = first_value(*state, "b", 0);
  TfoScope *other = tfo_eager_new(NULL);
  assert_true(a != b);
  assert_true(first_value(other, "b", 0) == b);
  assert_true(first_value(other, "a", 1) != a);
  root_free(other);
}

static void a_variable_outlives_its_eager_scope(void **state) {
  TfoScope *s = *state, *pass = tfo_scope_sub(s, "pass");
  TfoOutput v = tfo_var_from(pass, "v", tfo_f32(pass, 4));
  tfo_scope_free(pass);
  tfo_eager_release(v);
  assert_variable(s, tfo_var_find(s, "pass/v"), "float[] 4");
}

static void a_variable_and_its_state_stay_on_its_device(void **state) {
  TfoScope *s = *state;
  const char *server = "/job:ps/task:0";
  TfoOutput v = tfo_var_from(tfo_scope_with_device(s, server), "v", tfo_f32(s, 4));
  TfoScope *worker = tfo_scope_with_device(s, "/job:worker/task:0");
  TfoOutput value = tfo_var_read(worker, v);
  tfo_optimizer_minimize(worker, tfo_optimizer_new(s, TFO_ADAM), value, tfo_f32(s, 1));
  assert_string_equal(tfo_op_device(v.op), server);
  assert_string_equal(tfo_op_device(value.op), server);
  assert_string_equal(tfo_op_device(tfo_var_find(s, "optimizer_state/adam/mean/v").op), server);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_cases(each_variable_has_its_own_value),
      both_cases(variables_hold_any_plain_dtype),
      both_cases(names_follow_sub_scopes_and_are_never_numbered),
      both_cases(a_name_need_not_suit_an_op),
      both_cases(an_initial_value_may_read_earlier_variables),
      both_cases(an_initial_value_waits_for_the_deepest_that_it_reads),
      both_cases(a_long_line_of_initial_values_starts_from_what_has_a_value),
      graph_case(an_initial_value_that_writes_keeps_its_turn),
      graph_case(an_initial_value_may_read_a_variable_by_its_shared_name),
      graph_case(initializing_leaves_alone_what_has_a_value),
      both_cases(gather_reads_rows),
      both_cases(function_bodies_use_and_make_variables),
      both_cases(bad_variables_are_refused),
      both_cases(initializers_have_their_variance_and_bounds),
      both_cases(orthogonal_matrices_are_orthogonal),
      graph_case(random_values_follow_from_the_name_and_seed),
      eager_test(a_variable_outlives_its_eager_scope),
      graph_case(a_variable_and_its_state_stay_on_its_device),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
