#include "flow/fit_shape.h"

#include <tfops/op.h>
#include <tfops/ops.h>

#include "graph/scope.h"
#include "tensor/shape.h"

TfoShape shape_common(TfoScope *scope, TfoShape a, TfoShape b) {
  if (a.rank < 0 || a.rank != b.rank) return TFO_UNKNOWN_SHAPE;
  int64_t *dims = scope_alloc(scope, a.rank, sizeof(int64_t));
  if (!dims) return TFO_UNKNOWN_SHAPE;
  for (int i = 0; i < a.rank; i++) dims[i] = a.dims[i] == b.dims[i] ? a.dims[i] : -1;
  return (TfoShape){dims, a.rank};
}

TfoOutput fit_spec(TfoScope *scope, TfoOutput value, TfoSpec spec, const char *what,
                   const char *source) {
  if (!scope_ok(scope) || !scope_check_output(scope, value, what)) return FAILED_OUTPUT;
  TfoDType dtype = tfo_output_dtype(value);
  TfoShape shape = tfo_output_shape(value);
  if (dtype != spec.dtype || !shape_is_compatible(shape, spec.shape)) {
    scope_invalid(scope, "%s is %s%s, but %s is %s%s", what, tfo_dtype_name(dtype),
                  shape_text(shape).text, source, tfo_dtype_name(spec.dtype),
                  shape_text(spec.shape).text);
    return FAILED_OUTPUT;
  }
  return shape_implies(shape, spec.shape) ? value : tfo_ensure_shape(scope, value, spec.shape);
}
