/* Adding up gradients, which may be held as rows, and making them dense. */
#include "expr/shapes.h"
#include "expr/sum_of_terms.h"
#include "grad/reverse_pass.h"
#include "graph/op.h"

Gradient gradient_no_rows(TfoScope *scope, TfoOutput value, TfoDType dtype) {
  TfoOutput shape = joined(scope, tfo_i32s(scope, TFO_INTS(0)), value_row_shape(scope, value));
  TfoOutput values = tfo_fill(scope, shape, tfo_scalar(scope, dtype, 0));
  return (Gradient){values, tfo_i64s(scope, TFO_NO_INTS)};
}

Gradient gradient_widen(TfoScope *scope, Gradient gradient) {
  if (tfo_output_dtype(gradient.indices) == TFO_INT32)
    gradient.indices = tfo_cast(scope, gradient.indices, TFO_INT64);
  return gradient;
}

TfoOutput gradient_dense(TfoScope *scope, Gradient gradient, TfoOutput x) {
  if (!scope_ok(scope)) return FAILED_OUTPUT;
  if (!gradient.values.op) return value_zeros(scope, x, value_spec(scope, x).dtype);
  if (!gradient.indices.op) return gradient.values;
  TfoShape shape = value_spec(scope, x).shape;
  bool is_fixed = shape.rank > 0 && shape.dims[0] >= 0;
  if (!is_fixed && op_is_in(gradient.values.op, scope)) /* a variable is set by then */
    scope = tfo_scope_with_control_inputs(scope, TFO_OPS(gradient.values.op));
  TfoOutput rows = is_fixed
                       ? tfo_i64(scope, shape.dims[0])
                       : tfo_gather(scope, value_shape(scope, x, TFO_INT64), tfo_i32(scope, 0));
  TfoOutput dense = sum_by_segment(scope, gradient.values, gradient.indices, rows);
  return dense.op && output_refine_shape(scope, dense, shape) ? dense : FAILED_OUTPUT;
}

static Gradient join_rows(TfoScope *scope, const Gradient *parts, size_t count) {
  TfoOutput *values = scope_alloc(scope, 2 * count, sizeof(TfoOutput));
  if (!values) return NO_GRADIENT;
  TfoOutput *indices = values + count;
  size_t found = 0;
  for (size_t i = 0; i < count; i++) {
    if (!parts[i].indices.op) continue;
    values[found] = parts[i].values;
    indices[found++] = parts[i].indices;
  }
  if (found < 2) return (Gradient){values[0], indices[0]};
  for (size_t i = 0; i < found; i++)
    indices[i] = gradient_widen(scope, (Gradient){values[i], indices[i]}).indices;
  TfoOutput axis = tfo_i32(scope, 0);
  TfoOutput all = tfo_concat_v2(scope, ((TfoOutputs){values, found}), axis);
  return (Gradient){all, tfo_concat_v2(scope, ((TfoOutputs){indices, found}), axis)};
}

Gradient gradient_sum(TfoScope *scope, const Gradient *parts, size_t count, TfoOutput x) {
  TfoOutput *terms = scope_alloc(scope, count, sizeof(TfoOutput));
  if (!terms) return NO_GRADIENT;
  size_t found = 0;
  for (size_t i = 0; i < count; i++)
    if (!parts[i].indices.op) terms[found++] = parts[i].values;
  if (found == 0) return join_rows(scope, parts, count);
  if (found == 2 && count == 2) return dense_gradient(tfo_add_n(scope, ((TfoOutputs){terms, 2})));
  TfoOutput like = terms[0];
  for (size_t i = 0; i < found; i++) terms[i] = widened(scope, terms[i]);
  if (found < count) {
    Gradient rows = join_rows(scope, parts, count);
    rows.values = widened(scope, rows.values);
    terms[found++] = gradient_dense(scope, rows, x);
  }
  return dense_gradient(as_dtype_of(scope, sum_of_terms(scope, (TfoOutputs){terms, found}), like));
}
