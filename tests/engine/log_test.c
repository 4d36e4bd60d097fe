#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "support/process.h"
#include "support/support.h"

#define NOISY BUILD_DIR "/tests/engine/noisy"
#define QUIET_FROM_START BUILD_DIR "/tests/engine/quiet_from_start"

static const char *after_main(const char *output) {
  assert_has(output, "main\n");
  return strstr(output, "main\n") + strlen("main\n");
}

static void the_engine_logs_unless_asked_not_to(void **state) {
  (void)state;
  assert_string_not_equal(after_main(process_run(ARGS(NOISY), 0)), "");
  assert_string_equal(after_main(process_run(ARGS(NOISY, "quiet"), 0)), "");
}

static void the_macro_silences_loading_too(void **state) {
  (void)state;
  assert_string_equal(process_run(ARGS(QUIET_FROM_START), 0), "main\n");
}

static void the_reason_for_an_abort_is_still_given(void **state) {
  (void)state;
  assert_has(process_run(ARGS(QUIET_FROM_START, "fatal"), -SIGABRT), "last words");
}

static void the_environment_has_the_last_word(void **state) {
  (void)state;
  setenv("TF_CPP_MIN_LOG_LEVEL", "0", true);
  assert_string_not_equal(after_main(process_run(ARGS(QUIET_FROM_START), 0)), "");
  setenv("TF_CPP_MIN_LOG_LEVEL", "2", true);
  /* An engine that is built for CUDA logs an error on a machine without its driver. */
  const char *output = process_run(ARGS(QUIET_FROM_START), 0);
  if (!strstr(output, "cuInit")) assert_string_equal(output, "main\n");
  assert_ptr_equal(strstr(output, "main\n"), output);
  assert_null(strstr(output, "\nI0000 "));
}

int main(void) {
  unsetenv("TF_CPP_MIN_LOG_LEVEL");
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_engine_logs_unless_asked_not_to),
      cmocka_unit_test(the_macro_silences_loading_too),
      cmocka_unit_test(the_reason_for_an_abort_is_still_given),
      cmocka_unit_test(the_environment_has_the_last_word),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
