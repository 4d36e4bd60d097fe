/* Calls that XLA compiles. The engine's optimizer turns the branches and loops that ask for it into
 * Switch and Merge nodes, even in a function that is to be compiled, and XLA refuses those. So the
 * call goes to a copy in which none asks. */
#include <string.h>
#include <tfops/xla.h>

#include "graph/draft.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "rewrite/copy.h"

static const char lower[] = "_lower_using_switch_merge";

static bool asks_to_be_lowered(const TfoOp *op) {
  TfoAttr attr = op_def(op)->has_functions ? tfo_op_attr(op, lower) : (TfoAttr){0};
  return attr.kind == TFO_ATTR_BOOL && attr.b;
}

static TfoOp *clone_unlowered(TfoScope *scope, const TfoOp *op, TfoAttrs attrs, TfoOutputs inputs,
                              TfoOps controls) {
  TfoAttr *changed = scope_copy(scope, attrs.data, attrs.count, sizeof *changed);
  if (!changed) return NULL;
  for (size_t i = 0; i < attrs.count; i++)
    if (strcmp(changed[i].name, lower) == 0) changed[i].b = false;
  return op_clone_with(scope, op, (TfoAttrs){changed, attrs.count}, inputs, controls);
}

static const FunctionRewrite unlowering = {"compiled", asks_to_be_lowered, clone_unlowered};

/* The engine heeds the attr on a call, and ignores it on the function. */
TfoOutputs tfo_function_call_xla(TfoScope *scope, TfoFunction *function, TfoOutputs args) {
  TfoAttr compile = {"_XlaMustCompile", TFO_ATTR_BOOL, .b = true};
  bool is_usable = scope && function && function_root(function) == scope_root(scope) &&
                   function_is_finished(function);
  TfoFunction *compiled = is_usable ? function_rewrite(scope, function, &unlowering) : function;
  if (compiled != function) args = scope_join(scope, args, tfo_function_captures(function));
  return tfo_function_call(scope_with_attr(scope, compile), compiled, args);
}
