#include <stdlib.h>
#include <tfops/tensor.h>

#include "engine/process.h"
#include "engine/session_config.h"
#include "exec/into.h"
#include "graph/scope.h"
#include "model/frozen/private.h"
#include "model/model.h"

TfoError *frozen_new(const TfoSessionOptions *given, Frozen **frozen) {
  TfoSessionOptions options;
  TRY(config_read(given, &options));
  Frozen *made = calloc(1, sizeof *made);
  if (!made) return error_no_memory();
  made->is_remote = options.target && *options.target;
  made->failed_scope = tfo_scope_new();
  scope_lend(made->failed_scope);
  TfoError *error = machine_open(&made->machine, &options);
  if (!error) error = scope_status(made->failed_scope);
  if (error)
    frozen_free(made);
  else
    *frozen = made;
  return error;
}

void frozen_free(Frozen *frozen) {
  if (!frozen) return;
  machine_close(&frozen->machine);
  scope_free_lent(frozen->failed_scope);
  free(frozen);
}

TfoError *frozen_refusal(const char *call) {
  return error_new(TFO_FAILED_PRECONDITION,
                   "%s: the model is frozen, so it can only be called; load it without `frozen` to "
                   "build on it or save it",
                   call);
}

TfoScope *frozen_failed_scope(Frozen *frozen, const char *call) {
  tfo_scope_fail(frozen->failed_scope, frozen_refusal(call));
  return frozen->failed_scope;
}

/* Nothing but a lack of memory keeps the engine from running the call instead. */
static TfoError *note_obstacle(FrozenCall *call, TfoError *error) {
  if (tfo_error_code(error) == TFO_RESOURCE_EXHAUSTED) return error;
  call->obstacle = error;
  return NULL;
}

static TfoError *split(TfoModel *model, TfoPorts inputs, TfoPorts outputs, FrozenCall *call) {
  if (model->frozen->is_remote)
    return note_obstacle(call, error_new(TFO_UNIMPLEMENTED, "the session runs on a server"));
  TRY(process_claim_engine());
  TRY(note_obstacle(call, model_freeze(model, inputs, outputs, &call->graph)));
  if (!call->graph) return NULL;
  return split_graph(&call->arena, call->graph, model->frozen->machine.timeout_ms != 0,
                     &call->split);
}

static TfoError *finish(TfoError *error, FrozenCall **call) {
  if (!error) return NULL;
  frozen_call_free(*call);
  *call = NULL;
  return error;
}

TfoError *frozen_call_split(TfoModel *model, TfoPorts inputs, TfoPorts outputs, FrozenCall **call) {
  *call = calloc(1, sizeof **call);
  return *call ? finish(split(model, inputs, outputs, *call), call) : error_no_memory();
}

static TfoError *prepare(TfoModel *model, TfoPorts inputs, FrozenCall *call) {
  Machine *machine = &model->frozen->machine;
  const Split *split = &call->split;
  if (split->is_whole) {
    call->runner = runner_new(machine, split->regions);
    return call->runner ? NULL : error_no_memory();
  }
  bool gains = false;
  for (size_t i = 0; i < split->stage_count; i++) gains |= !region_is_empty(&split->regions[i]);
  if (!gains) return NULL;
  TfoOutputs feeds = ports_outputs(&call->arena, inputs);
  if (!feeds.data) return error_no_memory();
  return note_obstacle(
      call, residual_new(model->scope, model->session, machine, split, feeds, &call->residual));
}

TfoError *frozen_call_new(TfoModel *model, TfoPorts inputs, TfoPorts outputs, FrozenCall **call) {
  TRY(frozen_call_split(model, inputs, outputs, call));
  return finish(prepare(model, inputs, *call), call);
}

void frozen_call_free(FrozenCall *call) {
  if (!call) return;
  runner_free(call->runner);
  residual_free(call->residual);
  flat_free(call->graph);
  tfo_error_free(call->obstacle);
  arena_free(&call->arena);
  free(call);
}

static bool has_bad_bools(TfoTensors inputs) {
  for (size_t i = 0; i < inputs.count; i++) {
    const TfoTensor *input = inputs.data[i];
    if (tfo_tensor_dtype(input) != TFO_BOOL) continue;
    const unsigned char *bytes = tfo_tensor_data(input);
    for (size_t at = tfo_tensor_count(input); at--;)
      if (bytes[at] > 1) return true;
  }
  return false;
}

/* This gives the job its inputs. */
static TfoError *run_whole(FrozenCall *call, TfoTensors inputs, RunnerJob *job) {
  if (process_has_forked() || has_bad_bools(inputs)) return NULL;
  const FlatGraph *region = &call->split.regions->graph;
  const TfoTensor *few[PORTS_ON_STACK];
  const TfoTensor **used = few;
  if (region->input_count > PORTS_ON_STACK)
    used = (const TfoTensor **)calloc(region->input_count, sizeof(TfoTensor *));
  if (!used) return error_no_memory();
  for (size_t i = 0; i < region->input_count; i++) used[i] = inputs.data[region->inputs[i]->index];
  job->inputs = used;
  TfoError *error = runner_run(call->runner, job);
  job->inputs = NULL;
  if (used != few) free((void *)used);
  return error;
}

/* The original words an error as it does for a model that is not frozen. */
static bool may_run_again(const FrozenCall *call, const TfoError *error) {
  TfoCode code = tfo_error_code(error);
  return error && !call->split.writes && code != TFO_DEADLINE_EXCEEDED && code != TFO_CANCELLED &&
         code != TFO_RESOURCE_EXHAUSTED;
}

TfoError *frozen_call_run(FrozenCall *call, TfoCall *original, TfoTensors inputs,
                          const Watch *watch, TfoTensor **results) {
  if (call->runner) {
    RunnerJob job = {.watch = watch, .results = results};
    TfoError *error = run_whole(call, inputs, &job);
    if (error || job.is_done) return error;
  } else if (call->residual) {
    TfoError *error = residual_run(call->residual, inputs.data, watch, results);
    if (!may_run_again(call, error)) return error;
    tfo_error_free(error);
  }
  return watch_run(watch, original, inputs, results);
}

TfoError *frozen_call_into(FrozenCall *call, TfoTensors inputs, const Watch *watch,
                           TfoTensor **targets, bool *is_done) {
  if (!call->runner) return NULL;
  for (size_t i = 0; i < call->graph->output_count; i++)
    if (!into_is_direct(targets[i], inputs)) return NULL;
  RunnerJob job = {.watch = watch, .results = targets, .has_targets = true};
  TfoError *error = run_whole(call, inputs, &job);
  *is_done = job.is_done;
  return error;
}

TfoCall *frozen_call_engine_part(const FrozenCall *call, TfoCall *original) {
  if (call->runner) return NULL;
  return call->residual ? residual_call(call->residual) : original;
}
