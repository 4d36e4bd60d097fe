#include "support/process.h"
#include "support/starve.h"
#include "support/support.h"

#define CLUSTER TFO_CLUSTER({"only", TFO_STRINGS("127.0.0.1:2222")})

static void square(TfoScope *body, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(body, TFO_OUTPUTS(tfo_square(body, tfo_at(args, 0))));
}

static TfoError *serve(void) {
  TfoServeOptions options = TFO_SERVE_DEFAULTS;
  options.open_to_anyone = true;
  return tfo_cluster_serve(CLUSTER, "only", 0, &options);
}

static TfoError *compile_on_the_task(void) {
  TfoScope *root = tfo_scope_new();
  TfoScope *s = tfo_cluster_scope(root, CLUSTER, "only", 0);
  TfoFunction *f = tfo_function(s, "square", TFO_SPECS({TFO_INT32, TFO_SCALAR}), square, NULL);
  TfoOutput y = tfo_at(tfo_function_call_xla(s, f, TFO_OUTPUTS(tfo_i32(s, 7))), 0);
  TfoSession *session = NULL;
  TfoTensor *value = NULL;
  TfoError *error = tfo_cluster_connect(root, CLUSTER, NULL, &session);
  if (!error) error = tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(y), TFO_NO_OPS, &value);
  if (!error) assert_int_equal(*(const int32_t *)tfo_tensor_data(value), 49);
  tfo_tensor_free(value);
  tfo_session_free(session);
  tfo_scope_free(root);
  return error;
}

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  starve(serve);
  starve(compile_on_the_task);
}

int main(void) {
  enter_private_network();
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_failed_allocation_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
