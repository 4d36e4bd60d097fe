/* Rebalancing classes by rejection.
 *
 * Let r be each class's wanted share over its share of the input. The least r is the part of the
 * result that can come from the input as it is. The rest comes from a second reading, which keeps
 * an element with a chance that grows from 0 at the least r to 1 at the greatest. */
#include <float.h>
#include <math.h>
#include <tfops/data_folds.h>
#include <tfops/data_mix.h>

#include "base/options.h"
#include "data/callback.h"
#include "data/mix.h"
#include "data/private.h"
#include "expr/shapes.h"
#include "graph/draft.h"

static const char step[] = "rejection_resample";

/* Python's estimate of the shares starts from this count for each class, and is brought up to date
 * this many elements ahead. The same numbers give the same draws. */
enum { FIRST_COUNT = 10, ESTIMATE_BATCH = 32 };

/* A stateful random op moves its Philox counter on by this much for each number that it gives. */
enum { COUNTER_STRIDE = 256, PHILOX = 1 };

typedef struct Resampling {
  TfoFloats target;
  TfoDataResampleOptions options;
} Resampling;

static double sum_of_shares(TfoFloats shares) {
  double sum = 0;
  for (size_t i = 0; i < shares.count; i++) sum += shares.data[i];
  return sum;
}

static TfoError *check_shares(TfoFloats shares, const char *name) {
  if (!shares.data || !shares.count || shares.count > OP_MAX_PORTS)
    return error_invalid("%s is empty or too long", name);
  for (size_t i = 0; i < shares.count; i++)
    if (!(shares.data[i] >= 0))
      return error_invalid("%s[%zu] is %g, but a share is from 0 to 1", name, i, shares.data[i]);
  double sum = sum_of_shares(shares);
  return fabs(sum - 1) < 0.015 ? NULL : error_invalid("the sum of %s is %g, not 1", name, sum);
}

static TfoError *check_resampling(const Resampling *r) {
  TfoFloats initial = r->options.initial_dist;
  TRY(check_shares(r->target, "target_dist"));
  if (!initial.count) return NULL;
  if (initial.count != r->target.count)
    return error_invalid(".initial_dist has %zu classes, but target_dist has %zu", initial.count,
                         r->target.count);
  TRY(check_shares(initial, ".initial_dist"));
  for (size_t i = 0; i < initial.count; i++)
    if (initial.data[i] == 0 && r->target.data[i] > 0)
      return error_invalid("class %zu is wanted, but its share of the input is 0", i);
  return NULL;
}

typedef struct Classifier {
  TfoBody build;
  void *user;
  size_t classes;
} Classifier;

static void add_class(TfoScope *s, TfoOutputs element, void *user) {
  const Classifier *c = user;
  TfoOutput class = integer_from_callback(s, c->build, element, c->user, step, "class");
  TfoOutput exists = tfo_logical_and(s, tfo_greater_equal(s, class, tfo_i64(s, 0)),
                                     tfo_less(s, class, tfo_i64(s, (int64_t)c->classes)));
  const char *message = scope_format(s, "%s: a class must be from 0 to %zu", step, c->classes - 1);
  class = component_renamed(s, data_checked(s, class, exists, message, class), NULL);
  tfo_function_return(s, scope_join(s, TFO_OUTPUTS(class), element));
}

static void give_class(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  data_run_on_reader(s);
  tfo_function_return(s, TFO_OUTPUTS(element.data[0]));
}

static void estimate(TfoScope *s, TfoOutputs state, TfoOutputs classes, void *user) {
  (void)user;
  data_run_on_reader(s);
  TfoOutput seen = classes.data[0], counts = state.data[0];
  counts = plus(s, counts,
                tfo_unsorted_segment_sum(s, tfo_ones_like(s, seen), seen, dim_of(s, counts, 0)));
  TfoOutput exact = tfo_cast(s, counts, TFO_DOUBLE);
  TfoOutput shares = tfo_cast(s, over(s, exact, sum_of_all(s, exact)), TFO_FLOAT);
  TfoOutput rows = tfo_tile(s, with_axis(s, shares, 0), tfo_i32s(s, TFO_INTS(ESTIMATE_BATCH, 1)));
  tfo_data_scan_return(s, TFO_OUTPUTS(counts), TFO_OUTPUTS(rows));
}

/* The classes' shares of the input, once for each of its elements or more. */
static TfoData *input_shares(TfoScope *s, const TfoData *elements, const Resampling *r) {
  if (r->options.initial_dist.count) {
    TfoOutput given = tfo_f32s(s, r->options.initial_dist);
    return tfo_data_repeat(s, tfo_data_tensors(s, TFO_OUTPUTS(given)), TFO_DATA_ALL);
  }
  TfoData *classes =
      tfo_data_batch(s, data_map_lightly(s, elements, give_class, NULL), ESTIMATE_BATCH);
  TfoOutput first =
      tfo_fill(s, tfo_i64s(s, TFO_INTS((int64_t)r->target.count)), tfo_i64(s, FIRST_COUNT));
  return tfo_data_unbatch(s, tfo_data_scan(s, classes, TFO_OUTPUTS(first), estimate, NULL));
}

static TfoOutput ratios_of(TfoScope *s, const Resampling *r, TfoOutput shares) {
  return over(s, tfo_f32s(s, r->target), shifted(s, FLT_MIN, shares));
}

/* What call number `ticket` of a stateful RandomUniform would give. Being stateless, it is right
 * after a restore too. */
static TfoOutput chance_of(TfoScope *s, TfoOutput ticket, int64_t seed) {
  TfoOutput place =
      vector_of(s, scaled(s, COUNTER_STRIDE, ticket), tfo_i64(s, seed < 0 ? 0 : seed % INT32_MAX));
  TfoOutput key = tfo_cast(s, tfo_i64s(s, TFO_INTS(PYTHON_FIRST_SEED)), TFO_UINT64);
  return tfo_stateless_random_uniform_v2(s, tfo_i32s(s, TFO_NO_INTS), key,
                                         tfo_cast(s, place, TFO_UINT64), tfo_i32(s, PHILOX));
}

/* The element is the shares, a ticket, a class and the components. */
static void is_kept(TfoScope *s, TfoOutputs element, void *user) {
  const Resampling *r = user;
  data_run_on_reader(s);
  TfoOutput ratios = ratios_of(s, r, element.data[0]), axis = tfo_i32(s, 0);
  TfoOutput least = tfo_min(s, ratios, axis), own = tfo_gather(s, ratios, element.data[2]);
  TfoOutput limit = over(s, minus(s, own, least), minus(s, tfo_max(s, ratios, axis), least));
  tfo_function_return(
      s, TFO_OUTPUTS(tfo_less(s, chance_of(s, element.data[1], r->options.seed), limit)));
}

static void draw_reading(TfoScope *s, TfoOutputs shares_and_seed, void *resampling) {
  data_run_on_reader(s);
  TfoOutput least = tfo_min(s, ratios_of(s, resampling, shares_and_seed.data[0]), tfo_i32(s, 0));
  TfoOutput weights = vector_of(s, least, one_minus(s, least));
  tfo_function_return(s, TFO_OUTPUTS(draw_position(s, weights, shares_and_seed.data[1])));
}

/* Rounded shares, such as three of 0.33, are scaled to a sum of 1. */
static TfoFloats normalized(TfoScope *s, TfoFloats shares) {
  double sum = sum_of_shares(shares);
  float *scaled_shares = fabs(sum - 1) > 1e-6 ? scope_alloc(s, shares.count, sizeof(float)) : NULL;
  if (!scaled_shares) return shares;
  for (size_t i = 0; i < shares.count; i++) scaled_shares[i] = (float)(shares.data[i] / sum);
  return (TfoFloats){scaled_shares, shares.count};
}

/* The least ratio if the input's shares are given, and otherwise NaN. */
static float known_least_ratio(const Resampling *r) {
  float least = NAN;
  for (size_t i = 0; i < r->options.initial_dist.count; i++)
    least = fminf(least, r->target.data[i] / (r->options.initial_dist.data[i] + FLT_MIN));
  return least;
}

OPTIONS_READER(read_options, TfoDataResampleOptions, TFO_DATA_RESAMPLE_DEFAULTS, 3, OPTION(seed));

TfoData *tfo_data_rejection_resample_with(TfoScope *s, const TfoData *in, TfoBody classify,
                                          void *user, TfoFloats target_dist,
                                          const TfoDataResampleOptions *options) {
  s = scope_on_host(s);
  Resampling r = {.target = target_dist};
  if (!data_check_callback(s, in, classify, step) ||
      !scope_check(s, read_options(options, &r.options)) ||
      !scope_check(s, error_prefix(check_resampling(&r), "%s", step)) ||
      !data_check_range(s, step, "seed", r.options.seed, -1, INT64_MAX))
    return NULL;
  r.target = normalized(s, r.target);
  r.options.initial_dist = normalized(s, r.options.initial_dist);
  Classifier classifier = {classify, user, target_dist.count};
  TfoData *elements = tfo_data_map(s, in, add_class, &classifier);
  float least = known_least_ratio(&r);
  /* With ratios that differ only by rounding, the second reading might keep nothing. */
  if (!elements || least > 1 - 1e-5f) return elements;

  int64_t seed = r.options.seed;
  TfoData *shares = input_shares(s, elements, &r);
  TfoData *tickets = seed < 0 ? data_random(s, seed, true) : tfo_data_range(s, 0, INT64_MAX, 1);
  TfoData *tried = tfo_data_zip_all(s, TFO_DATASETS(shares, tickets, elements));
  TfoData *kept = data_without_first(s, tfo_data_filter(s, tried, is_kept, &r), 2);
  if (!kept || least == 0) return kept;

  TfoData *seeds = tfo_data_batch(s, data_random(s, seed, seed < 0), 2);
  TfoData *choices = data_map_lightly(s, tfo_data_zip(s, shares, seeds), draw_reading, &r);
  return data_directed(s, TFO_DATASETS(elements, kept), choices, true, step);
}
