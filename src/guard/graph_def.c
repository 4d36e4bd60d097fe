/* Imported nodes do not pass through the builders, but the engine runs their shape functions, which
 * trust what a damaged file may have changed. */
#include <string.h>

#include "graph/attr.h"
#include "graph/op.h"
#include "guard/guard.h"
#include "guard/rule.h"

static const Pb__AttrValue *attr_of(const Pb__NodeDef *node, const char *name) {
  const Pb__AttrValue *value = NULL;
  /* Of two entries with one key, the engine keeps the last. */
  for (size_t i = 0; i < node->n_attr; i++)
    if (strcmp(node->attr[i]->key, name) == 0) value = node->attr[i]->value;
  return value;
}

static TfoError *check_constant(const Pb__NodeDef *node) {
  const Pb__AttrValue *dtype = attr_of(node, "dtype"), *value = attr_of(node, "value");
  if (!dtype || !dtype->has_type || !value || !value->has_tensor) return NULL;
  Pb__TensorHead *head = pb__tensor_head__unpack(NULL, value->tensor.len, value->tensor.data);
  bool agrees = head && head->dtype == dtype->type;
  pb__tensor_head__free_unpacked(head, NULL);
  return agrees ? NULL
                : error_invalid("the constant is damaged: its value is not %s",
                                tfo_dtype_name((TfoDType)dtype->type));
}

/* An attr that cannot be read is left for the engine to refuse. */
static TfoError *check_attrs(const Pb__NodeDef *node) {
  const OpDef *def = NULL;
  tfo_error_free(def_find(node->op, &def));
  if (!def || !def->rules) return NULL;
  Arena arena = {0};
  TfoAttr attrs[DEF_MAX_ATTRS];
  for (int i = 0; i < def->attr_count; i++) {
    const Pb__AttrValue *value = attr_of(node, def->attrs[i].name);
    TfoAttrKind kind = def->attrs[i].kind;
    bool is_read = value && kind != TFO_ATTR_FUNCTION && kind != TFO_ATTR_FUNCTIONS;
    TfoError *error = is_read ? attr_decode(&arena, NULL, value, kind, &attrs[i]) : NULL;
    if (!is_read || error) attrs[i] = (TfoAttr){0};
    tfo_error_free(error);
  }
  TfoError *error = guard_known(&(Subject){def, .attrs = attrs, .arena = &arena});
  arena_free(&arena);
  return error;
}

static TfoError *check_node(const Pb__NodeDef *node) {
  if (strcmp(node->op, "Const") == 0 || strcmp(node->op, "HostConst") == 0)
    return check_constant(node);
  const Pb__AttrValue *config =
      strstr(node->op, "RecvTPUEmbeddingActivations") ? attr_of(node, "config") : NULL;
  return config ? guard_embedding_config(config->s.data, config->s.len) : check_attrs(node);
}

static TfoError *check_nodes(Pb__NodeDef *const *nodes, size_t count) {
  for (size_t i = 0; i < count; i++) TRY(error_prefix(check_node(nodes[i]), "%s", nodes[i]->name));
  return NULL;
}

TfoError *guard_graph_def(const Pb__GraphDef *graph) {
  TRY(check_nodes(graph->node, graph->n_node));
  for (size_t i = 0; graph->library && i < graph->library->n_function; i++) {
    const Pb__FunctionDef *function = graph->library->function[i];
    TRY(check_nodes(function->node_def, function->n_node_def));
  }
  return NULL;
}

TfoError *guard_imported(const TfoOp *op) {
  const OpDef *def = op_def(op);
  TfoOutputs inputs[DEF_MAX_ARGS];
  for (int i = 0; i < def->input_count; i++) inputs[i] = op_input_list(op, i);
  TRY(op_complete_attrs(op));
  Arena arena = {0};
  TfoError *error = guard_known(&(Subject){def, inputs, tfo_op_attrs(op).data, .arena = &arena});
  arena_free(&arena);
  return error_prefix(error, "%s (%s)", tfo_op_name(op), def->type);
}
