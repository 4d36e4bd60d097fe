/* Losses. They follow the Keras losses of the same names, and have their defaults.
 *
 * Each compares labels with floating predictions of a known rank, along the last axis. That gives a
 * value for each example, or for each step of a sequence, and the result is the mean of those:
 *
 *   TfoOutput loss = tfo_loss_sparse_categorical_crossentropy(s, ids, logits, .from_logits = true);
 *
 * Labels have any real or bool dtype. A last axis of size 1 may be left out on either side. The
 * result is double for double predictions, and otherwise float. */
#ifndef TFOPS_LOSS_H
#define TFOPS_LOSS_H

#include <tfops/types.h>

TFO_BEGIN_

/* What becomes of the weighted values. A divisor of zero gives zero. */
typedef enum TfoLossReduction {
  TFO_LOSS_MEAN,          /* their sum, over the number of values that are not masked */
  TFO_LOSS_WEIGHTED_MEAN, /* their sum, over the sum of their weights */
  TFO_LOSS_SUM,
  TFO_LOSS_NONE /* the values themselves, with zeros where they are masked */
} TfoLossReduction;

/* An option that the loss does not take is an error. */
typedef struct TfoLossOptions {
  int field_count TFO_INIT_(8);

  /* These two have the shape of the values, or its first axes, where any size may be 1. */
  TfoOutput sample_weight TFO_INIT_();
  TfoOutput mask TFO_INIT_(); /* false or zero leaves a value out, whatever its label is */
  TfoLossReduction reduction TFO_INIT_();

  bool from_logits TFO_INIT_();              /* cross-entropies: predictions are no probabilities */
  double label_smoothing TFO_INIT_();        /* binary and categorical cross-entropy: 0 to 1 */
  int64_t ignore_class TFO_INIT_(INT64_MIN); /* sparse cross-entropy: this label is masked */
  double delta TFO_INIT_(1);                 /* Huber: the error from which it grows linearly */
} TFO_NAMED_ TfoLossOptions;

#define TFO_LOSS_FIELDS_ (.field_count = 8, .ignore_class = INT64_MIN, .delta = 1)
#define TFO_LOSS_DEFAULTS TFO_DEFAULTS_(TFO_LOSS_FIELDS_)
#define TFO_LOSS_(call, scope, labels, predictions, ...) \
  TFO_CALL_(call(TFO_HERE_(scope), labels, predictions,  \
                 TFO_OPTIONS_(TfoLossOptions, TFO_LOSS_FIELDS_, __VA_ARGS__)))

/* The cross-entropies take probabilities, which they clip to [1e-7, 1 - 1e-7], or with from_logits
 * scores of any size. For the result of a Softmax or Sigmoid op they use that op's input. The
 * result of a BiasAdd, such as a dense layer's, is refused as probabilities.
 *
 * Here a label is the index of a class. One that is out of range is an error when the loss runs. */
TFO_API TfoOutput tfo_loss_sparse_categorical_crossentropy_with(TfoScope *scope, TfoOutput labels,
                                                                TfoOutput predictions,
                                                                const TfoLossOptions *options);
#define tfo_loss_sparse_categorical_crossentropy(...) \
  TFO_LOSS_(tfo_loss_sparse_categorical_crossentropy_with, __VA_ARGS__, )

/* The labels are a probability for each class. */
TFO_API TfoOutput tfo_loss_categorical_crossentropy_with(TfoScope *scope, TfoOutput labels,
                                                         TfoOutput predictions,
                                                         const TfoLossOptions *options);
#define tfo_loss_categorical_crossentropy(...) \
  TFO_LOSS_(tfo_loss_categorical_crossentropy_with, __VA_ARGS__, )

/* Each prediction answers a question of its own, and its label is from 0 to 1. */
TFO_API TfoOutput tfo_loss_binary_crossentropy_with(TfoScope *scope, TfoOutput labels,
                                                    TfoOutput predictions,
                                                    const TfoLossOptions *options);
#define tfo_loss_binary_crossentropy(...) \
  TFO_LOSS_(tfo_loss_binary_crossentropy_with, __VA_ARGS__, )

TFO_API TfoOutput tfo_loss_mean_squared_error_with(TfoScope *scope, TfoOutput labels,
                                                   TfoOutput predictions,
                                                   const TfoLossOptions *options);
#define tfo_loss_mean_squared_error(...) TFO_LOSS_(tfo_loss_mean_squared_error_with, __VA_ARGS__, )

TFO_API TfoOutput tfo_loss_mean_absolute_error_with(TfoScope *scope, TfoOutput labels,
                                                    TfoOutput predictions,
                                                    const TfoLossOptions *options);
#define tfo_loss_mean_absolute_error(...) \
  TFO_LOSS_(tfo_loss_mean_absolute_error_with, __VA_ARGS__, )

/* Half the squared error up to delta, and a straight line beyond it. */
TFO_API TfoOutput tfo_loss_huber_with(TfoScope *scope, TfoOutput labels, TfoOutput predictions,
                                      const TfoLossOptions *options);
#define tfo_loss_huber(...) TFO_LOSS_(tfo_loss_huber_with, __VA_ARGS__, )

/* Minus the cosine of the angle between label and prediction; 0 if either is all zeros. */
TFO_API TfoOutput tfo_loss_cosine_similarity_with(TfoScope *scope, TfoOutput labels,
                                                  TfoOutput predictions,
                                                  const TfoLossOptions *options);
#define tfo_loss_cosine_similarity(...) TFO_LOSS_(tfo_loss_cosine_similarity_with, __VA_ARGS__, )

/* Weights, masks and reduces the values of a loss of your own. */
TFO_API TfoOutput tfo_loss_reduce_with(TfoScope *scope, TfoOutput values,
                                       const TfoLossOptions *options);
#define tfo_loss_reduce(...) TFO_LOSS_REDUCE_(__VA_ARGS__, )
#define TFO_LOSS_REDUCE_(scope, values, ...)               \
  TFO_CALL_(tfo_loss_reduce_with(TFO_HERE_(scope), values, \
                                 TFO_OPTIONS_(TfoLossOptions, TFO_LOSS_FIELDS_, __VA_ARGS__)))

TFO_END_

#endif
