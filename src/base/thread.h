/* What a thread keeps between calls, so that hot paths need not allocate, and freeing that. */
#ifndef BASE_THREAD_H
#define BASE_THREAD_H

typedef struct ThreadCleanup {
  struct ThreadCleanup *next;
  void (*release)(void); /* NULL unless a call is pending */
} ThreadCleanup;

/* Calls `release` once, when this thread ends. `cleanup` is thread-local, with no call pending. */
void thread_defer(ThreadCleanup *cleanup, void (*release)(void));

enum { THREAD_NUMBERS = 64 };

/* The lowest number that no other living thread had when this one first asked. It is
 * THREAD_NUMBERS while all those below are taken. */
unsigned thread_number(void);

#endif
