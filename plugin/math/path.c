#include "math/path.h"

#include "native/cpu.h"

const Path *path_find(const char *name) {
  const Path *paths[] = {
#ifdef NATIVE_X86
      cpu_level() >= CPU_AVX512 ? &avx512_path : NULL, cpu_level() >= CPU_AVX2 ? &avx2_path : NULL,
#endif
      &portable_path};
  for (size_t i = 0; i < sizeof paths / sizeof paths[0]; i++)
    if (paths[i] && (!name || strcmp(name, paths[i]->name) == 0)) return paths[i];
  return NULL;
}
