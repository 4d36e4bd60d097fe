/* The k largest of each row, by a heap of positions whose root is the worst that is kept. */
#ifndef NATIVE_SCALAR_TOP_K_H
#define NATIVE_SCALAR_TOP_K_H

#include "native/run.h"
#include "native/scalar/elements.h"

typedef struct Ranking {
  int64_t type;
  const char *row;
  int32_t *heap;
} Ranking;

/* An integer in the elements' order. The engine has no fixed place for a NaN; here it is last. */
static inline int64_t ranking_key(const Ranking *ranking, int64_t position) {
  if (ranking->type != ELEMENT_FLOAT) return integer_read(ranking->type, ranking->row, position);
  int64_t bits = float_word(((const float *)(const void *)ranking->row)[position]);
  int64_t size = bits & 0x7FFFFFFF;
  return size > 0x7F800000 ? INT64_MIN : size == bits ? size : -size;
}

static inline bool ranking_is_worse(const Ranking *ranking, int32_t a, int32_t b) {
  int64_t key_a = ranking_key(ranking, a), key_b = ranking_key(ranking, b);
  return key_a < key_b || (key_a == key_b && a > b);
}

/* Puts `position` at or below `parent`, in a heap of `count`. */
SEPARATE void ranking_sink(const Ranking *ranking, int64_t parent, int32_t position,
                           int64_t count) {
  int32_t *heap = ranking->heap;
  for (int64_t child = 2 * parent + 1; child < count; parent = child, child = 2 * child + 1) {
    if (child + 1 < count && ranking_is_worse(ranking, heap[child + 1], heap[child])) child++;
    if (!ranking_is_worse(ranking, heap[child], position)) break;
    heap[parent] = heap[child];
  }
  heap[parent] = position;
}

static inline void ranking_sort(const Ranking *ranking, int64_t columns, int64_t k) {
  int32_t *heap = ranking->heap;
  for (int64_t i = k - 1; i >= 0; i--) ranking_sink(ranking, i, (int32_t)i, k);
  int64_t worst = ranking_key(ranking, heap[0]);
  for (int64_t i = k; i < columns; i++) {
    if (ranking_key(ranking, i) <= worst) continue;
    ranking_sink(ranking, 0, (int32_t)i, k);
    worst = ranking_key(ranking, heap[0]);
  }
  for (int64_t count = k - 1; count > 0; count--) {
    int32_t moved = heap[count];
    heap[count] = heap[0];
    ranking_sink(ranking, 0, moved, count);
  }
}

SEPARATE void rank_rows(const Task *task) {
  const TopKStep *step = &task->step->top_k;
  int64_t size = element_bytes(step->type);
  Range share = share_of(step->rows, task->part, task->parts);
  for (int64_t row = share.first; row < share.end; row++) {
    Ranking ranking = {step->type,
                       (const char *)task->memory[AT_INPUT] + row * step->columns * size,
                       (int32_t *)task->memory[AT_INDICES] + row * step->k};
    ranking_sort(&ranking, step->columns, step->k);
    char *to = (char *)task->memory[AT_OUTPUT] + row * step->k * size;
    for (int64_t i = 0; i < step->k; i++)
      memcpy(to + i * size, ranking.row + ranking.heap[i] * size, (size_t)size);
  }
}

#endif
