#include "flow/flow.h"

#include <tfops/op.h>

#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "tensor/tensor.h"

TfoOutput flow_source(TfoOutput value) {
  while (value.op && value.index < op_input_count(value.op)) {
    bool is_loop = op_has_trait(value.op, TRAIT_LOOP);
    if (!op_is(value.op, "Identity") && !(is_loop && tfo_output_dtype(value) == TFO_RESOURCE))
      break;
    value = op_input(value.op, value.index);
  }
  return value;
}

int64_t flow_read_scalar(TfoScope *scope, TfoOutput value) {
  TfoTensor *tensor = NULL;
  if (!scope_ok(scope) || !scope_check(scope, tfo_output_value(value, &tensor))) return 0;
  int64_t number = tensor_int(tensor, 0);
  tfo_tensor_free(tensor);
  return number;
}

bool flow_share_captures(TfoFunction *const *functions, size_t count) {
  for (size_t i = 1; i < count; i++)
    for (size_t k = 0; k < tfo_function_captures(functions[i]).count; k++)
      function_capture(functions[0], tfo_function_captures(functions[i]).data[k]);
  for (size_t i = 1; i < count; i++)
    if (!function_order_captures(functions[i], tfo_function_captures(functions[0]))) return false;
  return scope_ok(function_scope(functions[0]));
}

TfoScope *flow_op_scope(TfoScope *scope) {
  return scope_with_attr(scope, (TfoAttr){"_lower_using_switch_merge", TFO_ATTR_BOOL, .b = true});
}
