/* Finding in the imported graph what the model's signatures name. As in Python, a fault in one of
 * them does not keep the others from working. */
#include <string.h>

#include "graph/function.h"
#include "graph/op.h"
#include "model/model.h"
#include "model/objects/objects.h"
#include "tensor/shape.h"

TfoOutput model_find(const TfoModel *model, const char *name) {
  if (!scope_ok(model->scope)) return FAILED_OUTPUT;
  TfoOutput found = tfo_scope_find(model->scope, name);
  if (tfo_error_code(tfo_scope_error(model->scope)) == TFO_NOT_FOUND)
    tfo_error_free(tfo_scope_take_error(model->scope));
  return found;
}

/* Python holds an input only to the graph's shape. A signature that was written by hand often has
 * the batch size of one example, or an empty shape where it means none. */
static void refine_shape(TfoScope *scope, TfoOutput value, TfoShape listed, bool is_input) {
  TfoError *fault = shape_check(listed);
  tfo_error_free(fault);
  if (fault || (is_input && listed.rank <= 0)) return;
  int64_t dims[TFO_MAX_RANK];
  if (is_input) {
    listed.dims = memcpy(dims, listed.dims, listed.rank * sizeof *dims);
    dims[0] = -1;
  }
  if (shape_is_compatible(listed, tfo_output_shape(value)))
    output_refine_shape(scope, value, listed);
}

/* Leaves out the ports that name no tensor. */
static TfoPorts bind_ports(TfoModel *model, TfoListedPorts listed, bool are_inputs) {
  TfoPort *ports = scope_alloc(model->scope, listed.count, sizeof *ports);
  size_t count = 0;
  for (size_t i = 0; ports && i < listed.count; i++) {
    TfoOutput value = model_find(model, listed.data[i].tensor);
    if (!output_is_valid(value)) continue;
    refine_shape(model->scope, value, listed.data[i].spec.shape, are_inputs);
    ports[count++] = (TfoPort){listed.data[i].key, value};
  }
  return (TfoPorts){ports, count};
}

/* Where a function returns nothing, only Python's objects tell that it is the signature's. */
static TfoOp *find_call(TfoModel *model, const char *key) {
  const Objects *objects = NULL;
  if (!scope_check(model->scope, objects_of(model->listing, model->graph, &objects))) return NULL;
  size_t all = objects_child(objects, 0, "signatures", strlen("signatures"));
  size_t id = objects_child(objects, all, key, strlen(key));
  const Pb__Object__SingleTrace *trace =
      id == NO_OBJECT ? NULL : objects->graph->objects[id]->single_trace;
  for (TfoOp *op = NULL; trace && (op = tfo_scope_next_op(model->scope, op));) {
    const TfoFunction *callee = op_has_trait(op, TRAIT_CALL) ? tfo_op_attr(op, "f").function : NULL;
    if (callee && strcmp(tfo_function_name(callee), trace->name) == 0) return op;
  }
  return NULL;
}

/* An output may name an op that has none, such as a step of training. */
static void bind_effects(TfoModel *model, const TfoListedSignature *listed,
                         const TfoSignature *signature) {
  TfoOp **ops = scope_alloc(model->scope, listed->outputs.count + 1, sizeof(TfoOp *));
  size_t count = 0;
  for (size_t i = 0; ops && i < listed->outputs.count; i++) {
    TfoOutput value = model_find(model, listed->outputs.data[i].tensor);
    if (value.op && !output_is_valid(value)) ops[count++] = value.op;
  }
  if (ops && !listed->outputs.count && model->graph->message->has_object_graph &&
      (ops[count] = find_call(model, listed->key)))
    count++;
  if (count) model_note_effects(model, signature, (TfoOps){ops, count});
}

TfoError *model_bind_signatures(TfoModel *model) {
  size_t count = model->graph->shown.signatures.count;
  TfoSignature *signatures = scope_alloc(model->scope, count, sizeof *signatures);
  for (size_t i = 0; signatures && i < count; i++) {
    const TfoListedSignature *listed = &model->graph->shown.signatures.data[i];
    signatures[i].key = listed->key;
    signatures[i].inputs = bind_ports(model, listed->inputs, true);
    signatures[i].outputs = bind_ports(model, listed->outputs, false);
    bind_effects(model, listed, &signatures[i]);
    if (count == 1 || strcmp(listed->key, "serving_default") == 0) model->usual = &signatures[i];
  }
  for (size_t i = 0; signatures && !model->usual && i < count; i++)
    if (strcmp(signatures[i].key, "default") == 0) model->usual = &signatures[i];
  TRY(scope_status(model->scope));
  model->signatures = (TfoSignatures){signatures, count};
  return NULL;
}

void model_note_effects(TfoModel *model, const TfoSignature *signature, TfoOps effects) {
  MapValue list = {(void *)effects.data, (int)effects.count};
  if (!map_put_at(&model->effects, signature, 0, list))
    scope_check(model->scope, error_no_memory());
}

TfoOps model_effects(const TfoModel *model, const TfoSignature *signature) {
  MapValue list = map_get_at(&model->effects, signature, 0);
  return (TfoOps){(TfoOp *const *)list.pointer, list.index};
}

TfoOutputs model_ends(Arena *arena, const TfoModel *model, const TfoSignature *signature) {
  TfoOps effects = model_effects(model, signature);
  TfoPorts outputs = signature->outputs;
  TfoOutput *ends = arena_alloc(arena, outputs.count + effects.count, sizeof *ends);
  if (!ends) return (TfoOutputs){0};
  for (size_t i = 0; i < outputs.count; i++) ends[i] = outputs.data[i].output;
  for (size_t i = 0; i < effects.count; i++)
    ends[outputs.count + i] = op_output(effects.data[i], 0);
  return (TfoOutputs){ends, outputs.count + effects.count};
}

TfoError *model_walk_signatures(const TfoModel *model, Walk *walk) {
  Arena arena = {0};
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < model->signatures.count; i++) {
    TfoOutputs ends = model_ends(&arena, model, &model->signatures.data[i]);
    if (!ends.data) error = error_no_memory();
    for (size_t k = 0; ends.data && !error && k < ends.count; k++)
      error = walk_from(walk, ends.data[k].op);
  }
  arena_free(&arena);
  return error;
}
