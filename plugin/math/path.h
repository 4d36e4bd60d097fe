/* The inner loops, once for each instruction set. All of them round alike, so they give the same
 * bits. */
#ifndef MATH_PATH_H
#define MATH_PATH_H

#include "math/bags.h"
#include "math/table.h"

/* One use of a row: its gradient is `weight` times that of a bag. */
typedef struct Hit {
  uint32_t id;
  uint32_t bag;
  float weight;
} Hit;

typedef struct Path {
  const char *name;

  /* Combines the bags from `first` up to `end` into their rows of `output`. */
  void (*lookup)(const Table *table, const Bags *bags, size_t first, size_t end, float *output);

  /* Steps each row in `hits` once. They are sorted by id, and MAX_LOOK_AHEAD more can be read. */
  void (*update)(const Table *table, const Hit *hits, size_t count, const float *const *gradients,
                 float rate);
} Path;

extern const Path avx512_path, avx2_path, portable_path;

/* "avx512", "avx2" or "portable"; NULL asks for the fastest. NULL if this CPU lacks it. */
const Path *path_find(const char *name);

#endif
