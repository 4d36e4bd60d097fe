/* The totals of one batch. */
#include "nn/measure/metric.h"

#include <math.h>

#include "base/options.h"
#include "nn/measure/operands.h"

enum { IGNORING = 1, LOGITS = 2, THRESHOLD = 4, COLUMNS = 8, CURVE = 16 };
enum { MAX_THRESHOLDS = 1000000 };

/* One call, while its totals are built. */
typedef struct Request {
  const char *call;
  TfoMetricOptions options;
} Request;

static bool check_options(TfoScope *s, const Request *r, unsigned taken) {
  const TfoMetricOptions *o = &r->options, unset = TFO_METRIC_DEFAULTS;
  const OptionUse uses[] = {{"ignore_class", o->ignore_class != unset.ignore_class, IGNORING},
                            {"from_logits", o->from_logits, LOGITS},
                            {"threshold", o->threshold != unset.threshold, THRESHOLD},
                            {"top_k", o->top_k != unset.top_k, COLUMNS},
                            {"class_id", o->class_id != unset.class_id, COLUMNS},
                            {"num_thresholds", o->num_thresholds != unset.num_thresholds, CURVE},
                            {"curve", o->curve != unset.curve, CURVE}};
  if (isnan(o->threshold)) scope_invalid(s, "%s: 'threshold' is NaN", r->call);
  if (o->num_thresholds < 2 || o->num_thresholds > MAX_THRESHOLDS)
    scope_invalid(s, "%s: 'num_thresholds' is %d, but must be from 2 to %d", r->call,
                  o->num_thresholds, MAX_THRESHOLDS);
  if ((unsigned)o->curve > TFO_METRIC_PR)
    scope_invalid(s, "%s: %d is no TfoMetricCurve", r->call, (int)o->curve);
  return check_taken(s, r->call, uses, COUNT_OF(uses), taken);
}

OPTIONS_READER(read_options, TfoMetricOptions, TFO_METRIC_DEFAULTS, 10, OPTION(curve));

static bool start(TfoScope *s, Request *r, const TfoMetricOptions *given, unsigned taken) {
  return scope_ok(s) && scope_check(s, read_options(given, &r->options)) &&
         check_options(s, r, taken);
}

static TfoMetric *finish(TfoScope *s, const Request *r, Summary summary, TfoOutput totals) {
  TfoMetric metric = {r->call, summary, known_dim(totals, 0), totals};
  return scope_copy(s, &metric, 1, sizeof metric);
}

static Weighting weighting_of(TfoScope *s, const Request *r, TfoOutput values) {
  return weighting_for(s, r->call, r->options.sample_weight, r->options.mask, values);
}

static TfoOutput sum_and_weight(TfoScope *s, Weighting weighting, TfoOutput values) {
  values = as_dtype(s, values, TFO_DOUBLE);
  return vector_of(s, sum_of_all(s, apply_weighting(s, weighting, values)),
                   total_weight(s, weighting, values));
}

/* As in Keras, an example counts once, however many values it has. */
static TfoOutput mean_totals(TfoScope *s, Weighting weighting, TfoOutput values) {
  TfoOutput totals = sum_and_weight(s, weighting, values);
  int rank = tfo_output_shape(values).rank;
  if (rank == 0 || rank == 1) return totals;
  TfoOutput each = product_of(s, span_of(s, shape_of(s, values), 0, 1, TO_THE_END));
  return tfo_div_no_nan(s, totals, tfo_cast(s, each, TFO_DOUBLE));
}

TfoMetric *tfo_metric_mean_with(TfoScope *scope, TfoOutput values,
                                const TfoMetricOptions *options) {
  Request r = {.call = "tfo_metric_mean"};
  if (!start(scope, &r, options, 0) || !check_real(scope, r.call, values, "values")) return NULL;
  return finish(scope, &r, SUMMARY_MEAN,
                mean_totals(scope, weighting_of(scope, &r, values), values));
}

static TfoOutput probabilities(TfoScope *s, const Request *r, TfoOutput predictions) {
  if (r->options.from_logits) return tfo_sigmoid(s, as_scores(s, r->call, predictions));
  if (r->options.threshold == TFO_UNSET_ && !r->options.top_k)
    check_probabilities(s, r->call, predictions);
  return tfo_output_dtype(predictions) == TFO_DOUBLE ? predictions
                                                     : as_dtype(s, predictions, TFO_FLOAT);
}

static TfoOutput above_threshold(TfoScope *s, const Request *r, TfoOutput p) {
  double threshold = r->options.threshold;
  return tfo_greater(s, p, number(s, p, threshold == TFO_UNSET_ ? .5 : threshold));
}

static TfoMetric *binary_accuracy(TfoScope *s, const Request *r, TfoOutput labels,
                                  TfoOutput predictions) {
  if (!check_options(s, r, LOGITS | THRESHOLD)) return NULL;
  TfoOutput p = probabilities(s, r, predictions);
  TfoOutput truth = as_dtype_of(s, labels_like(s, r->call, labels, p), p);
  TfoOutput hits = tfo_equal(s, truth, as_dtype_of(s, above_threshold(s, r, p), p));
  return finish(s, r, SUMMARY_SCORE, mean_totals(s, weighting_of(s, r, hits), hits));
}

TfoMetric *tfo_metric_binary_accuracy_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                                           const TfoMetricOptions *options) {
  Request r = {.call = "tfo_metric_binary_accuracy"};
  if (!start(scope, &r, options, LOGITS | THRESHOLD) ||
      !check_labels_and_predictions(scope, r.call, labels, predictions))
    return NULL;
  return binary_accuracy(scope, &r, labels, predictions);
}

/* The classes that labels of either form stand for. */
static TfoOutput true_classes(TfoScope *s, const Request *r, TfoOutput labels, TfoOutput scores) {
  int rank = tfo_output_shape(scores).rank;
  bool is_one_hot = rank > 0 && tfo_output_shape(labels).rank == rank && known_dim(labels, -1) != 1;
  if (is_one_hot) {
    labels = as_dtype_of(s, labels_like(s, r->call, labels, scores), scores);
    labels = tfo_arg_max(s, labels, tfo_i32(s, -1));
  }
  return classes_for(s, r->call, labels, scores);
}

static TfoMetric *share_of_hits(TfoScope *s, const Request *r, TfoOutput classes, TfoOutput hits) {
  Weighting weighting = weighting_of(s, r, hits);
  weighting_ignore(s, &weighting, classes, r->options.ignore_class);
  return finish(s, r, SUMMARY_SCORE, mean_totals(s, weighting, hits));
}

TfoMetric *tfo_metric_accuracy_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                                    const TfoMetricOptions *options) {
  TfoScope *s = scope;
  Request r = {.call = "tfo_metric_accuracy"};
  if (!start(s, &r, options, IGNORING | LOGITS | THRESHOLD) ||
      !check_labels_and_predictions(s, r.call, labels, predictions))
    return NULL;
  bool has_scores = dtype_is_floating(tfo_output_dtype(predictions));
  int rank = tfo_output_shape(predictions).rank;
  bool is_one_row =
      rank == 1 && tfo_output_shape(labels).rank == 0 && dtype_is_integer(tfo_output_dtype(labels));
  if (has_scores && !is_one_row && (rank < 2 || known_dim(predictions, -1) == 1))
    return binary_accuracy(s, &r, labels, predictions);

  /* Logits are in the order of their probabilities. */
  if (!check_options(s, &r, IGNORING | LOGITS)) return NULL;
  TfoOutput classes, guesses;
  if (has_scores) {
    TfoOutput scores = widened(s, predictions);
    classes = true_classes(s, &r, labels, scores);
    guesses = tfo_arg_max(s, scores, tfo_i32(s, -1));
    guesses = tfo_reshape(s, guesses, shape_of(s, classes));
  } else {
    classes = as_dtype(s, labels_like(s, r.call, labels, predictions), TFO_INT64);
    guesses = as_dtype(s, predictions, TFO_INT64);
  }
  return share_of_hits(s, &r, classes, tfo_equal(s, classes, guesses));
}

TfoMetric *tfo_metric_top_k_accuracy_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                                          int k, const TfoMetricOptions *options) {
  TfoScope *s = scope;
  Request r = {.call = "tfo_metric_top_k_accuracy"};
  if (!start(s, &r, options, IGNORING | LOGITS) ||
      !check_labels_and_predictions(s, r.call, labels, predictions))
    return NULL;
  if (k < 1) scope_invalid(s, "%s: k is %d, but must be at least 1", r.call, k);
  TfoOutput scores = as_dtype(s, as_scores(s, r.call, predictions), TFO_FLOAT);
  TfoOutput classes = true_classes(s, &r, labels, scores);
  TfoOutput hits = tfo_in_top_k_v2(s, score_rows(s, scores), flattened(s, classes), tfo_i64(s, k));
  return share_of_hits(s, &r, classes, shaped_like(s, hits, classes));
}

/* True in the columns at `indices`, whose last axis lists those of one row. */
static TfoOutput columns_at(TfoScope *s, TfoOutput indices, TfoOutput p) {
  TfoOutput width = dim_of(s, p, tfo_output_shape(p).rank - 1);
  return tfo_any(s, tfo_one_hot(s, indices, width, tfo_bool(s, true), tfo_bool(s, false)),
                 tfo_i32(s, -2));
}

static bool check_columns(TfoScope *s, const Request *r, TfoOutput p) {
  int top_k = r->options.top_k, class_id = r->options.class_id;
  int64_t width = tfo_output_shape(p).rank ? known_dim(p, -1) : 0;
  if (width < 0) width = INT32_MAX;
  ShapeText shape = shape_text(tfo_output_shape(p));
  if (top_k < 0 || top_k > width)
    scope_invalid(s, "%s: 'top_k' is %d, but 'predictions' has the shape %s", r->call, top_k,
                  shape.text);
  if (class_id < -1 || class_id >= width || (class_id >= 0 && tfo_output_shape(p).rank < 2))
    scope_invalid(s, "%s: 'class_id' is %d, but 'predictions' has the shape %s", r->call, class_id,
                  shape.text);
  return scope_ok(s);
}

static TfoOutput answers(TfoScope *s, const Request *r, TfoOutput p) {
  if (!r->options.top_k) return above_threshold(s, r, p);
  TfoOutput highest = columns_at(s, tfo_top_k_v2(s, p, tfo_i32(s, r->options.top_k)).indices, p);
  if (r->options.threshold == TFO_UNSET_) return highest;
  return tfo_logical_and(s, highest, above_threshold(s, r, p));
}

/* True where the answer should be yes. Labels that lack the axis of the columns are classes. */
static TfoOutput right_answers(TfoScope *s, const Request *r, TfoOutput labels, TfoOutput p) {
  int rank = tfo_output_shape(labels).rank;
  bool asks_for_columns = r->options.top_k || r->options.class_id >= 0;
  if (asks_for_columns && rank > 0 && rank == tfo_output_shape(p).rank - 1 && known_dim(p, -1) > 1)
    return columns_at(s, with_axis(s, classes_for(s, r->call, labels, p), -1), p);
  return as_dtype(s, labels_like(s, r->call, labels, p), TFO_BOOL);
}

/* Precision is the share of true labels among the answers yes, and recall is the reverse. */
static TfoMetric *agreement(TfoScope *s, Request r, bool among_answers, TfoOutput labels,
                            TfoOutput predictions, const TfoMetricOptions *options) {
  if (!start(s, &r, options, LOGITS | THRESHOLD | COLUMNS) ||
      !check_labels_and_predictions(s, r.call, labels, predictions) ||
      !check_columns(s, &r, predictions))
    return NULL;
  TfoOutput p = probabilities(s, &r, predictions);
  TfoOutput truth = right_answers(s, &r, labels, p);
  TfoOutput yes = answers(s, &r, p);
  TfoOutput among = among_answers ? yes : truth;
  if (r.options.class_id >= 0)
    among = tfo_logical_and(s, among, columns_at(s, tfo_i32s(s, TFO_INTS(r.options.class_id)), p));
  Weighting weighting = weighting_of(s, &r, p);
  weighting.mask = weighting.mask.op ? tfo_logical_and(s, weighting.mask, among) : among;
  return finish(s, &r, SUMMARY_SCORE, sum_and_weight(s, weighting, among_answers ? truth : yes));
}

TfoMetric *tfo_metric_precision_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                                     const TfoMetricOptions *options) {
  return agreement(scope, (Request){.call = "tfo_metric_precision"}, true, labels, predictions,
                   options);
}

TfoMetric *tfo_metric_recall_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                                  const TfoMetricOptions *options) {
  return agreement(scope, (Request){.call = "tfo_metric_recall"}, false, labels, predictions,
                   options);
}

/* A probability that lies on a threshold belongs to the bin below it. */
static TfoOutput bins_of(TfoScope *s, TfoOutput p, int count) {
  TfoOutput bins = shifted(s, -1, tfo_ceil(s, scaled(s, count, p)));
  bins = tfo_maximum(s, tfo_minimum(s, bins, number(s, p, count - 1)), number(s, p, 0));
  return tfo_cast(s, except_where(s, tfo_is_nan(s, p), bins), TFO_INT32);
}

TfoMetric *tfo_metric_auc_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                               const TfoMetricOptions *options) {
  TfoScope *s = scope;
  Request r = {.call = "tfo_metric_auc"};
  if (!start(s, &r, options, LOGITS | CURVE) ||
      !check_labels_and_predictions(s, r.call, labels, predictions))
    return NULL;
  int bin_count = r.options.num_thresholds - 1;
  TfoOutput p = probabilities(s, &r, predictions);
  TfoOutput truth = as_dtype(s, labels_like(s, r.call, labels, p), TFO_BOOL);
  TfoOutput places = plus(s, scaled(s, 2, bins_of(s, p, bin_count)), tfo_cast(s, truth, TFO_INT32));

  /* A prediction that is NaN makes the result NaN. */
  TfoOutput ones = tfo_select_v2(s, tfo_is_nan(s, p), tfo_f64(s, NAN), tfo_f64(s, 1));
  TfoOutput weights = apply_weighting(s, weighting_of(s, &r, p), ones);
  TfoOutput totals =
      sum_by_segment(s, flattened(s, weights), flattened(s, places), tfo_i32(s, 2 * bin_count));
  output_refine_shape(s, totals, TFO_SHAPE(2 * (int64_t)bin_count));
  return finish(s, &r, r.options.curve == TFO_METRIC_ROC ? SUMMARY_ROC : SUMMARY_PR, totals);
}
