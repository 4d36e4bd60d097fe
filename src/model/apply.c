/* Building a signature again on other inputs. */
#include <tfops/ops.h>

#include "graph/draft.h"
#include "model/model.h"
#include "model/reach.h"
#include "tensor/shape.h"

typedef struct Replay {
  TfoScope *scope;
  TfoOutputs inputs; /* the signature's */
  TfoOutput *values; /* what stands for each */
  Reach needed;
  Map copies; /* by the original's name */
  Arena arena;
} Replay;

static bool shape_is_implied(TfoShape wanted, TfoShape known) {
  if (wanted.rank >= 0 && known.rank < 0) return false;
  for (int i = 0; i < wanted.rank; i++)
    if (wanted.dims[i] >= 0 && known.dims[i] < 0) return false;
  return true;
}

/* The copies keep the originals' static shapes, so what is not known yet is checked in the run. */
static TfoError *bind_input(Replay *replay, const TfoSignature *signature, const TfoPort *port,
                            TfoOutput given, TfoOutput *value) {
  TfoScope *scope = replay->scope;
  const char *what = scope_format(scope, "%s: input '%s'", signature->key, port->key);
  if (!what || !scope_check_output(scope, given, what)) return scope_status(scope);
  TfoSpec spec = {tfo_output_dtype(given), tfo_output_shape(given)};
  TfoShape wanted = tfo_output_shape(port->output);
  if (spec.dtype != tfo_output_dtype(port->output) || !shape_is_compatible(spec.shape, wanted))
    return signature_mismatch(signature, port, spec);
  *value = shape_is_implied(wanted, spec.shape) ? given : tfo_ensure_shape(scope, given, wanted);
  return NULL;
}

static TfoError *bind_inputs(Replay *replay, const TfoSignature *signature, TfoPorts given) {
  const TfoPort **ports = arena_alloc(&replay->arena, given.count, sizeof *ports);
  TfoOutput *inputs = arena_alloc(&replay->arena, given.count, sizeof *inputs);
  replay->values = arena_alloc(&replay->arena, given.count, sizeof *inputs);
  if (!ports || !inputs || !replay->values) return error_no_memory();
  for (size_t i = 0; i < given.count; i++) {
    TRY(signature_input(signature, given.data[i].key, &ports[i]));
    TRY(bind_input(replay, signature, ports[i], given.data[i].output, &replay->values[i]));
    inputs[i] = ports[i]->output;
  }
  replay->inputs = (TfoOutputs){inputs, given.count};
  return signature_check_inputs(signature, ports, given.count);
}

static TfoOutput translate(const Replay *replay, TfoOutput original) {
  size_t at = outputs_find(replay->inputs, original);
  if (at < replay->inputs.count) return replay->values[at];
  TfoOp *copy = map_get(&replay->copies, tfo_op_name(original.op));
  return copy ? (TfoOutput){copy, original.index} : original;
}

/* Variables, tables and constants are shared with the model. */
static bool is_shared(const TfoOp *op) {
  if (op->input_count || op->control_count || !op->output_count) return false;
  TfoOutput output = op->outputs[0];
  return op_is(op, "Const") || tfo_output_is_ref(output) ||
         tfo_output_dtype(output) == TFO_RESOURCE;
}

static TfoError *copy_op(Replay *replay, const TfoOp *op) {
  if (op_has_trait(op, TRAIT_ENTERS_LOOP))
    return error_new(TFO_UNIMPLEMENTED,
                     "'%s' is part of a TensorFlow 1 loop, which cannot be built again",
                     tfo_op_name(op));
  TfoOutput *inputs = arena_alloc(&replay->arena, op->input_count, sizeof *inputs);
  TfoOp **controls = arena_alloc(&replay->arena, op->control_count, sizeof *controls);
  if (!inputs || !controls) return error_no_memory();
  for (int i = 0; i < op->input_count; i++) inputs[i] = translate(replay, op->inputs[i]);
  size_t control_count = 0;
  for (int i = 0; i < op->control_count; i++) {
    TfoOp *control = map_get(&replay->copies, tfo_op_name(op->control_inputs[i]));
    if (control) controls[control_count++] = control;
  }
  TfoOp *copy = op_clone(replay->scope, op, (TfoOutputs){inputs, op->input_count},
                         (TfoOps){controls, control_count});
  if (!copy) return scope_status(replay->scope);
  for (int i = 0; i < op->output_count; i++)
    output_refine_shape(replay->scope, copy->outputs[i], tfo_output_shape(op->outputs[i]));
  return map_put(&replay->copies, tfo_op_name(op), copy) ? NULL : error_no_memory();
}

static TfoError *apply(Replay *replay, const TfoModel *model, const char *key, TfoPorts inputs,
                       TfoStrings outputs, TfoOutput *results) {
  const TfoSignature *signature;
  TRY(tfo_model_signature(model, key, &signature));
  if (replay->scope->root != model->scope->root)
    return error_invalid("%s: the scope is not the model's, nor derived from it", signature->key);
  TRY(list_check(inputs, "inputs"));
  TRY(bind_inputs(replay, signature, inputs));
  for (size_t i = 0; i < outputs.count; i++) {
    const TfoPort *port;
    TRY(signature_output(signature, outputs.data[i], &port));
    results[i] = port->output;
  }
  TRY(reach_expand(&replay->needed, (TfoOutputs){results, outputs.count},
                   (Route){.stops = replay->inputs}));
  reach_sort(&replay->needed);
  for (size_t i = 0; i < replay->needed.count; i++)
    if (!is_shared(replay->needed.ops[i])) TRY(copy_op(replay, replay->needed.ops[i]));
  for (size_t i = 0; i < outputs.count; i++) results[i] = translate(replay, results[i]);
  return NULL;
}

TfoOutputs tfo_model_apply(TfoScope *scope, TfoModel *model, const char *signature, TfoPorts inputs,
                           TfoStrings outputs) {
  if (!scope_check(scope, list_check(outputs, "outputs"))) return failed_outputs();
  TfoOutput *results = scope_alloc(scope, outputs.count, sizeof *results);
  if (!results) return failed_outputs();
  Replay replay = {.scope = scope};
  bool sound = scope_check(scope, apply(&replay, model, signature, inputs, outputs, results));
  reach_free(&replay.needed);
  map_free(&replay.copies);
  arena_free(&replay.arena);
  return sound ? (TfoOutputs){results, outputs.count} : failed_outputs();
}
