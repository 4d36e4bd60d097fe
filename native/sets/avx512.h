/* AVX-512 (F, DQ, BW and VL): 32 registers of 16 floats. It holds until sets/end.h. */
#include "native/base.h"

#ifdef __clang__
#pragma clang attribute push(                                                    \
    __attribute__((target("avx512f,avx512dq,avx512bw,avx512vl,avx2,fma,f16c"))), \
    apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx512f,avx512dq,avx512bw,avx512vl,avx2,fma,f16c")
#endif

enum { LANES = 16, TILE_ROWS = 8, TILE_VECTORS = 3, TILE_STEPS = 2, BLOCK_DEPTH = 192 };
typedef float Vector __attribute__((vector_size(64)));

SPECIALIZED __mmask16 first_lanes(int64_t count) { return (__mmask16)((1U << count) - 1); }

SPECIALIZED Vector load_part(const void *from, int64_t count) {
  return _mm512_maskz_loadu_ps(first_lanes(count), from);
}

SPECIALIZED void store_part(void *to, int64_t count, Vector value) {
  _mm512_mask_storeu_ps(to, first_lanes(count), value);
}

SPECIALIZED Vector load_halves(const void *from) {
  return _mm512_cvtph_ps(_mm256_loadu_si256(from));
}

SPECIALIZED Vector load_bytes(const void *from) {
  return _mm512_cvtepi32_ps(_mm512_cvtepu8_epi32(_mm_loadu_si128(from)));
}

SPECIALIZED Vector splat(float value) { return _mm512_set1_ps(value); }
SPECIALIZED Vector multiply_add(Vector a, Vector b, Vector c) { return _mm512_fmadd_ps(a, b, c); }
SPECIALIZED Vector at_least(Vector value, Vector bound) { return _mm512_max_ps(bound, value); }
SPECIALIZED Vector at_most(Vector value, Vector bound) { return _mm512_min_ps(bound, value); }
SPECIALIZED Vector root(Vector value) { return _mm512_sqrt_ps(value); }

SPECIALIZED Vector accumulate(Vector sum, Vector a, Vector b) {
  __asm__ volatile("vfmadd231ps {%2, %1, %0|%0, %1, %2}" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}
