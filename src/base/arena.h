/* Memory that is freed all at once. A zeroed Arena is empty. */
#ifndef BASE_ARENA_H
#define BASE_ARENA_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#include "base/macros.h"

typedef struct Arena {
  struct ArenaBlock *blocks;
  struct ArenaCleanup *cleanups;
} Arena;

/* Zeroed memory, not NULL even for a count of zero. NULL when memory runs out. */
void *arena_alloc(Arena *arena, size_t count, size_t size);
void *arena_copy(Arena *arena, const void *items, size_t count, size_t size);

/* A NUL-terminated copy of `size` bytes. */
char *arena_text(Arena *arena, const void *text, size_t size);

/* Text as printf would write it. */
char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
char *arena_vformat(Arena *arena, const char *format, va_list args);

/* Calls release(object) when the arena is freed, latest first. If that cannot be recorded, calls it
 * now and returns false. */
bool arena_defer(Arena *arena, void (*release)(void *), void *object);

void arena_free(Arena *arena);

#endif
