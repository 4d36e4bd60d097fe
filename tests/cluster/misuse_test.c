/* Every call of library.h, xla.h and cluster.h with bad arguments. */
#include <limits.h>
#include <string.h>

#include "support/process.h"
#include "support/support.h"

#define NOBODY "127.0.0.1:2222"
#define PICK(array) (array)[next_random(&seed) % (sizeof(array) / sizeof *(array))]

static uint64_t seed = 6;

static void a_library_needs_a_path(void **state) {
  (void)state;
  assert_fails(tfo_library_load(NULL), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_library_load_device(NULL), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_library_load(""), TFO_NOT_FOUND, "");
  assert_fails(tfo_library_load_device(""), TFO_NOT_FOUND, "");
}

static void identity(TfoScope *body, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(body, args);
}

static void a_compiled_call_checks_its_arguments(void **state) {
  TfoScope *s = *state;
  TfoScope *other = tfo_scope_new();
  TfoSpecs parameters = TFO_SPECS({TFO_FLOAT, TFO_SCALAR});
  TfoFunction *f = tfo_function(s, "f", parameters, identity, NULL);
  TfoOutput x = tfo_f32(s, 1);
  const struct {
    TfoFunction *function;
    TfoOutputs args;
  } calls[] = {{NULL, TFO_OUTPUTS(x)},
               {tfo_function(other, "f", parameters, identity, NULL), TFO_OUTPUTS(x)},
               {f, TFO_NO_OUTPUTS},
               {f, {NULL, 1}},
               {f, TFO_OUTPUTS({NULL, 0})},
               {f, TFO_OUTPUTS({x.op, 9})},
               {f, TFO_OUTPUTS(tfo_f32(other, 1))}};
  for (size_t i = 0; i < sizeof calls / sizeof *calls; i++) {
    assert_null(tfo_outputs_op(tfo_function_call_xla(s, calls[i].function, calls[i].args)));
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "");
  }
  assert_null(tfo_outputs_op(tfo_function_call_xla(NULL, f, TFO_OUTPUTS(x))));
  tfo_scope_free(other);
}

static void check_refused(TfoScope *s, TfoCluster cluster, const char *text) {
  TfoServeOptions open = TFO_SERVE_DEFAULTS;
  open.open_to_anyone = true;
  TfoSession *session;
  assert_fails(tfo_cluster_serve(cluster, "a", 0, &open), TFO_INVALID_ARGUMENT, text);
  assert_fails(tfo_cluster_wait(cluster, 0), TFO_INVALID_ARGUMENT, text);
  assert_fails(tfo_cluster_connect(s, cluster, NULL, &session), TFO_INVALID_ARGUMENT, text);
  assert_null(session);
  assert_null(tfo_cluster_scope(s, cluster, "a", 0));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, text);
}

static void a_bad_cluster_is_refused_by_every_call(void **state) {
  TfoScope *s = *state;
  TfoStrings one = TFO_STRINGS(NOBODY);
  check_refused(s, (TfoCluster){NULL, 1}, "no jobs");
  check_refused(s, (TfoCluster){&(TfoJob){"a", one}, 0}, "no jobs");
  check_refused(s, (TfoCluster){&(TfoJob){"a", one}, SIZE_MAX}, "at most");
  check_refused(s, TFO_CLUSTER({"a", {one.data, SIZE_MAX}}), "at most");
  check_refused(s, TFO_CLUSTER({"a", {NULL, 1}}), "no tasks");
  check_refused(s, TFO_CLUSTER({"a", one}, {"a", TFO_STRINGS("127.0.0.1:1")}), "two jobs");
  check_refused(s, TFO_CLUSTER({"a", one}, {"b", one}), "two tasks");
  const char *const names[] = {NULL, "", "1a", "a/b", "a b"};
  for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
    check_refused(s, TFO_CLUSTER({names[i], one}), "a job's name");
  }
  const char *const addresses[] = {NULL,
                                   "",
                                   "localhost",
                                   "localhost:",
                                   ":1",
                                   "localhost:0",
                                   "localhost:65536",
                                   "localhost:-1",
                                   "localhost:1 ",
                                   "grpc://localhost:1",
                                   "[::1",
                                   "[::1]",
                                   "::1:2222"};
  for (size_t i = 0; i < sizeof addresses / sizeof *addresses; i++) {
    check_refused(s, TFO_CLUSTER({"a", TFO_STRINGS(addresses[i])}), "should be host:port");
  }
}

/* Nothing listens and no server may start, so whatever is picked, each call fails. */
static void bad_tasks_and_options_are_errors(void **state) {
  TfoCluster cluster = TFO_CLUSTER({"a", TFO_STRINGS(NOBODY, "[::1]:2223")});
  const char *const jobs[] = {NULL, "", "a", "a", "b"};
  const int tasks[] = {INT_MIN, -1, 0, 1, 2, INT_MAX};
  const int counts[] = {-1, 0, 1, 3, 5, 5, 1000};
  const int64_t waits[] = {INT64_MIN, -1, 0};
  TfoScope *const scopes[] = {NULL, *state, *state};
  for (int i = 0; i < 500; i++) {
    TfoSessionOptions inner = {.field_count = PICK(counts), .timeout_ms = PICK(waits)};
    TfoConnectOptions connect = {PICK(counts), PICK(jobs), PICK(tasks), PICK(waits),
                                 i % 2 ? &inner : NULL};
    TfoServeOptions serve = {PICK(counts), i % 2, {i % 4 == 1 ? NULL : "\xff", 1}};
    TfoSession *session = NULL;
    TfoError *errors[] = {
        tfo_cluster_connect(PICK(scopes), cluster, &connect, i % 7 ? &session : NULL),
        tfo_cluster_serve(cluster, PICK(jobs), PICK(tasks), i % 5 ? &serve : NULL),
        tfo_cluster_wait(cluster, PICK(waits)),
    };
    assert_null(session);
    for (size_t j = 0; j < sizeof errors / sizeof *errors; j++) {
      assert_true(strlen(tfo_error_message(errors[j])) > 0);
      tfo_error_free(errors[j]);
    }
  }
  assert_null(tfo_cluster_scope(NULL, cluster, "a", 0));
  assert_null(tfo_cluster_scope(*state, cluster, "a", 2));
  assert_scope_fails(*state, TFO_NOT_FOUND, "no task 2");
  assert_null(tfo_cluster_scope(*state, cluster, "b", 0));
  assert_scope_fails(*state, TFO_NOT_FOUND, "no job 'b'");
}

int main(void) {
  enter_private_network();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_library_needs_a_path),
      graph_test(a_compiled_call_checks_its_arguments),
      graph_test(a_bad_cluster_is_refused_by_every_call),
      graph_test(bad_tasks_and_options_are_errors),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
