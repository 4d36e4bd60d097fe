#include "data/passes.h"

#include <tfops/constant.h>

TfoOutput data_drawn_seed(TfoScope *s) { return tfo_i64(s, 0); }

TfoOutput data_finalize(TfoScope *s, const TfoData *data) {
  return scope_ok(s) ? tfo_data_handle(data) : FAILED_OUTPUT;
}

TfoOutput data_as_released(TfoScope *s, const TfoData *data) { return data_finalize(s, data); }
