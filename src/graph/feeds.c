#include "graph/feeds.h"

#include <string.h>

#include "graph/op.h"
#include "graph/scope.h"

bool op_is_source(const TfoOp *op) {
  return op_has_trait(op, TRAIT_PLACEHOLDER) || op_is(op, "PlaceholderWithDefault") ||
         op_is(op, "IteratorGetNext") ||
         strncmp(tfo_op_type(op), "QueueDequeue", strlen("QueueDequeue")) == 0;
}

/* The engine lets a feed stand for a placeholder that an op waits for. */
static TfoOp *edge_unless_fed(TfoOp *op, int edge, void *fed) {
  TfoOp *source = edge_source(op, edge);
  TfoOutput value = edge_value(op, edge);
  if (!value.op && op_has_trait(source, TRAIT_PLACEHOLDER)) value = op_output(source, 0);
  bool is_cut = op_is_source(op) && !op_is(op, "PlaceholderWithDefault");
  return is_cut || positions_find(fed, value) >= 0 ? NULL : source;
}

TfoError *walk_until_fed(Walk *walk, TfoOutputs ends, TfoOutputs given) {
  Map fed = {0};
  *walk = (Walk){.edge = edge_unless_fed, .user = &fed};
  TfoError *error = positions_add_all(&fed, given);
  for (size_t i = 0; !error && i < ends.count; i++)
    if (positions_find(&fed, ends.data[i]) < 0) error = walk_from(walk, ends.data[i].op);
  walk->user = NULL;
  map_free(&fed);
  return error;
}

bool walk_reads(const Walk *walk, TfoOutputs ends, TfoOutput value) {
  if (!walk_has(walk, value.op)) return false;
  if (op_output_count(value.op) == 1 || outputs_find(ends, value) < ends.count) return true;
  for (size_t i = 0; i < walk->ops.count; i++) {
    TfoOutputs inputs = tfo_op_inputs(walk->ops.data[i]);
    if (outputs_find(inputs, value) < inputs.count) return true;
  }
  return false;
}

TfoOutputs sources_needed(TfoScope *scope, TfoOutputs ends, TfoOutputs given) {
  Walk walk;
  OutputVector needed = {0};
  if (scope_check(scope, walk_until_fed(&walk, ends, given))) scope_check(scope, walk_sort(&walk));
  for (size_t i = 0; scope_ok(scope) && i < walk.ops.count; i++) {
    const TfoOp *op = walk.ops.data[i];
    for (int k = 0; op_is_source(op) && k < op_output_count(op); k++)
      if (outputs_find(given, op_output(op, k)) == given.count &&
          walk_reads(&walk, ends, op_output(op, k)))
        output_vector_push(scope, &needed, op_output(op, k));
  }
  walk_free(&walk);
  return scope_ok(scope) ? outputs_of(needed) : failed_outputs();
}
