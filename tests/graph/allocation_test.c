#include "support/starve.h"
#include "support/support.h"

static void scale(TfoScope *s, TfoOutputs args, void *factor) {
  TfoOutput x = tfo_check_numerics(s, tfo_at(args, 0), "finite");
  tfo_function_return(s, TFO_OUTPUTS(tfo_mul(s, x, *(TfoOutput *)factor)));
}

/* 3 * (1 + 2 + 1 + 2) */
static TfoOutput eighteen(TfoScope *root) {
  TfoScope *s = tfo_scope_with_device(tfo_scope_sub(root, "sub"), "/cpu:0");
  TfoOutput three = tfo_f32(s, 3), pair = tfo_f32s(s, TFO_FLOATS(1, 2)), zero = tfo_i32(s, 0);
  TfoFunction *f = tfo_function(s, "scale", TFO_SPECS({TFO_FLOAT, TFO_SHAPE(-1)}), scale, &three);
  TfoOutput four =
      tfo_concat_v2(s, TFO_OUTPUTS(pair, pair), zero, .control_inputs = TFO_OPS(tfo_no_op(s)));
  tfo_op_attrs(four.op);
  return tfo_sum(root, tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(four)), 0), zero, .name = "y");
}

static TfoError *finish(TfoError *error, TfoTensor *result, TfoScope *s) {
  if (!error) assert_true(element(result, 0) == 18);
  tfo_tensor_free(result);
  tfo_scope_free(s);
  return error;
}

static TfoError *save_load_and_call(void) {
  TfoScope *first = tfo_scope_new(), *s = tfo_scope_new();
  TfoBytes bytes = {NULL, 0};
  TfoSession *session = NULL;
  TfoCall *call = NULL;
  TfoTensor *result = NULL;
  eighteen(first);
  TfoError *error = tfo_graph_save_bytes(first, &bytes);
  if (!error) error = tfo_graph_load_bytes(s, bytes);
  TfoOutput y = tfo_scope_find(s, "y");
  if (!error) error = tfo_session_new(s, NULL, &session);
  if (!error) error = tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(y.op), NULL);
  if (!error) error = tfo_call_new(session, TFO_NO_OUTPUTS, TFO_OUTPUTS(y), TFO_NO_OPS, &call);
  if (!error) error = tfo_call_run(call, TFO_NO_TENSORS, &result);
  tfo_call_free(call);
  tfo_session_free(session);
  tfo_bytes_free(&bytes);
  tfo_scope_free(first);
  return finish(error, result, s);
}

static TfoError *run_eagerly(void) {
  TfoScope *s = tfo_eager_new(NULL), *pass = tfo_scope_sub(s, "pass");
  TfoOutput y = tfo_eager_keep(pass, eighteen(pass));
  tfo_scope_free(pass);
  TfoTensor *result = NULL;
  TfoError *error = tfo_scope_take_error(s);
  if (!error) error = tfo_output_value(y, &result);
  return finish(error, result, s);
}

static TfoError *write_strings(void) {
  const char *text = "long enough to need memory of its own";
  TfoTensor *first = NULL, *second = NULL;
  TfoError *error = tfo_tensor_new(TFO_STRING, TFO_SHAPE(1, 1, 1, 1, 1, 1, 1), &text, &first);
  if (!error) error = tfo_tensor_set_string(first, 0, (TfoBytes){text, 30});
  if (!error) error = tfo_tensor_copy(first, &second);
  if (!error) assert_int_equal(tfo_tensor_string(second, 0).size, 30);
  tfo_tensor_free(first);
  tfo_tensor_free(second);
  return error;
}

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  starve(save_load_and_call);
  starve(run_eagerly);
  starve(write_strings);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_failed_allocation_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
