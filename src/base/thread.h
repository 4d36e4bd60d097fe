/* Freeing what a thread keeps between calls, which it keeps so that hot paths need not allocate. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

typedef struct ThreadCleanup {
  struct ThreadCleanup *next;
  void (*release)(void); /* NULL unless a call is pending */
} ThreadCleanup;

/* Calls `release` once, when this thread ends. `cleanup` is thread-local, with no call pending. */
void thread_defer(ThreadCleanup *cleanup, void (*release)(void));

#endif
