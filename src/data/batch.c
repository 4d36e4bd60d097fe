/* Steps that add or remove a first dimension. */
#include <string.h>
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "data/private.h"
#include "tensor/shape.h"

/* Batches of elements with the dtypes of `in` and these shapes. */
static TfoData *describe_batches(TfoScope *s, const TfoData *in, const TfoShape *element,
                                 int64_t size, const char *step) {
  TfoShape *shapes = scope_copy(s, element, in->specs.count, sizeof *shapes);
  if (!shapes) return NULL;
  for (size_t i = 0; i < in->specs.count; i++) {
    int rank = element[i].rank;
    if (rank < 0) continue;
    int64_t *dims = scope_alloc(s, rank + 1, sizeof *dims);
    if (!dims) return NULL;
    dims[0] = size;
    memcpy(dims + 1, element[i].dims, rank * sizeof *dims);
    shapes[i] = (TfoShape){dims, rank + 1};
  }
  return data_describe(s, in->dtypes, (TfoShapes){shapes, in->specs.count}, step);
}

OPTIONS_READER(read_batch_options, TfoDataBatchOptions, TFO_DATA_BATCH_DEFAULTS, 2,
               OPTION(drop_remainder));

TfoData *tfo_data_batch_with(TfoScope *s, const TfoData *in, int64_t size,
                             const TfoDataBatchOptions *options) {
  TfoDataBatchOptions o;
  if (!data_check(s, in, "batch") || !scope_check(s, read_batch_options(options, &o)) ||
      !data_check_range(s, "batch", "size", size, 1, TFO_DATA_MAX_BUFFER))
    return NULL;
  bool drop = o.drop_remainder;
  const TfoData *like = describe_batches(s, in, in->shapes.data, drop ? size : -1, "batch");
  if (!like) return NULL;
  return data_finish(s, in, like,
                     tfo_batch_dataset_v2(s, in->handle, tfo_i64(s, size), tfo_bool(s, drop),
                                          like->dtypes, like->shapes));
}

TfoData *tfo_data_unbatch(TfoScope *s, const TfoData *in) {
  if (!data_check(s, in, "unbatch")) return NULL;
  const TfoData *like = data_describe_slices(s, in, "unbatch");
  if (!like) return NULL;
  return data_finish(s, in, like, tfo_unbatch_dataset(s, in->handle, like->dtypes, like->shapes));
}

static TfoError *padded_shape_check(TfoShape element, TfoShape padded) {
  TRY(shape_check(padded));
  if (padded.rank < 0) return error_invalid("its rank is unknown; give it in .shapes");
  bool fits = element.rank < 0 || element.rank == padded.rank;
  for (int i = 0; fits && i < element.rank; i++)
    fits = padded.dims[i] < 0 || padded.dims[i] >= element.dims[i];
  if (fits) return NULL;
  return error_invalid("%s cannot be padded to %s", shape_text(element).text,
                       shape_text(padded).text);
}

static TfoError *padding_check(TfoDType dtype, TfoOutput value) {
  if (tfo_output_dtype(value) == dtype && tfo_output_shape(value).rank <= 0) return NULL;
  return error_invalid("its padding is %s%s, but must be %s[]",
                       tfo_dtype_name(tfo_output_dtype(value)),
                       shape_text(tfo_output_shape(value)).text, tfo_dtype_name(dtype));
}

static TfoError *padded_check(const TfoData *in, const TfoDataPaddedBatchOptions *o) {
  size_t count = in->specs.count;
  if (o->shapes.count != count || !o->shapes.data)
    return error_invalid(".shapes has %zu items for %zu components", o->shapes.count, count);
  if (o->fill.count && o->fill.count != count)
    return error_invalid(".fill has %zu items for %zu components", o->fill.count, count);
  for (size_t i = 0; i < count; i++) {
    TfoSpec spec = in->specs.data[i];
    TfoError *error = spec.dtype == TFO_VARIANT || spec.dtype == TFO_RESOURCE
                          ? error_invalid("a %s cannot be padded", tfo_dtype_name(spec.dtype))
                          : padded_shape_check(spec.shape, o->shapes.data[i]);
    if (!error && o->fill.count) error = padding_check(spec.dtype, o->fill.data[i]);
    TRY(error_prefix(error, "component %zu", i));
  }
  return NULL;
}

OPTIONS_READER(read_padded_options, TfoDataPaddedBatchOptions, TFO_DATA_PADDED_BATCH_DEFAULTS, 4,
               OPTION(drop_remainder));

TfoData *tfo_data_padded_batch_with(TfoScope *s, const TfoData *in, int64_t size,
                                    const TfoDataPaddedBatchOptions *options) {
  s = scope_on_host(s);
  const char *step = "padded_batch";
  TfoDataPaddedBatchOptions o;
  if (!data_check(s, in, step) || !scope_check(s, read_padded_options(options, &o)) ||
      !data_check_range(s, step, "size", size, 1, TFO_DATA_MAX_BUFFER))
    return NULL;
  if (!o.shapes.count) o.shapes = in->shapes;
  if (o.fill.data && !scope_check_outputs(s, o.fill, "padded_batch: .fill")) return NULL;
  if (!o.fill.data) o.fill.count = 0;
  if (!scope_check(s, error_prefix(padded_check(in, &o), "%s", step))) return NULL;

  size_t count = in->specs.count;
  const TfoData *padded = data_describe(s, in->dtypes, o.shapes, step);
  TfoOutput *shapes = scope_alloc(s, count, sizeof *shapes);
  TfoOutput *values = scope_alloc(s, count, sizeof *values);
  if (!values) return NULL;
  for (size_t i = 0; i < count; i++) {
    TfoShape shape = padded->shapes.data[i];
    shapes[i] = tfo_i64s(s, (TfoInts){shape.dims, shape.rank});
    values[i] = o.fill.count ? o.fill.data[i] : data_zero(s, in->dtypes.data[i]);
  }
  const TfoData *like =
      describe_batches(s, in, padded->shapes.data, o.drop_remainder ? size : -1, step);
  if (!like) return NULL;
  return data_finish(
      s, in, like,
      tfo_padded_batch_dataset_v2(s, in->handle, tfo_i64(s, size), ((TfoOutputs){shapes, count}),
                                  ((TfoOutputs){values, count}), tfo_bool(s, o.drop_remainder),
                                  like->shapes));
}
