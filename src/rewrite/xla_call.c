#include <tfops/xla.h>

#include "graph/scope.h"
#include "rewrite/copy.h"

/* The engine heeds the attr on a call, and ignores it on the function. */
TfoOutputs tfo_function_call_xla(TfoScope *scope, TfoFunction *function, TfoOutputs args) {
  TfoAttr compile = {"_XlaMustCompile", TFO_ATTR_BOOL, .b = true};
  bool is_usable = scope && function && function->root == scope->root && function->engine;
  TfoFunction *compiled = is_usable ? function_unlowered(scope, function) : function;
  if (compiled != function) args = scope_join(scope, args, tfo_function_captures(function));
  return tfo_function_call(scope_with_attr(scope, compile), compiled, args);
}
