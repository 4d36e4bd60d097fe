#include "engine/gpu_options.h"

#include <stdatomic.h>
#include <string.h>

#include "base/error.h"
#include "engine/status.h"

static bool is_list_of_numbers(const char *text) {
  for (;; text++) {
    text += strspn(text, " ");
    size_t digits = strspn(text, "0123456789");
    text += digits + strspn(text + digits, " ");
    if (!digits || *text != ',') return digits && !*text;
  }
}

TfoError *gpu_options_check(const TfoSessionOptions *options) {
  double fraction = options->gpu_memory_fraction;
  if (!(fraction >= 0 && fraction <= 1))
    return error_invalid("gpu_memory_fraction is %g, but must be from 0 to 1", fraction);
  const char *visible = options->visible_gpus;
  if (visible && *visible && !is_list_of_numbers(visible))
    return error_invalid("visible_gpus is '%s', but must be numbers with commas between them",
                         visible);
  if (options->target && *options->target && (fraction || visible))
    return error_invalid("a session with a target cannot choose or cap GPUs: its tasks do that");
  return NULL;
}

static bool has_gpu(const TF_DeviceList *devices) {
  for (int i = 0; i < TF_DeviceListCount(devices); i++)
    if (strcmp(TF_DeviceListType(devices, i, status_clear()), "GPU") == 0) return true;
  return false;
}

TfoError *gpu_options_confirm(const TfoSessionOptions *options, const TF_DeviceList *devices) {
  static _Atomic double process_cap; /* 0 until a GPU is set up */
  if (!has_gpu(devices)) return NULL;
  double wanted = options->gpu_memory_fraction, cap = 0;
  if (atomic_compare_exchange_strong(&process_cap, &cap, wanted ? wanted : 1) || !wanted ||
      wanted >= cap)
    return NULL;
  return error_new(TFO_FAILED_PRECONDITION,
                   "gpu_memory_fraction is %g, but an earlier session or eager scope has set the "
                   "GPUs up with %g, for the whole process; give that one the cap too",
                   wanted, cap);
}
