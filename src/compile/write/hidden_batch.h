/* A value such as batch == 32 is the same in every copy of a graph, though it is no constant. */
#ifndef COMPILE_WRITE_HIDDEN_BATCH_H
#define COMPILE_WRITE_HIDDEN_BATCH_H

#include "base/arena.h"
#include "rewrite/freeze/flat.h"

enum { MOST_COPIES = 9 };

/* One graph at several batch sizes, which include the least and the largest. */
typedef struct BatchCopies {
  FlatGraph *graphs[MOST_COPIES];
  int64_t batches[MOST_COPIES];
  size_t count;
} BatchCopies;

/* Whether the copies of a value are all known integers, and as many in each. */
bool copies_know_integers(const FlatValue *const *values, size_t count);

/* After flat_mark_batch, sets `follows_batch` on such values and on what is computed from them, so
 * that steps compute them. An error if one gives an integer, or a value that lowering must know. */
TFO_MUST_USE TfoError *hidden_batch_mark(Arena *arena, const BatchCopies *copies);

#endif
