#include "exec/into.h"

#include <string.h>

#include "base/error.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

static TfoError *make_writable(TfoTensor *target, size_t index) {
  if (!target) return error_invalid("the tensor for result %zu is NULL", index);
  TfoDType dtype = tfo_tensor_dtype(target);
  if (dtype == TFO_VARIANT || dtype == TFO_RESOURCE)
    return error_invalid("the tensor for result %zu is a %s, which cannot be written to", index,
                         tfo_dtype_name(dtype));
  if (dtype == TFO_STRING || tensor_is_exposed(target)) return NULL;
  return tfo_tensor_mutable_data(target) ? NULL : error_no_memory();
}

TfoError *into_check(TfoTensor *const *targets, size_t count) {
  if (count && !targets) return error_invalid("the list of tensors for the results is NULL");
  for (size_t i = 0; i < count; i++) {
    TRY(make_writable(targets[i], i));
    for (size_t other = 0; other < i; other++)
      if (targets[other] == targets[i] || tensor_exposes(targets[other], targets[i]))
        return error_invalid("the tensors for results %zu and %zu share memory", other, i);
  }
  return NULL;
}

TfoError *into_copy(const TfoTensor *result, TfoTensor *target) {
  TfoSpec spec = tensor_spec(result);
  if (!tensor_fits(target, spec))
    return error_invalid("it is %s, but the tensor for it is %s", spec_text(spec).text,
                         spec_text(tensor_spec(target)).text);
  size_t count = tfo_tensor_count(result);
  if (spec.dtype != TFO_STRING)
    memcpy(tensor_contents(target), tensor_contents(result), count * tfo_dtype_size(spec.dtype));
  for (size_t i = 0; spec.dtype == TFO_STRING && i < count; i++)
    TRY(tfo_tensor_set_string(target, i, tfo_tensor_string(result, i)));
  return NULL;
}

bool into_is_direct(const TfoTensor *target, TfoTensors inputs) {
  size_t size = tfo_dtype_size(tfo_tensor_dtype(target));
  if (!size || (uintptr_t)tensor_contents(target) & (size - 1)) return false;
  for (size_t i = 0; i < inputs.count; i++)
    if (tensor_exposes(target, inputs.data[i])) return false;
  return true;
}
