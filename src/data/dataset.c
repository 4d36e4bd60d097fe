#include "data/dataset.h"

#include <inttypes.h>
#include <string.h>
#include <tfops/constant.h>
#include <tfops/ops.h>
#include <tfops/tensor.h>

#include "base/checksum.h"
#include "data/private.h"
#include "graph/op.h"
#include "guard/guard.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

bool data_check(TfoScope *scope, const TfoData *data, const char *step) {
  if (!scope_ok(scope)) return false;
  if (!data) return scope_invalid(scope, "%s: the dataset is NULL", step);
  const char *fault = output_fault(scope, data->handle);
  return !fault || scope_invalid(scope, "%s: the dataset %s", step, fault);
}

bool data_check_range(TfoScope *scope, const char *step, const char *name, int64_t value,
                      int64_t low, int64_t high) {
  if (value >= low && value <= high) return scope_ok(scope);
  return scope_invalid(scope, "%s: %s is %" PRId64 ", but must be at %s %" PRId64, step, name,
                       value, value < low ? "least" : "most", value < low ? low : high);
}

TfoOp *data_require(TfoScope *scope, TfoOutput holds, const char *message, TfoOutput shown) {
  if (!scope_ok(scope)) return NULL;
  TfoTensor *known = output_constant(holds);
  if (!known) {
    TfoScope *s = scope_for_checks(scope);
    return guard_assert(s, holds, TFO_OUTPUTS(tfo_str(s, scope_format(s, "%s:", message)), shown));
  }
  if (!tensor_int(known, 0)) scope_invalid(scope, "%s", message);
  tfo_tensor_free(known);
  return NULL;
}

TfoOutput data_checked(TfoScope *scope, TfoOutput value, TfoOutput holds, const char *message,
                       TfoOutput shown) {
  TfoOp *check = data_require(scope, holds, message, shown);
  if (check) return tfo_identity(scope, value, .control_inputs = TFO_OPS(check));
  return scope_ok(scope) ? value : FAILED_OUTPUT;
}

static TfoError *specs_check(TfoSpecs specs) {
  if (!specs.data || !specs.count) return error_invalid("an element needs at least one component");
  if (specs.count > OP_MAX_PORTS) return error_invalid("%zu components are too many", specs.count);
  for (size_t i = 0; i < specs.count; i++) {
    if (!dtype_is_valid(specs.data[i].dtype))
      return error_invalid("component %zu has no valid dtype", i);
    TRY(error_prefix(shape_check(specs.data[i].shape), "component %zu", i));
  }
  return NULL;
}

TfoData *data_begin(TfoScope *scope, TfoSpecs specs, const char *step) {
  if (!scope_ok(scope) || !scope_check(scope, error_prefix(specs_check(specs), "%s", step)))
    return NULL;
  size_t count = specs.count;
  TfoSpec *copies = scope_copy(scope, specs.data, count, sizeof *copies);
  TfoDType *dtypes = scope_alloc(scope, count, sizeof *dtypes);
  TfoShape *shapes = scope_alloc(scope, count, sizeof *shapes);
  const char **names = scope_alloc(scope, count, sizeof *names);
  Form *forms = scope_alloc(scope, count, sizeof *forms);
  TfoData *data = scope_alloc(scope, 1, sizeof *data);
  if (!data) return NULL;
  for (size_t i = 0; i < count; i++) {
    TfoShape *shape = &copies[i].shape;
    if (shape->rank >= 0)
      shape->dims = scope_copy(scope, shape->dims, shape->rank, sizeof(int64_t));
    dtypes[i] = copies[i].dtype;
    shapes[i] = *shape;
  }
  *data = (TfoData){.specs = {copies, count}, .dtypes = {dtypes, count}, .shapes = {shapes, count}};
  data->names = names;
  data->forms = forms;
  return scope_ok(scope) ? data : NULL;
}

TfoData *data_describe(TfoScope *scope, TfoDTypes dtypes, TfoShapes shapes, const char *step) {
  TfoSpec *specs = scope_alloc(scope, dtypes.count, sizeof *specs);
  if (!specs) return NULL;
  for (size_t i = 0; i < dtypes.count; i++)
    specs[i] = (TfoSpec){dtypes.data[i], i < shapes.count ? shapes.data[i] : TFO_UNKNOWN_SHAPE};
  return data_begin(scope, (TfoSpecs){specs, dtypes.count}, step);
}

TfoData *data_mark(TfoData *data, int64_t setting) {
  if (data) data->lineage = checksum_extend(data->lineage, &setting, sizeof setting);
  return data;
}

void data_join_folded(TfoData *data, const TfoData *other) {
  if (other->folded)
    data->folded = checksum_extend(data->folded, &other->folded, sizeof other->folded);
}

TfoData *data_join(TfoData *data, const TfoData *other) {
  if (!data) return NULL;
  data->has_snapshot |= other->has_snapshot;
  data_join_folded(data, other);
  return data_mark(data, other->lineage);
}

TfoData *data_copy(TfoScope *scope, const TfoData *data) {
  TfoData *copy = scope_copy(scope, data, 1, sizeof *data);
  if (!copy || !scope_root_is_eager(scope)) return copy;
  const TfoData *lists = data_like(scope, data, data->shapes);
  if (!lists) return NULL;
  copy->specs = lists->specs;
  copy->dtypes = lists->dtypes;
  copy->shapes = lists->shapes;
  copy->names = lists->names;
  copy->forms = lists->forms;
  return copy;
}

TfoData *data_finish(TfoScope *scope, const TfoData *input, const TfoData *like, TfoOutput handle) {
  TfoData *data = like && handle.op ? data_copy(scope, like) : NULL;
  if (!data) return NULL;
  const char *type = tfo_op_type(handle.op);
  data->handle = handle;
  data->source = NULL;
  data->folded = input ? input->folded : 0;
  data->has_snapshot |= (input && input->has_snapshot) || strcmp(type, "SnapshotDataset") == 0;
  data->lineage = checksum_extend(input ? input->lineage : 0, type, strlen(type));
  for (size_t i = 0; i < data->dtypes.count; i++) data_mark(data, data->dtypes.data[i]);
  component_label(scope, handle, (Component){.form = {KIND_DATASET, .elements = data}});
  return scope_ok(scope) ? data : NULL;
}

TfoOutput data_zero(TfoScope *scope, TfoDType dtype) {
  TfoTensor *zero = NULL;
  if (!scope_check(scope, tfo_tensor_zeros(dtype, TFO_SCALAR, &zero))) {
    tfo_tensor_free(zero);
    return FAILED_OUTPUT;
  }
  TfoOutput constant = constant_from_tensor(scope, zero);
  tfo_tensor_free(zero);
  return constant;
}

TfoOutput data_zeros(TfoScope *s, TfoSpec spec) {
  TfoOutput zero = spec.dtype == TFO_VARIANT ? tfo_optional_none(s) : data_zero(s, spec.dtype);
  if (spec.shape.rank <= 0) return zero;
  int64_t dims[TFO_MAX_RANK];
  for (int i = 0; i < spec.shape.rank; i++)
    dims[i] = spec.shape.dims[i] < 0 ? 0 : spec.shape.dims[i];
  return tfo_fill(s, tfo_i64s(s, (TfoInts){dims, spec.shape.rank}), zero);
}

TfoOutputs data_blank_element(TfoScope *s, const TfoData *data) {
  TfoOutput *values = scope_alloc(s, data->specs.count, sizeof *values);
  if (!values) return failed_outputs();
  for (size_t i = 0; i < data->specs.count; i++) values[i] = data_zeros(s, data->specs.data[i]);
  return (TfoOutputs){values, data->specs.count};
}

TfoSpecs tfo_data_specs(const TfoData *data) { return data ? data->specs : failed_specs(); }
TfoOutput tfo_data_handle(const TfoData *data) { return data ? data->handle : FAILED_OUTPUT; }
TfoDTypes tfo_data_dtypes(const TfoData *data) { return data ? data->dtypes : failed_dtypes(); }
TfoShapes tfo_data_shapes(const TfoData *data) { return data ? data->shapes : failed_shapes(); }
