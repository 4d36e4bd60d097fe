/* graph_driver THREADS GRAPH...
 *
 * Runs each graph in a session of its own: fetches step_0, step_1 and so on, each with the target
 * enqueue_<n> if there is one, and writes GRAPH.<n>.npy or, for an error, GRAPH.<n>.txt. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

static TfoOutput find(TfoScope *scope, const char *base, int step) {
  char name[32];
  snprintf(name, sizeof name, "%s_%d", base, step);
  TfoOutput found = tfo_scope_find(scope, name);
  tfo_error_free(tfo_scope_take_error(scope));
  return found;
}

static void run_graph(const char *graph, const TfoSessionOptions *options) {
  TfoScope *scope = tfo_scope_new();
  TfoSession *session = NULL;
  assert_ok(tfo_graph_load(scope, graph));
  assert_ok(tfo_session_new(scope, options, &session));
  for (int step = 0; find(scope, "step", step).op; step++) {
    TfoOp *enqueue = find(scope, "enqueue", step).op;
    TfoTensor *result = NULL;
    TfoError *error = tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(find(scope, "step", step)),
                                      (TfoOps){&enqueue, enqueue != NULL}, &result);
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s.%d.%s", graph, step, error ? "txt" : "npy");
    if (error)
      write_file(path, tfo_error_message(error), strlen(tfo_error_message(error)));
    else
      assert_ok(tfo_npy_save(result, path));
    tfo_error_free(error);
    tfo_tensor_free(result);
  }
  tfo_session_free(session);
  tfo_scope_free(scope);
}

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.inter_op_threads = options.intra_op_threads = (int)strtol(argv[1], NULL, 10);
  for (int i = 2; i < argc; i++) run_graph(argv[i], &options);
  return 0;
}
