/* Learning rates as functions of the step. They are worked out in double, which counts exactly. */
#include <inttypes.h>
#include <math.h>
#include <tfops/schedule.h>

#include "base/options.h"
#include "expr/arithmetic.h"
#include "train/private.h"

typedef enum Curve { CONSTANT, COSINE, POLYNOMIAL, EXPONENTIAL } Curve;

typedef struct Schedule {
  const char *call;
  Curve curve;
  double rate;
  int64_t decay_steps;
  double decay_rate;
  TfoScheduleOptions options;
} Schedule;

/* The step as a double scalar. */
static TfoOutput read_step(TfoScope *s, const char *call, TfoOutput step) {
  if (!scope_check_output(s, step, scope_format(s, "%s: 'step'", call))) return FAILED_OUTPUT;
  if (variable_of(step)) step = tfo_var_read(s, step);
  TfoSpec spec = {tfo_output_dtype(step), tfo_output_shape(step)};
  if (spec.shape.rank > 0 || !(dtype_is_integer(spec.dtype) || dtype_is_floating(spec.dtype)))
    scope_invalid(s, "%s: 'step' is %s, but must be an integer or floating scalar", call,
                  spec_text(spec).text);
  if (spec.shape.rank < 0) step = tfo_ensure_shape(s, step, TFO_SCALAR);
  return as_dtype(s, step, TFO_DOUBLE);
}

static TfoError *check_number(const char *name, double value) {
  if (isfinite(value) && value >= 0) return NULL;
  return error_invalid("'%s' is %g, but must be finite and at least 0", name, value);
}

static TfoError *check_schedule(const Schedule *schedule) {
  const TfoScheduleOptions *given = &schedule->options, defaults = TFO_SCHEDULE_DEFAULTS;
  const struct {
    const char *name;
    double value, unset;
    Curve curve;
  } options[] = {{"alpha", given->alpha, defaults.alpha, COSINE},
                 {"staircase", given->staircase, defaults.staircase, EXPONENTIAL},
                 {"end_rate", given->end_rate, defaults.end_rate, POLYNOMIAL},
                 {"power", given->power, defaults.power, POLYNOMIAL}};
  for (size_t i = 0; i < COUNT_OF(options); i++) {
    if (options[i].value != options[i].unset && options[i].curve != schedule->curve)
      return error_invalid("it does not take the option '%s'", options[i].name);
    TRY(check_number(options[i].name, options[i].value));
  }
  TRY(check_number("rate", schedule->rate));
  TRY(check_number("decay_rate", schedule->decay_rate));
  TRY(check_number("warmup_steps", (double)given->warmup_steps));
  TRY(check_number("warmup_start", given->warmup_start));
  if (schedule->decay_steps > 0) return NULL;
  return error_invalid("'decay_steps' is %" PRId64 ", but must be at least 1",
                       schedule->decay_steps);
}

/* `from` where `share` is 0, and `to` where it is 1. */
static TfoOutput between(TfoScope *s, double from, double to, TfoOutput share) {
  return shifted(s, from, scaled(s, to - from, share));
}

/* `progress` is 1 after decay_steps. */
static TfoOutput decayed(TfoScope *s, const Schedule *schedule, TfoOutput progress) {
  const TfoScheduleOptions *options = &schedule->options;
  double rate = schedule->rate;
  if (schedule->curve == EXPONENTIAL) {
    if (options->staircase) progress = tfo_floor(s, progress);
    return scaled(s, rate, tfo_pow(s, tfo_f64(s, schedule->decay_rate), progress));
  }
  progress = tfo_minimum(s, progress, tfo_f64(s, 1));
  if (schedule->curve == POLYNOMIAL)
    return between(s, options->end_rate, rate,
                   tfo_pow(s, one_minus(s, progress), tfo_f64(s, options->power)));
  double middle = rate * (1 + options->alpha) / 2;
  return between(s, middle, rate, tfo_cos(s, scaled(s, M_PI, progress)));
}

OPTIONS_READER(read_options, TfoScheduleOptions, TFO_SCHEDULE_DEFAULTS, 7, OPTION(power));

static TfoOutput follow(TfoScope *s, TfoOutput step, Schedule schedule,
                        const TfoScheduleOptions *given) {
  if (!scope_ok(s) || !scope_check(s, read_options(given, &schedule.options)) ||
      !scope_check(s, error_prefix(check_schedule(&schedule), "%s", schedule.call)))
    return FAILED_OUTPUT;
  step = read_step(s, schedule.call, step);
  TfoOutput warmup = tfo_f64(s, (double)schedule.options.warmup_steps);
  TfoOutput rate = tfo_f64(s, schedule.rate);
  if (schedule.curve != CONSTANT)
    rate = decayed(s, &schedule,
                   over(s, minus(s, step, warmup), tfo_f64(s, (double)schedule.decay_steps)));
  if (schedule.options.warmup_steps) {
    TfoOutput rising =
        between(s, schedule.options.warmup_start, schedule.rate, over(s, step, warmup));
    rate = tfo_select_v2(s, tfo_less(s, step, warmup), rising, rate);
  }
  return tfo_cast(s, rate, TFO_FLOAT);
}

TfoOutput tfo_schedule_cosine_with(TfoScope *scope, TfoOutput step, double rate,
                                   int64_t decay_steps, const TfoScheduleOptions *options) {
  Schedule schedule = {"tfo_schedule_cosine", COSINE, rate, .decay_steps = decay_steps};
  return follow(scope, step, schedule, options);
}

TfoOutput tfo_schedule_polynomial_with(TfoScope *scope, TfoOutput step, double rate,
                                       int64_t decay_steps, const TfoScheduleOptions *options) {
  Schedule schedule = {"tfo_schedule_polynomial", POLYNOMIAL, rate, .decay_steps = decay_steps};
  return follow(scope, step, schedule, options);
}

TfoOutput tfo_schedule_exponential_with(TfoScope *scope, TfoOutput step, double rate,
                                        int64_t decay_steps, double decay_rate,
                                        const TfoScheduleOptions *options) {
  Schedule schedule = {"tfo_schedule_exponential", EXPONENTIAL, rate, decay_steps,
                       .decay_rate = decay_rate};
  return follow(scope, step, schedule, options);
}

TfoOutput tfo_schedule_warmup(TfoScope *scope, TfoOutput step, double rate, int64_t warmup_steps) {
  TfoScheduleOptions options = TFO_SCHEDULE_DEFAULTS;
  options.warmup_steps = warmup_steps;
  Schedule schedule = {"tfo_schedule_warmup", CONSTANT, rate, .decay_steps = 1};
  return follow(scope, step, schedule, &options);
}

static TfoError *check_pieces(TfoInts boundaries, TfoFloats rates) {
  if (!rates.data || (boundaries.count && !boundaries.data)) return error_invalid("a list is NULL");
  if (!rates.count || rates.count - 1 != boundaries.count)
    return error_invalid("there are %zu boundaries and %zu rates, but there must be one more rate",
                         boundaries.count, rates.count);
  for (size_t i = 0; i < rates.count; i++) TRY(check_number("rates", rates.data[i]));
  for (size_t i = 1; i < boundaries.count; i++)
    if (boundaries.data[i] <= boundaries.data[i - 1])
      return error_invalid("the boundaries must rise, but %" PRId64 " follows %" PRId64,
                           boundaries.data[i], boundaries.data[i - 1]);
  return NULL;
}

TfoOutput tfo_schedule_piecewise(TfoScope *scope, TfoOutput step, TfoInts boundaries,
                                 TfoFloats rates) {
  TfoScope *s = scope;
  const char *call = "tfo_schedule_piecewise";
  if (!scope_ok(s) || !scope_check(s, error_prefix(check_pieces(boundaries, rates), "%s", call)))
    return FAILED_OUTPUT;
  step = read_step(s, call, step);
  TfoOutput ends =
      tfo_cast(s, tfo_i64s(s, boundaries.count ? boundaries : TFO_NO_INTS), TFO_DOUBLE);
  TfoOutput passed = sum_of_all(s, tfo_cast(s, tfo_greater(s, step, ends), TFO_INT32));
  return tfo_gather_v2(s, tfo_f32s(s, rates), passed, tfo_i32(s, 0));
}
