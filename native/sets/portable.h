/* Any CPU: the compiler's own vectors of 4 floats, and no fused multiply-add. It holds until
 * sets/end.h. */
#include "native/base.h"

/* Written C defines NATIVE_SMALL_PORTABLE where few CPUs will need this set. */
#if defined(__clang__) && defined(NATIVE_SMALL_PORTABLE)
#pragma clang attribute push(__attribute__((minsize)), apply_to = function)
#elif defined(__clang__)
#pragma clang attribute push
#else
#pragma GCC push_options
#ifdef NATIVE_SMALL_PORTABLE
#pragma GCC optimize("Os")
#endif
#endif

enum { LANES = 4, TILE_ROWS = 2, TILE_VECTORS = 4, TILE_STEPS = 2, BLOCK_DEPTH = 384 };
typedef float Vector __attribute__((vector_size(16)));
typedef uint32_t LaneBits __attribute__((vector_size(16)));

#ifdef NATIVE_SMALL_PORTABLE
#define PARTIAL SEPARATE
#else
#define PARTIAL SPECIALIZED
#endif

PARTIAL Vector load_part(const void *from, int64_t count) {
  float lanes[LANES] = {0};
  if (count & 2) memcpy(lanes, from, 8);
  float last = 0;
  if (count & 1) memcpy(&last, (const char *)from + 4 * (count - 1), 4);
  return count & 2 ? (Vector){lanes[0], lanes[1], last, 0} : (Vector){last, 0, 0, 0};
}

PARTIAL void store_part(void *to, int64_t count, Vector value) {
  float last = count & 2 ? value[2] : value[0];
  if (count & 2) memcpy(to, &value, 8);
  if (count & 1) memcpy((char *)to + 4 * (count - 1), &last, 4);
}

/* A denormal half is a difference of normal floats, so flushing does not lose it. */
SPECIALIZED Vector load_halves(const void *from) {
  uint16_t halves[LANES];
  memcpy(halves, from, sizeof halves);
  LaneBits half = {halves[0], halves[1], halves[2], halves[3]};
  LaneBits is_denormal = (LaneBits)((half & 0x7C00) == 0);
  LaneBits is_special = (LaneBits)((half & 0x7C00) == 0x7C00);
  LaneBits bits = ((half & 0x7FFF) << 13) + (112U << 23);
  bits += (is_special & (112U << 23)) + (is_denormal & (1U << 23));
  Vector size = (Vector)bits - (Vector)(is_denormal & (113U << 23));
  return (Vector)((LaneBits)size | (half & 0x8000) << 16);
}

SPECIALIZED Vector load_bytes(const void *from) {
  const uint8_t *bytes = from;
  return (Vector){bytes[0], bytes[1], bytes[2], bytes[3]};
}

SPECIALIZED Vector splat(float value) { return (Vector){value, value, value, value}; }
SPECIALIZED Vector multiply_add(Vector a, Vector b, Vector c) { return a * b + c; }

SPECIALIZED Vector at_least(Vector value, Vector bound) {
  LaneBits is_below = (LaneBits)(value < bound);
  return (Vector)((is_below & (LaneBits)bound) | (~is_below & (LaneBits)value));
}

SPECIALIZED Vector at_most(Vector value, Vector bound) {
  LaneBits is_above = (LaneBits)(value > bound);
  return (Vector)((is_above & (LaneBits)bound) | (~is_above & (LaneBits)value));
}

SPECIALIZED Vector root(Vector value) {
  return (Vector){sqrtf(value[0]), sqrtf(value[1]), sqrtf(value[2]), sqrtf(value[3])};
}

SPECIALIZED Vector accumulate(Vector sum, Vector a, Vector b) { return a * b + sum; }
