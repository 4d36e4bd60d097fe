/* The engine wraps the cause of a pipeline's error in the names of its own iterators and nodes. */
#include <string.h>

#include "data/iterator.h"

/* Where the text goes on after `start`, a name and ": ", or NULL if it does not begin so. */
static const char *after_label(const char *text, const char *start, const char *name) {
  const char *found = strncmp(text, start, strlen(start)) == 0 ? strstr(text, name) : NULL;
  const char *end = found ? strstr(found + strlen(name), ": ") : NULL;
  return end ? end + 2 : NULL;
}

static const char *skip_wrapping(const char *text) {
  /* An eager scope puts the name of the op that failed in front. */
  const char *op = strstr(text, "IteratorGetNextAsOptional");
  const char *rest = op && op < text + strcspn(text, " ") ? after_label(op, "", "") : NULL;
  if (rest) text = rest;
  while ((rest = after_label(text, "Error in user-defined function", "with iterator: ")))
    text = rest;
  return text;
}

/* The engine's snapshot writer reads one element ahead. When that fails it drops the one that it
 * holds, and gives an element without components in its place. */
static TfoError *lost_by_writer(TfoError *error) {
  tfo_error_free(error);
  return error_new(TFO_DATA_LOSS,
                   "a snapshot's writer lost the element before the one that failed; "
                   "put tfo_data_ignore_errors before the snapshot");
}

TfoError *iterator_cause(TfoError *error) {
  if (strstr(tfo_error_message(error), " components but got 0.")) return lost_by_writer(error);
  static const char trace_start[] = "\n\t [[", node_start[] = "\n\t [[{{node ";
  const char *message = tfo_error_message(error), *cause = skip_wrapping(message);
  const char *trace = strstr(cause, trace_start);
  if (cause == message && !trace) return error;
  int size = (int)(trace ? (size_t)(trace - cause) : strlen(cause));

  /* The innermost node helps if it is an op of the user's. */
  const char *node = strstr(cause, node_start);
  node = node ? node + strlen(node_start) : "";
  int node_size = (int)strcspn(node, "}");
  bool is_ours = memmem(node, node_size, "Tfops", 5) || memmem(node, node_size, "iterator/", 9) ||
                 memmem(node, node_size, "IteratorGetNext", 15);
  TfoCode code = tfo_error_code(error);
  TfoError *plain = node_size && !is_ours
                        ? error_new(code, "%.*s (in op '%.*s')", size, cause, node_size, node)
                        : error_new(code, "%.*s", size, cause);
  tfo_error_free(error);
  return plain;
}

TfoError *iterator_broken(void) {
  return error_new(TFO_CANCELLED,
                   "this pass cannot go on after an earlier deadline or error: "
                   "call tfo_data_restart or tfo_data_restore");
}
