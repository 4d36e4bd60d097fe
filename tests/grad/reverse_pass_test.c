/* The reverse pass itself. */
#include <pthread.h>

#include "flow/bodies.h"
#include "grad/gradient.h"

static TfoOutput two_three(TfoScope *s) { return tfo_f32s(s, TFO_FLOATS(2, 3)); }

static void paths_add_up_and_unused_values_get_zeros(void **state) {
  TfoScope *s = *state;
  TfoOutput x = two_three(s);
  TfoOutput unused = hidden(s, two_three(s));
  TfoOutput square = tfo_mul(s, x, x);
  TfoOutputs dx = tfo_gradients(s, TFO_OUTPUTS(tfo_mul(s, square, x), x),
                                TFO_OUTPUTS(x, unused, square, x), TFO_NO_OUTPUTS);
  assert_value(s, tfo_at(dx, 0), "float[2] [13, 28]");
  assert_value(s, tfo_at(dx, 1), "float[2] [0, 0]");
  assert_value(s, tfo_at(dx, 2), "float[2] [2, 3]");
  assert_value(s, tfo_at(dx, 3), "float[2] [13, 28]");
}

static void seeds_weight_the_ys_and_must_fit_them(void **state) {
  TfoScope *s = *state;
  TfoOutputs x = TFO_OUTPUTS(two_three(s));
  TfoOutputs y = TFO_OUTPUTS(tfo_square(s, x.data[0]));
  TfoOutput seed = tfo_f32s(s, TFO_FLOATS(10, -1));
  assert_value(s, last_of(tfo_gradients(s, y, x, TFO_OUTPUTS(seed))), "float[2] [40, -6]");
  tfo_gradients(s, y, x, TFO_OUTPUTS(seed, seed));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "there are 1 ys, but 2 seeds");
  tfo_gradients(s, y, x, TFO_OUTPUTS(tfo_f32(s, 1)));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "seeds[0] is float[], but its y is float[2]");
  TfoTensor *value;
  TfoOutput late = last_of(tfo_gradients(s, y, x, TFO_OUTPUTS(hidden(s, tfo_f32(s, 1)))));
  assert_fails(try_evaluate(s, late, &value), TFO_INVALID_ARGUMENT, "[2]");
}

static void integers_have_no_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput x = two_three(s);
  TfoOutput whole = tfo_cast(s, x, TFO_INT32);
  TfoOutput y = tfo_mul(s, x, tfo_cast(s, whole, TFO_FLOAT));
  assert_value(s, gradient_of(s, y, x), "float[2] [2, 3]");
  gradient_of(s, y, whole);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "xs[0] (Cast) is int32, which has no gradient");
  gradient_of(s, whole, x);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "ys[0] (Cast) is int32");
}

static TfoOutput ruleless(TfoScope *s, TfoOutput x) {
  return tfo_unique_with_counts(s, x, .name = "odd").y;
}

BODY(ruleless_body, ruleless(s, a[0]))

static void an_op_without_a_rule_is_named_if_it_is_on_the_path(void **state) {
  TfoScope *s = *state;
  TfoOutput x = two_three(s);
  TfoOutput other = two_three(s);
  TfoOutput odd = ruleless(s, x);
  gradient_of(s, odd, x);
  assert_scope_fails(s, TFO_UNIMPLEMENTED,
                     tfo_eager_is_on(s) ? "UniqueWithCounts has no gradient"
                                        : "odd: UniqueWithCounts has no gradient");
  gradient_of(s, call_with(s, ruleless_body, x, NULL), x);
  assert_scope_fails(s, TFO_UNIMPLEMENTED, "UniqueWithCounts has no gradient");
  assert_value(s, gradient_of(s, tfo_mul(s, odd, other), other), "float[2] [2, 3]");
  assert_value(s, gradient_of(s, tfo_mul(s, tfo_stop_gradient(s, odd), x), x), "float[2] [2, 3]");
}

static void scaled_rule(TfoScope *s, const TfoBackward *b) {
  b->dx[0] = tfo_mul(s, b->dy[0], tfo_f32(s, *(float *)b->user));
}

static void scalar_rule(TfoScope *s, const TfoBackward *b) { b->dx[0] = tfo_f32(s, 1); }

BODY(floored, tfo_floor(s, a[0]))

static void users_add_override_and_remove_rules(void **state) {
  TfoScope *s = *state;
  TfoOutput x = two_three(s);
  float factor = 5;
  assert_value(s, gradient_of(s, tfo_floor(s, x), x), "float[2] [0, 0]");
  tfo_gradients_set_rule(s, "Floor", scaled_rule, &factor);
  tfo_gradients_set_rule(s, "UniqueWithCounts", scaled_rule, &factor);
  tfo_gradients_set_rule(s, "Square", NULL, NULL);
  assert_value(s, gradient_of(s, call_with(s, floored, x, NULL), x), "float[2] [5, 5]");
  assert_value(s, gradient_of(s, ruleless(s, x), x), "float[2] [5, 5]");
  assert_value(s, gradient_of(s, tfo_square(s, x), x), "float[2] [0, 0]");

  tfo_gradients_set_rule(s, "Neg", scalar_rule, NULL);
  gradient_of(s, tfo_neg(s, x), x);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT,
                     "gradient of Neg (Neg): input 0 is float[2], but the rule gave it float[]");
  tfo_gradients_set_rule(s, "Flor", NULL, NULL);
  assert_scope_fails(s, TFO_NOT_FOUND, "Flor");
}

static void a_handle_gets_the_gradient_of_all_its_reads(void **state) {
  TfoScope *s = *state;
  TfoOutput v = tfo_var_from(s, "v", two_three(s));
  TfoOutput unused = tfo_var_new(s, "unused", TFO_DOUBLE, TFO_SHAPE(1, 2), TFO_ONES);
  TfoOutput y = tfo_mul(s, tfo_var_read(s, v), tfo_var_read(s, v));
  TfoOutput picked = tfo_var_gather(s, v, tfo_i32s(s, TFO_INTS(1, 1)));
  TfoOutputs dx = tfo_gradients(s, TFO_OUTPUTS(y, picked), TFO_OUTPUTS(v, unused), TFO_NO_OUTPUTS);
  TfoSession *session = open_session(s);
  assert_tensor(fetch(session, dx.data[0]), "float[2] [4, 8]");
  assert_tensor(fetch(session, dx.data[1]), "double[1,2] [[0, 0]]");
  tfo_session_free(session);
}

BODY(outer_gradient, gradient_of(s, tfo_mul(s, a[0], outer[1]), outer[0]))

static void a_body_takes_gradients_of_outer_values(void **state) {
  TfoScope *s = *state;
  TfoOutput outer[2] = {two_three(s)};
  outer[1] = tfo_square(s, outer[0]);
  assert_value(s, call_with(s, outer_gradient, tfo_f32(s, 10), outer), "float[2] [40, 60]");
}

BODY(gathered, tfo_var_gather(s, outer[0], a[0]))
BODY(nothing_gathered, tfo_f32s(s, TFO_FLOATS(0, 0)))
BODY(gather_step, next_index(s, a[0]),
     tfo_add_v2(s, a[1],
                last_of(tfo_flow_cond(s, tfo_not_equal(s, a[0], tfo_i32(s, 1)), TFO_OUTPUTS(a[0]),
                                      gathered, nothing_gathered, user))))

static void gathers_give_rows_through_reads_calls_branches_and_loops(void **state) {
  TfoScope *s = *state;
  TfoOutput table = tfo_var_new(s, "table", TFO_FLOAT, TFO_SHAPE(1000, 2), TFO_ONES);
  TfoOutput ys[] = {
      tfo_gather(s, tfo_identity(s, tfo_var_read(s, table)), tfo_i64(s, 900)),
      call_with(s, gathered, tfo_i32(s, 40), &table),
      THREE_PASSES(s, gather_step, &table, two_three(s)),
  };
  Gradient rows;
  assert_true(gradients_sparse(s, (TfoOutputs){ys, 3}, TFO_OUTPUTS(table), TFO_NO_OUTPUTS, &rows));
  TfoOutput sorted = tfo_top_k_v2(s, rows.indices, tfo_size(s, rows.indices)).values;
  TfoSession *session = open_session(s);
  assert_tensor(fetch(session, sorted), "int64[4] [900, 40, 2, 0]");
  assert_tensor(fetch(session, rows.values), "float[4,2] [[1, 1], [1, 1], [1, 1], [1, 1]]");
  tfo_session_free(session);
}

enum { CHAIN_LENGTH = 100000 };

static void *differentiate_chain(void *scope) {
  TfoScope *s = scope;
  static TfoOutput dx;
  TfoOutput x = tfo_f32(s, 1);
  TfoOutput y = x;
  for (int i = 0; i <= CHAIN_LENGTH; i++) y = tfo_neg(s, y);
  dx = gradient_of(s, y, x);
  return &dx;
}

static void a_long_chain_needs_little_stack_and_one_op_for_each(void **state) {
  TfoScope *s = *state;
  pthread_attr_t small_stack;
  pthread_t thread;
  void *dx;
  pthread_attr_init(&small_stack);
  pthread_attr_setstacksize(&small_stack, 512 << 10);
  assert_int_equal(pthread_create(&thread, &small_stack, differentiate_chain, s), 0);
  pthread_join(thread, &dx);
  pthread_attr_destroy(&small_stack);
  size_t count = 0;
  for (TfoOp *op = tfo_scope_next_op(s, NULL); op; op = tfo_scope_next_op(s, op)) count++;
  assert_uint_in_range(count, 2 * CHAIN_LENGTH, 2 * CHAIN_LENGTH + 10);
  if (tfo_eager_is_on(s)) assert_value(s, *(TfoOutput *)dx, "float[] -1");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(paths_add_up_and_unused_values_get_zeros),
      both_modes_test(seeds_weight_the_ys_and_must_fit_them),
      both_modes_test(integers_have_no_gradient),
      both_modes_test(an_op_without_a_rule_is_named_if_it_is_on_the_path),
      both_modes_test(users_add_override_and_remove_rules),
      both_modes_test(a_handle_gets_the_gradient_of_all_its_reads),
      both_modes_test(a_body_takes_gradients_of_outer_values),
      both_modes_test(gathers_give_rows_through_reads_calls_branches_and_loops),
      both_modes_test(a_long_chain_needs_little_stack_and_one_op_for_each),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
