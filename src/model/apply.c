/* Building a signature again on other inputs. */
#include <tfops/ops.h>

#include "flow/fit_shape.h"
#include "graph/op.h"
#include "model/model.h"
#include "model/objects/functions.h"
#include "rewrite/copy.h"
#include "tensor/shape.h"

typedef struct Replay {
  TfoScope *scope;
  TfoOutputs inputs; /* the signature's */
  Copier copier;
  Arena arena;
} Replay;

/* The copies keep the originals' static shapes, so what is not known yet is checked in the run. */
static TfoError *bind_input(Replay *replay, const TfoSignature *signature, const TfoPort *port,
                            TfoOutput given) {
  TfoScope *scope = replay->scope;
  const char *what = scope_format(scope, "%s: input '%s'", signature->key, port->key);
  if (!what || !scope_check_output(scope, given, what)) return scope_status(scope);
  TfoSpec spec = {tfo_output_dtype(given), tfo_output_shape(given)};
  TfoShape wanted = tfo_output_shape(port->output);
  if (spec.dtype != tfo_output_dtype(port->output) || !shape_is_compatible(spec.shape, wanted))
    return signature_mismatch(signature, port, spec);
  TfoOutput value =
      shape_implies(spec.shape, wanted) ? given : tfo_ensure_shape(scope, given, wanted);
  copier_bind(&replay->copier, port->output, value);
  return NULL;
}

static TfoError *bind_inputs(Replay *replay, const TfoSignature *signature, TfoPorts given) {
  const TfoPort **ports = arena_alloc(&replay->arena, given.count, sizeof *ports);
  TfoOutput *inputs = arena_alloc(&replay->arena, given.count, sizeof *inputs);
  if (!ports || !inputs) return error_no_memory();
  for (size_t i = 0; i < given.count; i++) {
    TRY(signature_input(signature, given.data[i].key, &ports[i]));
    TRY(bind_input(replay, signature, ports[i], given.data[i].output));
    inputs[i] = ports[i]->output;
  }
  replay->inputs = (TfoOutputs){inputs, given.count};
  TfoOutputs ends = ports_outputs(&replay->arena, signature->outputs);
  return ends.data ? signature_check_inputs(signature, ports, given.count, ends)
                   : error_no_memory();
}

/* Nothing waits for an op that only computes an input, since the input is given. */
static bool is_awaited(const Copier *copier, const TfoOp *control) {
  const Replay *replay = copier->user;
  return !op_is_shared(control) &&
         (!outputs_come_from(replay->inputs, control) || walk_has(&copier->walk, control));
}

static TfoOp *clone_unless_shared(const Copier *copier, TfoOp *op, TfoOutputs inputs,
                                  TfoOps controls) {
  return op_is_shared(op) ? op : op_clone_outside_loops(copier->scope, op, inputs, controls);
}

static TfoError *apply(Replay *replay, const TfoModel *model, const char *key, TfoPorts inputs,
                       TfoStrings outputs, TfoOutput *results) {
  const TfoSignature *signature;
  if (!model) return error_invalid("the model is NULL");
  if (model->frozen) return frozen_refusal("tfo_model_apply");
  TRY(list_check(inputs, "inputs"));
  TRY(signature_for_apply(model, key, inputs, tfo_scope_is_training(replay->scope), &signature));
  if (!scope_shares_root(replay->scope, model->scope))
    return error_invalid("%s: the scope is not the model's, nor derived from it", signature->key);
  TRY(bind_inputs(replay, signature, inputs));
  for (size_t i = 0; i < outputs.count; i++) {
    const TfoPort *port;
    TRY(signature_output(signature, outputs.data[i], &port));
    results[i] = port->output;
    copier_plan(&replay->copier, results[i]);
  }
  /* In a function body, side effects happen in the order in which they are built. */
  TRY(walk_sort(&replay->copier.walk));
  for (size_t i = 0; i < outputs.count; i++) results[i] = copier_value(&replay->copier, results[i]);
  return NULL;
}

TfoOutputs tfo_model_apply(TfoScope *scope, TfoModel *model, const char *signature, TfoPorts inputs,
                           TfoStrings outputs) {
  if (!scope_check(scope, list_check(outputs, "outputs"))) return failed_outputs();
  TfoOutput *results = scope_alloc(scope, outputs.count, sizeof *results);
  if (!results) return failed_outputs();
  Replay replay = {.scope = scope};
  copier_begin(&replay.copier, scope);
  replay.copier.awaits = is_awaited;
  replay.copier.clone = clone_unless_shared;
  replay.copier.user = &replay;
  bool sound = scope_check(scope, apply(&replay, model, signature, inputs, outputs, results));
  copier_end(&replay.copier);
  arena_free(&replay.arena);
  return sound ? (TfoOutputs){results, outputs.count} : failed_outputs();
}
