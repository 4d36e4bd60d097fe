#include "base/thread.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stddef.h>
#include <stdint.h>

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

static _Atomic uint64_t taken_numbers;
static _Thread_local uint64_t own_bit;

static void return_number(void) {
  taken_numbers &= ~own_bit;
  own_bit = 0;
}

unsigned thread_number(void) {
  static _Thread_local ThreadCleanup cleanup;
  if (own_bit) return (unsigned)__builtin_ctzll(own_bit);
  uint64_t taken = taken_numbers, lowest_free;
  do {
    lowest_free = ~taken & (taken + 1);
    if (!lowest_free) return THREAD_NUMBERS;
  } while (!atomic_compare_exchange_weak(&taken_numbers, &taken, taken | lowest_free));
  own_bit = lowest_free;
  thread_defer(&cleanup, return_number);
  return (unsigned)__builtin_ctzll(own_bit);
}
