#include "support/starve.h"

#include <errno.h>
#include <stdatomic.h>

#include "support/support.h"

/* The linker's --wrap sends the calls of the static library here. */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);

static atomic_long until_failure = -1;

static bool fails(void) {
  if (until_failure < 0 || until_failure-- != 0) return false;
  errno = ENOMEM;
  return true;
}

/* GNU ld refuses hidden wrappers, since shared libraries use these functions too. */
#pragma GCC visibility push(default)
void *__wrap_malloc(size_t size) { return fails() ? NULL : __real_malloc(size); }
void *__wrap_calloc(size_t count, size_t size) {
  return fails() ? NULL : __real_calloc(count, size);
}
void *__wrap_realloc(void *memory, size_t size) {
  return fails() ? NULL : __real_realloc(memory, size);
}
#pragma GCC visibility pop

void starve(TfoError *(*scenario)(void)) {
  long refusals = 0;
  for (long allowed = 0;; allowed++) {
    until_failure = allowed;
    TfoError *error = scenario();
    bool has_failed = until_failure < 0;
    until_failure = -1;
    if (!has_failed) {
      assert_ok(error);
      print_message("%ld failed allocations gave %ld errors\n", allowed, refusals);
      assert_true(refusals > 0);
      return;
    }
    refusals += error != NULL;
    if (error) assert_fails(error, TFO_RESOURCE_EXHAUSTED, "memory");
  }
}
