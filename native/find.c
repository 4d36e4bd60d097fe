/* Choosing a set of kernels. */
#include "native/cpu.h"
#include "native/run.h"

extern const KernelSet portable_kernels;

static bool is_wanted(const KernelSet *set, const char *name) {
  return !name || strcmp(name, set->name) == 0;
}

#if defined(NATIVE_X86)

extern const KernelSet avx512_kernels, avx2_kernels;

static const KernelSet *find_vector_set(const char *name) {
  CpuLevel level = cpu_level();
  if (level >= CPU_AVX512 && is_wanted(&avx512_kernels, name)) return &avx512_kernels;
  return level >= CPU_AVX2 && is_wanted(&avx2_kernels, name) ? &avx2_kernels : NULL;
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
