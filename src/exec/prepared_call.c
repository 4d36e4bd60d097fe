#include "exec/prepared_call.h"

#include <stdlib.h>
#include <tfops/tensor.h>
#include <time.h>

#include "base/error.h"
#include "config.pb-c.h"
#include "exec/into.h"
#include "exec/private.h"
#include "exec/route.h"
#include "tensor/tensor.h"

/* Inputs whose sizes are within a factor of four share a tuner. */
enum { SIZE_CLASSES = 33 };

struct TfoCall {
  CheckedRun runs[ROUTE_COUNT];
  _Atomic Route lightest;
  bool may_loop;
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
  TRY(route_lightest(session, feeds, fetches, targets, &lightest, &call->may_loop));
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

static TfoError *begin_run(const TfoCall *call, TfoTensors inputs, TfoTensor **results) {
  if (!call) return error_invalid("the call is NULL");
  const CheckedRun *run = &call->runs[ROUTE_POOL];
  for (size_t i = 0; results && i < run->fetch_count; i++) results[i] = NULL;
  if (inputs.count != run->feeds.count || (inputs.count && !inputs.data))
    return error_invalid("the call has %zu feeds, but was given %zu tensors", run->feeds.count,
                         inputs.data ? inputs.count : 0);
  return NULL;
}

TfoError *tfo_call_run(TfoCall *call, TfoTensors inputs, TfoTensor **results) {
  TRY(begin_run(call, inputs, results));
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

TfoError *call_run_on_pool(const TfoCall *call, TfoTensors inputs, const TfoRunOptions *options,
                           TfoTensor **results) {
  return run_with_options(&call->runs[ROUTE_POOL], inputs.data, options, results);
}

/* The engine's deadline takes the pool, and stops only what loops or waits. Any other call keeps
 * its fastest route, and is as late there as it would be on the pool. */
static TfoError *run_until_deadline(TfoCall *call, TfoTensors inputs, const Limits *limits,
                                    TfoTensor **results) {
  if (!limits->timeout_ms || (call->lightest != ROUTE_POOL && !call->may_loop))
    return tfo_call_run(call, inputs, results);
  TfoRunOptions options = TFO_RUN_DEFAULTS;
  options.timeout_ms = limits_milliseconds_left(limits);
  TfoError *error = call_run_on_pool(call, inputs, &options, results);
  if (tfo_error_code(error) != TFO_DEADLINE_EXCEEDED) return error;
  TfoError *worded = limits_check(limits, NULL);
  if (worded) tfo_error_free(error);
  return worded ? worded : error;
}

TfoError *call_run_limited(TfoCall *call, TfoTensors inputs, const Limits *limits,
                           TfoTensor **results) {
  TRY(limits_check(limits, NULL));
  TRY(run_until_deadline(call, inputs, limits, results));
  TfoError *error = limits_check(limits, NULL);
  if (error) tensors_clear(results, call->runs[ROUTE_POOL].fetch_count);
  return error;
}

TfoError *tfo_call_run_with(TfoCall *call, TfoTensors inputs, const TfoCallOptions *options,
                            TfoTensor **results) {
  TRY(begin_run(call, inputs, results));
  Limits limits;
  TRY(limits_start(options, &limits));
  return call_run_limited(call, inputs, &limits, results);
}

TfoError *tfo_call_run_into(TfoCall *call, TfoTensors inputs, const TfoCallOptions *options,
                            TfoTensor *const *results) {
  TRY(begin_run(call, inputs, NULL));
  size_t count = call->runs[ROUTE_POOL].fetch_count;
  TRY(into_check(results, count));
  TfoTensor **made = calloc(count + 1, sizeof(TfoTensor *));
  if (!made) return error_no_memory();
  TfoError *error = tfo_call_run_with(call, inputs, options, made);
  for (size_t i = 0; !error && i < count; i++)
    error = error_prefix(into_copy(made[i], results[i]), "result %zu", i);
  tensors_clear(made, count);
  free(made);
  return error;
}

TfoSession *call_session(const TfoCall *call) { return call->runs[ROUTE_POOL].session; }

bool call_only_reads(const TfoCall *call) { return run_only_reads(&call->runs[ROUTE_POOL]); }

/* The caller's thread runs the same kernels as the pool. */
TfoError *call_rehearse(const TfoCall *call) {
  TRY(run_rehearse(&call->runs[ROUTE_POOL]));
  return call->lightest == ROUTE_LIGHT ? run_rehearse(&call->runs[ROUTE_LIGHT]) : NULL;
}

void tfo_call_free(TfoCall *call) {
  if (!call) return;
  arena_free(&call->arena);
  free(call);
}
