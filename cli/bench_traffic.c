#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "bench.h"

typedef struct Caller {
  const Traffic *traffic;
  double end;
  atomic_bool *failed; /* any caller has */
  pthread_t thread;
  TfoError *error;
  Latencies latencies;
} Caller;

/* Freeing the results is part of a call's cost. */
static void *keep_calling(void *user) {
  Caller *caller = user;
  const Model *model = caller->traffic->model;
  TfoTensor **results = results_new(model);
  if (!results) caller->error = cli_no_memory();
  for (bool goes_on = results; goes_on;) {
    double start = seconds_now();
    caller->error = model_run(model, caller->traffic->arguments, results);
    results_clear(model, results);
    double end = seconds_now();
    latencies_add(&caller->latencies, end - start);
    goes_on = !caller->error && end < caller->end && !*caller->failed;
  }
  if (caller->error) *caller->failed = true;
  free(results);
  return NULL;
}

/* The first caller is this thread. Returns how many ran. */
static int64_t run_callers(Caller *callers, int64_t count, TfoError **error) {
  int64_t started = 1;
  for (; started < count; started++) {
    int fault = pthread_create(&callers[started].thread, NULL, keep_calling, &callers[started]);
    if (!fault) continue;
    *error = cli_error(TFO_RESOURCE_EXHAUSTED, "cannot start a caller: %s", strerror(fault));
    *callers->failed = true;
    break;
  }
  keep_calling(callers);
  for (int64_t i = 1; i < started; i++) pthread_join(callers[i].thread, NULL);
  return started;
}

TfoError *traffic_run(Traffic traffic, Latencies *latencies, double *elapsed) {
  Caller *callers = calloc(traffic.callers, sizeof *callers);
  if (!callers) return cli_no_memory();
  atomic_bool failed = false;
  double start = seconds_now();
  for (int64_t i = 0; i < traffic.callers; i++) {
    callers[i].traffic = &traffic;
    callers[i].end = start + traffic.seconds;
    callers[i].failed = &failed;
  }
  TfoError *error = NULL;
  int64_t started = run_callers(callers, traffic.callers, &error);
  *elapsed = seconds_now() - start;
  for (int64_t i = 0; i < started; i++) {
    if (latencies) latencies_merge(latencies, &callers[i].latencies);
    if (error)
      tfo_error_free(callers[i].error);
    else
      error = callers[i].error;
  }
  free(callers);
  return error;
}
