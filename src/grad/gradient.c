/* tfo_gradients, and the arithmetic of gradients that may be held as rows. */
#include "expr/shapes.h"
#include "flow/fit_shape.h"
#include "grad/reverse_pass.h"
#include "graph/function.h"
#include "tensor/shape.h"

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
  if (!is_fixed && gradient.values.op->graph == scope->graph) /* a variable is set by then */
    scope = tfo_scope_with_control_inputs(scope, TFO_OPS(gradient.values.op));
  TfoOutput rows = is_fixed
                       ? tfo_i64(scope, shape.dims[0])
                       : tfo_gather(scope, value_shape(scope, x, TFO_INT64), tfo_i32(scope, 0));
  TfoOutput dense = tfo_unsorted_segment_sum(scope, gradient.values, gradient.indices, rows);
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
  if (found < count) terms[found++] = gradient_dense(scope, join_rows(scope, parts, count), x);
  return dense_gradient(tfo_add_n(scope, ((TfoOutputs){terms, found})));
}

static bool check_ends(TfoScope *scope, TfoOutputs ys, TfoOutputs xs) {
  if (!scope_check_outputs(scope, ys, "tfo_gradients: ys") ||
      !scope_check_outputs(scope, xs, "tfo_gradients: xs"))
    return false;
  for (size_t i = 0; i < ys.count + xs.count; i++) {
    bool is_y = i < ys.count;
    size_t position = is_y ? i : i - ys.count;
    TfoOutput value = (is_y ? ys : xs).data[position];
    TfoDType dtype = is_y ? tfo_output_dtype(value) : value_spec(scope, value).dtype;
    if (dtype_is_floating(dtype) || dtype_is_complex(dtype)) continue;
    if (!is_y && (dtype == TFO_VARIANT || dtype == TFO_NO_DTYPE)) continue;
    return scope_invalid(scope, "tfo_gradients: %s[%zu] (%s) is %s, which has no gradient",
                         is_y ? "ys" : "xs", position, tfo_op_name(value.op),
                         tfo_dtype_name(dtype));
  }
  return true;
}

static TfoOutput fit_seed(TfoScope *scope, TfoOutput seed, TfoOutput y, size_t position) {
  TfoSpec spec = value_spec(scope, y);
  return fit_spec(scope, seed, spec, scope_format(scope, "tfo_gradients: seeds[%zu]", position),
                  "its y");
}

bool gradients_sparse(TfoScope *scope, TfoOutputs ys, TfoOutputs xs, TfoOutputs seeds,
                      Gradient *gradients) {
  if (!scope_ok(scope) || !check_ends(scope, ys, xs)) return false;
  if (!scope_check_outputs(scope, seeds, "tfo_gradients: seeds")) return false;
  if (seeds.count && seeds.count != ys.count)
    return scope_invalid(scope, "tfo_gradients: there are %zu ys, but %zu seeds", ys.count,
                         seeds.count);

  /* An eager sub-scope would own the results, and an eager op has no name to gain from one. */
  TfoScope *s = scope->graph->engine ? tfo_scope_sub(scope, "gradients") : scope;
  TfoOutput *starts = scope_alloc(s, ys.count, sizeof(TfoOutput));
  if (!starts) return false;
  for (size_t i = 0; i < ys.count; i++)
    starts[i] =
        seeds.count ? fit_seed(s, seeds.data[i], ys.data[i], i) : tfo_ones_like(s, ys.data[i]);
  return pass_run(s, NULL, ys, starts, xs, gradients);
}

TfoOutputs tfo_gradients(TfoScope *scope, TfoOutputs ys, TfoOutputs xs, TfoOutputs seeds) {
  if (!scope_ok(scope) || !scope_check_outputs(scope, xs, "tfo_gradients: xs"))
    return failed_outputs();
  Gradient *gradients = scope_alloc(scope, xs.count, sizeof(Gradient));
  TfoOutput *results = scope_alloc(scope, xs.count + 1, sizeof(TfoOutput));
  if (!results || !gradients_sparse(scope, ys, xs, seeds, gradients)) return failed_outputs();
  for (size_t i = 0; i < xs.count; i++)
    results[i] = gradient_dense(scope, gradients[i], xs.data[i]);
  return scope_ok(scope) ? (TfoOutputs){results, xs.count} : failed_outputs();
}
