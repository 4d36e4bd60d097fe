/* Fitting the edges of buckets, and sorting numbers into them. */
#include <math.h>
#include <tfops/buckets.h>
#include <tfops/var.h>

#include "base/options.h"
#include "features/by_name.h"
#include "features/fit/quantiles.h"
#include "features/fit/reading.h"
#include "features/fit/statistic.h"

#define EDGES "bin_boundaries"

struct TfoBuckets {
  TfoOutput edges;
};

static bool check_new(TfoScope *s, const char *call, const char *name, int64_t num_bins) {
  return statistic_check_name(s, call, name, EDGES) &&
         operand_check_range(s, call, "num_bins", (double)num_bins, 2, TFO_BUCKETS_MAX_BINS);
}

static TfoBuckets *buckets_of(TfoScope *s, const char *name, int64_t num_bins, const float *edges) {
  TfoBuckets buckets = {statistic_new(s, name, EDGES, TFO_SHAPE(num_bins - 1), edges)};
  return feature_keep(s, "buckets", name, &buckets, sizeof buckets);
}

static TfoError *add_values(const TfoTensor *tensor, void *quantiles) {
  const double *values = tfo_tensor_data(tensor);
  for (size_t i = 0, count = tfo_tensor_count(tensor); i < count; i++) {
    TRY(statistic_check_number(values[i]));
    if (!isnan(values[i])) TRY(quantiles_add(quantiles, (float)values[i]));
  }
  return NULL;
}

static TfoError *fit(TfoScope *s, const Reading *reading, int64_t num_bins, float *edges) {
  Quantiles quantiles = {0};
  TfoError *error = reading_run(s, reading, add_values, &quantiles);
  if (!error) error = quantiles_split(&quantiles, num_bins, edges);
  quantiles_free(&quantiles);
  return error;
}

OPTIONS_READER(read_options, TfoBucketsOptions, TFO_BUCKETS_DEFAULTS, 3, OPTION(feeds));

TfoBuckets *tfo_buckets_fit_with(TfoScope *s, const char *name, const TfoData *data,
                                 const char *component, int64_t num_bins,
                                 const TfoBucketsOptions *options) {
  const char *call = "tfo_buckets_fit";
  TfoBuckets *known = feature_reused(s, "buckets", name);
  if (known) return known;
  TfoBucketsOptions o;
  Reading reading;
  if (!scope_check(s, read_options(options, &o)) || !check_new(s, call, name, num_bins) ||
      !reading_begin(s, call, data, component, TFO_DOUBLE, &reading) ||
      !operand_check_dtype(s, call, "the component", reading.spec.dtype, real_dtypes))
    return NULL;
  reading.session = o.session;
  reading.feeds = o.feeds;
  float *edges = scope_alloc(s, (size_t)num_bins - 1, sizeof *edges);
  if (!edges ||
      !scope_check(s, error_prefix(fit(s, &reading, num_bins, edges), "%s: '%s'", call, name)))
    return NULL;
  return buckets_of(s, name, num_bins, edges);
}

TfoBuckets *tfo_buckets_new(TfoScope *s, const char *name, int64_t num_bins) {
  TfoBuckets *known = feature_reused(s, "buckets", name);
  if (known) return known;
  return check_new(s, "tfo_buckets_new", name, num_bins) ? buckets_of(s, name, num_bins, NULL)
                                                         : NULL;
}

static TfoOutput edges_of(TfoScope *s, const char *call, const TfoBuckets *buckets) {
  if (!buckets) scope_invalid(s, "%s: the buckets are NULL", call);
  if (!buckets || !operand_check_usable(s, call, "buckets", buckets->edges)) return FAILED_OUTPUT;
  return tfo_var_read(s, buckets->edges);
}

TfoOutput tfo_buckets_edges(TfoScope *s, const TfoBuckets *buckets) {
  return edges_of(s, "tfo_buckets_edges", buckets);
}

/* Numbers are rounded to float, as they were in the fit, so that a value that is an edge stays one.
 */
TfoOutput tfo_buckets_lookup(TfoScope *s, const TfoBuckets *buckets, TfoOutput x) {
  const char *call = "tfo_buckets_lookup";
  TfoOutput edges = with_axis(s, edges_of(s, call, buckets), 0);
  if (!operand_check(s, call, "x", x, real_dtypes)) return FAILED_OUTPUT;
  TfoOutput row = tfo_reshape(s, as_dtype(s, x, TFO_FLOAT), tfo_i32s(s, TFO_INTS(1, -1)));
  return shaped_like(s, tfo_upper_bound(s, edges, row, .out_type = TFO_INT64), x);
}
