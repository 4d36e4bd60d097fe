/* Seeing why a dataset's element failed, and asking for the next one instead. No op can: the
 * engine's IgnoreErrorsDataset drops every error unseen. */
#ifndef ENGINE_ELEMENT_RETRY_H
#define ENGINE_ELEMENT_RETRY_H

#include <stdint.h>

#include "base/error.h"

typedef struct Retry Retry;

struct Retry {
  /* Takes the error over. Returns the error to pass on, or NULL to ask again. */
  TfoError *(*judge)(const Retry *retry, TfoError *error, int64_t failures_in_a_row);
  void *object;
  int64_t numbers[3];
};

/* Comes before the first element is asked for. Any thread may call it. */
void element_retry_prepare(void);

/* For a kernel in the function of a step, which runs on the thread that asks the step. Holds until
 * the step that asked has made its own element, or has failed to. */
TFO_MUST_USE TfoError *element_retry_set(Retry retry);

#endif
