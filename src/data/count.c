#include "data/count.h"

#include <inttypes.h>

#include "expr/shapes.h"

Count count_of_value(TfoScope *s, TfoOutput value, const char *step, const char *name) {
  if (!scope_check_output(s, value, scope_format(s, "%s: %s", step, name))) return (Count){0};
  TfoSpec spec = {tfo_output_dtype(value), tfo_output_shape(value)};
  if ((spec.dtype != TFO_INT32 && spec.dtype != TFO_INT64) || spec.shape.rank > 0) {
    scope_invalid(s, "%s: %s is %s, but must be an int32 or int64 scalar", step, name,
                  spec_text(spec).text);
    return (Count){0};
  }
  KnownInts known = known_ints(value);
  if (known.count == 1) return count_of_number(known.at[0]);
  if (spec.shape.rank < 0) value = tfo_ensure_shape(s, value, TFO_SCALAR);
  return (Count){-1, as_dtype(s, value, TFO_INT64)};
}

bool count_check(TfoScope *scope, const char *step, const char *name, Count *count, int64_t low,
                 int64_t high) {
  TfoOutput value = count->value;
  if (!value.op) return data_check_range(scope, step, name, count->number, low, high);
  TfoScope *s = scope_for_checks(scope);
  TfoOutput holds = tfo_logical_and(s, tfo_greater_equal(s, value, tfo_i64(s, low)),
                                    tfo_less_equal(s, value, tfo_i64(s, high)));
  const char *most = high == INT64_MAX ? "" : scope_format(s, " and at most %" PRId64, high);
  const char *message =
      scope_format(s, "%s: %s must be at least %" PRId64 "%s", step, name, low, most ? most : "");
  count->value = data_checked(scope, value, holds, message, value);
  return scope_ok(scope);
}

TfoOutput count_value(TfoScope *s, Count count) {
  return count.value.op ? count.value : tfo_i64(s, count.number);
}
