/* The shuffle step. */
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "data/passes.h"
#include "data/private.h"

/* Python makes its pair of seeds from this number and the user's, taken modulo INT32_MAX. */
enum { FIRST_SEED = 87654321 };

/* The buffer size that makes the engine shuffle the whole dataset. */
enum { SHUFFLE_EVERYTHING = -2 };

/* A position reaches the count of passes through the resource. In a body there is none to keep. */
static TfoOutput seed_generator(TfoScope *s, TfoOutput seed, TfoOutput seed2, bool reshuffle) {
  if (!scope_ok(s) || scope_function(s)) return tfo_dummy_seed_generator(s);
  return tfo_anonymous_seed_generator(s, seed, seed2, tfo_bool(s, reshuffle)).handle;
}

OPTIONS_READER(read_shuffle_options, TfoDataShuffleOptions, TFO_DATA_SHUFFLE_DEFAULTS, 3,
               OPTION(reshuffle));

TfoData *tfo_data_shuffle_with(TfoScope *s, const TfoData *in, int64_t buffer_size,
                               const TfoDataShuffleOptions *options) {
  TfoDataShuffleOptions o;
  if (!data_check(s, in, "shuffle") || !scope_check(s, read_shuffle_options(options, &o)))
    return NULL;
  if (buffer_size == TFO_DATA_ALL)
    buffer_size = SHUFFLE_EVERYTHING;
  else
    data_check_range(s, "shuffle", "buffer_size", buffer_size, 1, TFO_DATA_MAX_BUFFER);
  if (!data_check_range(s, "shuffle", "seed", o.seed, -1, INT64_MAX)) return NULL;
  s = scope_on_host(s);
  TfoOutput seed = o.seed < 0 ? data_drawn_seed(s) : tfo_i64(s, FIRST_SEED);
  TfoOutput seed2 = o.seed < 0 ? seed : tfo_i64(s, o.seed % INT32_MAX);
  TfoOutput handle = tfo_shuffle_dataset_v3(s, in->handle, tfo_i64(s, buffer_size), seed, seed2,
                                            seed_generator(s, seed, seed2, o.reshuffle), in->dtypes,
                                            in->shapes, .reshuffle_each_iteration = o.reshuffle);
  return data_mark(data_finish(s, in, in, handle), buffer_size);
}
