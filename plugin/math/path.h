/* The inner loops, once for each instruction set. All of them round alike, so they give the same
 * bits. */
#ifndef MATH_PATH_H
#define MATH_PATH_H

#include "math/hits.h"
#include "math/table.h"

typedef struct Path {
  const char *name;

  /* Combines the bags from `first` up to `end` into their rows of `output`. */
  void (*lookup)(const Table *table, const Bags *bags, size_t first, size_t end, float *output);

  /* Steps a row for each id of the stretches, and then each row of the repeated hits once. */
  void (*update)(const Table *table, const Hits *part, const float *const *gradients, float rate);
} Path;

extern const Path avx512_path, avx2_path, portable_path;

/* "avx512", "avx2" or "portable"; NULL asks for the fastest. NULL if this CPU lacks it. */
const Path *path_find(const char *name);

#endif
