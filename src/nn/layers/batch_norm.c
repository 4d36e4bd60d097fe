#include "cluster/replicas.h"
#include "nn/layers/arrange.h"
#include "nn/layers/norm.h"

/* Keras adds this to the count of the places that a mask leaves. */
#define COUNT_EPSILON 1e-7

typedef struct BatchNorm {
  TfoScope *s;
  TfoOutput x;
  AxisSet channel_axis;
  int64_t channels;
  Affine affine;
  double epsilon;
  TfoOutput mask; /* with no op if there is none */
  bool training;

  /* Vectors. In training they are the batch's, and come with the result. */
  TfoOutput mean, variance;
} BatchNorm;

static TfoOutput across(const BatchNorm *norm, TfoOutput vector) {
  return weight_across(norm->s, vector, norm->x, &norm->channel_axis);
}

static TfoOutput channel_mean(const BatchNorm *norm, TfoOutput x) {
  TfoScope *s = norm->s;
  TfoOutput axes = axes_value(s, &norm->channel_axis, false);
  if (!norm->mask.op) return tfo_replica_mean(s, tfo_mean(s, x, axes));
  TfoOutput count = tfo_replica_sum(s, sum_of_all(s, as_dtype_of(s, norm->mask, x)));
  TfoOutput sum = tfo_replica_sum(s, tfo_sum(s, only_where(s, norm->mask, x), axes));
  return over(s, sum, shifted(s, COUNT_EPSILON, count));
}

static TfoOutput spelt_out(BatchNorm *norm) {
  TfoScope *s = norm->s;
  if (norm->training) norm->mean = channel_mean(norm, norm->x);
  TfoOutput deviations = minus(s, norm->x, across(norm, norm->mean));
  if (norm->training) norm->variance = channel_mean(norm, tfo_square(s, deviations));
  Affine affine = norm->affine;
  TfoOutput gain = tfo_rsqrt(s, shifted(s, norm->epsilon, norm->variance));
  affine.gamma = affine.gamma.op ? times(s, affine.gamma, gain) : gain;
  return affine_apply(s, affine, deviations, &norm->channel_axis);
}

static TfoOutput weight_or(const BatchNorm *norm, TfoOutput weight, float value) {
  TfoScope *s = norm->s;
  return weight.op ? weight : tfo_fill(s, tfo_i64s(s, TFO_INTS(norm->channels)), tfo_f32(s, value));
}

/* The fused op divides a variance by one less than the count, and Keras by the count. */
static TfoOutput without_correction(const BatchNorm *norm, TfoOutput variance) {
  TfoScope *s = norm->s;
  TfoOutput elements = tfo_cast(s, element_count(s, norm->x), TFO_FLOAT);
  return times(s, variance, one_minus(s, over(s, tfo_f32(s, (float)norm->channels), elements)));
}

static TfoOutput fused(BatchNorm *norm) {
  TfoScope *s = norm->s;
  bool has_four_axes = norm->channel_axis.rank == 4;
  TfoOutput images = norm->x;
  if (!has_four_axes)
    images = reshaped(s, images, EXTENTS(the_rest(), fixed(1), fixed(1), fixed(norm->channels)));
  if (norm->training) norm->mean = norm->variance = tfo_f32s(s, TFO_NO_FLOATS);
  TfoOutput gamma = weight_or(norm, norm->affine.gamma, 1);
  TfoFusedBatchNormV3Outputs result = tfo_fused_batch_norm_v3(
      s, images, gamma, weight_or(norm, norm->affine.beta, 0), norm->mean, norm->variance,
      .epsilon = (float)norm->epsilon, .is_training = norm->training);
  if (norm->training) {
    norm->mean = result.batch_mean;
    norm->variance = without_correction(norm, result.batch_variance);
  }
  return has_four_axes ? result.y : shaped_like(s, result.y, norm->x);
}

static TfoOutput normalized(BatchNorm *norm) {
  bool can_fuse = tfo_output_dtype(norm->x) == TFO_FLOAT && !norm->mask.op &&
                  norm->channel_axis.has[norm->channel_axis.rank - 1];
  bool needs_other_rows = norm->training && replica_rows(norm->s);
  return can_fuse && !needs_other_rows ? fused(norm) : spelt_out(norm);
}

/* The mask with an axis for the channels. */
static TfoOutput checked_mask(const Layer *layer, TfoOutput mask, TfoOutput x, int axis) {
  TfoShape shape = tfo_output_shape(x);
  int64_t dims[TFO_MAX_RANK];
  for (int i = 0; i < shape.rank - 1; i++) dims[i] = shape.dims[i + (i >= axis)];
  layer_operand(layer, mask, "mask", TFO_BOOL, (TfoShape){dims, shape.rank - 1});
  return with_axis(layer->s, mask, axis);
}

static TfoOutput moving_average(Layer layer, const char *name, int64_t channels,
                                TfoInitializer initializer) {
  layer.trainable = false;
  return layer_variable(&layer, name, TFO_SHAPE(channels), layer_initial(&layer, initializer, 0));
}

/* What an average moves towards. An empty batch's statistics are NaN, and would stay for good. */
static TfoOutput statistic_or_average(const BatchNorm *norm, TfoOutput statistic,
                                      TfoOutput average) {
  TfoScope *s = norm->s;
  if (shape_count(tfo_output_shape(norm->x)) > 0 || replica_rows(s)) return statistic;
  return tfo_select_v2(s, is_zero(s, element_count(s, norm->x)), tfo_var_read(s, average),
                       statistic);
}

OPTIONS_READER(read_options, TfoNnBatchNormOptions, TFO_NN_BATCH_NORM_DEFAULTS, 10, OPTION(mask));

TfoOutput tfo_nn_batch_norm_with(TfoScope *scope, const char *name, TfoOutput x,
                                 const TfoNnBatchNormOptions *given) {
  TfoNnBatchNormOptions o = TFO_NN_BATCH_NORM_DEFAULTS;
  Layer layer = layer_begin_named(scope, "tfo_nn_batch_norm", name, read_options(given, &o));
  TfoScope *s = layer.s;
  BatchNorm norm = {s, norm_input(&layer, x, 2, o.epsilon, o.trainable), .epsilon = o.epsilon};
  if (!(o.momentum >= 0 && o.momentum <= 1))
    layer_refuse(&layer, "'momentum' is %g, but must be from 0 to 1", o.momentum);
  if (!scope_ok(s)) return FAILED_OUTPUT;
  int axis = layer_axis(&layer, x, o.axis);
  norm.channel_axis.rank = tfo_output_shape(x).rank;
  norm.channel_axis.has[axis] = true;
  norm.channels = layer_width(&layer, x, "x", axis);
  norm.training = o.trainable && tfo_scope_is_training(s);
  if (o.mask.op) norm.mask = checked_mask(&layer, o.mask, x, axis);

  norm.affine = affine_weights(&layer, TFO_SHAPE(norm.channels), AFFINE_OPTIONS(o));
  TfoOutput mean = moving_average(layer, "moving_mean", norm.channels, TFO_ZEROS);
  TfoOutput variance = moving_average(layer, "moving_variance", norm.channels, TFO_ONES);
  if (!norm.training) {
    norm.mean = tfo_var_read(s, mean);
    norm.variance = tfo_var_read(s, variance);
  }
  TfoOutput y = normalized(&norm);
  if (norm.training && tfo_replica_index(s) == 0) {
    variable_move_average(s, mean, statistic_or_average(&norm, norm.mean, mean), o.momentum, y);
    variable_move_average(s, variance, statistic_or_average(&norm, norm.variance, variance),
                          o.momentum, y);
  }
  return layer_result(&layer, as_dtype_of(s, y, x));
}
