/* The growing array. A zeroed one is empty.
 *
 *   VECTOR(TfoOp *) ops = {0};
 *   if (!vector_push(&ops, op)) return error_no_memory();
 *
 * Its memory is either on the heap, until vector_free, or in an arena, if it only ever grows by the
 * macros that end in _in. Growing moves the items. It gives false when memory runs out, and then
 * leaves the vector as it was. The macros evaluate `vector` and `more` several times. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include <stdlib.h>

#include "base/arena.h"

#define VECTOR(Item) \
  struct {           \
    Item *data;      \
    size_t count;    \
    size_t capacity; \
  }

/* Makes room for `more` items after the last. */
#define vector_reserve(vector, more) vector_reserve_in(NULL, vector, more)
#define vector_reserve_in(arena, vector, more)                                                \
  (vector_has_room(vector, more) ||                                                           \
   ((vector)->data = vector_grow(arena, (vector)->data, (vector)->count, &(vector)->capacity, \
                                 more, sizeof *(vector)->data),                               \
    vector_has_room(vector, more)))

#define vector_push(vector, ...) vector_push_in(NULL, vector, __VA_ARGS__)
#define vector_push_in(arena, vector, ...) \
  (vector_reserve_in(arena, vector, 1) &&  \
   ((vector)->data[(vector)->count] = (__VA_ARGS__), ++(vector)->count))

#define vector_free(vector) \
  (free((void *)(vector)->data), (vector)->data = NULL, (vector)->count = (vector)->capacity = 0)

/* For the macros. On failure, vector_grow returns `data` and leaves `capacity` alone. */
#define vector_has_room(vector, more) ((vector)->capacity - (vector)->count >= (size_t)(more))
void *vector_grow(Arena *arena, void *data, size_t count, size_t *capacity, size_t more,
                  size_t size);

#endif
