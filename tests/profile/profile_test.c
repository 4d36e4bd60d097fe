/* Which ops a profile finds, how often, and at which lines. Their times are not tested. */
#include <string.h>

#include "support/process.h"
#include "support/support.h"

enum { PASSES = 5, RUNS = 3 };

static int body_line;

static void goes_on(TfoScope *s, TfoOutputs values, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, values.data[0], tfo_i32(s, PASSES))));
}

static void pass(TfoScope *s, TfoOutputs values, void *user) {
  (void)user;
  body_line = __LINE__ + 1;
  TfoOutput next = tfo_sin(s, values.data[1]);
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, values.data[0], tfo_i32(s, 1)), next));
}

static int64_t calls_of(const TfoProfile *profile, const char *type, int line) {
  char site[64];
  snprintf(site, sizeof site, "profile_test.c:%d", line);
  TfoProfileOps ops = tfo_profile_ops(profile);
  int64_t calls = 0;
  for (size_t i = 0; i < ops.count; i++) {
    assert_true(!i || ops.data[i].seconds <= ops.data[i - 1].seconds);
    if (strstr(ops.data[i].type, type) && (!line || strstr(ops.data[i].line, site)))
      calls += ops.data[i].calls;
  }
  return calls;
}

static void ops_are_counted_at_their_lines_in_loops_and_gradients_too(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(2));
  int line = __LINE__ + 1;
  TfoOutput sine = tfo_sin(s, x);
  TfoOutput looped =
      tfo_at(tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 0), sine), goes_on, pass, NULL), 1);
  TfoOutput slope = tfo_at(tfo_gradients(s, TFO_OUTPUTS(sine), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
  TfoSession *session;
  TfoProfile *profile;
  TfoTensor *zeros, *results[2];
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_profile_new(&profile));
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(2), &zeros));
  TfoFeeds feeds = TFO_FEEDS({x, zeros});
  TfoOutputs fetches = TFO_OUTPUTS(looped, slope);
  for (int run = 0; run < RUNS; run++) {
    TfoBytes metadata = {0};
    TfoRunOptions traced = TFO_RUN_DEFAULTS;
    traced.trace = true;
    traced.metadata = &metadata;
    assert_ok(run ? tfo_profile_run(profile, session, feeds, fetches, TFO_NO_OPS, results)
                  : tfo_session_run_with(session, feeds, fetches, TFO_NO_OPS, &traced, results));
    if (!run) assert_ok(tfo_profile_add(profile, s, metadata));
    assert_tensor(results[0], "float[2] [0, 0]");
    assert_tensor(results[1], "float[2] [1, 1]");
    tfo_bytes_free(&metadata);
  }
  assert_int_equal(calls_of(profile, "Sin", line), RUNS);
  assert_int_equal(calls_of(profile, "Cos", line), RUNS);
  assert_int_equal(calls_of(profile, "Sin", body_line), RUNS * PASSES);
  assert_int_equal(calls_of(profile, "While", 0), 0);

  char text[8192] = "";
  FILE *file = fmemopen(text, sizeof text, "w");
  assert_ok(tfo_profile_print(profile, 0, file));
  assert_has(text, "3 runs, with ");
  assert_has(text, "      6  Sin\n");
  assert_has(text, "profile_test.c:");
  assert_ok(tfo_profile_print(profile, 1, file));
  assert_has(text, " more\n");
  fclose(file);
  tfo_tensor_free(zeros);
  tfo_profile_free(profile);
  tfo_session_free(session);
}

static void slips_add_nothing(void **state) {
  TfoScope *s = *state;
  TfoProfile *profile;
  TfoTensor *result;
  assert_ok(tfo_profile_new(&profile));
  uint64_t random = 1;
  for (size_t size = 0; size < 64; size++) {
    uint8_t noise[64];
    for (size_t i = 0; i < size; i++) noise[i] = (uint8_t)next_random(&random);
    assert_fails(tfo_profile_add(profile, s, (TfoBytes){noise, size}), TFO_INVALID_ARGUMENT,
                 "trace");
  }
  assert_fails(
      tfo_profile_run(profile, NULL, TFO_NO_FEEDS, TFO_OUTPUTS(tfo_f32(s, 1)), TFO_NO_OPS, &result),
      TFO_INVALID_ARGUMENT, "the session is NULL");
  assert_null(result);
  assert_fails(tfo_profile_print(profile, -1, stdout), TFO_INVALID_ARGUMENT, "negative");
  assert_fails(tfo_profile_print(NULL, 0, stdout), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_profile_save_trace(profile, scratch_path(".")), TFO_FAILED_PRECONDITION,
               "regular");
  assert_ok(tfo_profile_save_trace(profile, scratch_path("empty.json")));
  assert_int_equal(tfo_profile_run_count(profile), 0);
  tfo_profile_free(profile);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(ops_are_counted_at_their_lines_in_loops_and_gradients_too),
      graph_test(slips_add_nothing),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
