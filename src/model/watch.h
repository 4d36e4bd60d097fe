/* What a caller asks of one call of a model, beyond its results. A plain call has NULL for it. */
#ifndef MODEL_WATCH_H
#define MODEL_WATCH_H

#include "exec/prepared_call.h"
#include "profile/recording.h"

typedef struct Watch {
  Limits limits;
  Recording *recording; /* or NULL; a call that has one has no limits */
} Watch;

/* Runs the engine's part of such a call. `results` has a NULL for each fetch. */
static inline TfoError *watch_run(const Watch *watch, TfoCall *call, TfoTensors inputs,
                                  TfoTensor **results) {
  if (!watch) return tfo_call_run(call, inputs, results);
  if (watch->recording) return recording_run(watch->recording, call, inputs, results);
  return call_run_limited(call, inputs, &watch->limits, results);
}

#endif
