/* Reading ops and their attrs. */
#include "graph/op.h"

#include <string.h>
#include <tfops/tensor.h>

#include "engine/status.h"
#include "graph/attr.h"
#include "graph/private.h"
#include "graph/scope.h"

Arena *op_cache(const TfoOp *op) { return op->node ? &op->graph->cache : &eager_record(op)->arena; }

bool(output_is_valid)(TfoOutput output) { return output_is_valid_inline(output); }
TF_Output(output_node)(TfoOutput output) { return output_node_inline(output); }

const OpDef *op_def(const TfoOp *op) { return op->def; }
int op_input_count(const TfoOp *op) { return op->input_count; }
int op_output_count(const TfoOp *op) { return op->output_count; }
int op_control_count(const TfoOp *op) { return op->control_count; }
TfoOutput op_input(const TfoOp *op, int index) { return op->inputs[index]; }
TfoOp *op_control(const TfoOp *op, int index) { return op->control_inputs[index]; }
uint64_t op_id(const TfoOp *op) { return op->id; }
TfoOp *op_next(const TfoOp *op) { return op->next; }
Effect op_effect(const TfoOp *op) { return op->effect; }
bool op_needs_write(const TfoOp *op) { return op->writes; }
TF_Operation *op_node(const TfoOp *op) { return op->node; }
TfoFunction *op_function(const TfoOp *op) { return op->graph->function; }
bool op_is_in(const TfoOp *op, const TfoScope *scope) { return op->graph == scope->graph; }

TfoScope *op_scope(const TfoOp *op) {
  return op->graph->function ? op->graph->function->scope : &op->graph->root->scope;
}

bool op_precedes_write(const TfoOp *op) {
  const TfoFunction *body = op->graph->function;
  if (body) return body->last_write && body->last_write->id > op->id;
  return !op->node && op->graph->root->last_write_id > op->id;
}

const char *tfo_op_name(const TfoOp *op) { return op ? op->name : NULL; }

const char *tfo_op_type(const TfoOp *op) { return op ? op->def->type : NULL; }

bool op_is(const TfoOp *op, const char *type) { return op && strcmp(op->def->type, type) == 0; }

const char *tfo_op_device(const TfoOp *op) {
  if (!op) return NULL;
  if (op->node) return TF_OperationDevice(op->node);
  const char *device = NULL;
  if (op->output_count)
    device = TFE_TensorHandleDeviceName(eager_record(op)->values[0], status_clear());
  return device ? device : "";
}

TfoOutputs tfo_op_inputs(const TfoOp *op) {
  return op ? (TfoOutputs){op->inputs, op->input_count} : failed_outputs();
}

TfoOutputs tfo_op_outputs(const TfoOp *op) {
  return op ? (TfoOutputs){op->outputs, op->output_count} : failed_outputs();
}

TfoOps tfo_op_control_inputs(const TfoOp *op) {
  static TfoOp *const none[256];
  return op ? (TfoOps){op->control_inputs, op->control_count} : (TfoOps){none, 0};
}

static TfoOutputs list_at(const TfoOutput *items, const int *starts, int position) {
  if (!starts) return (TfoOutputs){items + position, 1};
  return (TfoOutputs){items + starts[position], starts[position + 1] - starts[position]};
}

TfoOutputs op_input_list(const TfoOp *op, int position) {
  return list_at(op->inputs, op->starts, position);
}

TfoOutputs op_output_list(const TfoOp *op, int position) {
  return list_at(op->outputs, op->starts ? op->starts + op->def->input_count + 1 : NULL, position);
}

TfoOutput tfo_input_source(TfoInput input) {
  if (!input.op || input.index < 0 || input.index >= input.op->input_count) return FAILED_OUTPUT;
  return input.op->inputs[input.index];
}

static const TfoAttr *find_attr(const TfoOp *op, const char *name) {
  for (int i = 0; i < op->attr_count; i++)
    if (strcmp(op->attrs[i].name, name) == 0) return &op->attrs[i];
  return NULL;
}

static TfoError *read_node_attr(const TfoOp *op, TfoAttrKind kind, TfoAttr *attr) {
  TF_Buffer *buffer = TF_NewBuffer();
  TF_Status *status = status_clear();
  TF_OperationGetAttrValueProto(op->node, attr->name, buffer, status);
  TfoError *error = status_error(status);
  Pb__AttrValue *message =
      error ? NULL : pb__attr_value__unpack(NULL, buffer->length, buffer->data);
  TF_DeleteBuffer(buffer);
  if (!message) return error ? error : error_no_memory();
  error = attr_decode(op_cache(op), op_scope(op), message, kind, attr);
  pb__attr_value__free_unpacked(message, NULL);
  return error;
}

static TfoError *read_defined_attr(const TfoOp *op, const AttrDef *def, TfoAttr *attr) {
  const TfoAttr *kept = find_attr(op, def->name);
  *attr = kept ? *kept : def->fallback;
  if (kept) return NULL;
  if (op->node) return read_node_attr(op, def->kind, attr);
  if (op->def != op->graph->root->constant_def) return NULL;
  /* An eager constant has only its value. */
  if (def->kind == TFO_ATTR_DTYPE) {
    *attr = (TfoAttr){def->name, TFO_ATTR_DTYPE, .dtype = tfo_output_dtype(op->outputs[0])};
    return NULL;
  }
  TfoTensor *value = NULL;
  TRY(tfo_output_value(op->outputs[0], &value));
  *attr = (TfoAttr){def->name, TFO_ATTR_TENSOR, .tensor = value};
  TfoError *error = attr_own(op_cache(op), attr);
  tfo_tensor_free(value);
  return error;
}

/* Reads the op's attr number `index` if it is not one of its type's; otherwise leaves `attr`. */
static TfoError *read_other_attr(const TfoOp *op, int index, TfoAttr *attr) {
  if (!op->node) {
    if (def_attr_position(op->def, op->attrs[index].name) == NO_ATTR) *attr = op->attrs[index];
    return NULL;
  }
  char *name = arena_alloc(op_cache(op), TF_OperationGetAttrNameLength(op->node, index) + 1, 1);
  if (!name) return error_no_memory();
  TF_OperationGetAttrName(op->node, index, name, status_clear());
  if (def_attr_position(op->def, name) != NO_ATTR) return NULL;
  attr->name = name;
  return read_node_attr(op, TFO_ATTR_NONE, attr);
}

static TfoError *read_attrs(TfoOp *op) {
  int count = op->def->attr_count;
  int present = op->node ? TF_OperationGetNumAttrs(op->node) : op->attr_count;
  TfoAttr *attrs = arena_alloc(op_cache(op), count + present, sizeof *attrs);
  if (!attrs) return error_no_memory();
  for (int i = 0; i < count; i++) TRY(read_defined_attr(op, &op->def->attrs[i], &attrs[i]));
  for (int i = 0; i < present && !(op->node && present == op->def->attr_count); i++) {
    TRY(read_other_attr(op, i, &attrs[count]));
    count += attrs[count].kind != TFO_ATTR_NONE;
  }
  op->attrs = attrs;
  op->attr_count = count;
  op->attrs_complete = true;
  return NULL;
}

TfoError *op_complete_attrs(const TfoOp *op) {
  if (op->attrs_complete) return NULL;
  pthread_mutex_lock(&op->graph->root->lock);
  TfoError *error = op->attrs_complete ? NULL : read_attrs((TfoOp *)op);
  pthread_mutex_unlock(&op->graph->root->lock);
  return error_prefix(error, "%s: cannot read the attrs", op->name);
}

TfoAttrs tfo_op_attrs(const TfoOp *op) {
  if (!op) return (TfoAttrs){NULL, 0};
  tfo_scope_fail(&op->graph->root->scope, op_complete_attrs(op));
  return op->attrs_complete ? (TfoAttrs){op->attrs, op->attr_count} : (TfoAttrs){NULL, 0};
}

TfoAttr tfo_op_attr(const TfoOp *op, const char *name) {
  const TfoAttr *attr = name && tfo_op_attrs(op).count ? find_attr(op, name) : NULL;
  return attr ? *attr : (TfoAttr){.name = name};
}
