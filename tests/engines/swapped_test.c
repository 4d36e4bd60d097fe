/* An engine that was replaced under a built libtfops. This program answers for its version. */
#include "support/support.h"

static const char *version;

TFO_API const char *TF_Version(void) { return version; }

static void an_unknown_version_runs_nothing(void **state) {
  const char *const versions[] = {"2.99.0", "2.1.9", "2.190.0", "3.19.1", "2.19", ""};
  for (size_t i = 0; i < sizeof versions / sizeof *versions; i++) {
    version = versions[i];
    TfoSession *session = NULL;
    assert_fails(tfo_session_new(*state, NULL, &session), TFO_FAILED_PRECONDITION,
                 "is loaded, but this build of tfops runs only on 2.18, 2.19");
    assert_null(session);
  }
  version = "2.99.0";
  TfoScope *eager = tfo_eager_new(NULL);
  assert_scope_fails(eager, TFO_FAILED_PRECONDITION, "TensorFlow 2.99.0 is loaded");
  tfo_scope_free(eager);
}

static void another_known_version_runs(void **state) {
  version = "2.21.7-rc0";
  assert_value(*state, tfo_i32(*state, 3), "int32[] 3");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(an_unknown_version_runs_nothing),
      graph_test(another_known_version_runs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
