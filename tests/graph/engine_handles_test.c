#include <tfops/engine.h>

#include "support/support.h"

static void raw_and_typed_ops_mix(void **state) {
  TfoScope *s = *state;
  TF_Status *status = TF_NewStatus();
  TfoSession *session = NULL;
  assert_ok(tfo_session_new(s, NULL, &session));
  TfoOutput y = tfo_f32(s, 3);
  for (int i = 0; i < 2; i++) {
    TF_OperationDescription *raw = TF_NewOperation(tfo_engine_graph(s), "Square", i ? "b" : "a");
    TF_AddInput(raw, tfo_engine_output(y));
    y = tfo_neg(s, tfo_engine_adopt_output(s, (TF_Output){TF_FinishOperation(raw, status), 0}));
  }
  assert_string_equal(TF_OperationOpType(tfo_engine_op(y.op)), "Neg");

  TF_Output fetch = tfo_engine_output(y);
  TF_Tensor *raw_result = NULL;
  TF_SessionRun(tfo_engine_session(session), NULL, NULL, NULL, 0, &fetch, &raw_result, 1, NULL, 0,
                NULL, status);
  assert_int_equal(TF_GetCode(status), TF_OK);
  TfoTensor *result = NULL;
  assert_ok(tfo_engine_adopt_tensor(raw_result, &result));
  assert_ptr_equal(tfo_engine_tensor(result), raw_result);
  assert_tensor(result, "float[] -81");
  assert_null(tfo_engine_context(s));
  assert_null(tfo_engine_handle(y));
  tfo_session_free(session);
  TF_DeleteStatus(status);
}

static void eager_values_have_handles(void **state) {
  TfoScope *s = *state;
  assert_non_null(tfo_engine_context(s));
  assert_null(tfo_engine_graph(s));
  assert_int_equal(TFE_TensorHandleDataType(tfo_engine_handle(tfo_i64(s, 1))), TF_INT64);
  tfo_engine_adopt_output(s, (TF_Output){NULL, 0});
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "not in the scope's graph");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(raw_and_typed_ops_mix),
      eager_test(eager_values_have_handles),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
