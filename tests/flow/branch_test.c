#include "bodies.h"

BODY(doubled, tfo_add_v2(s, a[0], a[0]))
BODY(negated, tfo_neg(s, a[0]))
BODY(first_outer, outer[0])
BODY(outer_difference, tfo_sub(s, outer[2], outer[1]))
BODY(an_int, tfo_i32(s, 1))
BODY(two_values, a[0], a[0])
BODY(three_floats, tfo_f32s(s, TFO_FLOATS(1, 2, 3)))
BODY(two_floats, tfo_f32s(s, TFO_FLOATS(1, 2)))
BODY(inner_cond,
     last_of(tfo_flow_cond(s, tfo_less(s, a[0], outer[0]), args, first_outer, negated, user)))

static void cond_runs_the_chosen_branch(void **state) {
  TfoScope *s = *state;
  TfoOutputs x = TFO_OUTPUTS(tfo_f32(s, 3));
  assert_value(s, last_of(tfo_flow_cond(s, tfo_bool(s, true), x, doubled, negated, NULL)),
               "float[] 6");
  TfoOutput no = hidden(s, tfo_bool(s, false));
  assert_value(s, last_of(tfo_flow_cond(s, no, x, doubled, negated, NULL)), "float[] -3");
}

static void branches_capture_different_outer_values(void **state) {
  TfoScope *s = *state;
  TfoOutput outer[] = {tfo_f32(s, 1), tfo_f32(s, 10), tfo_f32(s, 100)};
  for (int yes = 0; yes < 2; yes++) {
    TfoOutput condition = hidden(s, tfo_bool(s, yes));
    TfoOutputs y =
        tfo_flow_cond(s, condition, TFO_NO_OUTPUTS, first_outer, outer_difference, outer);
    assert_value(s, last_of(y), yes ? "float[] 1" : "float[] 90");
  }
}

static void branches_nest(void **state) {
  TfoScope *s = *state;
  TfoOutput limit = tfo_f32(s, 5);
  TfoOutputs x = TFO_OUTPUTS(tfo_f32(s, 3));
  assert_value(s, last_of(tfo_flow_cond(s, tfo_bool(s, true), x, inner_cond, doubled, &limit)),
               "float[] 5");
}

static void an_index_out_of_range_picks_the_last_case(void **state) {
  TfoScope *s = *state;
  TfoOutput outer = tfo_f32(s, 7);
  const char *expected[] = {"float[] 7", "float[] 6", "float[] -3", "float[] 7", "float[] 7"};
  for (int i = -1; i < 4; i++) {
    TfoOutputs y = tfo_flow_case(s, hidden(s, tfo_i32(s, i)), TFO_OUTPUTS(tfo_f32(s, 3)),
                                 TFO_BODIES(doubled, negated, first_outer), &outer);
    assert_value(s, last_of(y), expected[i + 1]);
  }
}

static void results_have_the_shape_that_branches_share(void **state) {
  TfoScope *s = *state;
  TfoOutputs y =
      tfo_flow_cond(s, tfo_bool(s, true), TFO_NO_OUTPUTS, three_floats, two_floats, NULL);
  assert_int_equal(tfo_output_shape(y.data[0]).rank, 1);
  assert_int_equal(tfo_output_shape(y.data[0]).dims[0], -1);
  assert_value(s, y.data[0], "float[3] [1, 2, 3]");
}

static void branches_that_disagree_are_refused_when_built(void **state) {
  TfoScope *s = *state;
  TfoOutputs x = TFO_OUTPUTS(tfo_f32(s, 3));
  tfo_flow_cond(s, tfo_bool(s, true), x, doubled, an_int, NULL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT,
                     "result 0 of if_false is int32, but that of if_true is float");
  tfo_flow_case(s, tfo_i32(s, 0), x, TFO_BODIES(doubled, negated, two_values), NULL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "branch 2 returns 2 values, but branch 0 returns 1");
}

static void the_selector_must_be_a_scalar_of_its_dtype(void **state) {
  TfoScope *s = *state;
  tfo_flow_cond(s, tfo_f32(s, 1), TFO_NO_OUTPUTS, an_int, an_int, NULL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the condition is float[], but");
  tfo_flow_case(s, tfo_i32s(s, TFO_INTS(0)), TFO_NO_OUTPUTS, TFO_BODIES(an_int), NULL);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the index is int32[1], but");

  TfoOutput falses = hidden(s, tfo_constant(s, TFO_BOOL, TFO_SHAPE(2), (bool[]){false, false}));
  TfoTensor *value;
  TfoOutput y = last_of(tfo_flow_cond(s, falses, TFO_NO_OUTPUTS, an_int, an_int, NULL));
  assert_fails(try_evaluate(s, y, &value), TFO_INVALID_ARGUMENT, "[2]");
}

static void add_one(TfoScope *s, TfoOutputs args, void *variable) {
  tfo_var_add(s, *(TfoOutput *)variable, tfo_f32(s, 1));
  tfo_function_return(s, args);
}

static void add_ten(TfoScope *s, TfoOutputs args, void *variable) {
  tfo_var_add(s, *(TfoOutput *)variable, tfo_f32(s, 10));
  tfo_function_return(s, args);
}

static void only_the_chosen_branch_has_its_side_effects(void **state) {
  TfoScope *s = *state;
  TfoOutput v = tfo_var_new(s, "v", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS);
  TfoOutput yes = hidden(s, tfo_bool(s, true));
  TfoOutputs y = tfo_flow_cond(s, yes, TFO_OUTPUTS(tfo_f32(s, 0)), add_one, add_ten, &v);
  TfoOutputs none = tfo_flow_cond(s, tfo_logical_not(s, yes), TFO_NO_OUTPUTS, add_one, add_ten, &v);
  TfoSession *session = open_session(s);
  tfo_tensor_free(fetch(session, y.data[0]));
  if (session)
    assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(tfo_outputs_op(none)),
                              NULL));
  assert_tensor(fetch(session, tfo_var_read(s, v)), "float[] 11");
  tfo_session_free(session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(cond_runs_the_chosen_branch),
      both_modes_test(branches_capture_different_outer_values),
      both_modes_test(branches_nest),
      both_modes_test(an_index_out_of_range_picks_the_last_case),
      graph_test(results_have_the_shape_that_branches_share),
      graph_test(branches_that_disagree_are_refused_when_built),
      both_modes_test(the_selector_must_be_a_scalar_of_its_dtype),
      both_modes_test(only_the_chosen_branch_has_its_side_effects),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
