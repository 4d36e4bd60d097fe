#include "engine/version_check.h"

#include <string.h>
#include <tensorflow/c/c_api.h>

/* cmake/CheckEngine.cmake defines ENGINE_SERIES, a text such as "2.18, 2.19". */
static bool is_accepted(const char *version) {
  for (const char *series = ENGINE_SERIES; *series; series += strspn(series, ", ")) {
    size_t size = strcspn(series, ",");
    if (strncmp(version, series, size) == 0 && version[size] == '.') return true;
    series += size;
  }
  return false;
}

TfoError *engine_check_version(void) {
  if (is_accepted(TF_Version())) return NULL;
  return error_new(TFO_FAILED_PRECONDITION,
                   "TensorFlow %s is loaded, but this build of tfops runs only on %s; if "
                   "TensorFlow was upgraded, go back to the version before, or build tfops again",
                   TF_Version(), ENGINE_SERIES);
}
