/* Every step's iterator inherits one GetNext, which its library imports from the framework's. */
#include "engine/element_retry.h"

#include <pthread.h>
#include <stdbool.h>

#include "engine/cxx_symbols.h"
#include "engine/imports.h"
#include "engine/status.h"

/* It returns an absl::Status through a hidden first argument. A TF_Status holds just that. */
TF_Status *engine_get_next(TF_Status *status, void *iterator, void *context, void *tensors,
                           bool *has_ended) __asm__(SYMBOL_GET_NEXT);

/* A GetNext that has not returned yet. */
typedef struct Asking {
  struct Asking *outer;
  Retry retry;
} Asking;

static _Thread_local Asking *innermost;

/* Whether to ask again. The status is then OK, so that it owns no memory. */
static bool should_retry(const Retry *retry, TF_Status *status, int64_t failures) {
  if (!retry->judge || TF_GetCode(status) == TF_OK) return false;
  TfoError *error = error_new((TfoCode)TF_GetCode(status), "%s", TF_Message(status));
  error = retry->judge(retry, error, failures);
  TF_SetStatus(status, (TF_Code)tfo_error_code(error), tfo_error_message(error));
  tfo_error_free(error);
  return TF_GetCode(status) == TF_OK;
}

static TF_Status *get_next(TF_Status *status, void *iterator, void *context, void *tensors,
                           bool *has_ended) {
  Asking asking = {.outer = innermost};
  innermost = &asking;
  int64_t tries = 0;
  do {
    asking.retry.judge = NULL;
    engine_get_next(status, iterator, context, tensors, has_ended);
  } while (should_retry(&asking.retry, status, ++tries));
  innermost = asking.outer;
  return status;
}

/* Calls that are under way are not harmed: they just go unseen. */
static void redirect(void) {
  imports_redirect(&(Redirect){SYMBOL_GET_NEXT, (void (*)(void))get_next}, 1);
}

void element_retry_prepare(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, redirect);
}

TfoError *element_retry_set(Retry retry) {
  if (!innermost || !innermost->outer)
    return error_new(TFO_UNIMPLEMENTED, "this build of the engine hides the errors of elements");
  innermost->outer->retry = retry;
  return NULL;
}
