/* The ops that wait for an op. */
#include <stdlib.h>
#include <string.h>

#include "graph/private.h"

typedef VECTOR(TF_Operation *) Nodes;

static bool waits_for(const TfoOp *waiter, const TfoOp *op) {
  for (int i = 0; waiter && i < waiter->control_count; i++)
    if (waiter->control_inputs[i] == op) return true;
  return false;
}

static bool push_waiters(Nodes *nodes, TF_Operation *node) {
  int count = TF_OperationNumControlOutputs(node);
  if (!count) return true;
  if (!vector_reserve(nodes, count)) return false;
  nodes->count += TF_OperationGetControlOutputs(node, nodes->data + nodes->count, count);
  return true;
}

/* The nodes of control_groups.c may stand between the op and a waiter. They have records only if an
 * import came after them. */
static bool find_waiters(const TfoOp *op, OpVector *found) {
  Nodes nodes = {0};
  bool ok = push_waiters(&nodes, op->node);
  for (size_t i = 0; ok && i < nodes.count; i++) {
    TfoOp *waiter = map_get(&op->graph->ops, TF_OperationName(nodes.data[i]));
    if (waits_for(waiter, op)) ok = vector_push(found, waiter);
    bool may_be_group = !waiter || strstr(waiter->name, "/controls");
    if (ok && may_be_group) ok = push_waiters(&nodes, nodes.data[i]);
  }
  vector_free(&nodes);
  return ok;
}

static int compare_ids(const void *left, const void *right) {
  const TfoOp *a = *(TfoOp *const *)left, *b = *(TfoOp *const *)right;
  return (a->id > b->id) - (a->id < b->id);
}

size_t tfo_op_control_outputs(const TfoOp *op, TfoOp **outputs, size_t capacity) {
  if (!op || !op->node) return 0;
  OpVector found = {0};
  if (!find_waiters(op, &found)) tfo_scope_fail(&op->graph->root->scope, error_no_memory());
  if (found.count) qsort((void *)found.data, found.count, sizeof *found.data, compare_ids);
  size_t count = 0;
  for (size_t i = 0; i < found.count; i++) {
    if (i && found.data[i] == found.data[i - 1]) continue;
    if (outputs && count < capacity) outputs[count] = found.data[i];
    count++;
  }
  vector_free(&found);
  return count;
}
