#include <stdlib.h>
#include <tfops/call.h>
#include <tfops/tensor.h>
#include <time.h>

#include "base/error.h"
#include "config.pb-c.h"
#include "exec/private.h"
#include "exec/route.h"
#include "tensor/tensor.h"

/* Inputs whose sizes are within a factor of four share a tuner. */
enum { SIZE_CLASSES = 33 };

struct TfoCall {
  CheckedRun runs[ROUTE_COUNT];
  _Atomic Route lightest;
  RouteTuner tuners[SIZE_CLASSES];
  Arena arena;
};

static TfoError *prepare_for_caller(TfoCall *call) {
  Pb__RunOptions options = PB__RUN_OPTIONS__INIT;
  options.has_inter_op_thread_pool = true;
  options.inter_op_thread_pool = -1;
  uint8_t *bytes = arena_alloc(&call->arena, pb__run_options__get_packed_size(&options), 1);
  if (!bytes) return error_no_memory();
  call->runs[ROUTE_CALLER] = call->runs[ROUTE_POOL];
  call->runs[ROUTE_CALLER].options =
      (TF_Buffer){bytes, pb__run_options__pack(&options, bytes), NULL};
  return NULL;
}

static TfoError *prepare(TfoCall *call, TfoSession *session, TfoOutputs feeds, TfoOutputs fetches,
                         TfoOps targets) {
  Route lightest = ROUTE_POOL;
  TRY(run_check(&call->arena, session, feeds, fetches, targets, &call->runs[ROUTE_POOL]));
  TRY(route_lightest(session, feeds, fetches, targets, &lightest));
  if (lightest >= ROUTE_CALLER) TRY(prepare_for_caller(call));
  if (lightest == ROUTE_LIGHT) {
    /* The second session is only a shortcut, so the call does without it if it cannot be had. */
    TfoSession *light = NULL;
    TfoError *error = session_light(session, &light);
    if (!error)
      error = run_check(&call->arena, light, feeds, fetches, targets, &call->runs[ROUTE_LIGHT]);
    if (error) lightest = ROUTE_CALLER;
    tfo_error_free(error);
  }
  call->lightest = lightest;
  return NULL;
}

TfoError *tfo_call_new(TfoSession *session, TfoOutputs feeds, TfoOutputs fetches, TfoOps targets,
                       TfoCall **call) {
  if (!call) return error_invalid("the pointer to receive the call is NULL");
  TfoCall *made = *call = calloc(1, sizeof *made);
  if (!made) return error_no_memory();
  TfoError *error = prepare(made, session, feeds, fetches, targets);
  if (error) {
    tfo_call_free(made);
    *call = NULL;
  }
  return error;
}

static int64_t now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return time.tv_sec * INT64_C(1000000000) + time.tv_nsec;
}

static RouteTuner *tuner_for(TfoCall *call, TfoTensors inputs) {
  uint64_t elements = 1;
  for (size_t i = 0; i < inputs.count; i++)
    elements += inputs.data[i] ? tfo_tensor_count(inputs.data[i]) : 0;
  return &call->tuners[(64 - __builtin_clzll(elements)) / 2];
}

static TfoError *run_on(TfoCall *call, Route route, TfoTensors inputs, TfoTensor **results) {
  TfoError *error = run_execute(&call->runs[route], inputs.data, NULL, results);
  if (!error || route != ROUTE_LIGHT) return error;
  /* The light executor lacks some features. The call has no state, so it can simply be run again,
   * and if that works, it was the executor that failed. */
  tfo_error_free(error);
  error = run_execute(&call->runs[ROUTE_CALLER], inputs.data, NULL, results);
  if (!error) call->lightest = ROUTE_CALLER;
  return error;
}

TfoError *tfo_call_run(TfoCall *call, TfoTensors inputs, TfoTensor **results) {
  if (!call) return error_invalid("the call is NULL");
  const CheckedRun *run = &call->runs[ROUTE_POOL];
  for (size_t i = 0; results && i < run->fetch_count; i++) results[i] = NULL;
  if (inputs.count != run->feeds.count || (inputs.count && !inputs.data))
    return error_invalid("the call has %zu feeds, but was given %zu tensors", run->feeds.count,
                         inputs.data ? inputs.count : 0);
  Route lightest = call->lightest;
  if (lightest == ROUTE_POOL) return run_on(call, ROUTE_POOL, inputs, results);
  RouteTuner *tuner = tuner_for(call, inputs);
  int settled = tuner->settled;
  if (settled)
    return run_on(call, settled - 1 < (int)lightest ? (Route)(settled - 1) : lightest, inputs,
                  results);
  Route route = tuner_next(tuner, lightest);
  int64_t start = now();
  TfoError *error = run_on(call, route, inputs, results);
  if (!error) tuner_note(tuner, lightest, route, now() - start);
  return error;
}

void tfo_call_free(TfoCall *call) {
  if (!call) return;
  arena_free(&call->arena);
  free(call);
}
