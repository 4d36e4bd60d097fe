#include <math.h>
#include <string.h>
#include <tfops/constant.h>

#include "graph/draft.h"
#include "graph/op.h"
#include "graph/private.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

TfoOutput constant_from_tensor(TfoScope *scope, const TfoTensor *tensor) {
  if (!scope_ok(scope)) return FAILED_OUTPUT;
  if (!scope->graph->engine) return eager_from_tensor(scope, tensor);
  Root *root = scope->root;
  if (!root->constant_def && !scope_check(scope, def_find("Const", &root->constant_def)))
    return FAILED_OUTPUT;
  Draft draft;
  draft_begin(&draft, scope, root->constant_def);
  for (int i = 0; i < draft.def->attr_count; i++)
    draft.attrs[i] = draft.def->attrs[i].kind == TFO_ATTR_TENSOR
                         ? (TfoAttr){.kind = TFO_ATTR_TENSOR, .tensor = tensor}
                         : (TfoAttr){.kind = TFO_ATTR_DTYPE, .dtype = tfo_tensor_dtype(tensor)};
  return (TfoOutput){draft_finish(&draft), 0};
}

/* Makes a constant of the outcome of making a tensor, and frees both. */
static TfoOutput consume(TfoScope *scope, TfoError *error, TfoTensor *tensor) {
  if (error) tfo_scope_fail(scope, error_prefix(error, "%sConst", scope->prefix));
  TfoOutput output = error ? FAILED_OUTPUT : constant_from_tensor(scope, tensor);
  tfo_tensor_free(tensor);
  return output;
}

TfoOutput tfo_constant_checked_(TfoScope *scope, TfoDType given, size_t room, TfoDType dtype,
                                TfoShape shape, const void *values) {
  if (!scope_ok(scope)) return FAILED_OUTPUT;
  TfoTensor *tensor = NULL;
  TfoError *error = tfo_tensor_new_checked_(given, room, dtype, shape, values, &tensor);
  return consume(scope, error, tensor);
}

TfoOutput(tfo_constant)(TfoScope *scope, TfoDType dtype, TfoShape shape, const void *values) {
  return tfo_constant_checked_(scope, TFO_NO_DTYPE, SIZE_MAX, dtype, shape, values);
}

TfoOutput tfo_f32(TfoScope *scope, float value) {
  return tfo_constant(scope, TFO_FLOAT, TFO_SCALAR, &value);
}

TfoOutput tfo_f64(TfoScope *scope, double value) {
  return tfo_constant(scope, TFO_DOUBLE, TFO_SCALAR, &value);
}

TfoOutput tfo_i32(TfoScope *scope, int32_t value) {
  return tfo_constant(scope, TFO_INT32, TFO_SCALAR, &value);
}

TfoOutput tfo_i64(TfoScope *scope, int64_t value) {
  return tfo_constant(scope, TFO_INT64, TFO_SCALAR, &value);
}

TfoOutput tfo_bool(TfoScope *scope, bool value) {
  return tfo_constant(scope, TFO_BOOL, TFO_SCALAR, &value);
}

TfoOutput tfo_str(TfoScope *scope, const char *value) {
  return tfo_constant(scope, TFO_STRING, TFO_SCALAR, &value);
}

/* Rounds to the nearest 16-bit float with this many fraction bits, ties to even. */
static uint16_t narrow(double value, int fraction_bits) {
  int bias = (1 << (14 - fraction_bits)) - 1;
  unsigned sign = signbit(value) ? 0x8000 : 0, infinity = (2U * bias + 1) << fraction_bits;
  if (isnan(value)) return (uint16_t)(infinity | 1U << (fraction_bits - 1));
  int exponent = value == 0 ? -bias : ilogb(value);
  if (exponent > bias) return (uint16_t)(sign | infinity);
  if (exponent < 1 - bias) exponent = 1 - bias;
  /* The leading one, or a carry out of the fraction, adds to the exponent's field. */
  unsigned digits = (unsigned)nearbyint(ldexp(fabs(value), fraction_bits - exponent));
  return (uint16_t)(sign | (((unsigned)(exponent + bias - 1) << fraction_bits) + digits));
}

static bool holds_exactly(TfoDType dtype, double value) {
  int bits = dtype == TFO_BOOL ? 1 : 8 * (int)tfo_dtype_size(dtype);
  bool is_signed =
      dtype == TFO_INT8 || dtype == TFO_INT16 || dtype == TFO_INT32 || dtype == TFO_INT64;
  double end = ldexp(1, bits - is_signed);
  return value == trunc(value) && value < end && value >= (is_signed ? -end : 0);
}

TfoOutput tfo_scalar(TfoScope *scope, TfoDType dtype, double value) {
  union {
    uint16_t half;
    float single[2];
    double twice[2];
    uint64_t integer; /* the engine runs on little-endian machines alone */
  } cell = {.twice = {0, 0}};
  if (dtype == TFO_FLOAT || dtype == TFO_COMPLEX64)
    cell.single[0] = (float)value;
  else if (dtype == TFO_DOUBLE || dtype == TFO_COMPLEX128)
    cell.twice[0] = value;
  else if (dtype_is_floating(dtype))
    cell.half = narrow(value, dtype == TFO_HALF ? 10 : 7);
  else if (!dtype_is_integer(dtype) && dtype != TFO_BOOL)
    scope_invalid(scope, "tfo_scalar: a number cannot be %s", tfo_dtype_name(dtype));
  else if (!holds_exactly(dtype, value))
    scope_invalid(scope, "tfo_scalar: %s cannot hold %.17g", tfo_dtype_name(dtype), value);
  else
    cell.integer = value < 0 ? (uint64_t)(int64_t)value : (uint64_t)value;
  return (tfo_constant)(scope, dtype, TFO_SCALAR, &cell);
}

static int64_t length_of(size_t count) { return count > INT64_MAX ? INT64_MAX : (int64_t)count; }

TfoOutput tfo_i32s(TfoScope *scope, TfoInts values) {
  if (!scope_ok(scope)) return FAILED_OUTPUT;
  TfoTensor *tensor = NULL;
  if (values.count && !values.data)
    return consume(scope, error_invalid("the values are NULL"), NULL);
  TfoError *error = tensor_allocate(TFO_INT32, TFO_SHAPE(length_of(values.count)), &tensor);
  for (size_t i = 0; !error && i < values.count; i++) {
    ((int32_t *)tensor_contents(tensor))[i] = (int32_t)values.data[i];
    if (values.data[i] < INT32_MIN || values.data[i] > INT32_MAX)
      error = error_invalid("int32 cannot hold %lld", (long long)values.data[i]);
  }
  return consume(scope, error, tensor);
}

TfoOutput tfo_i64s(TfoScope *scope, TfoInts values) {
  return tfo_constant(scope, TFO_INT64, TFO_SHAPE(length_of(values.count)), values.data);
}

TfoOutput tfo_f32s(TfoScope *scope, TfoFloats values) {
  return tfo_constant(scope, TFO_FLOAT, TFO_SHAPE(length_of(values.count)), values.data);
}

TfoOutput tfo_strs(TfoScope *scope, TfoStrings values) {
  return tfo_constant(scope, TFO_STRING, TFO_SHAPE(length_of(values.count)), values.data);
}
