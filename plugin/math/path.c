#include "math/path.h"

#include <string.h>

const Path *path_find(const char *name) {
  const Path *paths[] = {
#ifdef __x86_64__
      __builtin_cpu_supports("avx512f") ? &avx512_path : NULL,
      __builtin_cpu_supports("avx2") ? &avx2_path : NULL,
#endif
      &portable_path};
  for (size_t i = 0; i < sizeof paths / sizeof paths[0]; i++)
    if (paths[i] && (!name || strcmp(name, paths[i]->name) == 0)) return paths[i];
  return NULL;
}
