#include "graph/kernel_op.h"

#include "graph/op_def.h"
#include "graph/scope.h"

TfoOutputs kernel_build(TfoScope *scope, const Kernel *kernel, TfoOutputs inputs, TfoAttrs attrs) {
  const OpDef *def = NULL;
  if (!scope_ok(scope) || !scope_check(scope, def_find(kernel->type, &def)))
    return failed_outputs();
  TfoOutputs lists[KERNEL_MAX_ARGS];
  size_t used = 0;
  for (int i = 0; i < def->input_count; i++) {
    size_t left = inputs.count - used, later = def->input_count - 1 - i;
    size_t count = !arg_is_list(&def->inputs[i]) ? left > 0 : left > later ? left - later : 0;
    lists[i] = (TfoOutputs){count ? inputs.data + used : NULL, count};
    used += count;
  }
  if (used < inputs.count)
    scope_invalid(scope, "%s takes %zu inputs, but was given %zu", kernel->type, used,
                  inputs.count);
  /* A node's name may not start with an underscore, as its type does. */
  return tfo_op_outputs(tfo_op_build(tfo_scope_with_op_name(scope, kernel->type + 1), kernel->type,
                                     ((TfoOutputLists){lists, def->input_count}), .attrs = attrs));
}
