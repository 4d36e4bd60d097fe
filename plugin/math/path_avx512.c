#include <immintrin.h>

enum { LANES = 16 };
typedef float Vector __attribute__((vector_size(LANES * sizeof(float))));

static inline __mmask16 first_lanes(size_t count) { return (__mmask16)((1U << count) - 1); }

static inline Vector load_part(const float *from, size_t count) {
  return _mm512_maskz_loadu_ps(first_lanes(count), from);
}

static inline void store_part(float *to, size_t count, Vector value) {
  _mm512_mask_storeu_ps(to, first_lanes(count), value);
}

static inline Vector root(Vector value) { return _mm512_sqrt_ps(value); }

#include "math/loops.h"

const Path avx512_path = {"avx512", lookup, update};
