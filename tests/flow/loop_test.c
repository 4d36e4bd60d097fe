#include "bodies.h"

BODY(below_outer, tfo_less(s, a[0], outer[0]))
BODY(times_outer, next_index(s, a[0]), tfo_mul(s, a[1], outer[1]))
BODY(outer_itself, next_index(s, a[0]), outer[1])
BODY(inner_loop, next_index(s, a[0]), THREE_PASSES(s, times_outer, user, a[1]))
BODY(joined, next_index(s, a[0]), tfo_concat_v2(s, TFO_OUTPUTS(a[1], a[1]), tfo_i32(s, 0)))
BODY(joined_unseen, next_index(s, a[0]),
     tfo_tile(s, a[1], tfo_expand_dims(s, next_index(s, a[0]), tfo_i32(s, 0))))
BODY(index_alone, next_index(s, a[0]))
BODY(index_twice, next_index(s, a[0]), a[0])
BODY(two_conditions, tfo_bool(s, false), tfo_bool(s, false))

static void a_loop_runs_while_its_condition_holds(void **state) {
  TfoScope *s = *state;
  for (int passes = 0; passes <= 10; passes += 10) {
    TfoOutput outer[] = {hidden(s, tfo_i32(s, passes)), tfo_f32(s, 2)};
    TfoOutputs last = tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0), tfo_f32(s, 1)), below_outer,
                                     times_outer, outer, .parallel_iterations = 1);
    assert_int_equal(last.count, 2);
    assert_value(s, last.data[1], passes ? "float[] 1024" : "float[] 1");
  }
}

static void loops_nest_and_return_outer_values(void **state) {
  TfoScope *s = *state;
  TfoOutput outer[] = {{0}, tfo_f32(s, 2)};
  assert_value(s, THREE_PASSES(s, inner_loop, outer, tfo_f32(s, 1)), "float[] 512");
  assert_value(s, THREE_PASSES(s, outer_itself, outer, tfo_f32(s, 1)), "float[] 2");
}

static void a_shape_changes_only_where_the_loop_allows(void **state) {
  TfoScope *s = *state;
  TfoOutputs initial = TFO_OUTPUTS(tfo_i32(s, 0), tfo_f32s(s, TFO_FLOATS(7)));
  tfo_flow_while(s, initial, below_three, joined, NULL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT,
                     "result 1 is float[2], but the loop's value is float[1]");
  TfoOutputs grown = tfo_flow_while(s, initial, below_three, joined, NULL,
                                    .shapes = TFO_SHAPES(TFO_SCALAR, TFO_SHAPE(-1)));
  assert_value(s, last_of(grown), "float[8] [7, 7, 7, 7, 7, 7, 7, 7]");

  TfoTensor *value;
  TfoOutput unseen = last_of(tfo_flow_while(s, initial, below_three, joined_unseen, NULL));
  assert_fails(try_evaluate(s, unseen, &value), TFO_INVALID_ARGUMENT, "[2]");
}

static void a_wrong_signature_is_refused_when_built(void **state) {
  TfoScope *s = *state;
  TfoOutputs initial = TFO_OUTPUTS(tfo_i32(s, 0), tfo_f32(s, 1));
  tfo_flow_while(s, initial, below_three, index_alone, NULL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the body returns 1 values, but the loop has 2");
  tfo_flow_while(s, initial, below_three, index_twice, NULL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "result 1 is int32[], but the loop's value is float");
  tfo_flow_while(s, initial, index_alone, index_twice, NULL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the condition is int32[], but");
  tfo_flow_while(s, initial, two_conditions, index_twice, NULL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the condition returns 2 values");
}

static void a_handle_cannot_change(void **state) {
  TfoScope *s = *state;
  TfoOutput v[] = {tfo_var_new(s, "a", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS),
                   tfo_var_new(s, "b", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS)};
  THREE_PASSES(s, outer_itself, v, v[0]);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "replaces value 1, a resource handle");
}

BODY(variable_is_small, tfo_less(s, tfo_var_read(s, outer[0]), tfo_f32(s, 100)))

static void add_then_double(TfoScope *s, TfoOutputs args, void *user) {
  const TfoOutput *v = user;
  tfo_var_add(s, *v, tfo_f32(s, 1));
  tfo_var_assign(s, *v, tfo_mul(s, tfo_var_read(s, *v), tfo_f32(s, 2)));
  tfo_function_return(s, args);
}

static void side_effects_happen_in_order_in_every_pass(void **state) {
  TfoScope *s = *state;
  TfoOutput v = tfo_var_new(s, "v", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS);
  TfoOutputs none = tfo_flow_while(s, TFO_NO_OUTPUTS, variable_is_small, add_then_double, &v);
  TfoSession *session = open_session(s);
  if (session)
    assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(tfo_outputs_op(none)),
                              NULL));
  assert_tensor(fetch(session, tfo_var_read(s, v)), "float[] 126");
  tfo_session_free(session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_loop_runs_while_its_condition_holds),
      both_modes_test(loops_nest_and_return_outer_values),
      both_modes_test(a_shape_changes_only_where_the_loop_allows),
      both_modes_test(a_wrong_signature_is_refused_when_built),
      both_modes_test(a_handle_cannot_change),
      both_modes_test(side_effects_happen_in_order_in_every_pass),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
