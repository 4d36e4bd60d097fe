#include "base/thread.h"

#include <pthread.h>
#include <stdlib.h>

static _Thread_local ThreadState state;
static pthread_key_t exit_key;

static void release_state(void *object) {
  ThreadState *ending = object;
  TF_DeleteStatus(ending->status);
  ending->status = NULL;
  while (ending->spare_count) free(ending->spare[--ending->spare_count]);
}

static void create_key(void) { pthread_key_create(&exit_key, release_state); }

ThreadState *thread_state(void) {
  if (!state.status) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_key);
    pthread_setspecific(exit_key, &state);
    state.status = TF_NewStatus();
  }
  return &state;
}
