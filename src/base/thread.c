#include "base/thread.h"

#include <pthread.h>
#include <stddef.h>

static pthread_key_t exit_key;

static void clean_up(void *first) {
  for (ThreadCleanup *next = first; next;) {
    ThreadCleanup due = *next;
    next->release = NULL;
    due.release();
    next = due.next;
  }
}

static void create_key(void) { pthread_key_create(&exit_key, clean_up); }

void thread_defer(ThreadCleanup *cleanup, void (*release)(void)) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, create_key);
  *cleanup = (ThreadCleanup){pthread_getspecific(exit_key), release};
  pthread_setspecific(exit_key, cleanup);
}
