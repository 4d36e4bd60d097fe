#include "model/frozen/emit.h"

#include <tfops/ops.h>
#include <tfops/tensor.h>

#include "graph/op.h"
#include "graph/scope.h"

/* In elements. Shapes and axes stay constants, which the engine's optimiser can use. */
enum { LARGEST_CONSTANT = 256 };

bool emitter_begin(Emitter *emitter, TfoScope *scope, Arena *arena, const FlatGraph *graph) {
  *emitter = (Emitter){.scope = scope_unguarded(tfo_scope_sub(scope, "frozen")),
                       .arena = arena,
                       .values = scope_alloc(scope, graph->value_count, sizeof(TfoOutput))};
  return scope_ok(emitter->scope);
}

static TfoOutput emit_constant(Emitter *emitter, const TfoTensor *tensor) {
  TfoScope *scope = emitter->scope;
  if (tfo_tensor_count(tensor) <= LARGEST_CONSTANT) return constant_from_tensor(scope, tensor);
  TfoOutput fed =
      tfo_placeholder(scope, tfo_tensor_dtype(tensor), .shape = tfo_tensor_shape(tensor));
  if (fed.op && !vector_push_in(emitter->arena, &emitter->constants, (TfoFeed){fed, tensor}))
    scope_check(scope, error_no_memory());
  return fed;
}

TfoOutputs emit_values(Emitter *emitter, FlatValue *const *values, size_t count) {
  TfoOutput *outputs = scope_alloc(emitter->scope, count, sizeof *outputs);
  if (!outputs) return failed_outputs();
  for (size_t i = 0; i < count; i++) {
    const FlatValue *value = values[i];
    TfoOutput *built = &emitter->values[value->id];
    if (!built->op && value->known) *built = emit_constant(emitter, value->known);
    if (!built->op && value->holds) *built = op_output(value->node->outside, 0);
    outputs[i] = *built;
  }
  return (TfoOutputs){outputs, count};
}

TfoOutputs emit_fetches(Emitter *emitter, FlatValue *const *values, size_t count) {
  TfoOutputs built = emit_values(emitter, values, count);
  TfoOutput *fetches = scope_alloc(emitter->scope, count, sizeof *fetches);
  if (!fetches) return failed_outputs();
  for (size_t i = 0; i < count; i++) fetches[i] = tfo_identity(emitter->scope, built.data[i]);
  return (TfoOutputs){fetches, count};
}

TfoOps emitter_waits(const Emitter *emitter, bool writes) {
  return writes ? (TfoOps){emitter->waits.data, emitter->waits.count} : emitter_targets(emitter);
}

void emitter_note(Emitter *emitter, TfoOp *op, bool reads, bool writes) {
  if (!op || (!reads && !writes)) return;
  if (writes) {
    emitter->last_write = op;
    emitter->waits.count = 0;
  }
  if (!vector_push_in(emitter->arena, &emitter->waits, op))
    scope_check(emitter->scope, error_no_memory());
}

/* It is in the graph already, so only what comes after it can be made to wait. */
static void emit_outside(Emitter *emitter, const FlatNode *node) {
  for (int i = 0; i < node->output_count; i++)
    emitter->values[node->outputs[i].id] = op_output(node->outside, i);
  if (!node->writes) return;
  emitter_note(emitter, node->outside, true, false);
  TfoOp *done = tfo_no_op(emitter->scope, .control_inputs = emitter_waits(emitter, true));
  emitter_note(emitter, done, false, true);
}

void emit_node(Emitter *emitter, const FlatNode *node) {
  if (node->outside) {
    emit_outside(emitter, node);
    return;
  }
  TfoOutputs inputs = emit_values(emitter, node->inputs, node->input_count);
  TfoOp *op = flat_build(tfo_scope_with_op_name(emitter->scope, node->name), node->type,
                         node->attrs, inputs, emitter_waits(emitter, node->writes));
  emitter_note(emitter, op, node->reads, node->writes);
  for (int i = 0; op && i < node->output_count; i++)
    emitter->values[node->outputs[i].id] = op_output(op, i);
}
