/* AVX2, with FMA and F16C: 16 registers of 8 floats. It holds until sets/end.h. */
#include "native/base.h"

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,f16c")
#endif

enum { LANES = 8, TILE_ROWS = 6, TILE_VECTORS = 2, TILE_STEPS = 4, BLOCK_DEPTH = 384 };
typedef float Vector __attribute__((vector_size(32)));

SPECIALIZED __m256i first_lanes(int64_t count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count),
                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

SPECIALIZED Vector load_part(const void *from, int64_t count) {
  return _mm256_maskload_ps(from, first_lanes(count));
}

SPECIALIZED void store_part(void *to, int64_t count, Vector value) {
  _mm256_maskstore_ps(to, first_lanes(count), value);
}

SPECIALIZED Vector load_bytes(const void *from) {
  int64_t bytes;
  memcpy(&bytes, from, sizeof bytes);
  return _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(bytes)));
}

SPECIALIZED Vector load_halves(const void *from) { return _mm256_cvtph_ps(_mm_loadu_si128(from)); }
SPECIALIZED Vector splat(float value) { return _mm256_set1_ps(value); }
SPECIALIZED Vector multiply_add(Vector a, Vector b, Vector c) { return _mm256_fmadd_ps(a, b, c); }
SPECIALIZED Vector at_least(Vector value, Vector bound) { return _mm256_max_ps(bound, value); }
SPECIALIZED Vector at_most(Vector value, Vector bound) { return _mm256_min_ps(bound, value); }
SPECIALIZED Vector root(Vector value) { return _mm256_sqrt_ps(value); }

SPECIALIZED Vector accumulate(Vector sum, Vector a, Vector b) {
  __asm__ volatile("vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+x"(sum) : "x"(a), "x"(b));
  return sum;
}
