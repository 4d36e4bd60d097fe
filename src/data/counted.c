/* Steps that keep, skip or repeat elements by a count, and the range whose bounds are computed. */
#include <tfops/data_counts.h>

#include "data/count.h"
#include "data/private.h"
#include "data/read/file_source.h"
#include "expr/arithmetic.h"

static bool check_count(TfoScope *s, const TfoData *in, const char *step, Count *count,
                        int64_t most) {
  return data_check(s, in, step) && count_check(s, step, "count", count, TFO_DATA_ALL, most);
}

static TfoData *repeat(TfoScope *s, const TfoData *in, Count count) {
  if (!check_count(s, in, "repeat", &count, INT64_MAX)) return NULL;
  return data_finish(
      s, in, in, tfo_repeat_dataset(s, in->handle, count_value(s, count), in->dtypes, in->shapes));
}

TfoData *tfo_data_repeat(TfoScope *s, const TfoData *in, int64_t count) {
  return repeat(s, in, count_of_number(count));
}

TfoData *tfo_data_repeat_computed(TfoScope *s, const TfoData *in, TfoOutput count) {
  return repeat(s, in, count_of_value(s, count, "repeat", "count"));
}

static TfoData *take(TfoScope *s, const TfoData *in, Count count) {
  if (!check_count(s, in, "take", &count, INT64_MAX)) return NULL;
  TfoData *taken = data_finish(
      s, in, in, tfo_take_dataset(s, in->handle, count_value(s, count), in->dtypes, in->shapes));
  return count.value.op ? taken : source_fold_take(s, in, taken, count.number);
}

TfoData *tfo_data_take(TfoScope *s, const TfoData *in, int64_t count) {
  return take(s, in, count_of_number(count));
}

TfoData *tfo_data_take_computed(TfoScope *s, const TfoData *in, TfoOutput count) {
  return take(s, in, count_of_value(s, count, "take", "count"));
}

static TfoData *skip(TfoScope *s, const TfoData *in, Count count) {
  /* The engine skips through a count that is an int, and would wrap a larger one round. */
  if (!check_count(s, in, "skip", &count, INT32_MAX)) return NULL;
  return data_finish(
      s, in, in, tfo_skip_dataset(s, in->handle, count_value(s, count), in->dtypes, in->shapes));
}

TfoData *tfo_data_skip(TfoScope *s, const TfoData *in, int64_t count) {
  return skip(s, in, count_of_number(count));
}

TfoData *tfo_data_skip_computed(TfoScope *s, const TfoData *in, TfoOutput count) {
  return skip(s, in, count_of_value(s, count, "skip", "count"));
}

/* The engine holds the index to a count that is computed. */
static TfoData *shard(TfoScope *s, const TfoData *in, Count count, Count index) {
  if (!data_check(s, in, "shard") || !count_check(s, "shard", "count", &count, 1, INT32_MAX) ||
      !count_check(s, "shard", "index", &index, 0, (count.value.op ? INT32_MAX : count.number) - 1))
    return NULL;
  TfoOutput handle = tfo_shard_dataset(s, in->handle, count_value(s, count), count_value(s, index),
                                       in->dtypes, in->shapes);
  return data_mark(data_mark(data_finish(s, in, in, handle), count.number), index.number);
}

TfoData *tfo_data_shard(TfoScope *s, const TfoData *in, int64_t count, int64_t index) {
  return shard(s, in, count_of_number(count), count_of_number(index));
}

TfoData *tfo_data_shard_computed(TfoScope *s, const TfoData *in, TfoOutput count, TfoOutput index) {
  Count shards = count_of_value(s, count, "shard", "count");
  return shard(s, in, shards, count_of_value(s, index, "shard", "index"));
}

TfoData *tfo_data_range_computed(TfoScope *s, TfoOutput start, TfoOutput stop, TfoOutput step) {
  static const char *const names[] = {"start", "stop", "step"};
  const TfoOutput given[] = {start, stop, step};
  Count counts[3];
  for (int i = 0; i < 3; i++) counts[i] = count_of_value(s, given[i], "range", names[i]);
  if (!counts[0].value.op && !counts[1].value.op && !counts[2].value.op)
    return tfo_data_range(s, counts[0].number, counts[1].number, counts[2].number);

  /* Within these bounds the engine's counting cannot overflow. It refuses a step of 0 itself. */
  TfoOutput values[3];
  for (int i = 0; i < 3; i++) {
    count_check(s, "range", names[i], &counts[i], INT64_MIN / 4, INT64_MAX / 4);
    values[i] = count_value(s, counts[i]);
  }
  const TfoData *like = data_begin(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), "range");
  if (!like) return NULL;
  return data_finish(
      s, NULL, like,
      tfo_range_dataset(s, values[0], values[1], values[2], like->dtypes, like->shapes));
}
