#include "engine/process.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/error.h"

static atomic_bool engine_started;
static atomic_bool forked;

static void note_fork(void) { forked = engine_started; }

/* Without this variable, the first session's intra-op thread count holds for every later one. It is
 * set before main because setenv is not safe once there are threads. */
__attribute__((constructor)) static void prepare_process(void) {
  setenv("TF_OVERRIDE_GLOBAL_THREADPOOL", "true", false);
  pthread_atfork(NULL, NULL, note_fork);
}

bool process_has_forked(void) { return atomic_load_explicit(&forked, memory_order_relaxed); }

TfoError *process_claim_engine(void) {
  if (process_has_forked())
    return error_new(TFO_FAILED_PRECONDITION,
                     "the engine's threads do not survive fork: fork before the first session or "
                     "eager scope is made, or call exec in the child");
  engine_started = true;
  return NULL;
}
