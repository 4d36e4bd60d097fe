/* The shuffle step. */
#include <tfops/constant.h>
#include <tfops/data_counts.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "data/count.h"
#include "data/mix.h"
#include "data/private.h"

/* The buffer size that makes the engine shuffle the whole dataset. */
enum { SHUFFLE_EVERYTHING = -2 };

/* A position reaches the count of passes through the resource. In a body there is none to keep. */
static TfoOutput seed_generator(TfoScope *s, TfoOutput seed, TfoOutput seed2, bool reshuffle) {
  if (!scope_ok(s) || scope_function(s)) return tfo_dummy_seed_generator(s);
  return tfo_anonymous_seed_generator(s, seed, seed2, tfo_bool(s, reshuffle)).handle;
}

OPTIONS_READER(read_shuffle_options, TfoDataShuffleOptions, TFO_DATA_SHUFFLE_DEFAULTS, 3,
               OPTION(reshuffle));

static TfoData *shuffle(TfoScope *s, const TfoData *in, Count buffer_size,
                        const TfoDataShuffleOptions *options) {
  TfoDataShuffleOptions o;
  if (!data_check(s, in, "shuffle") || !scope_check(s, read_shuffle_options(options, &o)))
    return NULL;
  s = scope_on_host(s);
  if (!buffer_size.value.op && buffer_size.number == TFO_DATA_ALL)
    buffer_size.number = SHUFFLE_EVERYTHING;
  else
    count_check(s, "shuffle", "buffer_size", &buffer_size, 1, TFO_DATA_MAX_BUFFER);
  if (!data_check_range(s, "shuffle", "seed", o.seed, -1, INT64_MAX)) return NULL;
  Seeds seeds = data_seeds(s, o.seed);
  TfoOutput handle =
      tfo_shuffle_dataset_v3(s, in->handle, count_value(s, buffer_size), seeds.first, seeds.second,
                             seed_generator(s, seeds.first, seeds.second, o.reshuffle), in->dtypes,
                             in->shapes, .reshuffle_each_iteration = o.reshuffle);
  return data_mark(data_finish(s, in, in, handle), buffer_size.number);
}

TfoData *tfo_data_shuffle_with(TfoScope *s, const TfoData *in, int64_t buffer_size,
                               const TfoDataShuffleOptions *options) {
  return shuffle(s, in, count_of_number(buffer_size), options);
}

/* The cardinality of an endless dataset is TFO_DATA_ALL too, and no buffer could hold it. */
TfoData *tfo_data_shuffle_computed_with(TfoScope *s, const TfoData *in, TfoOutput buffer_size,
                                        const TfoDataShuffleOptions *options) {
  Count size = count_of_value(s, buffer_size, "shuffle", "buffer_size");
  if (!size.value.op)
    data_check_range(s, "shuffle", "buffer_size", size.number, 1, TFO_DATA_MAX_BUFFER);
  return shuffle(s, in, size, options);
}
