/* What the signal calls share. */
#ifndef FEATURES_SIGNAL_SIGNAL_H
#define FEATURES_SIGNAL_SIGNAL_H

#include <tfops/signal.h>

#include "features/axes.h"
#include "features/operand.h"

static inline bool signal_check_length(TfoScope *s, const char *call, const char *name,
                                       int64_t length) {
  return operand_check_range(s, call, name, (double)length, 1, TFO_SIGNAL_MAX_LENGTH);
}

/* Weights for half and bfloat16 are worked out in float. */
static inline TfoDType signal_working_dtype(TfoDType dtype) {
  return dtype == TFO_DOUBLE ? TFO_DOUBLE : TFO_FLOAT;
}

/* The public calls, on behalf of `call` and with options that have been read. */
TfoOutput signal_framed(TfoScope *s, const char *call, TfoOutput samples, int64_t length,
                        int64_t step, TfoSignalFrameOptions options);
TfoOutput signal_window(TfoScope *s, const char *call, const char *kind, int64_t length,
                        TfoSignalWindowOptions options);

#endif
