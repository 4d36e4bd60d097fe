/* An error names the line of the call that built the op. Each mistake stands alone on its line. */
#include <string.h>

#include "support/support.h"

static char expected[512];

#define BLAMED(...) \
  (snprintf(expected, sizeof expected, "(built at %s:%d)", __FILE__, __LINE__), __VA_ARGS__)

static TfoOutput three(TfoScope *s) { return tfo_f32s(s, TFO_FLOATS(1, 2, 3)); }

/* Hides a value from the checks that are made while building. */
static TfoOutput hidden(TfoScope *s, TfoOutput x) {
  return tfo_placeholder_with_default(s, x, TFO_UNKNOWN_SHAPE);
}

static void assert_blames(TfoScope *s, TfoOutput y) {
  TfoTensor *value = NULL;
  TfoError *error = tfo_scope_take_error(s);
  assert_fails(error ? error : try_evaluate(s, y, &value), TFO_INVALID_ARGUMENT, expected);
}

static void building_blames_the_call_and_not_its_arguments(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_neg(s, three(s));
  assert_blames(s, BLAMED(tfo_add_v2(s, x, tfo_i32(s, 1))));
  assert_blames(s, tfo_abs(s, BLAMED(tfo_mat_mul(s, x, x))));
  assert_blames(s, BLAMED(tfo_var_read(s, x)));
  assert_blames(s, BLAMED(tfo_var_new(s, "w", TFO_FLOAT, TFO_SHAPE(-1), TFO_ZEROS)));
}

static TfoOutput bad_sum(TfoScope *s, TfoOutput x) {
  TfoOutput two = hidden(s, tfo_f32s(s, TFO_FLOATS(1, 2)));
  x = tfo_add_v2(s, x, x);
  return tfo_neg(s, BLAMED(tfo_add_v2(s, x, two)));
}

static void running_blames_the_op_that_failed(void **state) {
  TfoScope *s = *state;
  assert_blames(s, bad_sum(s, hidden(s, three(s))));
}

static void a_hand_written_call_is_blamed_for_its_ops(void **state) {
  TfoScope *s = *state;
  TfoOutput table = tfo_var_from(s, "table", three(s));
  TfoOutput ids = tfo_placeholder(s, TFO_INT32), row = BLAMED(tfo_var_gather(s, table, ids));
  TfoSession *session;
  TfoTensor *id, *result;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_tensor_new(TFO_INT32, TFO_SHAPE(1), (int32_t[]){7}, &id));
  assert_fails(
      tfo_session_run(session, TFO_FEEDS({ids, id}), TFO_OUTPUTS(row), TFO_NO_OPS, &result),
      TFO_INVALID_ARGUMENT, expected);
  tfo_tensor_free(id);
  tfo_session_free(session);
}

static void bad_body(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(bad_sum(s, args.data[0])));
}

static void good_body(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  TfoOutput x = tfo_add_v2(s, args.data[0], args.data[0]);
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, x, x)));
}

static void is_small(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(
      s, TFO_OUTPUTS(tfo_less(s, tfo_sum(s, args.data[0], tfo_i32(s, 0)), tfo_f32(s, 100))));
}

static void an_op_in_a_function_is_blamed_and_not_its_namesake(void **state) {
  TfoScope *s = *state;
  TfoSpecs specs = TFO_SPECS({TFO_FLOAT, TFO_UNKNOWN_SHAPE});
  TfoFunction *good = tfo_function(s, "good", specs, good_body, NULL);
  TfoFunction *bad = tfo_function(s, "bad", specs, bad_body, NULL);
  TfoOutputs x = tfo_function_call(s, good, TFO_OUTPUTS(hidden(s, three(s))));
  assert_blames(s, tfo_at(tfo_function_call(s, bad, x), 0));
}

static void an_op_in_a_loop_is_blamed(void **state) {
  TfoScope *s = *state;
  assert_blames(
      s, tfo_at(tfo_flow_while(s, TFO_OUTPUTS(hidden(s, three(s))), is_small, bad_body, NULL), 0));
}

static void bad_rule(TfoScope *s, const TfoBackward *b) {
  b->dx[0] = tfo_add_v2_with(s, b->dy[0], tfo_i32(s, 1), NULL);
}

static void a_gradient_blames_the_forward_op(void **state) {
  TfoScope *s = *state;
  TfoOutput x = three(s);
  TfoOutput y = BLAMED(tfo_sin(s, x));
  tfo_gradients_set_rule(s, "Sin", bad_rule, NULL);
  y = tfo_neg(s, y);
  assert_blames(s, tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0));
}

static void bad_map(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoOutput picked = BLAMED(tfo_gather(s, three(s), element.data[0]));
  tfo_function_return(s, TFO_OUTPUTS(picked));
}

static void an_op_in_a_pipeline_is_blamed(void **state) {
  TfoScope *s = *state;
  TfoDataIterator *it =
      tfo_data_iterator(s, tfo_data_map(s, tfo_data_range(s, 5, 6, 1), bad_map, NULL));
  TfoSession *session = NULL;
  TfoTensor *element;
  bool has_element;
  if (!tfo_eager_is_on(s)) assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_data_start(it, session, TFO_NO_FEEDS));
  assert_fails(tfo_data_next(it, session, &element, &has_element), TFO_INVALID_ARGUMENT, expected);
  tfo_session_free(session);
}

static void a_call_without_the_macro_lacks_the_line(void **state) {
  TfoScope *s = *state;
  tfo_add_v2_with(s, tfo_neg(s, three(s)), tfo_i32(s, 1), NULL);
  TfoError *error = tfo_scope_take_error(s);
  assert_non_null(error);
  assert_null(strstr(tfo_error_message(error), "built at"));
  tfo_error_free(error);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(building_blames_the_call_and_not_its_arguments),
      both_modes_test(running_blames_the_op_that_failed),
      graph_test(a_hand_written_call_is_blamed_for_its_ops),
      both_modes_test(an_op_in_a_function_is_blamed_and_not_its_namesake),
      both_modes_test(an_op_in_a_loop_is_blamed),
      both_modes_test(a_gradient_blames_the_forward_op),
      both_modes_test(an_op_in_a_pipeline_is_blamed),
      both_modes_test(a_call_without_the_macro_lacks_the_line),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
