/* Datasets of tensors, numbers and paths. */
#include <inttypes.h>
#include <tfops/constant.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "data/private.h"
#include "tensor/shape.h"

static TfoData *describe_values(TfoScope *s, TfoOutputs values, const char *step) {
  if (!scope_check_outputs(s, values, scope_format(s, "%s: the components", step))) return NULL;
  TfoSpec *specs = scope_alloc(s, values.count, sizeof *specs);
  if (!specs) return NULL;
  for (size_t i = 0; i < values.count; i++)
    specs[i] = (TfoSpec){tfo_output_dtype(values.data[i]), tfo_output_shape(values.data[i])};
  return data_begin(s, (TfoSpecs){specs, values.count}, step);
}

TfoData *data_describe_slices(TfoScope *s, const TfoData *whole, const char *step) {
  TfoSpec *specs =
      whole ? scope_copy(s, whole->specs.data, whole->specs.count, sizeof *specs) : NULL;
  if (!specs) return NULL;
  int64_t rows = -1;
  for (size_t i = 0; i < whole->specs.count; i++) {
    TfoShape shape = specs[i].shape;
    if (shape.rank < 0) continue;
    if (shape.rank == 0)
      scope_invalid(s, "%s: component %zu is a scalar, which has no first dimension", step, i);
    else if (rows >= 0 && shape.dims[0] >= 0 && shape.dims[0] != rows)
      scope_invalid(s, "%s: component %zu is %s, but those before it have %" PRId64 " rows", step,
                    i, shape_text(shape).text, rows);
    if (!scope_ok(s)) return NULL;
    if (rows < 0) rows = shape.dims[0];
    specs[i].shape = (TfoShape){shape.dims + 1, shape.rank - 1};
  }
  return data_begin(s, (TfoSpecs){specs, whole->specs.count}, step);
}

TfoData *tfo_data_tensors(TfoScope *s, TfoOutputs components) {
  const TfoData *like = describe_values(s, components, "tensors");
  if (!like) return NULL;
  return data_finish(s, NULL, like, tfo_tensor_dataset(s, components, like->shapes));
}

TfoData *tfo_data_slices(TfoScope *s, TfoOutputs components) {
  s = scope_on_host(s);
  const TfoData *like = data_describe_slices(s, describe_values(s, components, "slices"), "slices");
  if (!like) return NULL;
  return data_finish(s, NULL, like, tfo_tensor_slice_dataset(s, components, like->shapes));
}

/* The engine counts with signed arithmetic, and would wrap round where these sums do. */
static bool range_overflows(int64_t start, int64_t stop, int64_t step) {
  int64_t span, past;
  return __builtin_sub_overflow(stop, start, &span) || span == INT64_MIN || step == INT64_MIN ||
         __builtin_add_overflow(stop, step > 0 ? step - 1 : step + 1, &past);
}

TfoData *tfo_data_range(TfoScope *s, int64_t start, int64_t stop, int64_t step) {
  if (step == 0)
    scope_invalid(s, "range: step is 0");
  else if (range_overflows(start, stop, step))
    scope_invalid(s, "range: counting from start to stop overflows int64");
  const TfoData *like = data_begin(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), "range");
  if (!like) return NULL;
  return data_finish(s, NULL, like,
                     tfo_range_dataset(s, tfo_i64(s, start), tfo_i64(s, stop), tfo_i64(s, step),
                                       like->dtypes, like->shapes));
}

TfoData *data_of_paths(TfoScope *s, TfoOutput files, const char *step) {
  s = scope_on_host(s);
  if (!scope_check_output(s, files, scope_format(s, "%s: files", step))) return NULL;
  TfoShape shape = tfo_output_shape(files);
  if (tfo_output_dtype(files) != TFO_STRING || shape.rank > 1) {
    scope_invalid(s, "%s: files is %s%s, but must be a string scalar or vector", step,
                  tfo_dtype_name(tfo_output_dtype(files)), shape_text(shape).text);
    return NULL;
  }
  return tfo_data_slices(s, TFO_OUTPUTS(tfo_reshape(s, files, tfo_i32s(s, TFO_INTS(-1)))));
}

static TfoOutput matching_paths(TfoScope *s, const char *text) {
  TfoOutput pattern = tfo_str(s, text);
  TfoOutput paths = tfo_matching_files(s, pattern);
  TfoOutput found = tfo_greater(s, tfo_size(s, paths), tfo_i32(s, 0));
  TfoOp *check = tfo_assert(s, found, TFO_OUTPUTS(tfo_str(s, "no file matches"), pattern));
  return tfo_identity(s, paths, .control_inputs = TFO_OPS(check));
}

TfoData *tfo_data_files(TfoScope *s, TfoStrings patterns) {
  s = scope_on_host(s);
  if (!patterns.data || !patterns.count) {
    scope_invalid(s, "files: there are no patterns");
    return NULL;
  }
  TfoOutput *lists = scope_alloc(s, patterns.count, sizeof *lists);
  if (!lists) return NULL;
  for (size_t i = 0; i < patterns.count && scope_ok(s); i++) {
    if (!patterns.data[i]) scope_invalid(s, "files: pattern %zu is NULL", i);
    lists[i] = matching_paths(s, patterns.data[i]);
  }
  TfoOutput paths = patterns.count == 1
                        ? lists[0]
                        : tfo_concat_v2(s, ((TfoOutputs){lists, patterns.count}), tfo_i32(s, 0));
  return tfo_data_slices(s, TFO_OUTPUTS(paths));
}
