#include "engine/kernel.h"

#include <stdlib.h>

#include "graph/scope.h"
#include "tensor/tensor.h"

/* A failure here leaves the op unknown or without a kernel, which building or running reports. */
void kernel_register(const Kernel *kernel) {
  TF_OpDefinitionBuilder *op = TF_NewOpDefinitionBuilder(kernel->type);
  for (const char *const *input = kernel->inputs; *input; input++)
    TF_OpDefinitionBuilderAddInput(op, *input);
  for (const char *const *output = kernel->outputs; *output; output++)
    TF_OpDefinitionBuilderAddOutput(op, *output);
  if (kernel->dtypes) TF_OpDefinitionBuilderAddAttr(op, kernel->dtypes);
  TF_OpDefinitionBuilderSetIsStateful(op, kernel->is_stateful);
  TF_OpDefinitionBuilderSetShapeInferenceFunction(op, TF_ShapeInferenceContextSetUnknownShape);
  TF_Status *status = TF_NewStatus();
  TF_RegisterOpDefinition(op, status);
  TF_RegisterKernelBuilder(
      kernel->type, TF_NewKernelBuilder(kernel->type, "CPU", NULL, kernel->compute, NULL), status);
  TF_DeleteStatus(status);
}

static TfoError *get_inputs(TF_OpKernelContext *context, KernelCall *call) {
  for (int i = 0; i < TF_NumInputs(context); i++) {
    TF_Status *status = status_clear();
    TF_Tensor *input = NULL;
    TF_GetInput(context, i, &input, status);
    TRY(status_error(status));
    TRY(tensor_adopt(input, (TfoTensor **)&call->inputs[i]));
  }
  return NULL;
}

static TfoError *set_outputs(TF_OpKernelContext *context, const KernelCall *call) {
  for (size_t i = 0; i < call->output_count; i++) {
    const TfoTensor *output = call->outputs[i];
    if (tfo_tensor_dtype(output) != call->output_dtypes[i])
      return error_invalid("output %zu is not %s", i, tfo_dtype_name(call->output_dtypes[i]));
    TF_Tensor *view;
    TRY(tensor_lend(output, true, &view));
    TF_Status *status = status_clear();
    TF_SetOutput(context, i, view, status);
    if (view != output->engine) TF_DeleteTensor(view);
    TRY(status_error(status));
  }
  return NULL;
}

void kernel_run(TF_OpKernelContext *context, TfoError *(*compute)(const KernelCall *)) {
  size_t count = TF_NumOutputs(context);
  TfoDType *dtypes = calloc(count, sizeof *dtypes);
  KernelCall call = {.outputs = calloc(count, sizeof *call.outputs), dtypes, count};
  TfoError *error = dtypes && call.outputs ? get_inputs(context, &call) : error_no_memory();
  for (size_t i = 0; dtypes && i < count; i++)
    dtypes[i] = (TfoDType)TF_ExpectedOutputDataType(context, i);
  if (!error) error = compute(&call);
  if (!error) error = set_outputs(context, &call);
  if (error) {
    TF_Status *status = status_clear();
    TF_SetStatus(status, (TF_Code)tfo_error_code(error), tfo_error_message(error));
    TF_OpKernelContext_Failure(context, status);
    tfo_error_free(error);
  }
  for (size_t i = 0; i < KERNEL_MAX_INPUTS; i++) tfo_tensor_free((TfoTensor *)call.inputs[i]);
  for (size_t i = 0; call.outputs && i < count; i++) tfo_tensor_free(call.outputs[i]);
  free(call.outputs);
  free(dtypes);
}

TfoOutputs kernel_build(TfoScope *scope, const Kernel *kernel, TfoOutputs inputs,
                        TfoDTypes dtypes) {
  TfoOutputs lists[KERNEL_MAX_INPUTS];
  for (size_t i = 0; i < inputs.count; i++) lists[i] = (TfoOutputs){&inputs.data[i], 1};
  TfoAttr attr = {"dtypes", TFO_ATTR_DTYPES, .dtypes = dtypes};
  /* A node's name may not start with an underscore, as its type does. */
  TfoOp *op = tfo_op_build(tfo_scope_with_op_name(scope, kernel->type + 1), kernel->type,
                           ((TfoOutputLists){lists, inputs.count}),
                           .attrs = {&attr, kernel->dtypes != NULL});
  return op ? tfo_op_outputs(op) : failed_outputs();
}
