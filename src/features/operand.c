#include "features/operand.h"

#include <inttypes.h>
#include <math.h>
#include <tfops/eager.h>

#include "guard/guard.h"

static bool is_any(TfoDType dtype) { return dtype != TFO_RESOURCE && dtype != TFO_VARIANT; }
static bool is_real(TfoDType dtype) { return dtype_is_integer(dtype) || dtype_is_floating(dtype); }
static bool is_token(TfoDType dtype) { return dtype_is_integer(dtype) || dtype == TFO_STRING; }

const DTypeSet any_dtype = {is_any, "numbers, bools or strings"};
const DTypeSet real_dtypes = {is_real, "integer or floating"};
const DTypeSet integer_dtypes = {dtype_is_integer, "integers"};
const DTypeSet floating_dtypes = {dtype_is_floating, "floating"};
const DTypeSet token_dtypes = {is_token, "strings or integers"};

bool operand_check_dtype(TfoScope *s, const char *call, const char *name, TfoDType dtype,
                         DTypeSet allowed) {
  if (dtype_is_valid(dtype) && allowed.has(dtype)) return scope_ok(s);
  return scope_invalid(s, "%s: %s must be %s, not %s", call, name, allowed.words,
                       tfo_dtype_name(dtype));
}

bool operand_check_usable(TfoScope *s, const char *call, const char *name, TfoOutput x) {
  char label[128];
  snprintf(label, sizeof label, "%s: %s", call, name);
  return scope_ok(s) && scope_check_output(s, x, label);
}

bool operand_check(TfoScope *s, const char *call, const char *name, TfoOutput x, DTypeSet allowed) {
  return operand_check_usable(s, call, name, x) &&
         operand_check_dtype(s, call, name, tfo_output_dtype(x), allowed);
}

bool operand_check_spec(TfoScope *s, const char *call, const char *name, TfoOutput x,
                        TfoSpec spec) {
  if (!operand_check_usable(s, call, name, x)) return false;
  TfoSpec given = {tfo_output_dtype(x), tfo_output_shape(x)};
  if (given.dtype == spec.dtype && shape_is_compatible(given.shape, spec.shape)) return true;
  return scope_invalid(s, "%s: %s must be %s, not %s", call, name, spec_text(spec).text,
                       spec_text(given).text);
}

bool operand_check_range(TfoScope *s, const char *call, const char *name, double value, double low,
                         double high) {
  if (!isfinite(value))
    return scope_invalid(s, "%s: %s is %g, but must be finite", call, name, value);
  if (value >= low && value <= high) return scope_ok(s);
  if (isinf(high))
    return scope_invalid(s, "%s: %s is %.15g, but must be %.15g or more", call, name, value, low);
  return scope_invalid(s, "%s: %s is %.15g, but must be from %.15g to %.15g", call, name, value,
                       low, high);
}

TfoOutput operand_asserted(TfoScope *s, TfoOutput x, TfoOutput holds, TfoOutputs shown) {
  TfoOp *check = guard_assert(scope_for_checks(s), holds, shown);
  return tfo_eager_is_on(s) && check ? x : tfo_identity(s, x, .control_inputs = TFO_OPS(check));
}

static TfoOutput refuse_shape(TfoScope *s, TfoOutput x, const char *demand) {
  scope_invalid(s, "%s, but the shape is %s", demand, shape_text(tfo_output_shape(x)).text);
  return FAILED_OUTPUT;
}

TfoOutput operand_where(TfoScope *s, TfoOutput x, TfoOutput holds, const char *format, ...) {
  if (!scope_ok(s)) return FAILED_OUTPUT;
  char demand[256];
  va_list args;
  va_start(args, format);
  vsnprintf(demand, sizeof demand, format, args);
  va_end(args);

  TfoTensor *known = output_constant(holds);
  if (!known) {
    TfoOutput text = tfo_str(s, scope_format(s, "%s, but the shape is", demand));
    return operand_asserted(s, x, holds, TFO_OUTPUTS(text, tfo_shape(s, x)));
  }
  bool is_true = *(const bool *)tfo_tensor_data(known);
  tfo_tensor_free(known);
  return is_true ? x : refuse_shape(s, x, demand);
}

TfoOutput operand_of_rank(TfoScope *s, const char *call, const char *name, TfoOutput x, int low,
                          int high) {
  int known = tfo_output_shape(x).rank;
  if (known >= low && known <= high) return x;
  TfoOutput rank = rank_of(s, x);
  TfoOutput holds = tfo_logical_and(s, tfo_greater_equal(s, rank, tfo_i32(s, low)),
                                    tfo_less_equal(s, rank, tfo_i32(s, high)));
  if (high == TFO_MAX_RANK)
    return operand_where(s, x, holds, "%s: %s must have rank %d or more", call, name, low);
  if (high == low) return operand_where(s, x, holds, "%s: %s must have rank %d", call, name, low);
  return operand_where(s, x, holds, "%s: %s must have a rank from %d to %d", call, name, low, high);
}

TfoOutput operand_of_size(TfoScope *s, const char *call, const char *name, TfoOutput x, int axis,
                          int64_t size) {
  if (known_dim(x, axis) == size) return x;
  x = operand_of_rank(s, call, name, x, axis < 0 ? -axis : axis + 1, TFO_MAX_RANK);
  TfoOutput holds = tfo_equal(s, dim_of(s, x, axis), tfo_scalar(s, TFO_INT32, (double)size));
  return operand_where(s, x, holds, "%s: %s must have size %" PRId64 " along axis %d", call, name,
                       size, axis);
}
