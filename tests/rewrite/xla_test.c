#include <string.h>

#include "support/support.h"

static void square_plus(TfoScope *s, TfoOutputs args, void *offset) {
  tfo_function_return(
      s, TFO_OUTPUTS(tfo_add_v2(s, tfo_square(s, tfo_at(args, 0)), *(TfoOutput *)offset)));
}

static void count_digits(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_string_length(s, tfo_as_string(s, tfo_at(args, 0)))));
}

static TfoOutput call_square_plus(TfoScope *s, TfoOutput x) {
  TfoOutput offset = tfo_f32(s, 1);
  TfoFunction *f =
      tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SHAPE(-1)}), square_plus, &offset);
  return tfo_at(tfo_function_call_xla(s, f, TFO_OUTPUTS(x)), 0);
}

static void a_compiled_function_gives_its_value(void **state) {
  TfoScope *s = *state;
  assert_value(s, call_square_plus(s, tfo_f32s(s, TFO_FLOATS(2, 3))), "float[2] [5, 10]");
}

static void the_call_runs_as_an_xla_program(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT);
  TfoOutput y = call_square_plus(s, x);
  TfoSession *session;
  TfoTensor *value, *result;
  TfoBytes metadata;
  TfoRunOptions options = TFO_RUN_DEFAULTS;
  options.trace = true;
  options.metadata = &metadata;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(3), &value));
  assert_ok(tfo_session_run_with(session, TFO_FEEDS({x, value}), TFO_OUTPUTS(y), TFO_NO_OPS,
                                 &options, &result));
  assert_tensor(result, "float[3] [1, 1, 1]");
  /* The body was not inlined, as that of a plain call is. */
  assert_non_null(memmem(metadata.data, metadata.size, "_XlaMustCompile", 15));
  assert_null(memmem(metadata.data, metadata.size, "Square", 6));
  tfo_bytes_free(&metadata);
  tfo_tensor_free(value);
  tfo_session_free(session);
}

static void an_op_that_xla_lacks_is_named(void **state) {
  TfoScope *s = *state;
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_INT32, TFO_SCALAR}), count_digits, NULL);
  /* No constant, or the engine would fold the call away. */
  TfoOutput x =
      tfo_random_uniform_int(s, tfo_i32s(s, TFO_NO_INTS), tfo_i32(s, 100), tfo_i32(s, 999));
  assert_value(s, tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(x)), 0), "int32[] 3");
  TfoOutputs compiled = tfo_function_call_xla(s, f, TFO_OUTPUTS(x));
  TfoTensor *value = NULL;
  TfoError *error = tfo_scope_take_error(s);
  assert_fails(error ? error : try_evaluate(s, tfo_at(compiled, 0), &value), TFO_INVALID_ARGUMENT,
               "AsString");
}

static void a_compiled_call_has_a_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(2, 3));
  TfoOutputs gradients =
      tfo_gradients(s, TFO_OUTPUTS(call_square_plus(s, x)), TFO_OUTPUTS(x), TFO_NO_OUTPUTS);
  assert_value(s, tfo_at(gradients, 0), "float[2] [4, 6]");
}

static void draw(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  TfoOutput size = tfo_i32s(s, TFO_INTS(4)), seed = args.data[0];
  TfoOutput far = tfo_add_v2(s, seed, tfo_i64(s, INT64_C(1) << 32));
  TfoOutput wide = tfo_stateless_random_uniform(s, size, seed);
  TfoOutput narrow = tfo_stateless_random_uniform(s, size, tfo_cast(s, seed, TFO_INT32));
  tfo_function_return(s,
                      TFO_OUTPUTS(tfo_equal(s, wide, narrow),
                                  tfo_equal(s, wide, tfo_stateless_random_uniform(s, size, far))));
}

static void a_seed_may_be_int64(void **state) {
  TfoScope *s = *state;
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_INT64, TFO_SHAPE(2)}), draw, NULL);
  TfoOutput seed = tfo_placeholder_with_default(s, tfo_i64s(s, TFO_INTS(5, 7)), TFO_SHAPE(2));
  assert_value(s, tfo_concat_v2(s, tfo_function_call_xla(s, f, TFO_OUTPUTS(seed)), tfo_i32(s, 0)),
               "bool[8] [true, true, true, true, false, false, false, false]");
}

static void add_noise(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  TfoOutput noise = tfo_random_uniform(s, tfo_shape(s, args.data[0]), TFO_FLOAT);
  tfo_function_return(s, TFO_OUTPUTS(tfo_mul(s, args.data[0], noise)));
}

static void a_gradient_from_outside_sees_the_same_random_numbers(void **state) {
  TfoScope *s = *state;
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SHAPE(-1)}), add_noise, NULL);
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(1, 1));
  TfoOutputs y = tfo_function_call_xla(s, f, TFO_OUTPUTS(x));
  TfoOutput noise = tfo_at(y, 0),
            gradient = tfo_at(tfo_gradients(s, y, TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
  assert_true(tfo_op_attr(noise.op, "_XlaMustCompile").b);
  assert_value(s, tfo_equal(s, noise, gradient), "bool[2] [true, true]");
}

/* The loop squares x until that reaches 100, or its counter a limit. */
typedef struct Squaring {
  bool heeds_counter, heeds_value;
  TfoOutput limit;
} Squaring;

static void goes_on(TfoScope *s, TfoOutputs args, void *user) {
  const Squaring *job = user;
  TfoOutput early = tfo_less(s, args.data[0], job->limit);
  TfoOutput small = tfo_less(s, args.data[1], tfo_f32(s, 100));
  if (!job->heeds_counter) early = small;
  tfo_function_return(s, TFO_OUTPUTS(job->heeds_value ? tfo_logical_and(s, small, early) : early));
}

static void square_once(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(
      s, TFO_OUTPUTS(tfo_add_v2(s, args.data[0], tfo_i32(s, 1)), tfo_square(s, args.data[1])));
}

static void loop_gradient(TfoScope *s, TfoOutputs args, void *user) {
  TfoOutputs last =
      tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0), args.data[0]), goes_on, square_once, user);
  tfo_function_return(s, tfo_gradients(s, TFO_OUTPUTS(tfo_at(last, 1)), args, TFO_NO_OUTPUTS));
}

static TfoOutput gradient_at_two(TfoScope *s, Squaring job) {
  TfoFunction *f = tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), loop_gradient, &job);
  TfoOutput two = tfo_placeholder_with_default(s, tfo_f32(s, 2), TFO_SCALAR);
  return tfo_at(tfo_function_call_xla(s, f, TFO_OUTPUTS(two)), 0);
}

static void the_gradient_of_a_counted_loop_compiles(void **state) {
  TfoScope *s = *state;
  assert_value(s, gradient_at_two(s, (Squaring){true, false, tfo_i32(s, 2)}), "float[] 32");
  assert_value(s, gradient_at_two(s, (Squaring){true, false, tfo_i32(s, 0)}), "float[] 1");
  gradient_at_two(s, (Squaring){false, true, tfo_i32(s, 9)});
  assert_scope_fails(s, TFO_UNIMPLEMENTED, "`counter < limit`, alone or in a tfo_logical_and");
  assert_value(s, gradient_at_two(s, (Squaring){true, true, tfo_i32(s, 9)}), "float[] 1024");
}

static void below_two(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_greater(s, tfo_i32(s, 2), args.data[0])));
}

/* The gradient of this product must ask for the shapes of its sides. */
static void twice(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  TfoOutput x = args.data[args.count - 1],
            y = tfo_mul(s, tfo_add_v2(s, x, x), tfo_exp(s, tfo_zeros_like(s, x)));
  tfo_function_return(s, args.count == 1
                             ? TFO_OUTPUTS(y)
                             : TFO_OUTPUTS(tfo_add_v2(s, args.data[0], tfo_i32(s, 1)), y));
}

static void gradient_of_doubling_twice(TfoScope *s, TfoOutputs args, void *user) {
  TfoOutputs last =
      tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0), args.data[0]), below_two, twice, user);
  tfo_function_return(s, tfo_gradients(s, TFO_OUTPUTS(tfo_at(last, 1)), args, TFO_NO_OUTPUTS));
}

static void doubled_if_positive(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  TfoOutput zero = tfo_f32(s, 0), is_positive = tfo_greater(s, tfo_sum_all(s, args.data[0]), zero);
  tfo_function_return(s, tfo_flow_cond(s, is_positive, args, twice, square_plus, &zero));
}

static void loops_and_branches_need_no_static_sizes(void **state) {
  TfoScope *s = *state;
  TfoSpecs vector = TFO_SPECS({TFO_FLOAT, TFO_SHAPE(-1)});
  TfoOutputs x =
      TFO_OUTPUTS(tfo_placeholder_with_default(s, tfo_f32s(s, TFO_FLOATS(1, 2)), TFO_SHAPE(-1)));
  TfoFunction *loop = tfo_function(s, "loop", vector, gradient_of_doubling_twice, NULL);
  assert_value(s, tfo_at(tfo_function_call_xla(s, loop, x), 0), "float[2] [4, 4]");
  TfoOutputs y =
      tfo_function_call_xla(s, tfo_function(s, "branch", vector, doubled_if_positive, NULL), x);
  TfoOutput gradient = tfo_at(tfo_gradients(s, y, x, TFO_NO_OUTPUTS), 0);
  assert_value(s, tfo_add_v2(s, tfo_at(y, 0), gradient), "float[2] [4, 6]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_compiled_function_gives_its_value),
      graph_test(the_call_runs_as_an_xla_program),
      both_modes_test(an_op_that_xla_lacks_is_named),
      graph_test(a_compiled_call_has_a_gradient),
      graph_test(a_seed_may_be_int64),
      graph_test(a_gradient_from_outside_sees_the_same_random_numbers),
      graph_test(the_gradient_of_a_counted_loop_compiles),
      graph_test(loops_and_branches_need_no_static_sizes),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
