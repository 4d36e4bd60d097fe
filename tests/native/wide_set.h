/* The lanes and the tile of AVX-512 over the compiler's own vectors, so that any CPU tests that
 * set's logic. */
#include "native/base.h"

enum { LANES = 16, TILE_ROWS = 8, TILE_VECTORS = 3, TILE_STEPS = 2, BLOCK_DEPTH = 192 };
typedef float Vector __attribute__((vector_size(64)));

#define EACH_LANE(formula)                             \
  Vector result;                                       \
  for (int i = 0; i < LANES; i++) result[i] = formula; \
  return result

SEPARATE Vector load_part(const void *from, int64_t count) {
  Vector value = {0};
  memcpy(&value, from, (size_t)count * sizeof(float));
  return value;
}

SEPARATE void store_part(void *to, int64_t count, Vector value) {
  memcpy(to, &value, (size_t)count * sizeof(float));
}

static float half_at(const void *from, int i) {
  uint16_t half;
  memcpy(&half, (const char *)from + 2 * i, sizeof half);
  int exponent = half >> 10 & 31, fraction = half & 1023;
  float size = exponent == 31 ? (fraction ? NAN : INFINITY)
               : exponent     ? ldexpf((float)(fraction + 1024), exponent - 25)
                              : ldexpf((float)fraction, -24);
  return half >> 15 ? -size : size;
}

SEPARATE Vector load_halves(const void *from) { EACH_LANE(half_at(from, i)); }
SEPARATE Vector load_bytes(const void *from) { EACH_LANE(((const uint8_t *)from)[i]); }
SEPARATE Vector splat(float value) { return value - (Vector){0}; }
SEPARATE Vector multiply_add(Vector a, Vector b, Vector c) { return a * b + c; }
SEPARATE Vector at_least(Vector x, Vector bound) { EACH_LANE(bound[i] > x[i] ? bound[i] : x[i]); }
SEPARATE Vector at_most(Vector x, Vector bound) { EACH_LANE(bound[i] < x[i] ? bound[i] : x[i]); }
SEPARATE Vector root(Vector x) { EACH_LANE(sqrtf(x[i])); }
SEPARATE Vector accumulate(Vector sum, Vector a, Vector b) { return a * b + sum; }
