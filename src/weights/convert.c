#include "weights/convert.h"

#include <tfops/constant.h>
#include <tfops/ops.h>
#include <tfops/value.h>

#include "graph/op.h"
#include "graph/scope.h"
#include "tensor/shape.h"

bool converter_takes(TfoDType from, TfoDType to) {
  bool is_real = dtype_is_floating(from) || from == TFO_FLOAT8_E5M2 || from == TFO_FLOAT8_E4M3FN;
  return from == to || (is_real && dtype_is_floating(to));
}

static TfoScope *begin(Converter *converter) {
  if (!converter->root) converter->root = eager_new_on_host();
  return tfo_scope_sub(converter->root, "weights");
}

static TfoError *finish(Converter *converter, TfoScope *s, TfoOutput value, TfoTensor **result) {
  *result = NULL;
  TfoError *error = scope_ok(s) ? tfo_output_value(value, result) : scope_status(converter->root);
  tfo_scope_free(s);
  return error;
}

static bool overflows(TfoScope *s, TfoOutput before, TfoOutput after) {
  TfoOutput lost = tfo_logical_and(s, tfo_is_finite(s, before), tfo_is_inf(s, after));
  TfoOutput flat = tfo_reshape(s, lost, tfo_i32s(s, TFO_INTS(-1)));
  return tfo_output_number(tfo_any(s, flat, tfo_i32(s, 0))) == 1;
}

TfoError *converter_cast(Converter *converter, const TfoTensor *tensor, TfoDType dtype,
                         TfoTensor **result) {
  if (tfo_tensor_dtype(tensor) == dtype) return tfo_tensor_copy(tensor, result);
  TfoScope *s = begin(converter);
  TfoOutput before = constant_from_tensor(s, tensor), after = tfo_cast(s, before, dtype);
  bool narrows = tfo_dtype_size(dtype) <= tfo_dtype_size(tfo_tensor_dtype(tensor));
  if (!narrows || !overflows(s, before, after)) return finish(converter, s, after, result);
  tfo_scope_free(s);
  *result = NULL;
  return error_new(TFO_OUT_OF_RANGE, "it has a value that is too large for %s",
                   tfo_dtype_name(dtype));
}

TfoError *converter_add(Converter *converter, TfoTensor **sum, const TfoTensor *term) {
  TfoScope *s = begin(converter);
  TfoOutput value = tfo_add_v2(s, constant_from_tensor(s, *sum), constant_from_tensor(s, term));
  TfoTensor *result;
  TRY(finish(converter, s, value, &result));
  tfo_tensor_free(*sum);
  *sum = result;
  return NULL;
}

void converter_free(Converter *converter) { tfo_scope_free(converter->root); }
