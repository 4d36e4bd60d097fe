/* Makes the engine's loggers speak, after a line of its own. With "quiet" it asks them not
 * to; with "fatal" it then makes the engine abort. */
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <tfops/tfops.h>

int main(int argc, char **argv) {
  fputs("main\n", stderr);
  if (argc > 1) tfo_log_quiet();
  TfoScope *scope = tfo_scope_new();
  TfoOp *op = tfo_no_op(scope);
  TfoSession *session = NULL;
  TfoError *error = tfo_session_new(scope, NULL, &session);
  if (!error) error = tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(op), NULL);
  if (!error && argc > 1 && !strcmp(argv[1], "fatal")) {
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    op = tfo_abort(scope, .error_msg = "last words");
    error = tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(op), NULL);
  }
  tfo_session_free(session);
  tfo_scope_free(scope);
  return error != NULL;
}
