/* Steps that select and combine elements without a function. */
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "data/private.h"
#include "guard/dataset.h"

static bool check_count(TfoScope *s, const TfoData *in, const char *step, int64_t count) {
  return data_check(s, in, step) &&
         data_check_range(s, step, "count", count, TFO_DATA_ALL, INT64_MAX);
}

TfoData *tfo_data_repeat(TfoScope *s, const TfoData *in, int64_t count) {
  if (!check_count(s, in, "repeat", count)) return NULL;
  return data_finish(s, in, in,
                     tfo_repeat_dataset(s, in->handle, tfo_i64(s, count), in->dtypes, in->shapes));
}

TfoData *tfo_data_take(TfoScope *s, const TfoData *in, int64_t count) {
  if (!check_count(s, in, "take", count)) return NULL;
  return data_finish(s, in, in,
                     tfo_take_dataset(s, in->handle, tfo_i64(s, count), in->dtypes, in->shapes));
}

TfoData *tfo_data_skip(TfoScope *s, const TfoData *in, int64_t count) {
  if (!check_count(s, in, "skip", count)) return NULL;
  /* The engine skips through a count that is an int, and would wrap a larger one round. */
  if (!data_check_range(s, "skip", "count", count, TFO_DATA_ALL, INT32_MAX)) return NULL;
  return data_finish(s, in, in,
                     tfo_skip_dataset(s, in->handle, tfo_i64(s, count), in->dtypes, in->shapes));
}

TfoData *tfo_data_shard(TfoScope *s, const TfoData *in, int64_t count, int64_t index) {
  if (!data_check(s, in, "shard") || !data_check_range(s, "shard", "count", count, 1, INT32_MAX) ||
      !data_check_range(s, "shard", "index", index, 0, count - 1))
    return NULL;
  TfoOutput handle = tfo_shard_dataset(s, in->handle, tfo_i64(s, count), tfo_i64(s, index),
                                       in->dtypes, in->shapes);
  return data_mark(data_mark(data_finish(s, in, in, handle), count), index);
}

TfoData *tfo_data_prefetch(TfoScope *s, const TfoData *in, int64_t count) {
  s = scope_on_host(s);
  if (!data_check(s, in, "prefetch") ||
      !data_check_range(s, "prefetch", "count", count, TFO_DATA_AUTOTUNE, TFO_DATA_MAX_BUFFER))
    return NULL;
  return data_finish(
      s, in, in, tfo_prefetch_dataset(s, in->handle, tfo_i64(s, count), in->dtypes, in->shapes));
}

TfoData *tfo_data_zip(TfoScope *s, const TfoData *first, const TfoData *second) {
  if (!data_check(s, first, "zip") || !data_check(s, second, "zip")) return NULL;
  size_t split = first->specs.count, count = split + second->specs.count;
  TfoSpec *specs = scope_alloc(s, count, sizeof *specs);
  if (!specs) return NULL;
  for (size_t i = 0; i < count; i++)
    specs[i] = i < split ? first->specs.data[i] : second->specs.data[i - split];
  const TfoData *like = data_begin(s, (TfoSpecs){specs, count}, "zip");
  if (!like) return NULL;
  TfoOutput handle =
      tfo_zip_dataset(s, TFO_OUTPUTS(first->handle, second->handle), like->dtypes, like->shapes);
  return data_join(data_finish(s, first, like, handle), second);
}

/* The most that can be said of tensors of either shape. */
static TfoShape common_shape(TfoScope *s, TfoShape a, TfoShape b) {
  int64_t *dims = a.rank >= 0 && a.rank == b.rank ? scope_alloc(s, a.rank, sizeof *dims) : NULL;
  if (!dims) return TFO_UNKNOWN_SHAPE;
  for (int i = 0; i < a.rank; i++) dims[i] = a.dims[i] == b.dims[i] ? a.dims[i] : -1;
  return (TfoShape){dims, a.rank};
}

TfoData *tfo_data_concatenate(TfoScope *s, const TfoData *first, const TfoData *second) {
  if (!data_check(s, first, "concatenate") || !data_check(s, second, "concatenate")) return NULL;
  TfoError *error = elements_compare((Elements){.dtypes = first->dtypes}, "the first dataset",
                                     (Elements){.dtypes = second->dtypes}, "the second");
  if (!scope_check(s, error_prefix(error, "concatenate"))) return NULL;
  TfoShape *shapes = scope_alloc(s, first->shapes.count, sizeof *shapes);
  if (!shapes) return NULL;
  for (size_t i = 0; i < first->shapes.count; i++)
    shapes[i] = common_shape(s, first->shapes.data[i], second->shapes.data[i]);
  const TfoData *like =
      data_describe(s, first->dtypes, (TfoShapes){shapes, first->shapes.count}, "concatenate");
  if (!like) return NULL;
  TfoOutput handle =
      tfo_concatenate_dataset(s, first->handle, second->handle, like->dtypes, like->shapes);
  return data_join(data_finish(s, first, like, handle), second);
}
