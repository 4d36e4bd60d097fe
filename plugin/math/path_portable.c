#include <math.h>
#include <stddef.h>

enum { LANES = 4 };
typedef float Vector __attribute__((vector_size(LANES * sizeof(float))));

static inline Vector load_part(const float *from, size_t count) {
  return (Vector){from[0], count > 1 ? from[1] : 0, count > 2 ? from[2] : 0, 0};
}

static inline void store_part(float *to, size_t count, Vector value) {
  to[0] = value[0];
  if (count > 1) to[1] = value[1];
  if (count > 2) to[2] = value[2];
}

static inline Vector root(Vector value) {
  return (Vector){sqrtf(value[0]), sqrtf(value[1]), sqrtf(value[2]), sqrtf(value[3])};
}

#include "math/loops.h"

const Path portable_path = {"portable", lookup, update};
