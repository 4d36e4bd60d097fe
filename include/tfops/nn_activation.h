/* The functions of keras.activations, on floating values of any shape. */
#ifndef TFOPS_NN_ACTIVATION_H
#define TFOPS_NN_ACTIVATION_H

#include <tfops/nn.h>

TFO_BEGIN_

TFO_API TfoOutput tfo_nn_relu6(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_nn_selu(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_nn_silu(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_nn_hard_silu(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_nn_mish(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_nn_sigmoid(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_nn_hard_sigmoid(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_nn_log_sigmoid(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_nn_tanh(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_nn_hard_tanh(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_nn_softplus(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_nn_softsign(TfoScope *scope, TfoOutput x);

typedef struct TfoNnReluOptions {
  int field_count TFO_INIT_(4);
  double negative_slope TFO_INIT_(); /* the slope below the threshold */
  double max_value TFO_INIT_(TFO_INFINITY_);
  double threshold TFO_INIT_();
} TFO_NAMED_ TfoNnReluOptions;

#define TFO_NN_RELU_FIELDS_ (.field_count = 4, .max_value = TFO_INFINITY_, .threshold = 0)
#define TFO_NN_RELU_DEFAULTS TFO_DEFAULTS_(TFO_NN_RELU_FIELDS_)

/* max(x, 0), by default. */
TFO_API TfoOutput tfo_nn_relu_with(TfoScope *scope, TfoOutput x, const TfoNnReluOptions *options);
#define tfo_nn_relu(...) \
  TFO_NN_2_(tfo_nn_relu_with, TfoNnReluOptions, TFO_NN_RELU_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnLeakyReluOptions {
  int field_count TFO_INIT_(2);
  double negative_slope TFO_INIT_(0.2);
} TFO_NAMED_ TfoNnLeakyReluOptions;

#define TFO_NN_LEAKY_RELU_FIELDS_ (.field_count = 2, .negative_slope = 0.2)
#define TFO_NN_LEAKY_RELU_DEFAULTS TFO_DEFAULTS_(TFO_NN_LEAKY_RELU_FIELDS_)

/* The default is that of Keras's function. Its layer LeakyReLU has 0.3. */
TFO_API TfoOutput tfo_nn_leaky_relu_with(TfoScope *scope, TfoOutput x,
                                         const TfoNnLeakyReluOptions *options);
#define tfo_nn_leaky_relu(...) \
  TFO_NN_2_(tfo_nn_leaky_relu_with, TfoNnLeakyReluOptions, TFO_NN_LEAKY_RELU_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnPreluOptions {
  int field_count TFO_INIT_(4);
  TfoInitializer alpha_initializer TFO_INIT_(TFO_ZEROS);
  TfoInts shared_axes TFO_INIT_(); /* along these, elements have one slope */
  bool trainable TFO_INIT_(true);
} TFO_NAMED_ TfoNnPreluOptions;

#define TFO_NN_PRELU_FIELDS_ (.field_count = 4, .alpha_initializer = TFO_ZEROS, .trainable = true)
#define TFO_NN_PRELU_DEFAULTS TFO_DEFAULTS_(TFO_NN_PRELU_FIELDS_)

/* A leaky ReLU whose slopes are the weight `alpha`, one for each element of an example. */
TFO_API TfoOutput tfo_nn_prelu_with(TfoScope *scope, const char *name, TfoOutput x,
                                    const TfoNnPreluOptions *options);
#define tfo_nn_prelu(...) \
  TFO_NN_3_(tfo_nn_prelu_with, TfoNnPreluOptions, TFO_NN_PRELU_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnEluOptions {
  int field_count TFO_INIT_(2);
  double alpha TFO_INIT_(1);
} TFO_NAMED_ TfoNnEluOptions;

#define TFO_NN_ELU_FIELDS_ (.field_count = 2, .alpha = 1)
#define TFO_NN_ELU_DEFAULTS TFO_DEFAULTS_(TFO_NN_ELU_FIELDS_)

/* Below zero, alpha (exp(x) - 1) and alpha (exp(x / alpha) - 1). */
TFO_API TfoOutput tfo_nn_elu_with(TfoScope *scope, TfoOutput x, const TfoNnEluOptions *options);
TFO_API TfoOutput tfo_nn_celu_with(TfoScope *scope, TfoOutput x, const TfoNnEluOptions *options);
#define tfo_nn_elu(...) \
  TFO_NN_2_(tfo_nn_elu_with, TfoNnEluOptions, TFO_NN_ELU_FIELDS_, __VA_ARGS__, )
#define tfo_nn_celu(...) \
  TFO_NN_2_(tfo_nn_celu_with, TfoNnEluOptions, TFO_NN_ELU_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnGeluOptions {
  int field_count TFO_INIT_(2);
  bool approximate TFO_INIT_(); /* the form with tanh, which GPT-2 has */
} TFO_NAMED_ TfoNnGeluOptions;

#define TFO_NN_GELU_FIELDS_ (.field_count = 2, .approximate = false)
#define TFO_NN_GELU_DEFAULTS TFO_DEFAULTS_(TFO_NN_GELU_FIELDS_)

/* x times the normal distribution function of x. */
TFO_API TfoOutput tfo_nn_gelu_with(TfoScope *scope, TfoOutput x, const TfoNnGeluOptions *options);
#define tfo_nn_gelu(...) \
  TFO_NN_2_(tfo_nn_gelu_with, TfoNnGeluOptions, TFO_NN_GELU_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnSoftmaxOptions {
  int field_count TFO_INIT_(3);
  int64_t axis TFO_INIT_(-1);
  TfoOutput mask TFO_INIT_(); /* bools that broadcast to x; where false, the probability is 0 */
} TFO_NAMED_ TfoNnSoftmaxOptions;

#define TFO_NN_SOFTMAX_FIELDS_ (.field_count = 3, .axis = -1, .mask = {0})
#define TFO_NN_SOFTMAX_DEFAULTS TFO_DEFAULTS_(TFO_NN_SOFTMAX_FIELDS_)

/* Probabilities along the axis, and their logarithms. */
TFO_API TfoOutput tfo_nn_softmax_with(TfoScope *scope, TfoOutput x,
                                      const TfoNnSoftmaxOptions *options);
TFO_API TfoOutput tfo_nn_log_softmax_with(TfoScope *scope, TfoOutput x,
                                          const TfoNnSoftmaxOptions *options);
#define tfo_nn_softmax(...) \
  TFO_NN_2_(tfo_nn_softmax_with, TfoNnSoftmaxOptions, TFO_NN_SOFTMAX_FIELDS_, __VA_ARGS__, )
#define tfo_nn_log_softmax(...) \
  TFO_NN_2_(tfo_nn_log_softmax_with, TfoNnSoftmaxOptions, TFO_NN_SOFTMAX_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnGluOptions {
  int field_count TFO_INIT_(2);
  int64_t axis TFO_INIT_(-1);
} TFO_NAMED_ TfoNnGluOptions;

#define TFO_NN_GLU_FIELDS_ (.field_count = 2, .axis = -1)
#define TFO_NN_GLU_DEFAULTS TFO_DEFAULTS_(TFO_NN_GLU_FIELDS_)

/* The first half of the axis times the sigmoid of the second. */
TFO_API TfoOutput tfo_nn_glu_with(TfoScope *scope, TfoOutput x, const TfoNnGluOptions *options);
#define tfo_nn_glu(...) \
  TFO_NN_2_(tfo_nn_glu_with, TfoNnGluOptions, TFO_NN_GLU_FIELDS_, __VA_ARGS__, )

TFO_END_

#endif
