#include "rewrite/add_outputs.h"

#include <string.h>

#include "flow/flow.h"
#include "graph/attr.h"
#include "graph/draft.h"
#include "graph/op.h"
#include "rewrite/copy.h"

bool op_can_grow(const TfoOp *op) {
  return op->node && op->def->has_functions && !op_is_compiled(op) && !op_is_in_session(op);
}

TfoScope *op_home(const TfoOp *op) {
  const Graph *graph = op->graph;
  return graph->function ? graph->function->scope : tfo_scope_sub(&graph->root->scope, "tape");
}

TfoOps op_controls_in(const TfoOp *op, const TfoScope *scope) {
  bool usable = op->node && op->control_count && scope && op->graph == scope->graph;
  return usable ? tfo_op_control_inputs(op) : TFO_NO_OPS;
}

TfoShapes op_shapes_padded(TfoScope *scope, const TfoOp *op, size_t count) {
  TfoShape *shapes = scope_alloc(scope, count, sizeof(TfoShape));
  for (size_t i = 0; shapes && i < count; i++)
    shapes[i] = i < (size_t)op->output_count ? tfo_output_shape(op->outputs[i]) : TFO_UNKNOWN_SHAPE;
  return (TfoShapes){shapes, shapes ? count : 0};
}

TfoOp *op_twin(TfoScope *scope, const TfoOp *op, TfoAttrs attrs, TfoOutputs more) {
  TfoAttrs old = tfo_op_attrs(op);
  TfoAttr *all = scope_alloc(scope, old.count, sizeof(TfoAttr));
  if (!all) return NULL;
  size_t count = 0;
  for (size_t i = 0; i < old.count; i++) {
    if (old.data[i].name[0] == '_' && !attr_is_portable(old.data[i].name)) continue;
    all[count] = old.data[i];
    for (size_t k = 0; k < attrs.count; k++)
      if (strcmp(attrs.data[k].name, old.data[i].name) == 0) all[count] = attrs.data[k];
    count++;
  }
  TfoOutputs lists[DEF_MAX_ARGS];
  int last = op->def->input_count - 1;
  for (int i = 0; i < last; i++) lists[i] = op_input_list(op, i);
  lists[last] = scope_join(scope, op_input_list(op, last), more);
  return tfo_op_build(scope_unguarded(scope), op->def->type, ((TfoOutputLists){lists, last + 1}),
                      .attrs = {all, count}, .control_inputs = op_controls_in(op, scope));
}

static TfoError *grow_node(Arena *arena, TfoOp *op, TfoAttrs attrs, TfoOutputs more) {
  TF_Graph *graph = op->graph->engine;
  TF_Status *status = status_clear();
  for (size_t i = 0; i < attrs.count && TF_GetCode(status) == TF_OK; i++) {
    TfoBytes message;
    TRY(attr_encode(arena, &attrs.data[i], &message));
    TF_Buffer value = {message.data, message.size, NULL};
    TF_SetAttr(graph, op->node, attrs.data[i].name, &value, status);
  }
  TRY(status_error(status));
  /* An import's own list of shapes would now be too short. */
  TF_ClearAttr(graph, op->node, "_output_shapes", status);
  for (size_t i = 0; i < more.count && TF_GetCode(status) == TF_OK; i++)
    TF_AddWhileInputHack(graph, output_node(more.data[i]), op->node, status);
  TRY(status_error(status));
  /* This makes the engine's shape inference learn of the new outputs. */
  TF_Output last = {op->node, TF_OperationNumOutputs(op->node) - 1};
  TF_GraphSetTensorShape(graph, last, NULL, -1, status);
  return status_error(status);
}

/* Lists that were handed out point into the old arrays, which stay as they are. */
static TfoError *grow_record(Arena *arena, TfoOp *op, TfoAttrs attrs, TfoOutputs more) {
  const OpDef *def = op->def;
  int input_count = op->input_count + (int)more.count;
  int output_count = TF_OperationNumOutputs(op->node);
  void *tail =
      arena_alloc(arena, 1, record_tail_size(def, input_count, output_count, op->control_count));
  TfoAttr *kept = arena_copy(arena, attrs.data, attrs.count, sizeof(TfoAttr));
  if (!tail || !kept) return error_no_memory();
  for (size_t i = 0; i < attrs.count; i++) TRY(attr_own(arena, &kept[i]));

  TfoOutputs inputs = tfo_op_inputs(op);
  TfoOps controls = tfo_op_control_inputs(op);
  const int *starts = op->starts;
  op->input_count = input_count;
  op->output_count = output_count;
  record_lay_out(op, tail);
  for (size_t i = 0; i < (size_t)input_count; i++)
    op->inputs[i] = i < inputs.count ? inputs.data[i] : more.data[i - inputs.count];
  for (size_t i = 0; i < controls.count; i++) op->control_inputs[i] = controls.data[i];
  memcpy(op->starts, starts, (def->input_count + def->output_count + 2) * sizeof(int));
  op->starts[def->input_count] = input_count;
  op->starts[def->input_count + def->output_count + 1] = output_count;
  op->attrs = kept; /* the functions are among them, and the rest are read from the node */
  op->attr_count = (int)attrs.count;
  op->attrs_complete = false;
  op->shapes = NULL;
  return NULL;
}

bool op_grow(TfoScope *scope, TfoOp *op, TfoAttrs attrs, TfoOutputs more) {
  if (!scope_ok(scope)) return false;
  Arena *arena = &scope->region->arena;
  return scope_check(scope, grow_node(arena, op, attrs, more)) &&
         scope_check(scope, grow_record(arena, op, attrs, more));
}
