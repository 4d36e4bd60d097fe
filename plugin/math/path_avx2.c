#include <immintrin.h>

enum { LANES = 8 };
typedef float Vector __attribute__((vector_size(LANES * sizeof(float))));

static inline __m256i first_lanes(size_t count) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32((int)count),
                            _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

static inline Vector load_part(const float *from, size_t count) {
  return _mm256_maskload_ps(from, first_lanes(count));
}

static inline void store_part(float *to, size_t count, Vector value) {
  _mm256_maskstore_ps(to, first_lanes(count), value);
}

static inline Vector root(Vector value) { return _mm256_sqrt_ps(value); }

#include "math/loops.h"

const Path avx2_path = {"avx2", lookup, update};
