/* Giving a node its control inputs. The engine compares each new one with all that the node has, so
 * a long list goes through NoOp nodes that each wait for a part. Only the engine has those nodes:
 * the op's record keeps the list as it was given. */
#include <stdlib.h>

#include "engine/status.h"
#include "graph/name.h"
#include "graph/private.h"

enum { GROUP_SIZE = 128 };

/* Puts a node for each group of `nodes` at the front of the list. */
static TfoError *group(TfoScope *scope, const char *base, TF_Operation **nodes, size_t *count) {
  size_t groups = 0;
  for (size_t first = 0; first < *count; first += GROUP_SIZE) {
    const char *name = name_reserve(scope, base);
    if (!name) return error_no_memory();
    TF_OperationDescription *node = TF_NewOperation(scope->graph->engine, "NoOp", name);
    if (scope->device) TF_SetDevice(node, scope->device);
    for (size_t i = first; i < *count && i < first + GROUP_SIZE; i++)
      TF_AddControlInput(node, nodes[i]);
    TF_Status *status = status_clear();
    nodes[groups++] = TF_FinishOperation(node, status);
    TRY(status_error(status));
  }
  *count = groups;
  return NULL;
}

static TfoError *await_groups(TF_OperationDescription *node, TfoScope *scope, const char *name,
                              TfoOps ops) {
  TfoScope *root = &scope->root->scope;
  TfoScope placed = *root;
  placed.device = scope->device;
  const char *base = scope_format(root, "%s/controls", name);
  TF_Operation **nodes = base ? calloc(ops.count, sizeof(TF_Operation *)) : NULL;
  if (!nodes) return error_no_memory();
  size_t count = ops.count;
  for (size_t i = 0; i < count; i++) nodes[i] = ops.data[i]->node;
  TfoError *error = NULL;
  while (!error && count > GROUP_SIZE) error = group(&placed, base, nodes, &count);
  for (size_t i = 0; !error && i < count; i++) TF_AddControlInput(node, nodes[i]);
  free(nodes);
  return error;
}

TfoError *node_await(TF_OperationDescription *node, TfoScope *scope, const char *name, TfoOps ops) {
  /* The nodes of a body go into the hash that names a stored snapshot. */
  if (ops.count > GROUP_SIZE && !scope->graph->function)
    return await_groups(node, scope, name, ops);
  for (size_t i = 0; i < ops.count; i++) TF_AddControlInput(node, ops.data[i]->node);
  return NULL;
}
