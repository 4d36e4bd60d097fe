/* The prefetch step. */
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "data/private.h"

TfoData *tfo_data_prefetch(TfoScope *s, const TfoData *in, int64_t count) {
  s = scope_on_host(s);
  if (!data_check(s, in, "prefetch") ||
      !data_check_range(s, "prefetch", "count", count, TFO_DATA_AUTOTUNE, TFO_DATA_MAX_BUFFER))
    return NULL;
  return data_finish(
      s, in, in, tfo_prefetch_dataset(s, in->handle, tfo_i64(s, count), in->dtypes, in->shapes));
}
