/* Steps that add or remove a first dimension. */
#include "data/batch.h"

#include <string.h>
#include <tfops/constant.h>
#include <tfops/data_counts.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "data/private.h"
#include "data/read/file_source.h"
#include "data/repack.h"
#include "graph/draft.h"
#include "tensor/shape.h"

/* Batches of elements like those of `in`, but of these shapes. */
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
    scope_check(s, error_prefix(shape_check(shapes[i]), "%s: component %zu", step, i));
  }
  return data_like(s, in, (TfoShapes){shapes, in->specs.count});
}

TfoData *data_batch(TfoScope *s, const TfoData *in, Count size, bool drop) {
  if (!data_check(s, in, "batch") ||
      !count_check(s, "batch", "size", &size, 1, TFO_DATA_MAX_BUFFER) ||
      !(in = data_ragged_whole(s, in)))
    return NULL;
  const TfoData *like = describe_batches(s, in, in->shapes.data, drop ? size.number : -1, "batch");
  if (!like) return NULL;
  TfoData *batches =
      data_finish(s, in, like,
                  tfo_batch_dataset_v2(s, in->handle, count_value(s, size), tfo_bool(s, drop),
                                       like->dtypes, like->shapes));
  return size.value.op ? batches : source_fold_batch(s, in, batches, size.number, drop);
}

OPTIONS_READER(read_batch_options, TfoDataBatchOptions, TFO_DATA_BATCH_DEFAULTS, 2,
               OPTION(drop_remainder));

static TfoData *batch(TfoScope *s, const TfoData *in, Count size,
                      const TfoDataBatchOptions *options) {
  TfoDataBatchOptions o;
  if (!scope_check(s, read_batch_options(options, &o))) return NULL;
  return data_batch(s, in, size, o.drop_remainder);
}

TfoData *tfo_data_batch_with(TfoScope *s, const TfoData *in, int64_t size,
                             const TfoDataBatchOptions *options) {
  return batch(s, in, count_of_number(size), options);
}

TfoData *tfo_data_batch_computed_with(TfoScope *s, const TfoData *in, TfoOutput size,
                                      const TfoDataBatchOptions *options) {
  return batch(s, in, count_of_value(s, size, "batch", "size"), options);
}

TfoData *tfo_data_ragged_batch_with(TfoScope *s, const TfoData *in, int64_t size,
                                    const TfoDataBatchOptions *options) {
  if (!data_check(s, in, "ragged_batch") ||
      !data_check_range(s, "ragged_batch", "size", size, 1, TFO_DATA_MAX_BUFFER))
    return NULL;
  return batch(s, data_made_ragged(s, in), count_of_number(size), options);
}

TfoData *tfo_data_unbatch(TfoScope *s, const TfoData *in) {
  if (!data_check(s, in, "unbatch")) return NULL;
  in = data_by_rows(s, in, "unbatch");
  const TfoData *like = data_describe_slices(s, in, "unbatch");
  if (!like) return NULL;
  return data_finish(s, in, like, tfo_unbatch_dataset(s, in->handle, like->dtypes, like->shapes));
}

/* What the engine is told of one component. `fill` has failed if it is the default. */
typedef struct Padding {
  TfoShape shape;
  TfoOutput fill;
} Padding;

static bool holds_values(const TfoData *in, size_t index) {
  Kind kind = in->forms[index].kind;
  return in->dtypes.data[index] == TFO_VARIANT && (kind == KIND_SPARSE || kind == KIND_RAGGED);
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

static TfoError *fill_check(const TfoScope *s, TfoDType dtype, TfoOutput value) {
  const char *fault = output_fault(s, value);
  if (fault) return error_invalid("its .fill %s", fault);
  if (tfo_output_dtype(value) == dtype && tfo_output_shape(value).rank <= 0) return NULL;
  return error_invalid("its padding is %s%s, but must be %s[]",
                       tfo_dtype_name(tfo_output_dtype(value)),
                       shape_text(tfo_output_shape(value)).text, tfo_dtype_name(dtype));
}

/* A sparse or ragged variant is stacked as it is, so a size to pad it to would be ignored. */
static TfoError *unpadded_check(TfoShape own, TfoShape given, Kind kind) {
  TRY(shape_check(given));
  if (shape_implies(own, given)) return NULL;
  for (int i = 0; i < given.rank; i++)
    if (given.dims[i] >= 0)
      return error_invalid("it is %s, and is not padded; its shape must be TFO_UNKNOWN_SHAPE",
                           kind_text(kind));
  return NULL;
}

static TfoError *plan_padding(const TfoScope *s, const TfoData *in, size_t i,
                              const TfoDataPaddedBatchOptions *o, Padding *padding) {
  TfoSpec spec = in->specs.data[i];
  TfoShape given = o->shapes.count ? o->shapes.data[i] : spec.shape;
  *padding = (Padding){spec.shape, FAILED_OUTPUT};
  if (holds_values(in, i)) return unpadded_check(spec.shape, given, in->forms[i].kind);
  if (spec.dtype == TFO_VARIANT || spec.dtype == TFO_RESOURCE)
    return error_invalid("a %s cannot be padded", tfo_dtype_name(spec.dtype));
  /* A sparse value in strings takes the same options as one in variants. */
  bool is_sparse = in->forms[i].kind == KIND_SPARSE;
  if (!is_sparse || given.rank >= 0) padding->shape = given;
  TRY(padded_shape_check(spec.shape, padding->shape));
  if (!o->fill.count || (is_sparse && !o->fill.data[i].op)) return NULL;
  padding->fill = o->fill.data[i];
  return fill_check(s, spec.dtype, padding->fill);
}

static TfoError *plan_paddings(const TfoScope *s, const TfoData *in,
                               const TfoDataPaddedBatchOptions *o, Padding *paddings) {
  size_t count = in->specs.count;
  if (o->shapes.count && (o->shapes.count != count || !o->shapes.data))
    return error_invalid(".shapes has %zu items for %zu components", o->shapes.count, count);
  if (o->fill.data && outputs_fault(o->fill))
    return error_invalid(".fill %s", outputs_fault(o->fill));
  if (o->fill.count && o->fill.count != count)
    return error_invalid(".fill has %zu items for %zu components", o->fill.count, count);
  for (size_t i = 0; i < count; i++)
    TRY(error_prefix(plan_padding(s, in, i, o, &paddings[i]), "component %zu", i));
  return NULL;
}

static TfoOutput padded_sizes(TfoScope *s, TfoShape shape, TfoOutput open_size) {
  TfoOutput sizes = tfo_i64s(s, shape.rank ? (TfoInts){shape.dims, shape.rank} : TFO_NO_INTS);
  if (!open_size.op) return sizes;
  return tfo_select_v2(s, tfo_less(s, sizes, tfo_i64(s, 0)), open_size, sizes);
}

TfoData *data_padded_batch(TfoScope *s, const TfoData *in, Count size, TfoDataPaddedBatchOptions o,
                           TfoOutput open_size, const char *step) {
  s = scope_on_host(s);
  if (!data_check(s, in, step) || !count_check(s, step, "size", &size, 1, TFO_DATA_MAX_BUFFER) ||
      !(in = data_paddable(s, in)))
    return NULL;
  if (!o.fill.data) o.fill.count = 0;
  size_t count = in->specs.count;
  Padding *paddings = scope_alloc(s, count, sizeof *paddings);
  TfoShape *shapes = scope_alloc(s, count, sizeof *shapes);
  TfoOutput *sizes = scope_alloc(s, count, sizeof *sizes);
  TfoOutput *fills = scope_alloc(s, count, sizeof *fills);
  if (!fills || !scope_check(s, error_prefix(plan_paddings(s, in, &o, paddings), "%s", step)))
    return NULL;
  for (size_t i = 0; i < count; i++) {
    shapes[i] = paddings[i].shape;
    sizes[i] = padded_sizes(s, shapes[i], open_size);
    fills[i] = paddings[i].fill.op   ? paddings[i].fill
               : holds_values(in, i) ? tfo_optional_none(s)
                                     : data_zero(s, in->dtypes.data[i]);
  }
  const TfoData *like = describe_batches(s, in, shapes, o.drop_remainder ? size.number : -1, step);
  if (!like) return NULL;
  return data_finish(
      s, in, like,
      tfo_padded_batch_dataset_v2(s, in->handle, count_value(s, size), ((TfoOutputs){sizes, count}),
                                  ((TfoOutputs){fills, count}), tfo_bool(s, o.drop_remainder),
                                  like->shapes));
}

OPTIONS_READER(read_padded_options, TfoDataPaddedBatchOptions, TFO_DATA_PADDED_BATCH_DEFAULTS, 4,
               OPTION(drop_remainder));

static TfoData *padded_batch(TfoScope *s, const TfoData *in, Count size,
                             const TfoDataPaddedBatchOptions *options) {
  TfoDataPaddedBatchOptions o;
  if (!scope_check(s, read_padded_options(options, &o))) return NULL;
  return data_padded_batch(s, in, size, o, FAILED_OUTPUT, "padded_batch");
}

TfoData *tfo_data_padded_batch_with(TfoScope *s, const TfoData *in, int64_t size,
                                    const TfoDataPaddedBatchOptions *options) {
  return padded_batch(s, in, count_of_number(size), options);
}

TfoData *tfo_data_padded_batch_computed_with(TfoScope *s, const TfoData *in, TfoOutput size,
                                             const TfoDataPaddedBatchOptions *options) {
  return padded_batch(s, in, count_of_value(s, size, "padded_batch", "size"), options);
}
