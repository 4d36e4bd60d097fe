/* All that `tfops doc` and the site describe: the ops, the hand-written API, and Python's names for
 * both. Nothing here is ever freed, and a failure stops with tool_fail. */
#ifndef REFERENCE_REFERENCE_H
#define REFERENCE_REFERENCE_H

#include "generator/api.h"

/* For the ops of a custom library, all but `api` are NULL. */
typedef struct Reference {
  Api api;
  json_t *headers;   /* a list of what header_read gives */
  json_t *declared;  /* by name, as header_read fills it */
  json_t *summaries; /* a line of text by op type */
  json_t *python;    /* a list of {"name", "c_name", "note"}; the note may be "" */
} Reference;

/* That of the library itself. */
Reference reference_builtin(void);

#endif
