/* TfoFlowArray. */
#include <tfops/constant.h>
#include <tfops/eager.h>
#include <tfops/flow_array.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "flow/fit_shape.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "tensor/shape.h"

OPTIONS_READER(read_options, TfoFlowArrayOptions, TFO_FLOW_ARRAY_DEFAULTS, 2, OPTION(grows));

TfoFlowArray tfo_flow_array_with(TfoScope *scope, TfoDType dtype, TfoShape shape, TfoOutput size,
                                 const TfoFlowArrayOptions *given) {
  TfoFlowArray array = {.element = {TFO_NO_DTYPE, shape_unknown()}};
  TfoFlowArrayOptions options;
  if (!scope_ok(scope) || !scope_check(scope, read_options(given, &options))) return array;
  TfoTensorArrayV3Outputs made =
      tfo_tensor_array_v3(scope, size, dtype, .element_shape = shape, .dynamic_size = options.grows,
                          .clear_after_read = false);
  if (!made.op) return array;
  return (TfoFlowArray){
      made.handle, made.flow, {dtype, tfo_op_attr(made.op, "element_shape").shape}};
}

static bool check_array(TfoScope *scope, const TfoFlowArray *array, const char *call) {
  if (!scope_ok(scope)) return false;
  if (!array) return scope_invalid(scope, "%s: the array is NULL", call);
  return scope_check_output(scope, array->handle, scope_format(scope, "%s: the handle", call)) &&
         scope_check_output(scope, array->flow, scope_format(scope, "%s: the flow", call)) &&
         scope_check(scope, error_prefix(shape_check(array->element.shape), "%s", call));
}

/* The spec of several elements: stacked, or with `joined` laid along their first dimension. */
static TfoSpec rows_spec(TfoScope *scope, const TfoFlowArray *array, bool joined) {
  TfoShape element = array->element.shape;
  int skipped = joined && element.rank > 0;
  int rank = element.rank - skipped + 1;
  int64_t *dims = element.rank < 0 ? NULL : scope_alloc(scope, rank, sizeof(int64_t));
  for (int i = 0; dims && i < rank; i++) dims[i] = i ? element.dims[i - 1 + skipped] : -1;
  return (TfoSpec){array->element.dtype, dims ? (TfoShape){dims, rank} : TFO_UNKNOWN_SHAPE};
}

/* The array may be written in an eager sub-scope that it outlives. */
static void set_flow(TfoScope *scope, TfoFlowArray *array, TfoOutput flow) {
  eager_hold_with(scope, flow, array->handle);
  array->flow = flow;
}

static TfoOutput with_shape(TfoScope *scope, TfoOutput value, TfoShape shape) {
  return value.op && output_refine_shape(scope, value, shape) ? value : FAILED_OUTPUT;
}

static TfoOutput first_indices(TfoScope *scope, TfoOutput count) {
  return tfo_range(scope, tfo_i32(scope, 0), count, tfo_i32(scope, 1));
}

TfoOutput tfo_flow_array_size(TfoScope *scope, const TfoFlowArray *array) {
  if (!check_array(scope, array, __func__)) return FAILED_OUTPUT;
  return tfo_tensor_array_size_v3(scope, array->handle, array->flow);
}

void tfo_flow_array_write(TfoScope *scope, TfoFlowArray *array, TfoOutput index, TfoOutput value) {
  if (!check_array(scope, array, __func__)) return;
  value = fit_spec(scope, value, array->element, "tfo_flow_array_write: the value", "an element");
  set_flow(scope, array,
           tfo_tensor_array_write_v3(scope, array->handle, index, value, array->flow));
}

TfoOutput tfo_flow_array_read(TfoScope *scope, const TfoFlowArray *array, TfoOutput index) {
  if (!check_array(scope, array, __func__)) return FAILED_OUTPUT;
  TfoOutput value =
      tfo_tensor_array_read_v3(scope, array->handle, index, array->flow, array->element.dtype);
  return with_shape(scope, value, array->element.shape);
}

void tfo_flow_array_scatter(TfoScope *scope, TfoFlowArray *array, TfoOutput indices,
                            TfoOutput rows) {
  if (!check_array(scope, array, __func__)) return;
  rows = fit_spec(scope, rows, rows_spec(scope, array, false), "tfo_flow_array_scatter: 'rows'",
                  "a stack of elements");
  set_flow(scope, array,
           tfo_tensor_array_scatter_v3(scope, array->handle, indices, rows, array->flow));
}

TfoOutput tfo_flow_array_gather(TfoScope *scope, const TfoFlowArray *array, TfoOutput indices) {
  if (!check_array(scope, array, __func__)) return FAILED_OUTPUT;
  TfoOutput rows =
      tfo_tensor_array_gather_v3(scope, array->handle, indices, array->flow, array->element.dtype,
                                 .element_shape = array->element.shape);
  return with_shape(scope, rows, rows_spec(scope, array, false).shape);
}

void tfo_flow_array_unstack(TfoScope *scope, TfoFlowArray *array, TfoOutput rows) {
  if (!check_array(scope, array, __func__)) return;
  rows = fit_spec(scope, rows, rows_spec(scope, array, false), "tfo_flow_array_unstack: 'rows'",
                  "a stack of elements");
  TfoOutput count = tfo_gather(scope, tfo_shape(scope, rows), tfo_i32(scope, 0));
  tfo_flow_array_scatter(scope, array, first_indices(scope, count), rows);
}

TfoOutput tfo_flow_array_stack(TfoScope *scope, const TfoFlowArray *array) {
  if (!check_array(scope, array, __func__)) return FAILED_OUTPUT;
  return tfo_flow_array_gather(scope, array,
                               first_indices(scope, tfo_flow_array_size(scope, array)));
}

void tfo_flow_array_split(TfoScope *scope, TfoFlowArray *array, TfoOutput rows, TfoOutput lengths) {
  if (!check_array(scope, array, __func__)) return;
  rows = fit_spec(scope, rows, rows_spec(scope, array, true), "tfo_flow_array_split: 'rows'",
                  "a run of elements");
  set_flow(scope, array,
           tfo_tensor_array_split_v3(scope, array->handle, rows, lengths, array->flow));
}

TfoOutput tfo_flow_array_concat(TfoScope *scope, const TfoFlowArray *array) {
  if (!check_array(scope, array, __func__)) return FAILED_OUTPUT;
  TfoShape shape = rows_spec(scope, array, true).shape;
  TfoShape row = shape.rank < 0 ? shape : (TfoShape){shape.dims + 1, shape.rank - 1};
  TfoTensorArrayConcatV3Outputs joined = tfo_tensor_array_concat_v3(
      scope, array->handle, array->flow, array->element.dtype, .element_shape_except0 = row);
  return with_shape(scope, joined.value, shape);
}
