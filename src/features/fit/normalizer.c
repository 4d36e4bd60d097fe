/* Measuring means and variances, and scaling by them. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <tfops/normalizer.h>
#include <tfops/var.h>

#include "base/options.h"
#include "features/by_name.h"
#include "features/fit/reading.h"
#include "features/fit/statistic.h"

struct TfoNormalizer {
  TfoOutput mean;
  TfoOutput variance;
};

#define LEAST_DEVIATION 1e-7

/* Welford's running sums, which keep their digits where the mean is far larger than the spread. */
typedef struct Moments {
  double count;
  double mean;
  double squares; /* of the distances from the mean */
} Moments;

/* The moments for each index of an axis, which counts from the end. With axis 0 there is one. */
typedef struct Measure {
  int axis;
  size_t size;
  Moments *moments;
} Measure;

static TfoError *measure_values(const TfoTensor *tensor, void *user) {
  const Measure *measure = user;
  TfoShape shape = tfo_tensor_shape(tensor);
  size_t stride = 1;
  for (int axis = measure->axis + 1; axis < 0; axis++)
    stride *= (size_t)shape.dims[shape.rank + axis];
  const double *values = tfo_tensor_data(tensor);
  for (size_t i = 0, count = tfo_tensor_count(tensor); i < count; i++) {
    TRY(statistic_check_number(values[i]));
    if (isnan(values[i])) continue;
    Moments *moments = &measure->moments[i / stride % measure->size];
    double distance = values[i] - moments->mean;
    moments->mean += distance / ++moments->count;
    moments->squares += distance * (values[i] - moments->mean);
  }
  return NULL;
}

static TfoError *choose_axis(TfoShape shape, int64_t axis, Measure *measure) {
  *measure = (Measure){.size = 1};
  bool is_scalars = shape.rank == 0 || (shape.rank == 1 && shape.dims[0] < 0);
  if (axis == TFO_NORMALIZER_NO_AXIS || (axis == -1 && is_scalars)) return NULL;
  bool exists = axis >= -shape.rank && axis < shape.rank;
  int from_end = exists ? (int)(axis < 0 ? axis : axis - shape.rank) : 0;
  if (!exists || shape.dims[shape.rank + from_end] < 1)
    return error_invalid("the component's shape, %s, gives no size for axis %" PRId64
                         "; choose another .axis, or TFO_NORMALIZER_NO_AXIS",
                         shape_text(shape).text, axis);
  *measure = (Measure){.axis = from_end, .size = (size_t)shape.dims[shape.rank + from_end]};
  return NULL;
}

/* `results` gets the means, and then the variances. */
static TfoError *conclude(const Measure *measure, float *results) {
  for (size_t i = 0; i < measure->size; i++) {
    Moments moments = measure->moments[i];
    if (!moments.count && !measure->axis) return error_invalid("the data has no numbers");
    if (!moments.count) return error_invalid("the data has no numbers at index %zu", i);
    double variance = moments.squares / moments.count;
    if (variance > FLT_MAX) return error_invalid("the variance, %g, is no finite float", variance);
    results[i] = (float)moments.mean;
    results[measure->size + i] = (float)variance;
  }
  return NULL;
}

static TfoNormalizer *normalizer_of(TfoScope *s, const char *name, TfoShape shape,
                                    const float *means, const float *variances) {
  TfoNormalizer normalizer;
  normalizer.mean = statistic_new(s, name, "mean", shape, means);
  normalizer.variance = statistic_new(s, name, "variance", shape, variances);
  return feature_keep(s, "normalizer", name, &normalizer, sizeof normalizer);
}

static bool check_name(TfoScope *s, const char *call, const char *name) {
  return statistic_check_name(s, call, name, "mean") &&
         statistic_check_name(s, call, name, "variance");
}

static TfoError *fit(TfoScope *s, const Reading *reading, Measure *measure, float *results) {
  measure->moments = calloc(measure->size, sizeof *measure->moments);
  if (!measure->moments) return error_no_memory();
  TfoError *error = reading_run(s, reading, measure_values, measure);
  if (!error) error = conclude(measure, results);
  free(measure->moments);
  return error;
}

OPTIONS_READER(read_options, TfoNormalizerOptions, TFO_NORMALIZER_DEFAULTS, 4, OPTION(feeds));

TfoNormalizer *tfo_normalizer_fit_with(TfoScope *s, const char *name, const TfoData *data,
                                       const char *component, const TfoNormalizerOptions *options) {
  const char *call = "tfo_normalizer_fit";
  TfoNormalizer *known = feature_reused(s, "normalizer", name);
  if (known) return known;
  TfoNormalizerOptions o;
  Reading reading;
  Measure measure;
  if (!scope_check(s, read_options(options, &o)) || !check_name(s, call, name) ||
      !reading_begin(s, call, data, component, TFO_DOUBLE, &reading) ||
      !operand_check_dtype(s, call, "the component", reading.spec.dtype, real_dtypes) ||
      !scope_check(s, error_prefix(choose_axis(reading.spec.shape, o.axis, &measure), "%s", call)))
    return NULL;
  reading.session = o.session;
  reading.feeds = o.feeds;
  float *results = scope_alloc(s, measure.size, 2 * sizeof *results);
  if (!results ||
      !scope_check(s, error_prefix(fit(s, &reading, &measure, results), "%s: '%s'", call, name)))
    return NULL;
  int64_t dims[TFO_MAX_RANK] = {(int64_t)measure.size};
  for (int i = 1; i < -measure.axis; i++) dims[i] = 1;
  return normalizer_of(s, name, (TfoShape){dims, -measure.axis}, results, results + measure.size);
}

TfoNormalizer *tfo_normalizer_new(TfoScope *s, const char *name, TfoShape shape) {
  const char *call = "tfo_normalizer_new";
  TfoNormalizer *known = feature_reused(s, "normalizer", name);
  if (known) return known;
  if (!check_name(s, call, name) || !scope_check(s, error_prefix(shape_check(shape), "%s", call)))
    return NULL;
  if (shape_count(shape) < 1 || (shape.rank && shape_count(shape) != shape.dims[0]))
    scope_invalid(s, "%s: the shape is %s, but must be a scalar's, or a size and then ones", call,
                  shape_text(shape).text);
  return normalizer_of(s, name, shape, NULL, NULL);
}

static bool check(TfoScope *s, const char *call, const TfoNormalizer *normalizer) {
  if (normalizer) return operand_check_usable(s, call, "normalizer", normalizer->mean);
  scope_invalid(s, "%s: the normalizer is NULL", call);
  return false;
}

TfoOutput tfo_normalizer_mean(TfoScope *s, const TfoNormalizer *normalizer) {
  return check(s, "tfo_normalizer_mean", normalizer) ? tfo_var_read(s, normalizer->mean)
                                                     : FAILED_OUTPUT;
}

TfoOutput tfo_normalizer_deviation(TfoScope *s, const TfoNormalizer *normalizer) {
  if (!check(s, "tfo_normalizer_deviation", normalizer)) return FAILED_OUTPUT;
  return tfo_maximum(s, tfo_sqrt(s, tfo_var_read(s, normalizer->variance)),
                     tfo_f32(s, LEAST_DEVIATION));
}

/* An axis of size 1 would silently be broadcast against the means. */
static TfoOutput operand_for(TfoScope *s, const char *call, const TfoNormalizer *normalizer,
                             TfoOutput x) {
  if (!check(s, call, normalizer) || !operand_check(s, call, "x", x, real_dtypes))
    return FAILED_OUTPUT;
  TfoShape shape = tfo_var_spec(normalizer->mean).shape;
  if (shape.rank > 0) x = operand_of_size(s, call, "x", x, -shape.rank, shape.dims[0]);
  return as_dtype(s, x, TFO_FLOAT);
}

TfoOutput tfo_normalizer_apply(TfoScope *s, const TfoNormalizer *normalizer, TfoOutput x) {
  x = operand_for(s, "tfo_normalizer_apply", normalizer, x);
  TfoOutput centred = minus(s, x, tfo_normalizer_mean(s, normalizer));
  return over(s, centred, tfo_normalizer_deviation(s, normalizer));
}

TfoOutput tfo_normalizer_invert(TfoScope *s, const TfoNormalizer *normalizer, TfoOutput x) {
  x = operand_for(s, "tfo_normalizer_invert", normalizer, x);
  TfoOutput spread = times(s, x, tfo_normalizer_deviation(s, normalizer));
  return plus(s, spread, tfo_normalizer_mean(s, normalizer));
}
