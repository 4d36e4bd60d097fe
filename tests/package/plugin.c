/* A plug-in for host.c. */
#include <stdio.h>
#include <tfops/tfops.h>

int square(int x, void (*while_at_work)(void));

/* Calls back while the engine has threads, and holds a file open. */
int square(int x, void (*while_at_work)(void)) {
  TfoScope *s = tfo_scope_new();
  TfoOutput files = tfo_fifo_queue_v2(s, TFO_DTYPES(TFO_STRING));
  TfoOp *add_file = tfo_queue_enqueue_v2(s, files, TFO_OUTPUTS(tfo_str(s, __FILE__)));
  TfoOutput line = tfo_reader_read_v2(s, tfo_text_line_reader_v2(s), files).value;
  TfoOutput y = tfo_square(s, tfo_i32(s, x));

  TfoSession *session = NULL;
  TfoTensor *out[2] = {NULL, NULL};
  TfoError *error = tfo_session_new(s, NULL, &session);
  if (!error)
    error = tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(y, line), TFO_OPS(add_file), out);
  if (error) fprintf(stderr, "%s\n", tfo_error_message(error));
  int result = error ? -1 : *(const int32_t *)tfo_tensor_data(out[0]);
  while_at_work();

  tfo_error_free(error);
  tfo_tensor_free(out[0]);
  tfo_tensor_free(out[1]);
  tfo_session_free(session);
  tfo_scope_free(s);
  return result;
}
