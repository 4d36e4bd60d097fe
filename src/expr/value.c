/* The public forms of sizes, totals and arithmetic with plain numbers. */
#include <math.h>
#include <tfops/tensor.h>
#include <tfops/value.h>

#include "expr/shapes.h"
#include "tensor/tensor.h"

int64_t tfo_output_dim(TfoOutput x, int axis) { return known_dim(x, axis); }

TfoOutput tfo_dim(TfoScope *s, TfoOutput x, int axis) {
  if (!scope_check_output(s, x, "tfo_dim: 'x'")) return FAILED_OUTPUT;
  TfoShape shape = tfo_output_shape(x);
  int rank = shape.rank < 0 ? TFO_MAX_RANK : shape.rank;
  if (axis >= -rank && axis < rank) return dim_of(s, x, axis);
  scope_invalid(s, "tfo_dim: the shape %s has no axis %d", shape_text(shape).text, axis);
  return FAILED_OUTPUT;
}

TfoOutput tfo_sum_all(TfoScope *s, TfoOutput x) {
  if (!scope_check_output(s, x, "tfo_sum_all: 'x'")) return FAILED_OUTPUT;
  return sum_of_all(s, tfo_output_dtype(x) == TFO_BOOL ? tfo_cast(s, x, TFO_INT64) : x);
}

TfoOutput tfo_mean_all(TfoScope *s, TfoOutput x) {
  if (!scope_check_output(s, x, "tfo_mean_all: 'x'")) return FAILED_OUTPUT;
  TfoDType dtype = tfo_output_dtype(x);
  if (dtype == TFO_BOOL || dtype_is_integer(dtype)) x = tfo_cast(s, x, TFO_FLOAT);
  return as_dtype_of(s, tfo_mean(s, flattened(s, widened(s, x)), tfo_i32(s, 0)), x);
}

static TfoOutput operand(TfoScope *s, TfoOutput x, double value, const char *what) {
  return scope_check_output(s, x, what) ? number(s, x, value) : FAILED_OUTPUT;
}

TfoOutput tfo_scalar_like(TfoScope *s, TfoOutput x, double value) {
  return operand(s, x, value, "tfo_scalar_like: 'x'");
}

TfoOutput tfo_add_scalar(TfoScope *s, TfoOutput x, double value) {
  return plus(s, x, operand(s, x, value, "tfo_add_scalar: 'x'"));
}

TfoOutput tfo_sub_scalar(TfoScope *s, TfoOutput x, double value) {
  return minus(s, x, operand(s, x, value, "tfo_sub_scalar: 'x'"));
}

TfoOutput tfo_mul_scalar(TfoScope *s, TfoOutput x, double value) {
  return times(s, x, operand(s, x, value, "tfo_mul_scalar: 'x'"));
}

TfoOutput tfo_div_scalar(TfoScope *s, TfoOutput x, double value) {
  TfoOutput divisor = operand(s, x, value, "tfo_div_scalar: 'x'");
  return dtype_is_integer(tfo_output_dtype(x)) ? tfo_floor_div(s, x, divisor) : over(s, x, divisor);
}

TfoOutput tfo_pow_scalar(TfoScope *s, TfoOutput x, double value) {
  return tfo_pow(s, x, operand(s, x, value, "tfo_pow_scalar: 'x'"));
}

static bool is_one_number(const TfoTensor *tensor) {
  TfoDType dtype = tfo_tensor_dtype(tensor);
  return tfo_tensor_count(tensor) == 1 && tfo_tensor_data(tensor) && !dtype_is_complex(dtype);
}

double tfo_output_number(TfoOutput x) {
  if (!x.op) return NAN;
  TfoTensor *tensor = NULL;
  TfoError *error = tfo_output_value(x, &tensor);
  if (!error && !is_one_number(tensor))
    error = error_invalid("the value is %s, not one number", spec_text(tensor_spec(tensor)).text);
  double value = error ? NAN : tfo_tensor_number(tensor, 0);
  tfo_scope_fail(op_scope(x.op), error_prefix(error, "tfo_output_number"));
  tfo_tensor_free(tensor);
  return value;
}
