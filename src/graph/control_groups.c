/* Giving a node its control inputs. The engine compares each new one with all that the node has, so
 * a long list goes through nodes that each wait for a part. Only the engine has those nodes:
 * the op's record keeps the list as it was given. */
#include <stdlib.h>

#include "engine/status.h"
#include "graph/name.h"
#include "graph/op_list.h"
#include "graph/private.h"

enum { GROUP_SIZE = 128, MOST_IN_NO_OPS = 2048 };

/* Puts a node for each group of `nodes` at the front of the list. */
static TfoError *group(TfoScope *scope, const char *type, const char *base, TF_Operation **nodes,
                       size_t *count) {
  size_t groups = 0;
  for (size_t first = 0; first < *count; first += GROUP_SIZE) {
    const char *name = name_reserve(scope, base);
    if (!name) return error_no_memory();
    TF_OperationDescription *node = TF_NewOperation(scope->graph->engine, type, name);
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
  /* The engine's optimizer undoes NoOps, and then takes quadratic time. It keeps a ControlTrigger,
   * but that runs even in a branch that is not taken, so the last op stays outside the groups. */
  bool triggers = ops.count > MOST_IN_NO_OPS && !(scope->graph->flags & GRAPH_HAS_SWITCHES);
  size_t count = ops.count - triggers;
  for (size_t i = 0; i < count; i++) nodes[i] = ops.data[i]->node;
  TfoError *error = NULL;
  while (!error && count > GROUP_SIZE)
    error = group(&placed, triggers ? "ControlTrigger" : "NoOp", base, nodes, &count);
  if (triggers) nodes[count++] = ops.data[ops.count - 1]->node;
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
