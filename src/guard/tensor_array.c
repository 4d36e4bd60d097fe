/* TensorArray ops: arrays that last in an eager scope, and reads that could miss a write. */
#include <string.h>
#include <tfops/engine.h>

#include "engine/extra_api.h"
#include "graph/function.h"
#include "graph/op.h"
#include "guard/guard.h"
#include "tensor/tensor.h"

/* The engine keeps arrays for the length of a step, which for an eager op is that op alone. */
static void guard_create(TfoScope *s, Draft *draft) {
  (void)draft;
  bool *started =
      scope_root_is_eager(s) ? scope_extension(s, "eager step", sizeof(bool), NULL) : NULL;
  if (!started || *started) return;
  TFE_ContextStartStep(tfo_engine_context(s));
  *started = true;
}

/* The value of an index, or -1 if it is not known yet. */
static int64_t known_index(TfoOutput index) {
  TfoTensor *known = output_constant(index);
  int64_t value = tfo_tensor_count(known) == 1 ? tensor_int(known, 0) : -1;
  tfo_tensor_free(known);
  return value;
}

/* Whether the op is any version of a type. */
static bool has_type(const TfoOp *op, const char *type) {
  size_t length = strlen(type);
  return strncmp(tfo_op_type(op), type, length) == 0 && strchr("V", tfo_op_type(op)[length]);
}

/* The flow that replaces one which goes into this input, if the op is a write, or a loop that may
 * hold one. */
static TfoOutput flow_after(TfoInput input) {
  TfoOp *op = input.op;
  if (has_type(op, "TensorArrayWrite") || has_type(op, "TensorArrayScatter") ||
      has_type(op, "TensorArraySplit"))
    return input.index == 3 ? op_output(op, 0) : FAILED_OUTPUT;
  const TfoFunction *body = has_type(op, "While") ? tfo_op_attr(op, "body").function : NULL;
  if (!body || !function_scope(body) || (size_t)input.index >= function_results(body).count)
    return FAILED_OUTPUT;
  TfoOutput result = function_results(body).data[input.index];
  while (has_type(result.op, "Identity")) result = op_input(result.op, 0);
  return has_type(result.op, "TensorArrayWrite") ? op_output(op, input.index) : FAILED_OUTPUT;
}

/* A write that has gone on from `flow`, and may be to `index`. The engine's list of consumers is
 * used as it is: one flow may have thousands of reads, which need no sorting. */
static const TfoOp *later_write(Draft *draft, TfoOutput flow, int64_t index) {
  OutputVector flows = {0};
  output_vector_push(draft_scope(draft), &flows, flow);
  for (size_t i = 0; i < flows.count; i++) {
    int count = TF_OperationOutputNumConsumers(output_node(flows.data[i]));
    TF_Input *consumers = arena_alloc(draft_scratch(draft), count, sizeof(TF_Input));
    if (!consumers) {
      draft_check(draft, error_no_memory());
      return NULL;
    }
    TF_OperationOutputConsumers(output_node(flows.data[i]), consumers, count);
    for (int k = 0; k < count; k++) {
      if (strcmp(TF_OperationOpType(consumers[k].oper), draft_type(draft)) == 0) continue;
      TfoOp *op = scope_find_op(op_scope(flow.op), TF_OperationName(consumers[k].oper));
      TfoOutput next = op ? flow_after((TfoInput){op, consumers[k].index}) : FAILED_OUTPUT;
      if (!next.op) continue;
      int64_t written = has_type(op, "TensorArrayWrite") ? known_index(op_input(op, 1)) : -1;
      if (index < 0 || written < 0 || written == index) return op;
      output_vector_push(draft_scope(draft), &flows, next);
    }
  }
  return NULL;
}

/* An eager op runs in order anyway, and control inputs are the caller's own way of ordering. */
static void guard_read(TfoScope *s, Draft *draft) {
  (void)s;
  TfoOutput flow = function_origin(draft_input(draft, "flow_in"));
  if (op_is_eager(flow.op) || draft_has_control_inputs(draft)) return;
  TfoOutput index = draft_input(draft, "index");
  const TfoOp *write = later_write(draft, flow, index.op ? known_index(index) : -1);
  if (write)
    draft_invalid(draft,
                  "input 'flow_in' is stale, so this could miss what %s writes: use its flow",
                  tfo_op_name(write));
}

const GuardRow tensor_array_guards[] = {
    {"TensorArrayV3", guard_create},

    {"TensorArrayRead", guard_read},     {"TensorArrayReadV2", guard_read},
    {"TensorArrayReadV3", guard_read},   {"TensorArrayGather", guard_read},
    {"TensorArrayGatherV2", guard_read}, {"TensorArrayGatherV3", guard_read},
    {"TensorArrayConcat", guard_read},   {"TensorArrayConcatV2", guard_read},
    {"TensorArrayConcatV3", guard_read}, {NULL, NULL},
};
