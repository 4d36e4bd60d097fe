/* How tensors pass between the engine and our kernels. */
#include "engine/kernel.h"
#include "engine/status.h"
#include "tensor/tensor.h"

static TfoError *set_output(TF_OpKernelContext *context, int index, const TfoTensor *output) {
  TfoDType expected = (TfoDType)TF_ExpectedOutputDataType(context, index);
  if (tfo_tensor_dtype(output) != expected)
    return error_invalid("output %d is not %s", index, tfo_dtype_name(expected));
  TF_Tensor *view;
  TRY(tensor_lend(output, true, &view));
  TF_Status *status = status_clear();
  TF_SetOutput(context, index, view, status);
  tensor_end_loan(output, view);
  return status_error(status);
}

__attribute__((constructor)) static void register_hook(void) {
  static const KernelTensors tensors = {tensor_adopt, set_output, tfo_tensor_free};
  kernel_use_tensors(&tensors);
}
