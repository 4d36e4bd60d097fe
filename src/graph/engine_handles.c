#include <tfops/engine.h>

#include "graph/op.h"
#include "graph/private.h"
#include "graph/scope.h"

TF_Graph *tfo_engine_graph(const TfoScope *scope) { return scope ? scope->graph->engine : NULL; }

TF_Operation *tfo_engine_op(const TfoOp *op) { return op ? op->node : NULL; }

TF_Output tfo_engine_output(TfoOutput output) {
  return output_is_valid(output) ? output_node(output) : (TF_Output){NULL, 0};
}

TFE_Context *tfo_engine_context(const TfoScope *scope) {
  return scope ? scope->root->context : NULL;
}

TFE_TensorHandle *tfo_engine_handle(TfoOutput output) {
  if (!output_is_valid(output) || output.op->node) return NULL;
  return eager_record(output.op)->values[output.index];
}

TfoOutput tfo_engine_adopt_output(TfoScope *scope, TF_Output output) {
  if (!scope_ok(scope)) return FAILED_OUTPUT;
  Graph *graph = scope->graph;
  if (graph->engine && !scope_check(scope, graph_adopt(graph))) return FAILED_OUTPUT;
  TfoOp *op = output.oper ? map_get(&graph->ops, TF_OperationName(output.oper)) : NULL;
  if (op && op->node == output.oper) return (TfoOutput){op, output.index};
  scope_invalid(scope, "tfo_engine_adopt_output: the output is not in the scope's graph");
  return FAILED_OUTPUT;
}
