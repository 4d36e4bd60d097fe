/* The one change that a built op can undergo. */
#include <string.h>

#include "engine/status.h"
#include "graph/attr.h"
#include "graph/draft.h"
#include "graph/op.h"
#include "graph/private.h"

static TfoError *extend_node(Arena *arena, TfoOp *op, TfoAttrs attrs, TfoOutputs more) {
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
static TfoError *extend_struct(Arena *arena, TfoOp *op, TfoAttrs attrs, TfoOutputs more) {
  const OpDef *def = op->def;
  int input_count = op->input_count + (int)more.count;
  int output_count = TF_OperationNumOutputs(op->node);
  void *tail =
      arena_alloc(arena, 1, op_tail_size(def, input_count, output_count, op->control_count));
  TfoAttr *kept = arena_copy(arena, attrs.data, attrs.count, sizeof(TfoAttr));
  if (!tail || !kept) return error_no_memory();
  for (size_t i = 0; i < attrs.count; i++) TRY(attr_own(arena, &kept[i]));

  TfoOutputs inputs = tfo_op_inputs(op);
  TfoOps controls = tfo_op_control_inputs(op);
  const int *starts = op->starts;
  op->input_count = input_count;
  op->output_count = output_count;
  op_lay_out(op, tail);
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

bool op_extend(TfoScope *scope, TfoOp *op, TfoAttrs attrs, TfoOutputs more) {
  if (!scope_ok(scope)) return false;
  Arena *arena = &scope->region->arena;
  return scope_check(scope, extend_node(arena, op, attrs, more)) &&
         scope_check(scope, extend_struct(arena, op, attrs, more));
}
