/* Tracing runs. */
#include "profile/recording.h"

#include <string.h>
#include <tfops/tensor.h>
#include <time.h>

#include "base/error.h"
#include "config.pb-c.h"
#include "exec/prepared_call.h"
#include "exec/session.h"
#include "graph/op.h"
#include "tensor/tensor.h"

/* A full trace would also start the engine's profiler for each run, which takes milliseconds. But a
 * cluster answers to no other. */
enum { SOFTWARE_TRACE = 1, FULL_TRACE = 3, TRACE_CONFIG_BYTES = 8 };

void recording_free(Recording *recording) {
  tfo_bytes_free(&recording->metadata);
  arena_free(&recording->arena);
  pthread_mutex_destroy(&recording->lock);
}

int64_t recording_now(void) {
  struct timespec time;
  clock_gettime(CLOCK_REALTIME, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

TfoError *recording_note(Recording *recording, const char *type, const char *name, int64_t start) {
  int64_t end = recording_now();
  RecordedStep step = {type, NULL, (uint32_t)pthread_self(), start, end > start ? end - start : 0};
  pthread_mutex_lock(&recording->lock);
  step.name = arena_text(&recording->arena, name, strlen(name));
  bool is_noted = step.name && vector_push_in(&recording->arena, &recording->steps, step);
  pthread_mutex_unlock(&recording->lock);
  return is_noted ? NULL : error_no_memory();
}

static TfoRunOptions trace_options(Recording *recording, const TfoSession *session,
                                   uint8_t config[TRACE_CONFIG_BYTES]) {
  Pb__RunOptions traced = PB__RUN_OPTIONS__INIT;
  traced.has_trace_level = true;
  traced.trace_level = session && session_is_remote(session) ? FULL_TRACE : SOFTWARE_TRACE;
  TfoRunOptions options = TFO_RUN_DEFAULTS;
  options.config = (TfoBytes){config, pb__run_options__pack(&traced, config)};
  options.metadata = &recording->metadata;
  return options;
}

TfoError *recording_run(Recording *recording, const TfoCall *call, TfoTensors inputs,
                        TfoTensor **results) {
  uint8_t config[TRACE_CONFIG_BYTES];
  TfoRunOptions options = trace_options(recording, call_session(call), config);
  return call_run_on_pool(call, inputs, &options, results);
}

TfoError *tfo_profile_run(TfoProfile *profile, TfoSession *session, TfoFeeds feeds,
                          TfoOutputs fetches, TfoOps targets, TfoTensor **results) {
  size_t count = results && !outputs_fault(fetches) ? fetches.count : 0;
  for (size_t i = 0; i < count; i++) results[i] = NULL;
  if (!profile) return error_invalid("the profile is NULL");
  Recording recording = RECORDING_EMPTY;
  uint8_t config[TRACE_CONFIG_BYTES];
  TfoRunOptions options = trace_options(&recording, session, config);
  TfoError *error = tfo_session_run_with(session, feeds, fetches, targets, &options, results);
  if (!error) error = profile_add_recording(profile, session_scope(session), &recording);
  if (error) tensors_clear(results, count);
  recording_free(&recording);
  return error;
}
