/* Real tasks, as processes in a network namespace of the test's own. */
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/process.h"
#include "support/support.h"

#define PS "127.0.0.1:2222"
#define FIRST "127.0.0.1:2223"
#define SECOND "127.0.0.1:2224"
#define CLUSTER TFO_CLUSTER({"ps", TFO_STRINGS(PS)}, {"worker", TFO_STRINGS(FIRST, SECOND)})
#define LAST_ALONE TFO_CLUSTER({"worker", TFO_STRINGS(SECOND)})
#define WORKER TOOL, "worker", "--cluster", ("ps=" PS), "--cluster", ("worker=" FIRST "," SECOND)
#define EXAMPLE (BUILD_DIR "/examples/parameter_server/parameter_server"), PS, FIRST, SECOND
#define OPS (BUILD_DIR "/tests/engine/libscale_ops.so")

/* A test that takes this long has hung, and the alarm ends the program. */
enum { HUNG_SECONDS = 150 };

static Process tasks[3];

static void start_task(int i) {
  tasks[i] = process_start(ARGS(WORKER, "--job", i ? "worker" : "ps", "--task", i == 2 ? "1" : "0",
                                "--library", OPS, "--open-to-anyone"));
}

static int start_tasks(void **state) {
  alarm(HUNG_SECONDS);
  for (int i = 0; i < 3; i++) start_task(i);
  for (int i = 0; i < 3; i++) assert_has(process_line(&tasks[i]), "Serving /job:");
  return set_up_graph(state);
}

static int stop_tasks(void **state) {
  for (int i = 0; i < 3; i++) process_kill(&tasks[i]);
  return tear_down_scope(state);
}

static void the_example_finds_the_weights(void **state) {
  (void)state;
  assert_has(process_run(ARGS(EXAMPLE), 0), "weights: 2.000 -3.000 0.500\n");
}

static void killing_a_worker_ends_the_example_with_an_error(void **state) {
  (void)state;
  Process example = process_start(ARGS(EXAMPLE, "1000000000"));
  assert_has(process_line(&example), "step 0:");
  process_kill(&tasks[2]);
  assert_has(process_finish(&example, 1), "/job:worker/replica:0/task:1");
}

static TfoSession *connect_patiently(TfoScope *s, TfoCluster cluster) {
  TfoConnectOptions options = TFO_CONNECT_DEFAULTS;
  options.wait_ms = 1000 * HUNG_SECONDS;
  TfoSession *session;
  assert_ok(tfo_cluster_connect(s, cluster, &options, &session));
  return session;
}

static TfoError *fetch(TfoSession *session, TfoOutput output, TfoTensor **value) {
  return tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(output), TFO_NO_OPS, value);
}

static void tasks_run_custom_ops_and_keep_variables(void **state) {
  TfoScope *s = *state;
  assert_ok(tfo_library_load(OPS));
  TfoScope *ps = tfo_cluster_scope(s, CLUSTER, "ps", 0);
  TfoOutput variable = tfo_var_new(ps, "v", TFO_FLOAT, TFO_SHAPE(1), TFO_ONES);
  TfoOp *scale = tfo_op_build(tfo_cluster_scope(s, CLUSTER, "worker", 1), "ScaleBy",
                              TFO_OUTPUT_LISTS(TFO_OUTPUTS(tfo_var_read(ps, variable))));
  TfoOutput doubled = tfo_at(tfo_op_outputs(scale), 0);
  TfoOp *keep = tfo_var_assign(ps, variable, doubled);
  for (const char *const *expected = ARGS("float[1] [2]", "float[1] [4]"); *expected; expected++) {
    TfoSession *session = connect_patiently(s, CLUSTER);
    TfoTensor *value;
    assert_int_equal(tfo_session_devices(session).count, 3);
    assert_ok(tfo_var_initialize(session));
    assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(doubled), TFO_OPS(keep), &value));
    assert_tensor(value, *expected);
    tfo_session_free(session);
  }
}

static void an_absent_task_is_named_and_a_late_one_is_waited_for(void **state) {
  process_kill(&tasks[2]);
  TfoConnectOptions options = TFO_CONNECT_DEFAULTS;
  options.wait_ms = 1000;
  TfoSession *session;
  assert_fails(tfo_cluster_connect(*state, LAST_ALONE, &options, &session), TFO_UNAVAILABLE,
               "/job:worker/task:0 at " SECOND
               " did not answer within 1000 ms: Connection refused");
  assert_null(session);

  TfoSessionOptions direct = TFO_SESSION_DEFAULTS;
  direct.target = "grpc://" SECOND;
  direct.timeout_ms = 300;
  assert_fails(tfo_session_new(*state, &direct, &session), TFO_DEADLINE_EXCEEDED, "");

  start_task(2);
  tfo_session_free(connect_patiently(*state, CLUSTER));
}

/* Runs an op on the last worker, sends a task a signal, and runs the op again. */
static TfoError *run_after_signal(TfoScope *s, int task, int signal) {
  TfoScope *worker = tfo_cluster_scope(s, CLUSTER, "worker", 1);
  TfoOutput number = tfo_random_uniform(worker, tfo_i32s(worker, TFO_NO_INTS), TFO_FLOAT);
  TfoSession *session = connect_patiently(s, CLUSTER);
  TfoTensor *value;
  assert_ok(fetch(session, number, &value));
  tfo_tensor_free(value);
  kill(tasks[task].id, signal);
  waitid(P_PID, tasks[task].id, &(siginfo_t){0}, WEXITED | WSTOPPED | WNOWAIT);
  TfoRunOptions brief = TFO_RUN_DEFAULTS;
  brief.timeout_ms = 1000;
  TfoError *error =
      tfo_session_run_with(session, TFO_NO_FEEDS, TFO_OUTPUTS(number), TFO_NO_OPS, &brief, &value);
  tfo_session_free(session);
  return error;
}

static void losing_the_directing_task_is_an_error(void **state) {
  assert_fails(run_after_signal(*state, 0, SIGKILL), TFO_DEADLINE_EXCEEDED, "");
}

static void a_frozen_task_is_an_error(void **state) {
  assert_fails(run_after_signal(*state, 2, SIGSTOP), TFO_DEADLINE_EXCEEDED, "");
  assert_fails(tfo_cluster_wait(LAST_ALONE, 300), TFO_UNAVAILABLE, "open, but silent");
}

static void a_worker_says_why_it_cannot_start(void **state) {
  (void)state;
  assert_has(process_run(ARGS(WORKER, "--job", "ps"), 1), "pass --open-to-anyone");
  assert_has(process_run(ARGS(WORKER, "--job", "ps", "--open-to-anyone"), 1), "may be in use");
  assert_has(process_run(ARGS(WORKER, "--job", "ps", "--task", "1", "--open-to-anyone"), 1),
             "no task 1");
  assert_has(process_run(ARGS(WORKER, "--job", "ps", "--task", "x"), 1), "should be a number");
  assert_has(process_run(ARGS(TOOL, "worker", "--job", "ps", "--cluster", PS), 1), "JOB=HOST:PORT");
}

static void a_program_can_serve_the_task_that_it_uses(void **state) {
  TfoScope *s = *state;
  alarm(HUNG_SECONDS);
  TfoCluster alone = TFO_CLUSTER({"only", TFO_STRINGS("localhost:2230")});
  TfoServeOptions options = TFO_SERVE_DEFAULTS;
  assert_fails(tfo_cluster_serve(alone, "only", 0, &options), TFO_PERMISSION_DENIED,
               "open_to_anyone");
  assert_fails(tfo_cluster_wait(alone, 0), TFO_UNAVAILABLE, "/job:only/task:0");
  options.open_to_anyone = true;
  assert_ok(tfo_cluster_serve(alone, "only", 0, &options));

  TfoOutput y = tfo_square(tfo_cluster_scope(s, alone, "only", 0), tfo_i32(s, 7));
  TfoSession *session = connect_patiently(s, alone);
  TfoTensor *value;
  assert_ok(fetch(session, y, &value));
  assert_tensor(value, "int32[] 49");
  tfo_session_free(session);
}

#define cluster_test(name) cmocka_unit_test_setup_teardown(name, start_tasks, stop_tasks)

int main(void) {
  enter_private_network();
  unsetenv("TF_CPP_MIN_LOG_LEVEL");
  tfo_log_quiet();
  const struct CMUnitTest tests[] = {
      cluster_test(the_example_finds_the_weights),
      cluster_test(killing_a_worker_ends_the_example_with_an_error),
      cluster_test(tasks_run_custom_ops_and_keep_variables),
      cluster_test(an_absent_task_is_named_and_a_late_one_is_waited_for),
      cluster_test(losing_the_directing_task_is_an_error),
      cluster_test(a_frozen_task_is_an_error),
      cluster_test(a_worker_says_why_it_cannot_start),
      graph_test(a_program_can_serve_the_task_that_it_uses),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
