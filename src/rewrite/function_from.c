/* A function that computes what some ops of a graph do. */
#include <tfops/graph.h>

#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "rewrite/copy.h"

/* Constants are copied, so that the function can be saved with them. */
static bool is_captured(const TfoOp *op) {
  return !op_is(op, "Const") && (op_is_shared(op) || op_has_trait(op, TRAIT_PLACEHOLDER));
}

static TfoOp *clone_unless_captured(const Copier *copier, TfoOp *op, TfoOutputs inputs,
                                    TfoOps controls) {
  return is_captured(op) ? op : op_clone_outside_loops(copier->scope, op, inputs, controls);
}

static bool is_awaited(const Copier *copier, const TfoOp *control) {
  return !is_captured(control) && !outputs_come_from(*(const TfoOutputs *)copier->user, control);
}

static bool check_ends(TfoScope *scope, TfoOutputs inputs, TfoOutputs outputs) {
  if (!scope_check_outputs(scope, inputs, "tfo_function_from: inputs") ||
      !scope_check_outputs(scope, outputs, "tfo_function_from: outputs"))
    return false;
  if (!scope_builds_nodes(scope))
    return scope_fail(scope, TFO_FAILED_PRECONDITION, "tfo_function_from: the scope is eager");
  for (size_t i = 0; i < inputs.count; i++)
    if (outputs_find(inputs, inputs.data[i]) != i)
      return scope_invalid(scope, "tfo_function_from: inputs[%zu] is given twice", i);
  return true;
}

TfoFunction *tfo_function_from(TfoScope *scope, const char *name, TfoOutputs inputs,
                               TfoOutputs outputs) {
  TfoFunction *function = check_ends(scope, inputs, outputs) ? function_begin(scope, name) : NULL;
  TfoOutput *results = function ? scope_alloc(scope, outputs.count, sizeof *results) : NULL;
  if (!results) return NULL;
  Copier copier;
  copier_begin(&copier, function_scope(function));
  copier.awaits = is_awaited;
  copier.clone = clone_unless_captured;
  copier.user = &inputs;
  for (size_t i = 0; i < inputs.count; i++)
    copier_bind(&copier, inputs.data[i], function_parameter_like(function, inputs.data[i]));
  for (size_t i = 0; i < outputs.count; i++) copier_plan(&copier, outputs.data[i]);
  /* In a body, side effects happen in the order in which they are built. */
  scope_check(scope, walk_sort(&copier.walk));
  for (size_t i = 0; i < outputs.count; i++) results[i] = copier_value(&copier, outputs.data[i]);
  copier_end(&copier);
  return function_finish(function, (TfoOutputs){results, outputs.count}) ? function : NULL;
}
