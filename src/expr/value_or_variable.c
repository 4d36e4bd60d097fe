#include "expr/value_or_variable.h"

#include "expr/shapes.h"
#include "graph/function.h"

TfoSpec value_spec(TfoScope *scope, TfoOutput value) {
  TfoDType dtype = tfo_output_dtype(value);
  if (dtype == TFO_RESOURCE) return output_handle_spec(scope, function_origin(value));
  return (TfoSpec){dtype, tfo_output_shape(value)};
}

TfoOutput value_shape(TfoScope *scope, TfoOutput value, TfoDType index_dtype) {
  if (tfo_output_dtype(value) != TFO_RESOURCE) return shape_as(scope, value, index_dtype);
  TfoShape shape = value_spec(scope, value).shape;
  if (shape_count(shape) < 0) return tfo_variable_shape(scope, value, .out_type = index_dtype);
  TfoInts dims = {shape.dims, shape.rank};
  return index_dtype == TFO_INT64 ? tfo_i64s(scope, dims) : tfo_i32s(scope, dims);
}

TfoOutput value_row_shape(TfoScope *scope, TfoOutput value) {
  TfoShape shape = value_spec(scope, value).shape;
  if (shape.rank > 0 && shape_count((TfoShape){shape.dims + 1, shape.rank - 1}) >= 0)
    return tfo_i32s(scope, (TfoInts){shape.dims + 1, shape.rank - 1});
  TfoOutput sizes = span_of(scope, value_shape(scope, value, TFO_INT64), 0, 1, TO_THE_END);
  return as_dtype(scope, sizes, TFO_INT32);
}

TfoOutput value_zeros(TfoScope *scope, TfoOutput value, TfoDType dtype) {
  if (dtype == TFO_NO_DTYPE) {
    scope_invalid(scope, "%s: the dtype of the variable behind this handle is not known",
                  tfo_op_name(value.op));
    return FAILED_OUTPUT;
  }
  if (!dtype_is_floating(dtype) && !dtype_is_complex(dtype) &&
      tfo_output_dtype(value) != TFO_RESOURCE)
    return tfo_zeros_like(scope, value);
  return tfo_fill(scope, value_shape(scope, value, TFO_INT64), tfo_scalar(scope, dtype, 0));
}
