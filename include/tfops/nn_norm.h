/* Normalization. Half and bfloat16 inputs are normalized in float. See nn.h for what all layers
 * share. */
#ifndef TFOPS_NN_NORM_H
#define TFOPS_NN_NORM_H

#include <tfops/nn.h>

TFO_BEGIN_

typedef struct TfoNnBatchNormOptions {
  int field_count TFO_INIT_(10);
  int64_t axis TFO_INIT_(-1); /* that of the channels */
  double momentum TFO_INIT_(0.99);
  double epsilon TFO_INIT_(1e-3);
  bool center TFO_INIT_(true); /* add the weight beta */
  bool scale TFO_INIT_(true);  /* multiply by the weight gamma */
  TfoInitializer beta_initializer TFO_INIT_(TFO_ZEROS);
  TfoInitializer gamma_initializer TFO_INIT_(TFO_ONES);
  bool trainable TFO_INIT_(true); /* if false, it works as it does outside training */
  TfoOutput mask TFO_INIT_();     /* a bool for each place of x; false counts in no statistic */
} TFO_NAMED_ TfoNnBatchNormOptions;

#define TFO_NN_BATCH_NORM_FIELDS_                                                                  \
  (.field_count = 10, .axis = -1, .momentum = 0.99, .epsilon = 1e-3, .center = true,               \
   .scale = true, .beta_initializer = TFO_ZEROS, .gamma_initializer = TFO_ONES, .trainable = true, \
   .mask = {0})
#define TFO_NN_BATCH_NORM_DEFAULTS TFO_DEFAULTS_(TFO_NN_BATCH_NORM_FIELDS_)

/* In training, normalizes each channel by the batch's mean and variance. Otherwise it uses the
 * weights moving_mean and moving_variance. In a graph those move with each optimizer's step whose
 * loss depends on the result. In a function body or an eager scope they move with this call. */
TFO_API TfoOutput tfo_nn_batch_norm_with(TfoScope *scope, const char *name, TfoOutput x,
                                         const TfoNnBatchNormOptions *options);
#define tfo_nn_batch_norm(...) \
  TFO_NN_3_(tfo_nn_batch_norm_with, TfoNnBatchNormOptions, TFO_NN_BATCH_NORM_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnLayerNormOptions {
  int field_count TFO_INIT_(9);
  int64_t axis TFO_INIT_(-1);
  double epsilon TFO_INIT_(1e-3);
  bool center TFO_INIT_(true); /* add the weight beta */
  bool scale TFO_INIT_(true);  /* multiply by the weight gamma */
  TfoInitializer beta_initializer TFO_INIT_(TFO_ZEROS);
  TfoInitializer gamma_initializer TFO_INIT_(TFO_ONES);
  bool trainable TFO_INIT_(true);
  TfoInts axes TFO_INIT_(); /* several, in place of .axis */
} TFO_NAMED_ TfoNnLayerNormOptions;

#define TFO_NN_LAYER_NORM_FIELDS_                                                \
  (.field_count = 9, .axis = -1, .epsilon = 1e-3, .center = true, .scale = true, \
   .beta_initializer = TFO_ZEROS, .gamma_initializer = TFO_ONES, .trainable = true, .axes = {0})
#define TFO_NN_LAYER_NORM_DEFAULTS TFO_DEFAULTS_(TFO_NN_LAYER_NORM_FIELDS_)

/* (x - mean) / sqrt(variance + epsilon) * gamma + beta, along the axis. */
TFO_API TfoOutput tfo_nn_layer_norm_with(TfoScope *scope, const char *name, TfoOutput x,
                                         const TfoNnLayerNormOptions *options);
#define tfo_nn_layer_norm(...) \
  TFO_NN_3_(tfo_nn_layer_norm_with, TfoNnLayerNormOptions, TFO_NN_LAYER_NORM_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnGroupNormOptions {
  int field_count TFO_INIT_(7);
  double epsilon TFO_INIT_(1e-3);
  bool center TFO_INIT_(true); /* add the weight beta */
  bool scale TFO_INIT_(true);  /* multiply by the weight gamma */
  TfoInitializer beta_initializer TFO_INIT_(TFO_ZEROS);
  TfoInitializer gamma_initializer TFO_INIT_(TFO_ONES);
  bool trainable TFO_INIT_(true);
} TFO_NAMED_ TfoNnGroupNormOptions;

#define TFO_NN_GROUP_NORM_FIELDS_                                    \
  (.field_count = 7, .epsilon = 1e-3, .center = true, .scale = true, \
   .beta_initializer = TFO_ZEROS, .gamma_initializer = TFO_ONES, .trainable = true)
#define TFO_NN_GROUP_NORM_DEFAULTS TFO_DEFAULTS_(TFO_NN_GROUP_NORM_FIELDS_)

/* The same over each group of channels in each example. -1 makes a group of each channel. */
TFO_API TfoOutput tfo_nn_group_norm_with(TfoScope *scope, const char *name, TfoOutput x,
                                         int64_t groups, const TfoNnGroupNormOptions *options);
#define tfo_nn_group_norm(...) \
  TFO_NN_4_(tfo_nn_group_norm_with, TfoNnGroupNormOptions, TFO_NN_GROUP_NORM_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnRmsNormOptions {
  int field_count TFO_INIT_(5);
  int64_t axis TFO_INIT_(-1);
  double epsilon TFO_INIT_(1e-6);
  bool trainable TFO_INIT_(true);
  TfoInts axes TFO_INIT_(); /* several, in place of .axis */
} TFO_NAMED_ TfoNnRmsNormOptions;

#define TFO_NN_RMS_NORM_FIELDS_ \
  (.field_count = 5, .axis = -1, .epsilon = 1e-6, .trainable = true, .axes = {0})
#define TFO_NN_RMS_NORM_DEFAULTS TFO_DEFAULTS_(TFO_NN_RMS_NORM_FIELDS_)

/* x / sqrt(mean(x * x) + epsilon) times the weight `scale`. */
TFO_API TfoOutput tfo_nn_rms_norm_with(TfoScope *scope, const char *name, TfoOutput x,
                                       const TfoNnRmsNormOptions *options);
#define tfo_nn_rms_norm(...) \
  TFO_NN_3_(tfo_nn_rms_norm_with, TfoNnRmsNormOptions, TFO_NN_RMS_NORM_FIELDS_, __VA_ARGS__, )

TFO_END_

#endif
