/* Captures, control inputs and products in numbers past those that get a short way. */
#include <math.h>

#include "support/support.h"

enum { MANY = 300 };

static void add_last_to_first(TfoScope *s, TfoOutputs args, void *user) {
  const TfoOutput *values = user;
  TfoOutput sum = args.data[0];
  for (int i = 2 * MANY; i-- > 0;) sum = tfo_add_v2(s, sum, values[i % MANY]);
  tfo_function_return(s, TFO_OUTPUTS(sum));
}

static void captures_come_once_in_the_order_of_first_use(void **state) {
  TfoScope *s = *state;
  TfoOutput values[MANY];
  for (int i = 0; i < MANY; i++) values[i] = tfo_i32(s, i);
  TfoFunction *sum =
      tfo_function(s, "sum", TFO_SPECS({TFO_INT32, TFO_SCALAR}), add_last_to_first, values);
  TfoOutputs captures = tfo_function_captures(sum);
  assert_int_equal(captures.count, MANY);
  for (int i = 0; i < MANY; i++) assert_ptr_equal(captures.data[i].op, values[MANY - 1 - i].op);
  assert_value(s, tfo_at(tfo_function_call(s, sum, TFO_OUTPUTS(values[0])), 0), "int32[] 89700");
}

static void an_op_waits_once_for_each_of_many_control_inputs(void **state) {
  TfoScope *s = *state;
  TfoOutput count = tfo_var_handle_op(s, TFO_INT32, TFO_SCALAR), one = tfo_i32(s, 1);
  TfoOp *reset = tfo_assign_variable_op(s, count, tfo_i32(s, 0)), *twice[2 * MANY];
  for (int i = 0; i < MANY; i++)
    twice[i] = twice[2 * MANY - 1 - i] =
        tfo_assign_add_variable_op(s, count, one, .control_inputs = TFO_OPS(reset));
  TfoOps all = {twice, sizeof twice / sizeof(TfoOp *)};
  TfoOutput read = tfo_read_variable_op(s, count, TFO_INT32, .control_inputs = all);
  TfoOps waits = tfo_op_control_inputs(read.op);
  assert_int_equal(waits.count, MANY);
  assert_memory_equal(waits.data, twice, MANY * sizeof(TfoOp *));
  assert_value(s, read, "int32[] 300");
}

static void a_prepared_call_waits_for_thousands_of_ops(void **state) {
  enum { COUNT = 2100, RUNS = 12 };
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SCALAR);
  TfoOp *all[COUNT] = {tfo_check_numerics(s, x, "the first").op};
  for (int i = 1; i < COUNT; i++) all[i] = tfo_no_op(s);
  TfoOutput y = tfo_neg(s, x, .control_inputs = {all, COUNT});
  TfoSession *session;
  TfoCall *call;
  TfoTensor *fed, *result;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_call_new(session, TFO_OUTPUTS(x), TFO_OUTPUTS(y), TFO_NO_OPS, &call));
  assert_ok(tfo_tensor_new(TFO_FLOAT, TFO_SCALAR, &(float){2}, &fed));
  for (int i = 0; i < RUNS; i++) {
    assert_ok(tfo_call_run(call, TFO_TENSORS(fed), &result));
    assert_tensor(result, "float[] -2");
  }
  *(float *)tfo_tensor_mutable_data(fed) = NAN;
  assert_fails(tfo_call_run(call, TFO_TENSORS(fed), &result), TFO_INVALID_ARGUMENT, "the first");
  tfo_tensor_free(fed);
  tfo_call_free(call);
  tfo_session_free(session);
}

static void assert_waits(TfoScope *scope, TfoOps expected) {
  TfoOps waits = tfo_op_control_inputs(tfo_no_op(scope));
  assert_int_equal(waits.count, expected.count);
  assert_memory_equal(waits.data, expected.data, expected.count * sizeof(TfoOp *));
}

static void sibling_scopes_keep_their_own_control_inputs(void **state) {
  TfoScope *s = *state;
  TfoOp *a = tfo_no_op(s), *b = tfo_no_op(s), *c = tfo_no_op(s);
  TfoScope *parent = tfo_scope_with_control_inputs(s, TFO_OPS(a));
  TfoScope *elder = tfo_scope_with_control_inputs(parent, TFO_OPS(b));
  TfoScope *younger = tfo_scope_with_control_inputs(parent, TFO_OPS(c));
  TfoScope *cleared = tfo_scope_without_control_inputs(elder);
  assert_waits(tfo_scope_with_control_inputs(cleared, TFO_OPS(c)), TFO_OPS(c));
  assert_waits(tfo_scope_with_control_inputs(elder, TFO_OPS(c)), TFO_OPS(a, b, c));
  assert_waits(parent, TFO_OPS(a));
  assert_waits(elder, TFO_OPS(a, b));
  assert_waits(younger, TFO_OPS(a, c));
}

static void a_long_product_has_its_first_and_second_derivative(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32(s, 1), y = x;
  for (int i = 1; i < 40; i++) y = tfo_mul(s, y, x);
  TfoOutput slope = tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
  TfoOutput bend = tfo_at(tfo_gradients(s, TFO_OUTPUTS(slope), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
  assert_value(s, slope, "float[] 40");
  assert_value(s, bend, "float[] 1560");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(captures_come_once_in_the_order_of_first_use),
      graph_test(a_prepared_call_waits_for_thousands_of_ops),
      graph_test(an_op_waits_once_for_each_of_many_control_inputs),
      graph_test(sibling_scopes_keep_their_own_control_inputs),
      graph_test(a_long_product_has_its_first_and_second_derivative),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
