#include "base/vector.h"

#include <stdint.h>
#include <string.h>

enum { LEAST_CAPACITY = 4 };

void *vector_grow(Arena *arena, void *data, size_t count, size_t *capacity, size_t more,
                  size_t size) {
  size_t limit = PTRDIFF_MAX / 4 / size;
  if (more > limit || count > limit) return data;
  size_t wanted = count + (more > count ? more : count);
  if (wanted < LEAST_CAPACITY) wanted = LEAST_CAPACITY;
  void *larger = arena ? arena_alloc(arena, wanted, size) : realloc(data, wanted * size);
  if (!larger) return data;
  if (arena && count) memcpy(larger, data, count * size);
  *capacity = wanted;
  return larger;
}
