/* Biases and normalisation: ops that treat each channel apart. */
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

static bool channels_first(const Backward *b) {
  return attr_is(b, "data_format", "NCHW") || attr_is(b, "data_format", "NCDHW");
}

static TfoOutput channel_sum(TfoScope *s, const Backward *b, TfoOutput x) {
  const char *format = channels_first(b) ? "NCHW" : "NHWC";
  return as_dtype_of(s, tfo_bias_add_grad(s, widened(s, x), .data_format = format), x);
}

/* Repeats a value for each channel to the shape of `like`. BiasAdd on zeros would do, but Grappler
 * rewrites that as if the channels always came last. */
static TfoOutput by_channel(TfoScope *s, const Backward *b, TfoOutput values, TfoOutput like) {
  if (channels_first(b)) values = aligned_left(s, with_axis(s, values, 0), like);
  return tfo_broadcast_to(s, values, shape_of(s, like));
}

static void bias_add_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = b->dy[0];
  if (b->wanted[1]) b->dx[1] = channel_sum(s, b, b->dy[0]);
}

static void bias_add_grad_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = by_channel(s, b, b->dy[0], b->x[0]);
}

static void lrn_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "LRNGrad", b->dy[0], b->x[0], b->y[0]);
}

/* A batch, in the dtype of its statistics. */
typedef struct Batch {
  const Backward *b;
  TfoOutput x;
  TfoOutput count; /* of the elements in a channel */
} Batch;

static Batch batch_of(TfoScope *s, const Backward *b, TfoOutput x, TfoOutput scale) {
  TfoOutput count =
      tfo_floor_div(s, element_count(s, x), tfo_maximum(s, element_count(s, scale), tfo_i64(s, 1)));
  count = tfo_maximum(s, count, tfo_i64(s, 1)); /* the sums over an empty batch stay zero */
  return (Batch){b, as_dtype_of(s, x, scale), as_dtype_of(s, count, scale)};
}

static TfoOutput across(TfoScope *s, Batch batch, TfoOutput values) {
  return by_channel(s, batch.b, values, batch.x);
}

static TfoOutput channel_mean(TfoScope *s, Batch batch, TfoOutput x) {
  return over(s, channel_sum(s, batch.b, x), batch.count);
}

static TfoOutput centred(TfoScope *s, Batch batch, TfoOutput x) {
  return minus(s, x, across(s, batch, channel_mean(s, batch, x)));
}

static TfoOutput inverse_deviation(TfoScope *s, const Backward *b, TfoOutput variance) {
  return tfo_rsqrt(s, shifted(s, tfo_op_attr(b->op, "epsilon").f, variance));
}

/* In training, outputs 1 and 2 move the running mean and variance toward those of the batch, the
 * latter with Bessel's correction. */
static void running_statistics_grad(TfoScope *s, const Backward *b) {
  double rate = tfo_op_attr(b->op, "exponential_avg_factor").f;
  Batch batch = batch_of(s, b, b->x[0], b->x[1]);
  TfoOutput freedom = tfo_maximum(s, shifted(s, -1, batch.count), number(s, batch.count, 1));
  TfoOutput by_mean = across(s, batch, over(s, b->dy[1], batch.count));
  TfoOutput by_variance = times(s, across(s, batch, over(s, scaled(s, 2, b->dy[2]), freedom)),
                                centred(s, batch, batch.x));
  TfoOutput extra = scaled(s, rate, plus(s, by_mean, by_variance));
  b->dx[0] = plus(s, b->dx[0], as_dtype_of(s, extra, b->x[0]));
  if (rate == 1) return;
  b->dx[3] = scaled(s, 1 - rate, b->dy[1]);
  b->dx[4] = scaled(s, 1 - rate, b->dy[2]);
}

/* In inference, outputs 1 and 2 are the given statistics themselves. */
static void given_statistics_grad(TfoScope *s, const Backward *b) {
  TfoOutput r = inverse_deviation(s, b, b->x[4]), gain = times(s, b->x[1], r);
  b->dx[3] = minus(s, b->dy[1], times(s, gain, b->dx[2]));
  b->dx[4] = minus(s, b->dy[2], times(s, scaled(s, .5, times(s, gain, r)), b->dx[1]));
}

/* The CPU's fused kernel for inference takes channels last only. */
static void unfused_inference_grad(TfoScope *s, const Backward *b) {
  Batch batch = batch_of(s, b, b->x[0], b->x[1]);
  TfoOutput dy = as_dtype_of(s, b->dy[0], batch.x), r = inverse_deviation(s, b, b->x[4]);
  TfoOutput deviations = minus(s, batch.x, across(s, batch, b->x[3]));
  b->dx[0] = as_dtype_of(s, times(s, dy, across(s, batch, times(s, b->x[1], r))), b->x[0]);
  b->dx[1] = times(s, r, channel_sum(s, b, times(s, dy, deviations)));
  b->dx[2] = channel_sum(s, b, dy);
}

/* The reserved outputs only serve the fused gradient, whose own rule accounts for them. */
static void fused_kernel_grad(TfoScope *s, const Backward *b, bool training) {
  const TfoOutput *saved = training ? b->y + 3 : b->x + 3;
  TfoOp *op = b->output_count == 6
                  ? sibling_op(s, b, "FusedBatchNormGradV3",
                               TFO_OUTPUTS(b->dy[0], b->x[0], b->x[1], saved[0], saved[1], b->y[5]))
                  : sibling_op(s, b, "FusedBatchNormGradV2",
                               TFO_OUTPUTS(b->dy[0], b->x[0], b->x[1], saved[0], saved[1]));
  for (int i = 0; i < 3; i++) b->dx[i] = (TfoOutput){op, i};
  /* The kernel folds five axes into four, and leaves an empty batch so. */
  if (tfo_output_shape(b->x[0]).rank != 4 && may_be_empty(b->x[0])) {
    TfoOutput unshaped = tfo_placeholder_with_default(s, b->dx[0], TFO_UNKNOWN_SHAPE);
    b->dx[0] = tfo_reshape(s, unshaped, shape_of(s, b->x[0]));
  }
}

static void fused_batch_norm_grad(TfoScope *s, const Backward *b) {
  bool training = flag_of(b, "is_training");
  if (training || !channels_first(b)) {
    fused_kernel_grad(s, b, training);
  } else {
    unfused_inference_grad(s, b);
  }
  if (training && (backward_reached(b, 1) || backward_reached(b, 2))) running_statistics_grad(s, b);
  if (!training && (b->wanted[3] || b->wanted[4])) given_statistics_grad(s, b);
}

/* What is left of v once the batch's mean and variance have followed it; `unit` is the normalised
 * batch. */
static TfoOutput residual(TfoScope *s, Batch batch, TfoOutput unit, TfoOutput v) {
  TfoOutput along = across(s, batch, channel_mean(s, batch, times(s, v, unit)));
  return minus(s, centred(s, batch, v), times(s, unit, along));
}

/* With r the inverse deviation, the op maps (g, x, scale) to
 * (scale r residual(g), sum(g unit), sum(g)). Here `a` is the gradient of the first of those. */
static void training_grad_grad(TfoScope *s, const Backward *b, Batch batch, TfoOutput g,
                               TfoOutput a) {
  TfoOutput deviations = centred(s, batch, batch.x), d_scale = across(s, batch, b->dy[1]);
  TfoOutput r = inverse_deviation(s, b, channel_mean(s, batch, tfo_square(s, deviations)));
  TfoOutput unit = times(s, deviations, across(s, batch, r));
  TfoOutput gain = across(s, batch, times(s, b->x[2], r));
  TfoOutput overlap = channel_sum(s, b, times(s, a, residual(s, batch, unit, g)));
  b->dx[0] = plus(s, times(s, gain, residual(s, batch, unit, a)),
                  plus(s, times(s, d_scale, unit), across(s, batch, b->dy[2])));
  b->dx[2] = times(s, r, overlap);

  TfoOutput g_along = across(s, batch, channel_mean(s, batch, times(s, g, unit)));
  TfoOutput a_along = across(s, batch, channel_mean(s, batch, times(s, a, unit)));
  TfoOutput d_unit = minus(s, times(s, d_scale, g),
                           times(s, gain, plus(s, times(s, a, g_along), times(s, g, a_along))));
  TfoOutput by_r = times(s, times(s, gain, unit), across(s, batch, over(s, overlap, batch.count)));
  b->dx[1] = times(s, across(s, batch, r), minus(s, residual(s, batch, unit, d_unit), by_r));
}

/* Here the op maps (g, x, scale, mean, variance) to (scale r g, sum(g unit), sum(g)). */
static void inference_grad_grad(TfoScope *s, const Backward *b, Batch batch, TfoOutput g,
                                TfoOutput a) {
  TfoOutput scale = b->x[2], r = inverse_deviation(s, b, b->x[4]);
  TfoOutput weight = across(s, batch, times(s, b->dy[1], r));
  TfoOutput deviations = minus(s, batch.x, across(s, batch, b->x[3]));
  b->dx[0] = plus(s, times(s, across(s, batch, times(s, scale, r)), a),
                  plus(s, times(s, weight, deviations), across(s, batch, b->dy[2])));
  b->dx[1] = times(s, weight, g);
  b->dx[2] = times(s, r, channel_sum(s, b, times(s, a, g)));
  b->dx[3] = tfo_neg(s, channel_sum(s, b, b->dx[1]));
  b->dx[4] = times(s, scaled(s, -.5, tfo_square(s, r)),
                   plus(s, times(s, scale, b->dx[2]), times(s, b->dy[1], b->y[1])));
}

static void fused_batch_norm_grad_grad(TfoScope *s, const Backward *b) {
  Batch batch = batch_of(s, b, b->x[1], b->x[2]);
  TfoOutput g = as_dtype_of(s, b->x[0], batch.x), a = as_dtype_of(s, b->dy[0], batch.x);
  (flag_of(b, "is_training") ? training_grad_grad : inference_grad_grad)(s, b, batch, g, a);
  for (int i = 0; i < 2; i++) b->dx[i] = as_dtype_of(s, b->dx[i], b->x[i]);
}

static void global_normalization_grad(TfoScope *s, const Backward *b) {
  bool has_scale = flag_of(b, "scale_after_normalization");
  TfoOutput r = tfo_rsqrt(s, shifted(s, tfo_op_attr(b->op, "variance_epsilon").f, b->x[2]));
  TfoOutput gain = has_scale ? times(s, r, b->x[4]) : r;
  TfoOutput overlap = channel_sum(s, b, times(s, b->dy[0], minus(s, b->x[0], b->x[1])));
  b->dx[0] = times(s, b->dy[0], gain);
  b->dx[1] = tfo_neg(s, channel_sum(s, b, b->dx[0]));
  b->dx[2] = times(s, scaled(s, -.5, times(s, gain, tfo_square(s, r))), overlap);
  b->dx[3] = channel_sum(s, b, b->dy[0]);
  if (has_scale) b->dx[4] = times(s, r, overlap);
}

const RuleRow normalization_rules[] = {
    {"BatchNormWithGlobalNormalization", global_normalization_grad},
    {"BiasAdd", bias_add_grad},
    {"BiasAddGrad", bias_add_grad_grad},
    {"BiasAddV1", bias_add_grad},
    {"FusedBatchNorm", fused_batch_norm_grad},
    {"FusedBatchNormGrad", fused_batch_norm_grad_grad},
    {"FusedBatchNormGradV2", fused_batch_norm_grad_grad},
    {"FusedBatchNormGradV3", fused_batch_norm_grad_grad},
    {"FusedBatchNormV2", fused_batch_norm_grad},
    {"FusedBatchNormV3", fused_batch_norm_grad},
    {"LRN", lrn_grad},
    {NULL, NULL},
};
