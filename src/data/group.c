/* Steps that group elements by a key, such as the bucket of their length. */
#include <inttypes.h>
#include <tfops/data_components.h>
#include <tfops/data_groups.h>

#include "base/options.h"
#include "data/batch.h"
#include "data/callback.h"
#include "data/private.h"
#include "data/ragged.h"
#include "expr/shapes.h"
#include "graph/draft.h"

static TfoData *describe_key(TfoScope *s) {
  return data_begin(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), "key");
}

/* A callback that gives an integer, which `what` names. */
typedef struct Measure {
  TfoBody build;
  void *user;
  const char *step, *what;
} Measure;

static TfoOutput measured(TfoScope *s, const Measure *m, TfoOutputs args) {
  return integer_from_callback(s, m->build, args, m->user, m->step, m->what);
}

static void give_measure(TfoScope *s, TfoOutputs args, void *measure) {
  tfo_function_return(s, TFO_OUTPUTS(measured(s, measure, args)));
}

static TfoFunction *integer_function(TfoScope *s, const TfoData *parameters, Measure measure) {
  return data_function(s, measure.step, parameters, give_measure, &measure);
}

typedef struct Reducer {
  TfoDataGroupBody build;
  void *user;
} Reducer;

static void run_reducer(TfoScope *s, TfoOutputs key_and_group, void *user) {
  const Reducer *reducer = user;
  const TfoData *group = tfo_data_nested(s, TFO_OUTPUTS(key_and_group.data[1]));
  if (group) reducer->build(s, key_and_group.data[0], group, reducer->user);
}

static TfoData *group(TfoScope *s, const TfoData *in, TfoFunction *key, TfoFunction *size,
                      Reducer reducer, const char *step) {
  TfoData *parameters =
      data_begin(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}, {TFO_VARIANT, TFO_SCALAR}), step);
  if (!parameters) return NULL;
  data_set_component(s, parameters, 1, (Component){.form = {KIND_DATASET, .elements = in}});
  Expansion e = expand_parameters(s, parameters, run_reducer, &reducer, step);
  if (!e.result) return NULL;
  TfoOutput handle = tfo_group_by_window_dataset(
      s, in->handle, tfo_function_captures(key), tfo_function_captures(e.function),
      tfo_function_captures(size), key, e.function, size, e.result->dtypes, e.result->shapes);
  return data_join(data_finish(s, in, e.result, handle), e.result);
}

static void give_number(TfoScope *s, TfoOutputs key, void *number) {
  (void)key;
  data_run_on_reader(s);
  tfo_function_return(s, TFO_OUTPUTS(tfo_i64(s, *(const int64_t *)number)));
}

static void stack_group(TfoScope *s, TfoOutput key, const TfoData *elements, void *user) {
  (void)key, (void)user;
  data_run_on_reader(s);
  Count size = count_of_value(s, tfo_dataset_cardinality(s, elements->handle), "batch", "size");
  tfo_data_return(s, data_batch(s, elements, size, false));
}

OPTIONS_READER(read_window_options, TfoDataGroupByWindowOptions, TFO_DATA_GROUP_BY_WINDOW_DEFAULTS,
               2, OPTION(window_size_func));

TfoData *tfo_data_group_by_window_with(TfoScope *s, const TfoData *in, TfoBody key,
                                       TfoDataGroupBody reduce, void *user, int64_t window_size,
                                       const TfoDataGroupByWindowOptions *options) {
  s = scope_on_host(s);
  const char *step = "group_by_window";
  TfoDataGroupByWindowOptions o;
  if (!data_check_callback(s, in, key, step) || !scope_check(s, read_window_options(options, &o)))
    return NULL;
  if (o.window_size_func && window_size)
    scope_invalid(s, "%s: with .window_size_func, window_size must be 0", step);
  if (!o.window_size_func && window_size != TFO_DATA_ALL)
    data_check_range(s, step, "window_size", window_size, 1, TFO_DATA_MAX_BUFFER);
  int64_t fixed = window_size == TFO_DATA_ALL ? INT64_MAX : window_size;
  TfoFunction *keys = integer_function(s, in, (Measure){key, user, step, "key"});
  TfoFunction *sizes =
      o.window_size_func
          ? integer_function(s, describe_key(s), (Measure){o.window_size_func, user, step, "size"})
          : data_function(s, "window_size", describe_key(s), give_number, &fixed);
  Reducer reducer = {reduce ? reduce : stack_group, user};
  return data_mark(group(s, in, keys, sizes, reducer, step), window_size);
}

static void give_initial(TfoScope *s, TfoOutputs key, void *initial) {
  data_run_on_reader(s);
  tfo_function_return(s, scope_join(s, key, *(const TfoOutputs *)initial));
}

static void give_state(TfoScope *s, TfoOutputs state, void *user) {
  (void)user;
  data_run_on_reader(s);
  tfo_function_return(s, state);
}

TfoData *tfo_data_group_by_reducer(TfoScope *s, const TfoData *in, TfoBody key, TfoOutputs initial,
                                   TfoDataFold build, void *user) {
  s = scope_on_host(s);
  const char *step = "group_by_reducer";
  if (!data_check_callback(s, in, key, step)) return NULL;
  TfoFunction *keys = integer_function(s, in, (Measure){key, user, step, "key"});
  Fold fold = fold_elements(s, in, initial, build, user, true, step);
  if (!fold_check_reduces(s, fold, step)) return NULL;
  const TfoData *like = data_describe_zip(s, TFO_DATASETS(describe_key(s), fold.state), step);
  TfoFunction *first = data_function(s, "first_state", describe_key(s), give_initial, &initial);
  TfoFunction *last = data_function(s, "last_state", like, give_state, NULL);
  if (!last) return NULL;
  TfoOutput handle = tfo_group_by_reducer_dataset(
      s, in->handle, tfo_function_captures(keys), tfo_function_captures(first),
      tfo_function_captures(fold.function), TFO_NO_OUTPUTS, keys, first, fold.function, last,
      like->dtypes, like->shapes);
  return fold_mark(data_finish(s, in, like, handle), fold);
}

static const char bucket_step[] = "bucket_by_sequence_length";

typedef struct Buckets {
  TfoDataBucketOptions options;
  TfoInts boundaries, batch_sizes;
  Measure length;
} Buckets;

static TfoError *check_buckets(const Buckets *b) {
  TfoInts boundaries = b->boundaries, sizes = b->batch_sizes;
  if ((boundaries.count && !boundaries.data) || !sizes.data || sizes.count > OP_MAX_PORTS)
    return error_invalid("boundaries or batch_sizes is NULL or too long");
  if (!sizes.count || sizes.count - 1 != boundaries.count)
    return error_invalid("%zu boundaries make %zu buckets, but there are %zu batch sizes",
                         boundaries.count, boundaries.count + 1, sizes.count);
  for (size_t i = 0; i < boundaries.count; i++)
    if (boundaries.data[i] <= (i ? boundaries.data[i - 1] : 0))
      return error_invalid("boundaries[%zu] is %" PRId64 ", but they must be positive and rise", i,
                           boundaries.data[i]);
  const TfoDataBucketOptions *o = &b->options;
  if (o->no_padding && (o->pad_to_bucket_boundary || o->shapes.count || o->fill.count))
    return error_invalid(".no_padding excludes .pad_to_bucket_boundary, .shapes and .fill");
  if (o->pad_to_bucket_boundary && !boundaries.count)
    return error_invalid(".pad_to_bucket_boundary needs a boundary");
  return NULL;
}

static void first_size(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  data_run_on_reader(s);
  TfoOutput first = element.data[0], size;
  Kind kind = component_of(s, first).form.kind;
  if (kind == KIND_SPARSE) {
    size = tfo_gather(s, component_sparse(s, first).shape, tfo_i32(s, 0));
  } else if (kind == KIND_RAGGED) {
    TfoRagged ragged = tfo_ragged_deserialize(s, first);
    size = ragged.splits.count ? shifted(s, -1, size_along(s, ragged.splits.data[0], 0))
                               : size_along(s, ragged.values, 0);
  } else {
    if (!tfo_output_shape(first).rank)
      scope_invalid(s, "%s: component 0 is a scalar, so a callback must give the length",
                    bucket_step);
    size = size_along(s, first, 0);
  }
  tfo_function_return(s, TFO_OUTPUTS(size));
}

/* The bucket of a length is the number of boundaries that it has reached. */
static void give_bucket(TfoScope *s, TfoOutputs element, void *user) {
  const Buckets *b = user;
  TfoOutput length = measured(s, &b->length, element);
  TfoInts boundaries = b->boundaries.count ? b->boundaries : TFO_NO_INTS;
  TfoOutput reached = tfo_less_equal(s, tfo_i64s(s, boundaries), length);
  TfoOutput bucket = tfo_sum(s, tfo_cast(s, reached, TFO_INT64), tfo_i32(s, 0));
  if (b->options.pad_to_bucket_boundary) {
    int64_t last = boundaries.data[boundaries.count - 1];
    const char *message =
        scope_format(s, "%s: with .pad_to_bucket_boundary, each length must be below %" PRId64,
                     bucket_step, last);
    bucket = data_checked(s, bucket, tfo_less(s, length, tfo_i64(s, last)), message, length);
  }
  tfo_function_return(s, TFO_OUTPUTS(bucket));
}

static TfoOutput batch_size_of(TfoScope *s, const Buckets *b, TfoOutput bucket) {
  return tfo_gather(s, tfo_i64s(s, b->batch_sizes), bucket);
}

static void give_batch_size(TfoScope *s, TfoOutputs bucket, void *buckets) {
  data_run_on_reader(s);
  tfo_function_return(s, TFO_OUTPUTS(batch_size_of(s, buckets, bucket.data[0])));
}

static void batch_bucket(TfoScope *s, TfoOutput bucket, const TfoData *elements, void *user) {
  const Buckets *b = user;
  data_run_on_reader(s);
  const TfoDataBucketOptions *o = &b->options;
  Count size = count_of_value(s, batch_size_of(s, b, bucket), bucket_step, "size");
  if (o->no_padding) {
    tfo_data_return(s, data_batch(s, elements, size, o->drop_remainder));
    return;
  }
  TfoOutput longest = o->pad_to_bucket_boundary
                          ? shifted(s, -1, tfo_gather(s, tfo_i64s(s, b->boundaries), bucket))
                          : FAILED_OUTPUT;
  TfoDataPaddedBatchOptions padding = {
      .shapes = o->shapes, .fill = o->fill, .drop_remainder = o->drop_remainder};
  tfo_data_return(s, data_padded_batch(s, elements, size, padding, longest, bucket_step));
}

OPTIONS_READER(read_bucket_options, TfoDataBucketOptions, TFO_DATA_BUCKET_DEFAULTS, 6,
               OPTION(drop_remainder));

TfoData *tfo_data_bucket_by_sequence_length_with(TfoScope *s, const TfoData *in, TfoBody length,
                                                 void *user, TfoInts boundaries,
                                                 TfoInts batch_sizes,
                                                 const TfoDataBucketOptions *options) {
  s = scope_on_host(s);
  Buckets b = {.boundaries = boundaries,
               .batch_sizes = batch_sizes,
               .length = {length ? length : first_size, user, bucket_step, "length"}};
  if (!data_check(s, in, bucket_step) ||
      !scope_check(s, read_bucket_options(options, &b.options)) ||
      !scope_check(s, error_prefix(check_buckets(&b), "%s", bucket_step)))
    return NULL;
  for (size_t i = 0; i < batch_sizes.count; i++)
    data_check_range(s, bucket_step, "a batch size", batch_sizes.data[i], 1, TFO_DATA_MAX_BUFFER);
  TfoFunction *buckets = data_function(s, "bucket", in, give_bucket, &b);
  TfoFunction *sizes = data_function(s, "batch_size", describe_key(s), give_batch_size, &b);
  TfoData *data = group(s, in, buckets, sizes, (Reducer){batch_bucket, &b}, bucket_step);
  for (size_t i = 0; i < batch_sizes.count; i++)
    data_mark(data_mark(data, batch_sizes.data[i]), i ? boundaries.data[i - 1] : 0);
  return data;
}
