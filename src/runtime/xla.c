#include <tfops/xla.h>

#include "core/scope.h"

/* The engine heeds the attr on a call, and ignores it on the function. */
TfoOutputs tfo_function_call_xla(TfoScope *scope, TfoFunction *function, TfoOutputs args) {
  TfoAttr compile = {"_XlaMustCompile", TFO_ATTR_BOOL, .b = true};
  return tfo_function_call(scope_with_attr(scope, compile), function, args);
}
