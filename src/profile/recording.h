/* What is seen of one call of a model, until it is added to a profile. */
#ifndef PROFILE_RECORDING_H
#define PROFILE_RECORDING_H

#include <pthread.h>
#include <tfops/call.h>
#include <tfops/profile.h>

#include "base/vector.h"

/* Work that was not an op of the engine's. */
typedef struct RecordedStep {
  const char *type;
  const char *name;
  uint32_t thread;
  int64_t start; /* in nanoseconds, as is the duration */
  int64_t duration;
} RecordedStep;

typedef struct Recording {
  TfoBytes metadata;    /* of the engine's run, if there was one */
  pthread_mutex_t lock; /* guards the rest */
  VECTOR(RecordedStep) steps;
  Arena arena;
} Recording;

#define RECORDING_EMPTY \
  { .lock = PTHREAD_MUTEX_INITIALIZER }

void recording_free(Recording *recording);

/* The clock that the engine's traces go by. */
int64_t recording_now(void);

/* Notes a step that ends now. Any threads may call this at once. `type` is not copied. */
TFO_MUST_USE TfoError *recording_note(Recording *recording, const char *type, const char *name,
                                      int64_t start);

/* Makes a traced run, as call_run_on_pool does. */
TFO_MUST_USE TfoError *recording_run(Recording *recording, const TfoCall *call, TfoTensors inputs,
                                     TfoTensor **results);

/* Adds it all as one run of the scope's graph. */
TFO_MUST_USE TfoError *profile_add_recording(TfoProfile *profile, const TfoScope *scope,
                                             const Recording *recording);

#endif
