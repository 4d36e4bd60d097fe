#include <math.h>
#include <tfops/nn_activation.h>

#include "expr/shortcut.h"
#include "nn/layers/arrange.h"
#include "nn/layers/layer.h"

/* The scope, which has failed unless the options could be read and x is floating. */
static TfoScope *checked(TfoScope *s, const char *call, TfoOutput x, TfoError *options_error) {
  Layer layer = layer_begin(s, call, options_error);
  layer_input(&layer, x, "x", ANY_RANK, TFO_MAX_RANK);
  return s;
}

TfoOutput tfo_nn_relu6(TfoScope *s, TfoOutput x) {
  return tfo_relu6(checked(s, __func__, x, NULL), x);
}

TfoOutput tfo_nn_selu(TfoScope *s, TfoOutput x) {
  return tfo_selu(checked(s, __func__, x, NULL), x);
}

TfoOutput tfo_nn_sigmoid(TfoScope *s, TfoOutput x) {
  return tfo_sigmoid(checked(s, __func__, x, NULL), x);
}

TfoOutput tfo_nn_tanh(TfoScope *s, TfoOutput x) {
  return tfo_tanh(checked(s, __func__, x, NULL), x);
}

TfoOutput tfo_nn_softplus(TfoScope *s, TfoOutput x) {
  return tfo_softplus(checked(s, __func__, x, NULL), x);
}

TfoOutput tfo_nn_softsign(TfoScope *s, TfoOutput x) {
  return tfo_softsign(checked(s, __func__, x, NULL), x);
}

TfoOutput tfo_nn_silu(TfoScope *s, TfoOutput x) {
  return times(s, x, tfo_sigmoid(checked(s, __func__, x, NULL), x));
}

TfoOutput tfo_nn_mish(TfoScope *s, TfoOutput x) {
  return times(s, x, tfo_tanh(s, tfo_softplus(checked(s, __func__, x, NULL), x)));
}

TfoOutput tfo_nn_log_sigmoid(TfoScope *s, TfoOutput x) {
  return tfo_neg(s, tfo_softplus(s, tfo_neg(checked(s, __func__, x, NULL), x)));
}

static TfoOutput ramp(TfoScope *s, TfoOutput x) {
  return scaled(s, 1. / 6, tfo_relu6(s, shifted(s, 3, x)));
}

TfoOutput tfo_nn_hard_sigmoid(TfoScope *s, TfoOutput x) {
  return ramp(checked(s, __func__, x, NULL), x);
}

TfoOutput tfo_nn_hard_silu(TfoScope *s, TfoOutput x) {
  return times(s, x, ramp(checked(s, __func__, x, NULL), x));
}

TfoOutput tfo_nn_hard_tanh(TfoScope *s, TfoOutput x) {
  TfoOutput below = tfo_minimum(s, x, number(checked(s, __func__, x, NULL), x, 1));
  return tfo_maximum(s, below, number(s, x, -1));
}

/* How far x lies below a threshold, as a negative number. */
static TfoOutput shortfall(TfoScope *s, TfoOutput x, double threshold) {
  return tfo_neg(s, tfo_relu(s, minus(s, number(s, x, threshold), x)));
}

OPTIONS_READER(read_relu_options, TfoNnReluOptions, TFO_NN_RELU_DEFAULTS, 4, OPTION(threshold));

TfoOutput tfo_nn_relu_with(TfoScope *s, TfoOutput x, const TfoNnReluOptions *given) {
  TfoNnReluOptions o;
  Layer layer = layer_begin(s, "tfo_nn_relu", read_relu_options(given, &o));
  if (!layer_input(&layer, x, "x", ANY_RANK, TFO_MAX_RANK) ||
      !layer_number(&layer, "negative_slope", o.negative_slope, 0) ||
      !layer_number(&layer, "threshold", o.threshold, 0))
    return FAILED_OUTPUT;
  bool has_max = o.max_value != INFINITY;
  if (has_max) layer_number(&layer, "max_value", o.max_value, 0);
  TfoOutput y = o.threshold == 0 ? tfo_relu(s, x)
                                 : only_where(s, tfo_greater(s, x, number(s, x, o.threshold)), x);
  if (has_max) y = tfo_minimum(s, y, number(s, x, o.max_value));
  if (o.negative_slope == 0) return y;
  return plus(s, y, scaled(s, o.negative_slope, shortfall(s, x, o.threshold)));
}

OPTIONS_READER(read_leaky_options, TfoNnLeakyReluOptions, TFO_NN_LEAKY_RELU_DEFAULTS, 2,
               OPTION(negative_slope));

TfoOutput tfo_nn_leaky_relu_with(TfoScope *s, TfoOutput x, const TfoNnLeakyReluOptions *given) {
  TfoNnLeakyReluOptions o;
  Layer layer = layer_begin(s, "tfo_nn_leaky_relu", read_leaky_options(given, &o));
  if (!layer_input(&layer, x, "x", ANY_RANK, TFO_MAX_RANK) ||
      !layer_number(&layer, "negative_slope", o.negative_slope, 0))
    return FAILED_OUTPUT;
  return tfo_leaky_relu(s, x, .alpha = (float)o.negative_slope);
}

OPTIONS_READER(read_prelu_options, TfoNnPreluOptions, TFO_NN_PRELU_DEFAULTS, 4, OPTION(trainable));

TfoOutput tfo_nn_prelu_with(TfoScope *scope, const char *name, TfoOutput x,
                            const TfoNnPreluOptions *given) {
  TfoNnPreluOptions o;
  Layer layer = layer_begin_named(scope, "tfo_nn_prelu", name, read_prelu_options(given, &o));
  if (!layer_input(&layer, x, "x", 1, TFO_MAX_RANK)) return FAILED_OUTPUT;
  layer.trainable = o.trainable;
  TfoScope *s = layer.s;
  int64_t dims[TFO_MAX_RANK] = {0};
  int rank = tfo_output_shape(x).rank;
  if (o.shared_axes.count && !o.shared_axes.data)
    layer_refuse(&layer, "the list 'shared_axes' is NULL");
  for (size_t i = 0; o.shared_axes.data && i < o.shared_axes.count; i++)
    dims[layer_axis(&layer, x, o.shared_axes.data[i])] = 1;
  for (int i = 1; i < rank; i++)
    if (!dims[i]) dims[i] = layer_width(&layer, x, "x", i);
  TfoOutput alpha = layer_weight(&layer, "alpha", (TfoShape){dims + 1, rank - 1},
                                 layer_initial(&layer, o.alpha_initializer, 0));
  TfoOutput below = times(s, alpha, shortfall(s, x, 0));
  return plus(s, tfo_relu(s, x), below);
}

OPTIONS_READER(read_elu_options, TfoNnEluOptions, TFO_NN_ELU_DEFAULTS, 2, OPTION(alpha));

TfoOutput tfo_nn_elu_with(TfoScope *s, TfoOutput x, const TfoNnEluOptions *given) {
  TfoNnEluOptions o;
  Layer layer = layer_begin(s, "tfo_nn_elu", read_elu_options(given, &o));
  if (!layer_input(&layer, x, "x", ANY_RANK, TFO_MAX_RANK) ||
      !layer_number(&layer, "alpha", o.alpha, -INFINITY))
    return FAILED_OUTPUT;
  TfoOutput y = tfo_elu(s, x);
  if (o.alpha == 1) return y;
  TfoOutput is_above = tfo_greater(s, x, number(s, x, 0));
  return tfo_select_v2(s, is_above, y, scaled(s, o.alpha, y));
}

TfoOutput tfo_nn_celu_with(TfoScope *s, TfoOutput x, const TfoNnEluOptions *given) {
  TfoNnEluOptions o;
  Layer layer = layer_begin(s, "tfo_nn_celu", read_elu_options(given, &o));
  if (!layer_input(&layer, x, "x", ANY_RANK, TFO_MAX_RANK)) return FAILED_OUTPUT;
  if (!isfinite(o.alpha) || o.alpha <= 0)
    layer_refuse(&layer, "'alpha' is %g, but must be finite and above 0", o.alpha);
  return o.alpha == 1 ? tfo_elu(s, x) : scaled(s, o.alpha, tfo_elu(s, scaled(s, 1 / o.alpha, x)));
}

OPTIONS_READER(read_gelu_options, TfoNnGeluOptions, TFO_NN_GELU_DEFAULTS, 2, OPTION(approximate));

TfoOutput tfo_nn_gelu_with(TfoScope *s, TfoOutput x, const TfoNnGeluOptions *given) {
  TfoNnGeluOptions o;
  if (!scope_ok(checked(s, "tfo_nn_gelu", x, read_gelu_options(given, &o)))) return FAILED_OUTPUT;
  TfoOutput curve =
      o.approximate
          ? tfo_tanh(s,
                     times(s, x, shifted(s, GELU_SLOPE, scaled(s, GELU_CUBIC, tfo_square(s, x)))))
          : tfo_erf(s, scaled(s, M_SQRT1_2, x));
  TfoOutput chance = scaled(s, .5, shifted(s, 1, curve));
  return with_shortcut(s, o.approximate ? SHORTCUT_GELU_TANH : SHORTCUT_GELU,
                       TFO_OUTPUTS(times(s, x, chance), x, chance));
}

OPTIONS_READER(read_softmax_options, TfoNnSoftmaxOptions, TFO_NN_SOFTMAX_DEFAULTS, 3, OPTION(mask));

static TfoOutput softmax(TfoScope *s, const char *call, bool is_log, TfoOutput x,
                         const TfoNnSoftmaxOptions *given) {
  TfoNnSoftmaxOptions o = TFO_NN_SOFTMAX_DEFAULTS;
  Layer layer = layer_begin(s, call, read_softmax_options(given, &o));
  TfoShape shape = tfo_output_shape(x);
  bool is_unranked = shape.rank < 0 && o.axis == -1;
  if (!layer_input(&layer, x, "x", is_unranked ? ANY_RANK : 1, TFO_MAX_RANK) ||
      (o.mask.op && !layer_mask(&layer, o.mask, "mask", shape)))
    return FAILED_OUTPUT;
  int last = shape.rank - 1, axis = is_unranked ? last : layer_axis(&layer, x, o.axis);
  if (o.mask.op)
    x = tfo_select_v2(s, o.mask, x, number(s, x, layer.dtype == TFO_HALF ? -3e4 : -1e9));
  x = swapped(s, x, axis, last);
  TfoOutput y = swapped(s, is_log ? tfo_log_softmax(s, x) : tfo_softmax(s, x), axis, last);
  return o.mask.op && !is_log ? only_where(s, o.mask, y) : y;
}

TfoOutput tfo_nn_softmax_with(TfoScope *s, TfoOutput x, const TfoNnSoftmaxOptions *options) {
  return softmax(s, "tfo_nn_softmax", false, x, options);
}

TfoOutput tfo_nn_log_softmax_with(TfoScope *s, TfoOutput x, const TfoNnSoftmaxOptions *options) {
  return softmax(s, "tfo_nn_log_softmax", true, x, options);
}

OPTIONS_READER(read_glu_options, TfoNnGluOptions, TFO_NN_GLU_DEFAULTS, 2, OPTION(axis));

TfoOutput tfo_nn_glu_with(TfoScope *s, TfoOutput x, const TfoNnGluOptions *given) {
  TfoNnGluOptions o;
  Layer layer = layer_begin(s, "tfo_nn_glu", read_glu_options(given, &o));
  if (!layer_input(&layer, x, "x", 1, TFO_MAX_RANK)) return FAILED_OUTPUT;
  int axis = layer_axis(&layer, x, o.axis);
  if (known_dim(x, axis) % 2 == 1)
    layer_refuse(&layer, "'x' has the shape %s, but the size of axis %d must be even",
                 shape_text(tfo_output_shape(x)).text, axis);
  TfoOutputs halves = tfo_split(s, tfo_i32(s, axis), x, 2);
  return times(s, tfo_at(halves, 0), tfo_sigmoid(s, tfo_at(halves, 1)));
}
