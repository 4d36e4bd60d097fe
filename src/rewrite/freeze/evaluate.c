/* Building ops by name, and running single ones in an eager context that the process shares. */
#include <pthread.h>
#include <stdlib.h>
#include <tfops/eager.h>
#include <tfops/op.h>
#include <tfops/tensor.h>

#include "engine/process.h"
#include "exec/session.h"
#include "graph/op.h"
#include "graph/op_def.h"
#include "graph/scope.h"
#include "rewrite/freeze/fold.h"

/* `rest` is the length of a list that no attr counts. */
static size_t list_length(const OpDef *def, const ArgDef *input, TfoAttrs attrs, size_t rest) {
  if (!arg_is_list(input)) return 1;
  int position = input->count_attr != NO_ATTR ? input->count_attr : input->type_list_attr;
  TfoAttr attr = flat_attr(&(FlatNode){.attrs = attrs}, def->attrs[position].name);
  if (!attr.kind) return rest;
  return attr.kind == TFO_ATTR_INT ? (size_t)attr.i : attr.dtypes.count;
}

TfoOp *flat_build(TfoScope *scope, const char *type, TfoAttrs attrs, TfoOutputs inputs,
                  TfoOps control_inputs) {
  const OpDef *def;
  if (!scope_ok(scope) || !scope_check(scope, def_find(type, &def))) return NULL;
  TfoOutputs lists[DEF_MAX_ARGS];
  size_t used = 0;
  int count = 0;
  for (; count < def->input_count && count < DEF_MAX_ARGS; count++) {
    size_t length =
        list_length(def, &def->inputs[count], attrs, inputs.count + 1 - def->input_count);
    if (length > inputs.count - used) break;
    lists[count] = (TfoOutputs){length ? inputs.data + used : NULL, length};
    used += length;
  }
  if (count < def->input_count || used < inputs.count) {
    scope_invalid(scope, "%s cannot take %zu inputs", type, inputs.count);
    return NULL;
  }
  return tfo_op_build(scope, type, ((TfoOutputLists){lists, count}), .attrs = attrs,
                      .control_inputs = control_inputs);
}

/* It lasts as long as the process, since making one takes longer than most graphs do to fold. */
static TfoScope *context;
static pthread_mutex_t context_lock = PTHREAD_MUTEX_INITIALIZER;

static TfoError *open_context(void) {
  TfoScope *opened = eager_new_on_host();
  TfoError *error = scope_status(opened);
  if (error)
    tfo_scope_free(opened);
  else
    context = opened;
  return error;
}

static TfoError *run_in_context(const char *type, TfoAttrs attrs, TfoTensors inputs,
                                TfoTensor **outputs, size_t count) {
  if (!context) TRY(open_context());
  TfoScope *scope = tfo_scope_sub(context, "fold");
  TfoOutput *values = scope_alloc(scope, inputs.count, sizeof *values);
  for (size_t i = 0; values && i < inputs.count; i++)
    values[i] = constant_from_tensor(scope, inputs.data[i]);
  TfoOp *op = flat_build(scope, type, attrs, (TfoOutputs){values, inputs.count}, TFO_NO_OPS);
  for (size_t i = 0; op && i < count; i++)
    scope_check(scope, tfo_output_value((TfoOutput){op, (int)i}, &outputs[i]));
  if (scope != context) tfo_scope_free(scope);
  return tfo_scope_take_error(context);
}

TfoError *evaluate_op(const char *type, TfoAttrs attrs, TfoTensors inputs, TfoTensor **outputs,
                      size_t count) {
  for (size_t i = 0; i < count; i++) outputs[i] = NULL;
  TRY(process_claim_engine());
  pthread_mutex_lock(&context_lock);
  TfoError *error = run_in_context(type, attrs, inputs, outputs, count);
  pthread_mutex_unlock(&context_lock);
  for (size_t i = 0; error && i < count; i++) {
    tfo_tensor_free(outputs[i]);
    outputs[i] = NULL;
  }
  return error;
}

TfoError *flat_evaluate(const char *type, TfoAttrs attrs, TfoTensors inputs, TfoTensor **output) {
  return evaluate_op(type, attrs, inputs, output, 1);
}
