/* The cache step. */
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "data/private.h"

TfoData *tfo_data_cache(TfoScope *s, const TfoData *in) {
  if (!data_check(s, in, "cache")) return NULL;
  return data_finish(s, in, in,
                     tfo_cache_dataset_v2(s, in->handle, tfo_str(s, ""), tfo_dummy_memory_cache(s),
                                          in->dtypes, in->shapes));
}
