/* Convolutions over x[batch, ..., channels], with 1 to 3 axes of space. See nn.h for what all
 * layers share. */
#ifndef TFOPS_NN_CONV_H
#define TFOPS_NN_CONV_H

#include <tfops/nn.h>

TFO_BEGIN_

typedef struct TfoNnConvOptions {
  int field_count TFO_INIT_(13);
  int64_t strides TFO_INIT_(1);
  const char *padding TFO_INIT_("valid"); /* or "same"; in one dimension also "causal" */
  int64_t dilation_rate TFO_INIT_(1);     /* not with strides */
  int64_t groups TFO_INIT_(1);
  bool use_bias TFO_INIT_(true);
  TfoInitializer kernel_initializer TFO_INIT_(TFO_GLOROT_UNIFORM);
  TfoInitializer bias_initializer TFO_INIT_(TFO_ZEROS);
  double kernel_scale TFO_INIT_();
  bool trainable TFO_INIT_(true);

  /* A number for each axis of space. A list that is set replaces the plain number. */
  TfoInts axis_sizes TFO_INIT_();
  TfoInts axis_strides TFO_INIT_();
  TfoInts axis_dilation_rates TFO_INIT_();
} TFO_NAMED_ TfoNnConvOptions;

#define TFO_NN_CONV_FIELDS_                                                                   \
  (.field_count = 13, .strides = 1, .padding = "valid", .dilation_rate = 1, .groups = 1,      \
   .use_bias = true, .kernel_initializer = TFO_GLOROT_UNIFORM, .bias_initializer = TFO_ZEROS, \
   .trainable = true, .axis_dilation_rates = {0})
#define TFO_NN_CONV_DEFAULTS TFO_DEFAULTS_(TFO_NN_CONV_FIELDS_)

/* The weights are kernel[size, ..., channels / groups, filters] and bias[filters]:
 *
 *   tfo_nn_conv2d(s, "down", x, 64, 3, .strides = 2, .padding = "same");
 *   tfo_nn_conv2d(s, "wide", x, 64, 0, .axis_sizes = TFO_INTS(1, 7)); */
TFO_API TfoOutput tfo_nn_conv1d_with(TfoScope *scope, const char *name, TfoOutput x,
                                     int64_t filters, int64_t size,
                                     const TfoNnConvOptions *options);
TFO_API TfoOutput tfo_nn_conv2d_with(TfoScope *scope, const char *name, TfoOutput x,
                                     int64_t filters, int64_t size,
                                     const TfoNnConvOptions *options);
TFO_API TfoOutput tfo_nn_conv3d_with(TfoScope *scope, const char *name, TfoOutput x,
                                     int64_t filters, int64_t size,
                                     const TfoNnConvOptions *options);
#define tfo_nn_conv1d(...) \
  TFO_NN_5_(tfo_nn_conv1d_with, TfoNnConvOptions, TFO_NN_CONV_FIELDS_, __VA_ARGS__, )
#define tfo_nn_conv2d(...) \
  TFO_NN_5_(tfo_nn_conv2d_with, TfoNnConvOptions, TFO_NN_CONV_FIELDS_, __VA_ARGS__, )
#define tfo_nn_conv3d(...) \
  TFO_NN_5_(tfo_nn_conv3d_with, TfoNnConvOptions, TFO_NN_CONV_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnConvTransposeOptions {
  int field_count TFO_INIT_(14);
  int64_t strides TFO_INIT_(1);
  const char *padding TFO_INIT_("valid"); /* or "same" */
  int64_t output_padding TFO_INIT_(-1);   /* below the stride; -1 is none given */
  int64_t dilation_rate TFO_INIT_(1);     /* not with strides */
  bool use_bias TFO_INIT_(true);
  TfoInitializer kernel_initializer TFO_INIT_(TFO_GLOROT_UNIFORM);
  TfoInitializer bias_initializer TFO_INIT_(TFO_ZEROS);
  double kernel_scale TFO_INIT_();
  bool trainable TFO_INIT_(true);

  /* A number for each axis of space. A list that is set replaces the plain number. */
  TfoInts axis_sizes TFO_INIT_();
  TfoInts axis_strides TFO_INIT_();
  TfoInts axis_dilation_rates TFO_INIT_();
  TfoInts axis_output_paddings TFO_INIT_();
} TFO_NAMED_ TfoNnConvTransposeOptions;

#define TFO_NN_CONV_TRANSPOSE_FIELDS_                                                             \
  (.field_count = 14, .strides = 1, .padding = "valid", .output_padding = -1, .dilation_rate = 1, \
   .use_bias = true, .kernel_initializer = TFO_GLOROT_UNIFORM, .bias_initializer = TFO_ZEROS,     \
   .trainable = true, .axis_output_paddings = {0})
#define TFO_NN_CONV_TRANSPOSE_DEFAULTS TFO_DEFAULTS_(TFO_NN_CONV_TRANSPOSE_FIELDS_)

/* The weights are kernel[size, ..., filters, channels] and bias[filters]. */
TFO_API TfoOutput tfo_nn_conv1d_transpose_with(TfoScope *scope, const char *name, TfoOutput x,
                                               int64_t filters, int64_t size,
                                               const TfoNnConvTransposeOptions *options);
TFO_API TfoOutput tfo_nn_conv2d_transpose_with(TfoScope *scope, const char *name, TfoOutput x,
                                               int64_t filters, int64_t size,
                                               const TfoNnConvTransposeOptions *options);
TFO_API TfoOutput tfo_nn_conv3d_transpose_with(TfoScope *scope, const char *name, TfoOutput x,
                                               int64_t filters, int64_t size,
                                               const TfoNnConvTransposeOptions *options);
#define tfo_nn_conv1d_transpose(...)                                 \
  TFO_NN_5_(tfo_nn_conv1d_transpose_with, TfoNnConvTransposeOptions, \
            TFO_NN_CONV_TRANSPOSE_FIELDS_, __VA_ARGS__, )
#define tfo_nn_conv2d_transpose(...)                                 \
  TFO_NN_5_(tfo_nn_conv2d_transpose_with, TfoNnConvTransposeOptions, \
            TFO_NN_CONV_TRANSPOSE_FIELDS_, __VA_ARGS__, )
#define tfo_nn_conv3d_transpose(...)                                 \
  TFO_NN_5_(tfo_nn_conv3d_transpose_with, TfoNnConvTransposeOptions, \
            TFO_NN_CONV_TRANSPOSE_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnDepthwiseOptions {
  int field_count TFO_INIT_(14);
  int64_t strides TFO_INIT_(1);
  const char *padding TFO_INIT_("valid"); /* or "same"; in one dimension also "causal" */
  int64_t dilation_rate TFO_INIT_(1);     /* not with strides */
  int64_t depth_multiplier TFO_INIT_(1);
  bool use_bias TFO_INIT_(true);
  TfoInitializer depthwise_initializer TFO_INIT_(TFO_GLOROT_UNIFORM);
  TfoInitializer pointwise_initializer TFO_INIT_(TFO_GLOROT_UNIFORM); /* separable only */
  TfoInitializer bias_initializer TFO_INIT_(TFO_ZEROS);
  double kernel_scale TFO_INIT_();
  bool trainable TFO_INIT_(true);

  /* A number for each axis of space. A list that is set replaces the plain number. */
  TfoInts axis_sizes TFO_INIT_();
  TfoInts axis_strides TFO_INIT_();
  TfoInts axis_dilation_rates TFO_INIT_();
} TFO_NAMED_ TfoNnDepthwiseOptions;

#define TFO_NN_DEPTHWISE_FIELDS_                                                                   \
  (.field_count = 14, .strides = 1, .padding = "valid", .dilation_rate = 1, .depth_multiplier = 1, \
   .use_bias = true, .depthwise_initializer = TFO_GLOROT_UNIFORM,                                  \
   .pointwise_initializer = TFO_GLOROT_UNIFORM, .bias_initializer = TFO_ZEROS, .trainable = true,  \
   .axis_dilation_rates = {0})
#define TFO_NN_DEPTHWISE_DEFAULTS TFO_DEFAULTS_(TFO_NN_DEPTHWISE_FIELDS_)

/* Each channel by itself, with kernel[size, ..., channels, depth_multiplier] and a bias. */
TFO_API TfoOutput tfo_nn_depthwise_conv1d_with(TfoScope *scope, const char *name, TfoOutput x,
                                               int64_t size, const TfoNnDepthwiseOptions *options);
TFO_API TfoOutput tfo_nn_depthwise_conv2d_with(TfoScope *scope, const char *name, TfoOutput x,
                                               int64_t size, const TfoNnDepthwiseOptions *options);
#define tfo_nn_depthwise_conv1d(...)                                                       \
  TFO_NN_4_(tfo_nn_depthwise_conv1d_with, TfoNnDepthwiseOptions, TFO_NN_DEPTHWISE_FIELDS_, \
            __VA_ARGS__, )
#define tfo_nn_depthwise_conv2d(...)                                                       \
  TFO_NN_4_(tfo_nn_depthwise_conv2d_with, TfoNnDepthwiseOptions, TFO_NN_DEPTHWISE_FIELDS_, \
            __VA_ARGS__, )

/* The same with depthwise_kernel, and then pointwise_kernel and a bias. */
TFO_API TfoOutput tfo_nn_separable_conv1d_with(TfoScope *scope, const char *name, TfoOutput x,
                                               int64_t filters, int64_t size,
                                               const TfoNnDepthwiseOptions *options);
TFO_API TfoOutput tfo_nn_separable_conv2d_with(TfoScope *scope, const char *name, TfoOutput x,
                                               int64_t filters, int64_t size,
                                               const TfoNnDepthwiseOptions *options);
#define tfo_nn_separable_conv1d(...)                                                       \
  TFO_NN_5_(tfo_nn_separable_conv1d_with, TfoNnDepthwiseOptions, TFO_NN_DEPTHWISE_FIELDS_, \
            __VA_ARGS__, )
#define tfo_nn_separable_conv2d(...)                                                       \
  TFO_NN_5_(tfo_nn_separable_conv2d_with, TfoNnDepthwiseOptions, TFO_NN_DEPTHWISE_FIELDS_, \
            __VA_ARGS__, )

TFO_END_

#endif
