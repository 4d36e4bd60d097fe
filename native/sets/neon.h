/* NEON on aarch64: 32 registers of 4 floats. It holds until sets/end.h. */
#include "native/base.h"

#ifdef __clang__
#pragma clang attribute push
#else
#pragma GCC push_options
#endif

enum { LANES = 4, TILE_ROWS = 5, TILE_VECTORS = 4, TILE_STEPS = 2, BLOCK_DEPTH = 384 };
typedef float Vector __attribute__((vector_size(16)));

SPECIALIZED Vector load_part(const void *from, int64_t count) {
  float lanes[LANES] = {0};
  if (count & 2) memcpy(lanes, from, 8);
  float last = 0;
  if (count & 1) memcpy(&last, (const char *)from + 4 * (count - 1), 4);
  return count & 2 ? (Vector){lanes[0], lanes[1], last, 0} : (Vector){last, 0, 0, 0};
}

SPECIALIZED void store_part(void *to, int64_t count, Vector value) {
  float last = count & 2 ? value[2] : value[0];
  if (count & 2) memcpy(to, &value, 8);
  if (count & 1) memcpy((char *)to + 4 * (count - 1), &last, 4);
}

SPECIALIZED Vector load_halves(const void *from) {
  return vcvt_f32_f16(vreinterpret_f16_u8(vld1_u8(from)));
}

SPECIALIZED Vector load_bytes(const void *from) {
  const uint8_t *bytes = from;
  return (Vector){bytes[0], bytes[1], bytes[2], bytes[3]};
}

SPECIALIZED Vector splat(float value) { return vdupq_n_f32(value); }
SPECIALIZED Vector multiply_add(Vector a, Vector b, Vector c) { return vfmaq_f32(c, a, b); }
SPECIALIZED Vector at_least(Vector value, Vector bound) { return vmaxq_f32(value, bound); }
SPECIALIZED Vector at_most(Vector value, Vector bound) { return vminq_f32(value, bound); }
SPECIALIZED Vector root(Vector value) { return vsqrtq_f32(value); }

SPECIALIZED Vector accumulate(Vector sum, Vector a, Vector b) { return vfmaq_f32(sum, a, b); }
