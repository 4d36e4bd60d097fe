#include "allocations.h"

#include <errno.h>
#include <stddef.h>

static _Thread_local long count;

long allocations(void) { return count; }

/* NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): others' names */
#pragma GCC visibility push(default)
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
void __sanitizer_malloc_hook(const void *memory, size_t size) {
  (void)memory, (void)size;
  count++;
}
#else
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t items, size_t size);
void *__libc_realloc(void *memory, size_t size);
void *__libc_memalign(size_t alignment, size_t size);

void *malloc(size_t size) { return count++, __libc_malloc(size); }
void *calloc(size_t items, size_t size) { return count++, __libc_calloc(items, size); }
void *realloc(void *memory, size_t size) { return count++, __libc_realloc(memory, size); }
void *aligned_alloc(size_t alignment, size_t size) {
  return count++, __libc_memalign(alignment, size);
}

int posix_memalign(void **memory, size_t alignment, size_t size) {
  *memory = aligned_alloc(alignment, size);
  return *memory ? 0 : ENOMEM;
}
#endif
#pragma GCC visibility pop
/* NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier) */
