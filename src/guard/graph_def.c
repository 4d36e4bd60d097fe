/* Imported nodes do not pass through the builders, but the engine runs their shape functions, which
 * trust what a damaged file may have changed. */
#include <string.h>

#include "guard/guard.h"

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

static TfoError *check_node(const Pb__NodeDef *node) {
  if (strcmp(node->op, "Const") == 0 || strcmp(node->op, "HostConst") == 0)
    return check_constant(node);
  const Pb__AttrValue *config =
      strstr(node->op, "RecvTPUEmbeddingActivations") ? attr_of(node, "config") : NULL;
  return config ? guard_embedding_config(config->s.data, config->s.len) : NULL;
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
