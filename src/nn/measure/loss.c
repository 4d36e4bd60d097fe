#include <math.h>
#include <tfops/loss.h>
#include <tfops/replicas.h>

#include "base/options.h"
#include "nn/measure/operands.h"

/* How close a probability may come to 0 or 1, and how short a vector may be taken to be. */
static const double epsilon = 1e-7;

enum { LOGITS = 1, SMOOTHING = 2, IGNORING = 4, DELTA = 8 };

OPTIONS_READER(read_options, TfoLossOptions, TFO_LOSS_DEFAULTS, 8, OPTION(delta));

static bool choose_options(TfoScope *s, const char *call, unsigned taken,
                           const TfoLossOptions *given, TfoLossOptions *o) {
  if (!scope_ok(s) || !scope_check(s, read_options(given, o))) return false;
  const OptionUse uses[] = {{"from_logits", o->from_logits, LOGITS},
                            {"label_smoothing", o->label_smoothing != 0, SMOOTHING},
                            {"ignore_class", o->ignore_class != INT64_MIN, IGNORING},
                            {"delta", o->delta != 1, DELTA}};
  if ((unsigned)o->reduction > TFO_LOSS_NONE)
    scope_invalid(s, "%s: %d is no TfoLossReduction", call, (int)o->reduction);
  if (!(o->label_smoothing >= 0 && o->label_smoothing <= 1))
    scope_invalid(s, "%s: 'label_smoothing' is %g, but must be from 0 to 1", call,
                  o->label_smoothing);
  if (!isfinite(o->delta) || o->delta <= 0)
    scope_invalid(s, "%s: 'delta' is %g, but must be finite and above 0", call, o->delta);
  return check_taken(s, call, uses, COUNT_OF(uses), taken);
}

static TfoOutput mean_of(TfoScope *s, TfoOutput sum, TfoOutput divisor) {
  return tfo_div_no_nan(s, sum, tfo_replica_sum(s, divisor));
}

static TfoOutput reduce(TfoScope *s, TfoLossReduction reduction, Weighting weighting,
                        TfoOutput values) {
  if (!scope_ok(s)) return FAILED_OUTPUT;
  values = apply_weighting(s, weighting, values);
  if (reduction == TFO_LOSS_NONE) return values;
  TfoOutput sum = tfo_replica_sum(s, tfo_sum(s, flattened(s, values), tfo_i32(s, 0)));
  if (reduction == TFO_LOSS_SUM) return sum;
  if (reduction == TFO_LOSS_MEAN) weighting.weights = FAILED_OUTPUT;
  return mean_of(s, sum, total_weight(s, weighting, values));
}

/* Gives a cross-entropy logits where there are any, since a saturated probability has no gradient.
 */
static TfoOutput logits_if_any(TfoScope *s, const char *call, TfoOutput predictions,
                               const char *activation, TfoLossOptions *options) {
  bool is_activated = op_is(predictions.op, activation) && op_input_count(predictions.op) &&
                      !output_fault(s, op_input(predictions.op, 0));
  if (is_activated && options->from_logits)
    scope_invalid(s, "%s: 'predictions' is the result of a %s, but from_logits is set", call,
                  activation);
  if (!options->from_logits) check_probabilities(s, call, predictions);
  options->from_logits |= is_activated;
  return is_activated ? op_input(predictions.op, 0) : predictions;
}

static TfoOutput clipped(TfoScope *s, TfoOutput p) {
  return tfo_maximum(s, tfo_minimum(s, p, number(s, p, 1 - epsilon)), number(s, p, epsilon));
}

static TfoOutput sum_last(TfoScope *s, TfoOutput x) { return tfo_sum(s, x, tfo_i32(s, -1)); }

/* Each formula takes labels `y` and predictions `x` of one dtype and shape. */
typedef TfoOutput (*Formula)(TfoScope *s, TfoOutput y, TfoOutput x, const TfoLossOptions *options);

static TfoOutput squared_error(TfoScope *s, TfoOutput y, TfoOutput x,
                               const TfoLossOptions *options) {
  (void)options;
  return tfo_square(s, minus(s, x, y));
}

static TfoOutput absolute_error(TfoScope *s, TfoOutput y, TfoOutput x,
                                const TfoLossOptions *options) {
  (void)options;
  return tfo_abs(s, minus(s, x, y));
}

static TfoOutput huber(TfoScope *s, TfoOutput y, TfoOutput x, const TfoLossOptions *options) {
  TfoOutput error = tfo_abs(s, minus(s, x, y));
  TfoOutput inner = tfo_minimum(s, error, number(s, x, options->delta));
  return times(s, inner, minus(s, error, scaled(s, .5, inner)));
}

static TfoOutput binary(TfoScope *s, TfoOutput y, TfoOutput x, const TfoLossOptions *options) {
  double smoothing = options->label_smoothing;
  if (smoothing > 0) y = shifted(s, smoothing / 2, scaled(s, 1 - smoothing, y));
  if (options->from_logits)
    return plus(s, times(s, y, tfo_softplus(s, tfo_neg(s, x))),
                times(s, one_minus(s, y), tfo_softplus(s, x)));
  TfoOutput p = clipped(s, x);
  return tfo_neg(s, plus(s, times(s, y, tfo_log(s, p)),
                         times(s, one_minus(s, y), tfo_log(s, one_minus(s, p)))));
}

/* The engine's fused op has a wrong gradient for labels that do not sum to one, as padding's. */
static TfoOutput categorical(TfoScope *s, TfoOutput y, TfoOutput x, const TfoLossOptions *options) {
  double smoothing = options->label_smoothing;
  if (smoothing > 0) {
    TfoOutput classes = as_dtype_of(s, dim_of(s, x, tfo_output_shape(x).rank - 1), x);
    y = plus(s, scaled(s, 1 - smoothing, y), over(s, number(s, x, smoothing), classes));
  }
  TfoOutput logs = options->from_logits ? tfo_log_softmax(s, x)
                                        : tfo_log(s, clipped(s, over(s, x, sum_along(s, x, -1))));
  return tfo_neg(s, sum_last(s, tfo_mul_no_nan(s, logs, y)));
}

static TfoOutput of_length_one(TfoScope *s, TfoOutput x) {
  TfoOutput squares = sum_along(s, tfo_square(s, x), -1);
  return times(s, x, tfo_rsqrt(s, tfo_maximum(s, squares, number(s, x, epsilon * epsilon))));
}

static TfoOutput cosine(TfoScope *s, TfoOutput y, TfoOutput x, const TfoLossOptions *options) {
  (void)options;
  return tfo_neg(s, sum_last(s, times(s, of_length_one(s, y), of_length_one(s, x))));
}

typedef struct Loss {
  const char *call;
  Formula formula;
  bool is_elementwise; /* the formula leaves the last axis, which is then averaged */
  unsigned options;
  const char *activation; /* the op that makes probabilities of its logits */
} Loss;

/* A label that is masked may be NaN, which would reach the gradient. */
static TfoOutput without_masked(TfoScope *s, const char *call, TfoOutput labels, TfoOutput mask) {
  if (!mask.op) return labels;
  TfoOutput rows = sum_last(s, labels);
  TfoOutput counts = weighting_for(s, call, FAILED_OUTPUT, mask, rows).mask;
  return only_where(s, with_axis(s, counts, -1), labels);
}

static TfoOutput compare(TfoScope *s, Loss loss, TfoOutput labels, TfoOutput predictions,
                         const TfoLossOptions *given) {
  TfoLossOptions options;
  if (!choose_options(s, loss.call, loss.options, given, &options) ||
      !check_labels_and_predictions(s, loss.call, labels, predictions))
    return FAILED_OUTPUT;
  if (loss.activation)
    predictions = logits_if_any(s, loss.call, predictions, loss.activation, &options);
  TfoOutput x = as_scores(s, loss.call, predictions);
  TfoOutput y = as_dtype_of(s, labels_like(s, loss.call, labels, x), x);
  int rank = tfo_output_shape(x).rank;
  if (loss.formula == categorical && (rank == 0 || known_dim(x, -1) == 1))
    scope_invalid(s, "%s: there is one class, so use tfo_loss_binary_crossentropy", loss.call);
  if (!scope_ok(s)) return FAILED_OUTPUT;

  bool lacks_last_axis = rank == 0 || (rank == 1 && loss.is_elementwise);
  if (lacks_last_axis) {
    x = with_axis(s, x, -1);
    y = with_axis(s, y, -1);
  }
  TfoOutput values = loss.formula(s, without_masked(s, loss.call, y, options.mask), x, &options);
  if (loss.is_elementwise) values = tfo_mean(s, values, tfo_i32(s, -1));
  Weighting weighting = weighting_for(s, loss.call, options.sample_weight, options.mask, values);
  return reduce(s, options.reduction, weighting, values);
}

TfoOutput tfo_loss_categorical_crossentropy_with(TfoScope *scope, TfoOutput labels,
                                                 TfoOutput predictions,
                                                 const TfoLossOptions *options) {
  Loss loss = {"tfo_loss_categorical_crossentropy", categorical, false, LOGITS | SMOOTHING,
               "Softmax"};
  return compare(scope, loss, labels, predictions, options);
}

TfoOutput tfo_loss_binary_crossentropy_with(TfoScope *scope, TfoOutput labels,
                                            TfoOutput predictions, const TfoLossOptions *options) {
  Loss loss = {"tfo_loss_binary_crossentropy", binary, true, LOGITS | SMOOTHING, "Sigmoid"};
  return compare(scope, loss, labels, predictions, options);
}

TfoOutput tfo_loss_mean_squared_error_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                                           const TfoLossOptions *options) {
  Loss loss = {"tfo_loss_mean_squared_error", squared_error, .is_elementwise = true};
  return compare(scope, loss, labels, predictions, options);
}

TfoOutput tfo_loss_mean_absolute_error_with(TfoScope *scope, TfoOutput labels,
                                            TfoOutput predictions, const TfoLossOptions *options) {
  Loss loss = {"tfo_loss_mean_absolute_error", absolute_error, .is_elementwise = true};
  return compare(scope, loss, labels, predictions, options);
}

TfoOutput tfo_loss_huber_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                              const TfoLossOptions *options) {
  Loss loss = {"tfo_loss_huber", huber, .is_elementwise = true, .options = DELTA};
  return compare(scope, loss, labels, predictions, options);
}

TfoOutput tfo_loss_cosine_similarity_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                                          const TfoLossOptions *options) {
  Loss loss = {"tfo_loss_cosine_similarity", cosine, .is_elementwise = false};
  return compare(scope, loss, labels, predictions, options);
}

TfoOutput tfo_loss_sparse_categorical_crossentropy_with(TfoScope *scope, TfoOutput labels,
                                                        TfoOutput predictions,
                                                        const TfoLossOptions *given) {
  TfoScope *s = scope;
  const char *call = "tfo_loss_sparse_categorical_crossentropy";
  TfoLossOptions options;
  if (!choose_options(s, call, LOGITS | IGNORING, given, &options) ||
      !check_labels_and_predictions(s, call, labels, predictions))
    return FAILED_OUTPUT;
  TfoOutput scores = as_scores(s, call, logits_if_any(s, call, predictions, "Softmax", &options));
  TfoOutput classes = classes_for(s, call, labels, scores);
  Weighting weighting = weighting_for(s, call, options.sample_weight, options.mask, classes);
  weighting_ignore(s, &weighting, classes, options.ignore_class);
  if (weighting.mask.op) classes = only_where(s, weighting.mask, classes);

  if (!options.from_logits) scores = tfo_log(s, clipped(s, scores));
  TfoOutput values =
      tfo_sparse_softmax_cross_entropy_with_logits(s, score_rows(s, scores), flattened(s, classes))
          .loss;
  if (tfo_output_shape(classes).rank != 1) values = shaped_like(s, values, classes);
  return reduce(s, options.reduction, weighting, values);
}

TfoOutput tfo_loss_reduce_with(TfoScope *scope, TfoOutput values, const TfoLossOptions *given) {
  const char *call = "tfo_loss_reduce";
  TfoLossOptions options;
  if (!choose_options(scope, call, 0, given, &options) ||
      !check_real(scope, call, values, "values"))
    return FAILED_OUTPUT;
  if (tfo_output_dtype(values) != TFO_DOUBLE) values = as_dtype(scope, values, TFO_FLOAT);
  Weighting weighting = weighting_for(scope, call, options.sample_weight, options.mask, values);
  return reduce(scope, options.reduction, weighting, values);
}
