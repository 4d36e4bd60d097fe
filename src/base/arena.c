#include "base/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK = 512, LARGEST_BLOCK = 64 << 10, ALIGNMENT = 16 };

typedef struct ArenaBlock {
  struct ArenaBlock *next;
  size_t size;
  size_t used;
  alignas(ALIGNMENT) char bytes[];
} ArenaBlock;

typedef struct ArenaCleanup {
  struct ArenaCleanup *next;
  void (*release)(void *);
  void *object;
} ArenaCleanup;

static ArenaBlock *add_block(Arena *arena, size_t needed) {
  ArenaBlock *current = arena->blocks;
  size_t size = !current ? FIRST_BLOCK : current->size * 2;
  if (size > LARGEST_BLOCK) size = LARGEST_BLOCK;
  bool oversized = needed > size;
  if (oversized) size = needed;
  ArenaBlock *block = calloc(1, sizeof *block + size);
  if (!block) return NULL;
  block->size = size;
  /* A block that one request fills goes behind the current one, which still has room. */
  ArenaBlock **link = oversized && current ? &current->next : &arena->blocks;
  block->next = *link;
  *link = block;
  return block;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
  size_t bytes;
  if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) return NULL;
  bytes = bytes ? (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT : ALIGNMENT;
  ArenaBlock *block = arena->blocks;
  if (!block || block->size - block->used < bytes) block = add_block(arena, bytes);
  if (!block) return NULL;
  block->used += bytes;
  return block->bytes + block->used - bytes;
}

void *arena_copy(Arena *arena, const void *items, size_t count, size_t size) {
  void *copy = arena_alloc(arena, count, size);
  if (copy && count) memcpy(copy, items, count * size);
  return copy;
}

char *arena_text(Arena *arena, const void *text, size_t size) {
  char *copy = size < SIZE_MAX ? arena_alloc(arena, size + 1, 1) : NULL;
  if (copy && size) memcpy(copy, text, size);
  return copy;
}

char *arena_vformat(Arena *arena, const char *format, va_list args) {
  va_list again;
  va_copy(again, args);
  size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
  char *text = arena_alloc(arena, size, 1);
  if (text) vsnprintf(text, size, format, again);
  va_end(again);
  return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
  va_list args;
  va_start(args, format);
  char *text = arena_vformat(arena, format, args);
  va_end(args);
  return text;
}

bool arena_defer(Arena *arena, void (*release)(void *), void *object) {
  ArenaCleanup *cleanup = arena_alloc(arena, 1, sizeof *cleanup);
  if (!cleanup) {
    release(object);
    return false;
  }
  *cleanup = (ArenaCleanup){arena->cleanups, release, object};
  arena->cleanups = cleanup;
  return true;
}

void arena_free(Arena *arena) {
  while (arena->cleanups) {
    ArenaCleanup *cleanup = arena->cleanups;
    arena->cleanups = cleanup->next;
    cleanup->release(cleanup->object);
  }
  ArenaBlock *block = arena->blocks;
  arena->blocks = NULL;
  while (block) {
    ArenaBlock *next = block->next;
    free(block);
    block = next;
  }
}
