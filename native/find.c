/* Which instruction sets this CPU and its operating system can run. */
#include "native/base.h"
#include "native/run.h"

extern const KernelSet portable_kernels;

static bool is_wanted(const KernelSet *set, const char *name) {
  return !name || strcmp(name, set->name) == 0;
}

#if defined(NATIVE_X86)

extern const KernelSet avx512_kernels, avx2_kernels;

static bool has_all(unsigned bits, unsigned wanted) { return (bits & wanted) == wanted; }

static const KernelSet *find_vector_set(const char *name) {
  enum { SAVES_YMM = 0x06, SAVES_ZMM = 0xE6 };
  unsigned a, b, c, d, saved;
  __cpuid(1, a, b, c, d);
  /* A CPU with XSAVE has leaf 13, and so leaf 7. */
  if (!has_all(c, bit_OSXSAVE | bit_AVX | bit_FMA | bit_F16C)) return NULL;
  __asm__ volatile("xgetbv" : "=a"(saved), "=d"(d) : "c"(0));
  __cpuid_count(7, 0, a, b, c, d);
  if (!has_all(saved, SAVES_YMM) || !has_all(b, bit_AVX2)) return NULL;
  if (has_all(saved, SAVES_ZMM) && is_wanted(&avx512_kernels, name) &&
      has_all(b, bit_AVX512F | bit_AVX512DQ | bit_AVX512BW | 1U << 31 /* VL */))
    return &avx512_kernels;
  return is_wanted(&avx2_kernels, name) ? &avx2_kernels : NULL;
}

#elif defined(NATIVE_NEON)

extern const KernelSet neon_kernels;

static const KernelSet *find_vector_set(const char *name) {
  return is_wanted(&neon_kernels, name) ? &neon_kernels : NULL;
}

#else

static const KernelSet *find_vector_set(const char *name) {
  (void)name;
  return NULL;
}

#endif

const KernelSet *kernel_set_find(const char *name) {
  const KernelSet *set = find_vector_set(name);
  return set ? set : is_wanted(&portable_kernels, name) ? &portable_kernels : NULL;
}
