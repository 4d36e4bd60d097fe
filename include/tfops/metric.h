/* Metrics. They follow the Keras metrics of the same names, and have their defaults.
 *
 * A metric turns one batch into a few totals. The totals of batches add up, and the result follows
 * from their sum. The trainer adds them itself. A loop of your own can keep them in a variable:
 *
 *   TfoOp *count = tfo_metric_update(s, "accuracy", tfo_metric_accuracy(s, labels, logits));
 *
 * A metric belongs to its scope, and is NULL after an error. Labels and predictions are as in
 * loss.h. */
#ifndef TFOPS_METRIC_H
#define TFOPS_METRIC_H

#include <tfops/optimizer.h>
#include <tfops/session.h>

TFO_BEGIN_

typedef struct TfoMetric TfoMetric;

typedef enum TfoMetricCurve {
  TFO_METRIC_ROC, /* recall against the rate of false positives */
  TFO_METRIC_PR   /* precision against recall */
} TfoMetricCurve;

/* An option that the metric does not take is an error. */
typedef struct TfoMetricOptions {
  int field_count TFO_INIT_(10);
  TfoOutput sample_weight TFO_INIT_(); /* these two are as for a loss */
  TfoOutput mask TFO_INIT_();
  int64_t ignore_class TFO_INIT_(INT64_MIN); /* where labels are classes: this one is masked */

  /* Where each prediction answers a question of its own. */
  bool from_logits TFO_INIT_();           /* the predictions pass through a sigmoid first */
  double threshold TFO_INIT_(TFO_UNSET_); /* above it the answer is yes; 0.5, or none with top_k */
  int top_k TFO_INIT_();                  /* precision, recall: only the k highest can be yes */
  int class_id TFO_INIT_(-1);             /* precision, recall: only this column counts */
  int num_thresholds TFO_INIT_(200);      /* AUC: the points of the curve, from 2 to 1,000,000 */
  TfoMetricCurve curve TFO_INIT_();       /* AUC */
} TFO_NAMED_ TfoMetricOptions;

#define TFO_METRIC_FIELDS_                                                                \
  (.field_count = 10, .ignore_class = INT64_MIN, .threshold = TFO_UNSET_, .class_id = -1, \
   .num_thresholds = 200, .curve = TFO_METRIC_ROC)
#define TFO_METRIC_DEFAULTS TFO_DEFAULTS_(TFO_METRIC_FIELDS_)
#define TFO_METRIC_OPTIONS_(...) TFO_OPTIONS_(TfoMetricOptions, TFO_METRIC_FIELDS_, __VA_ARGS__)
#define TFO_METRIC_(call, scope, labels, predictions, ...) \
  TFO_CALL_(call(TFO_HERE_(scope), labels, predictions, TFO_METRIC_OPTIONS_(__VA_ARGS__)))

/* The mean of real or bool values of any shape. Each example, along the first axis, counts once. */
TFO_API TfoMetric *tfo_metric_mean_with(TfoScope *scope, TfoOutput values,
                                        const TfoMetricOptions *options);
#define tfo_metric_mean(...) TFO_METRIC_MEAN_(__VA_ARGS__, )
#define TFO_METRIC_MEAN_(scope, values, ...) \
  TFO_CALL_(tfo_metric_mean_with(TFO_HERE_(scope), values, TFO_METRIC_OPTIONS_(__VA_ARGS__)))

/* How often the highest score is that of the label, which is a class or a one-hot row. With one
 * score for each example this is binary accuracy. So it is for a vector, unless the label is one
 * integer. Predictions that are not floating are classes. */
TFO_API TfoMetric *tfo_metric_accuracy_with(TfoScope *scope, TfoOutput labels,
                                            TfoOutput predictions, const TfoMetricOptions *options);
#define tfo_metric_accuracy(...) TFO_METRIC_(tfo_metric_accuracy_with, __VA_ARGS__, )

/* How often a prediction is on its label's side of the threshold. */
TFO_API TfoMetric *tfo_metric_binary_accuracy_with(TfoScope *scope, TfoOutput labels,
                                                   TfoOutput predictions,
                                                   const TfoMetricOptions *options);
#define tfo_metric_binary_accuracy(...) TFO_METRIC_(tfo_metric_binary_accuracy_with, __VA_ARGS__, )

/* How often fewer than k scores are above that of the label, a class or a one-hot row. */
TFO_API TfoMetric *tfo_metric_top_k_accuracy_with(TfoScope *scope, TfoOutput labels,
                                                  TfoOutput predictions, int k,
                                                  const TfoMetricOptions *options);
#define tfo_metric_top_k_accuracy(...) TFO_METRIC_TOP_K_(__VA_ARGS__, )
#define TFO_METRIC_TOP_K_(scope, labels, predictions, k, ...)                        \
  TFO_CALL_(tfo_metric_top_k_accuracy_with(TFO_HERE_(scope), labels, predictions, k, \
                                           TFO_METRIC_OPTIONS_(__VA_ARGS__)))

/* The share of the answers yes that are right. A label that is not zero means yes. With top_k or
 * class_id, here and in recall, the labels may instead be a class for each row of predictions. */
TFO_API TfoMetric *tfo_metric_precision_with(TfoScope *scope, TfoOutput labels,
                                             TfoOutput predictions,
                                             const TfoMetricOptions *options);
#define tfo_metric_precision(...) TFO_METRIC_(tfo_metric_precision_with, __VA_ARGS__, )

/* The share of the labels yes that get that answer. */
TFO_API TfoMetric *tfo_metric_recall_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                                          const TfoMetricOptions *options);
#define tfo_metric_recall(...) TFO_METRIC_(tfo_metric_recall_with, __VA_ARGS__, )

/* The area under a curve, for probabilities, from thresholds that are evenly spread. */
TFO_API TfoMetric *tfo_metric_auc_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                                       const TfoMetricOptions *options);
#define tfo_metric_auc(...) TFO_METRIC_(tfo_metric_auc_with, __VA_ARGS__, )

/* The batch's totals: a double vector whose size is known. A failed value for NULL. */
TFO_API TfoOutput tfo_metric_totals(const TfoMetric *metric);

/* The result for the totals of one batch, or for their sum over many. It is 0 if nothing was
 * counted, and NaN if an argument is NULL. Any thread may call this. */
TFO_API double tfo_metric_result(const TfoMetric *metric, const double *totals);

/* False for a mean, which is taken for a loss, and for NULL. */
TFO_API bool tfo_metric_higher_is_better(const TfoMetric *metric);

/* The op that adds the batch's totals to those of a name, which holds throughout the root. The
 * first call makes the variable "optimizer_state/metrics/<name>", which checkpoints hold. Later
 * ones need the same kind of metric. */
TFO_API TfoOp *tfo_metric_update(TfoScope *scope, const char *name, const TfoMetric *metric);

/* The op that forgets all updates of a name. */
TFO_API TfoOp *tfo_metric_reset(TfoScope *scope, const char *name);

/* The result of the updates so far, or NaN after an error. In an eager scope the session is NULL.
 */
TFO_API TFO_MUST_USE TfoError *tfo_metric_read(TfoScope *scope, TfoSession *session,
                                               const char *name, double *result);

TFO_END_

#endif
