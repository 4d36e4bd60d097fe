/* Adding a resolved draft to a graph. */
#include <string.h>
#include <tfops/engine.h>

#include "base/file.h"
#include "engine/status.h"
#include "graph/attr.h"
#include "graph/draft.h"
#include "graph/function.h"
#include "graph/name.h"
#include "graph/op.h"
#include "graph/private.h"
#include "tensor/tensor.h"

enum { FEW_CONTROLS = 16 };

typedef struct Description {
  TF_OperationDescription *engine;
  Arena *scratch;
} Description;

static void delete_view(void *view) { TF_DeleteTensor(view); }

static TfoError *lend_for_attr(Arena *scratch, const TfoTensor *tensor, TF_Tensor **view) {
  size_t bytes = tfo_tensor_count(tensor) * tfo_dtype_size(tfo_tensor_dtype(tensor));
  for (size_t i = 0; tfo_tensor_dtype(tensor) == TFO_STRING && i < tfo_tensor_count(tensor); i++)
    bytes += tfo_tensor_string(tensor, i).size;
  if (bytes >= MESSAGE_LIMIT)
    return error_invalid("the tensor has %zu bytes, but a graph holds less than 2 GiB: feed it",
                         bytes);
  TRY(tensor_lend(tensor, false, view));
  bool held = *view == tfo_engine_tensor(tensor) || arena_defer(scratch, delete_view, *view);
  return held ? NULL : error_no_memory();
}

static TfoError *set_tensors(const Description *node, const TfoAttr *attr) {
  bool is_list = attr->kind == TFO_ATTR_TENSORS;
  TfoTensors tensors = is_list ? attr->tensors : (TfoTensors){&attr->tensor, 1};
  TF_Tensor *single = NULL;
  TF_Tensor **views = is_list ? arena_alloc(node->scratch, tensors.count, sizeof *views) : &single;
  if (!views) return error_no_memory();
  for (size_t i = 0; i < tensors.count; i++)
    TRY(lend_for_attr(node->scratch, tensors.data[i], &views[i]));
  TF_Status *status = status_clear();
  if (is_list)
    TF_SetAttrTensorList(node->engine, attr->name, views, (int)tensors.count, status);
  else
    TF_SetAttrTensor(node->engine, attr->name, single, status);
  return status_error(status);
}

static TfoError *set_attr(void *target, const TfoAttr *attr) {
  const Description *node = target;
  switch (attr->kind) {
    case TFO_ATTR_INT: TF_SetAttrInt(node->engine, attr->name, attr->i); return NULL;
    case TFO_ATTR_BOOL: TF_SetAttrBool(node->engine, attr->name, attr->b); return NULL;
    case TFO_ATTR_DTYPE:
      TF_SetAttrType(node->engine, attr->name, (TF_DataType)attr->dtype);
      return NULL;
    case TFO_ATTR_TENSOR:
    case TFO_ATTR_TENSORS: return set_tensors(node, attr);
    default: break;
  }
  TfoBytes message;
  TRY(attr_encode(node->scratch, attr, &message));
  TF_Status *status = status_clear();
  TF_SetAttrValueProto(node->engine, attr->name, message.data, message.size, status);
  return status_error(status);
}

static TfoError *add_inputs(const Description *node, const Draft *draft) {
  for (int i = 0; i < draft->def->input_count; i++) {
    TfoOutputs list = draft->inputs[i];
    if (!arg_is_list(&draft->def->inputs[i])) {
      TF_AddInput(node->engine, output_node(list.data[0]));
      continue;
    }
    TF_Output *items = arena_alloc(node->scratch, list.count, sizeof *items);
    if (!items) return error_no_memory();
    for (size_t j = 0; j < list.count; j++) items[j] = output_node(list.data[j]);
    TF_AddInputList(node->engine, items, (int)list.count);
  }
  return NULL;
}

static TfoError *make_node(Draft *draft, const char *name, TfoOp *op) {
  const TfoScope *scope = draft->scope;
  Description node = {TF_NewOperation(scope->graph->engine, draft->def->type, name),
                      &draft->scratch};
  if (scope->device) TF_SetDevice(node.engine, scope->device);
  for (size_t i = 0; i < scope->colocated.count; i++)
    TF_ColocateWith(node.engine, scope->colocated.data[i]->node);
  TfoError *error = add_inputs(&node, draft);
  if (!error && op->control_count)
    error = node_await(node.engine, draft->scope, name, tfo_op_control_inputs(op));
  if (!error) error = draft_set_attrs(draft, set_attr, &node);
  if (error) {
    /* Only finishing frees a description; two values for one attr make sure that it fails. */
    TF_SetAttrBool(node.engine, "_abandoned", false);
    TF_SetAttrBool(node.engine, "_abandoned", true);
  }
  TF_Status *status = status_clear();
  op->node = TF_FinishOperation(node.engine, status);
  return error || op->node ? error : status_error(status);
}

/* Keeps the first of equal ops. */
static TfoError *drop_repeats(TfoOp **ops, size_t *count) {
  Map seen = {0};
  bool is_long = *count > FEW_CONTROLS;
  if (is_long && !map_reserve(&seen, *count + 1)) return error_no_memory();
  size_t kept = 0;
  for (size_t i = 0; i < *count; i++) {
    bool is_repeat = is_long && map_get_at(&seen, ops[i], 0).pointer;
    for (size_t k = 0; !is_long && k < kept; k++) is_repeat |= ops[k] == ops[i];
    if (is_long) map_put_at(&seen, ops[i], 0, (MapValue){ops[i], 0});
    if (!is_repeat) ops[kept++] = ops[i];
  }
  map_free(&seen);
  *count = kept;
  return NULL;
}

static void add_control(TfoOp **ops, size_t *count, TfoOp *op) {
  if (op) ops[(*count)++] = op;
}

/* All that the op waits for. In a body, a read follows the last write, and a write follows that
 * and the reads since, so that state changes in the order the ops were built. */
static TfoError *gather_controls(Draft *draft, Effect effect, TfoOps *controls) {
  const TfoFunction *body = effect > EFFECT_CHECKS ? draft->scope->graph->function : NULL;
  const TfoOps lists[] = {draft->scope->control_inputs, draft->control_inputs, draft->checks};
  size_t reads = body && effect == EFFECT_WRITES ? body->reads.count : 0;
  size_t most = lists[0].count + lists[1].count + lists[2].count + reads + (body != NULL);
  *controls = (TfoOps){NULL, 0};
  if (!most) return NULL;
  TfoOp **ops = arena_alloc(&draft->scratch, most, sizeof(TfoOp *));
  if (!ops) return error_no_memory();
  size_t count = 0;
  for (size_t i = 0; i < COUNT_OF(lists); i++)
    for (size_t j = 0; j < lists[i].count; j++) add_control(ops, &count, lists[i].data[j]);
  if (body) add_control(ops, &count, body->last_write);
  for (size_t i = 0; i < reads; i++) add_control(ops, &count, body->reads.data[i].op);
  TRY(drop_repeats(ops, &count));
  *controls = (TfoOps){ops, count};
  return NULL;
}

static void note_effect(TfoScope *scope, TfoOp *op) {
  TfoFunction *body = scope->graph->function;
  if (!body || op->effect <= EFFECT_CHECKS) return;
  if (op->effect > body->effect) body->effect = op->effect;
  if (op->effect == EFFECT_WRITES) {
    body->last_write = op;
    body->reads.count = 0;
  } else {
    output_vector_push(scope, &body->reads, (TfoOutput){op, 0});
  }
}

static TfoError *choose_name(const Draft *draft, const char **name) {
  TfoScope *scope = draft->scope;
  const char *type = draft->def->type;
  if (draft->name)
    *name = name_exact(scope, draft->name);
  else
    *name = name_unique(scope, scope->op_name ? scope->op_name : type + (type[0] == '_'));
  if (!*name || !map_reserve(&scope->graph->ops, 1)) return error_no_memory();
  if (draft->name && map_get(&scope->graph->ops, *name))
    return error_new(TFO_ALREADY_EXISTS, "there is already an op named '%s'", *name);
  return NULL;
}

/* Two functions with one body have one name, so the node alone cannot tell which was meant. */
static TfoError *keep_functions(TfoOp *op, const Draft *draft) {
  Arena *arena = &draft->scope->region->arena;
  op->attrs = arena_alloc(arena, draft->def->attr_count, sizeof *op->attrs);
  if (!op->attrs) return error_no_memory();
  for (int i = 0; i < draft->def->attr_count; i++) {
    TfoAttr attr = draft->attrs[i];
    if (attr.kind != TFO_ATTR_FUNCTION && attr.kind != TFO_ATTR_FUNCTIONS) continue;
    TRY(attr_own(arena, &attr));
    op->attrs[op->attr_count++] = attr;
  }
  return functions_hold(draft->scope->region, arena, op);
}

static TfoError *add_op(Draft *draft, TfoOp **result) {
  TfoScope *scope = draft->scope;
  const OpDef *def = draft->def;
  Effect effect = effect_of_draft(draft);
  TfoOps controls;
  const char *name = NULL;
  TRY(gather_controls(draft, effect, &controls));
  TRY(choose_name(draft, &name));
  if (def->names_resource) TRY(resource_name_node(draft, name));
  size_t tail = op_tail_size(def, draft->input_count, draft->output_count, controls.count);
  TfoOp *op = arena_alloc(&scope->region->arena, 1, sizeof *op + tail);
  if (!op) return error_no_memory();
  op->name = name;
  op->effect = effect;
  op->control_count = (int)controls.count;
  op_fill(op, op + 1, draft);
  for (size_t i = 0; i < controls.count; i++) op->control_inputs[i] = controls.data[i];
  if (def->has_functions) TRY(keep_functions(op, draft));
  TRY(make_node(draft, name, op));
  graph_append(scope->graph, op);
  note_effect(scope, op);
  *result = op;
  return NULL;
}

TfoOp *draft_add_node(Draft *draft) {
  TfoOp *op = NULL;
  draft_check(draft, add_op(draft, &op));
  return op;
}
