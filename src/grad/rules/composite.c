/* Ops whose result plainer ops also give. Each rule builds those, and takes their gradient. */
#include <math.h>

#include "grad/reverse_pass.h"
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

enum { MAX_INPUTS = 4 };

/* Builds the op's one result from `x`, which stands for its inputs. */
typedef TfoOutput (*Equivalent)(TfoScope *s, const Backward *b, const TfoOutput *x);

/* Each input gets a value of its own, since one may be computed from another. */
static void through(TfoScope *s, const Backward *b, Equivalent build) {
  TfoOutput x[MAX_INPUTS], wanted[MAX_INPUTS] = {0};
  Gradient gradients[MAX_INPUTS];
  for (size_t i = 0; i < b->input_count; i++) {
    x[i] = b->x[i];
    if (b->wanted[i]) x[i] = wanted[i] = tfo_identity(s, x[i]);
  }
  TfoOutput y = build(s, b, x);
  pass_run(s, b, TFO_OUTPUTS(y), b->dy, (TfoOutputs){wanted, b->input_count}, gradients);
  for (size_t i = 0; i < b->input_count; i++) backward_add(b, i, gradients[i]);
}

static TfoOutput conv(TfoScope *s, const Backward *b, const TfoOutput *x) {
  TfoInts strides = tfo_op_attr(b->op, "strides").ints;
  TfoInts dilations = tfo_op_attr(b->op, "dilations").ints;
  static const int64_t ones[] = {1, 1, 1, 1, 1};
  if (!dilations.count) dilations = (TfoInts){ones, strides.count == 5 ? 5 : 4};
  const char *padding = tfo_op_attr(b->op, "padding").string;
  bool is_first = attr_is(b, "data_format", "CHANNELS_FIRST");
  int batch_dims = (int)tfo_op_attr(b->op, "batch_dims").i;
  TfoOutput images = x[0];
  if (batch_dims != 1) {
    TfoOutput shape = shape_of(s, images),
              batch = product_of(s, span_of(s, shape, 0, 0, batch_dims));
    images = tfo_reshape(
        s, images, joined(s, vector_of(s, batch), span_of(s, shape, 0, batch_dims, TO_THE_END)));
  }
  TfoOutput y =
      strides.count == 5
          ? tfo_conv3d(s, images, x[1], strides, padding,
                       .data_format = is_first ? "NCDHW" : "NDHWC", .dilations = dilations)
          : tfo_conv2d(s, images, x[1], strides, padding, .data_format = is_first ? "NCHW" : "NHWC",
                       .dilations = dilations,
                       .explicit_paddings = tfo_op_attr(b->op, "explicit_paddings").ints);
  return batch_dims == 1 ? y : shaped_like(s, y, b->y[0]);
}

/* `x` is the paddings and the filter. */
static TfoOutput padded_conv(TfoScope *s, const Backward *b, TfoOutput images, const TfoOutput *x) {
  return sibling(s, b, "Conv2D", sibling(s, b, "MirrorPad", images, x[0]), x[1]);
}

static TfoOutput fused_pad_conv(TfoScope *s, const Backward *b, const TfoOutput *x) {
  return padded_conv(s, b, x[0], x + 1);
}

static TfoOutput fused_resize_conv(TfoScope *s, const Backward *b, const TfoOutput *x) {
  TfoOutput images =
      tfo_resize_bilinear(s, x[0], x[1], .align_corners = flag_of(b, "resize_align_corners"));
  return padded_conv(s, b, as_dtype_of(s, images, x[0]), x + 2);
}

/* For each channel, the sum over those within the op's radius. */
static TfoOutput nearby_sums(TfoScope *s, const Backward *b, TfoOutput x) {
  TfoOutput channels = counting(s, as_dtype(s, dim_of(s, x, 3), TFO_INT64));
  TfoOutput distances = tfo_abs(s, minus(s, with_axis(s, channels, 1), channels));
  TfoOutput is_near =
      tfo_less_equal(s, distances, tfo_i64(s, tfo_op_attr(b->op, "depth_radius").i));
  return tfo_einsum(s, TFO_OUTPUTS(x, as_dtype_of(s, is_near, x)), "bhwc,cd->bhwd");
}

static TfoOutput lrn_adjoint(TfoScope *s, const Backward *b, const TfoOutput *x) {
  double alpha = tfo_op_attr(b->op, "alpha").f, beta = tfo_op_attr(b->op, "beta").f;
  TfoOutput dy = widened(s, x[0]), image = widened(s, x[1]), result = widened(s, x[2]);
  TfoOutput norm = shifted(s, tfo_op_attr(b->op, "bias").f,
                           scaled(s, alpha, nearby_sums(s, b, tfo_square(s, image))));
  TfoOutput direct = times(s, dy, tfo_pow(s, norm, number(s, norm, -beta)));
  TfoOutput by_norm = times(s, image, nearby_sums(s, b, over(s, times(s, dy, result), norm)));
  return as_dtype_of(s, minus(s, direct, scaled(s, 2 * alpha * beta, by_norm)), x[0]);
}

static TfoOutput least_channel(TfoScope *s, TfoOutput images) {
  return tfo_min(s, images, tfo_i32(s, -1), .keep_dims = true);
}

/* Adding a number to all channels adds it to the result, so each pixel is first made positive. */
static TfoOutput adjusted_hue(TfoScope *s, const Backward *b, const TfoOutput *x) {
  (void)b;
  TfoOutput images = widened(s, x[0]), last = tfo_i32(s, -1);
  TfoOutput lift = one_minus(s, tfo_stop_gradient(s, least_channel(s, images)));
  TfoOutput hsv = tfo_rgb_to_hsv(s, plus(s, images, lift));
  TfoOutput hue = tfo_floor_mod(s, plus(s, span_of(s, hsv, -1, 0, 1), x[1]), number(s, hsv, 1));
  hsv = tfo_concat_v2(s, TFO_OUTPUTS(hue, span_of(s, hsv, -1, 1, TO_THE_END)), last);
  return as_dtype_of(s, minus(s, tfo_hsv_to_rgb(s, hsv), lift), x[0]);
}

/* Each channel's distance from the largest is scaled, at most until the least channel is zero. */
static TfoOutput adjusted_saturation(TfoScope *s, const Backward *b, const TfoOutput *x) {
  (void)b;
  TfoOutput images = widened(s, x[0]), zero = number(s, images, 0);
  TfoOutput value = tfo_max(s, images, tfo_i32(s, -1), .keep_dims = true);
  TfoOutput range = minus(s, value, least_channel(s, images)), scale = tfo_maximum(s, x[1], zero);
  TfoOutput is_full = tfo_greater(s, times(s, scale, range), value);
  TfoOutput factor = tfo_select_v2(s, is_full, tfo_div_no_nan(s, value, range), scale);
  factor = only_where(s, tfo_greater(s, value, zero), factor);
  return as_dtype_of(s, minus(s, value, times(s, factor, minus(s, value, images))), x[0]);
}

/* Frames under a periodic Hann window, padded to a power of two. */
static TfoOutput spectrogram(TfoScope *s, const Backward *b, const TfoOutput *x) {
  int64_t size = tfo_op_attr(b->op, "window_size").i, padded = 1;
  while (padded < size) padded *= 2;
  TfoOutput taps = counting(s, tfo_i32(s, (int32_t)size));
  TfoOutput starts =
      scaled(s, (double)tfo_op_attr(b->op, "stride").i, counting(s, dim_of(s, b->y[0], 1)));
  TfoOutput sound = tfo_transpose(s, x[0], tfo_i32s(s, TFO_INTS(1, 0)));
  TfoOutput frames = tfo_gather_v2(s, sound, plus(s, with_axis(s, starts, 1), taps), tfo_i32(s, 1));
  TfoOutput window =
      tfo_square(s, tfo_sin(s, scaled(s, M_PI / (double)size, as_dtype_of(s, taps, sound))));
  TfoOutput padding =
      tfo_constant(s, TFO_INT64, TFO_SHAPE(3, 2), (int64_t[]){0, 0, 0, 0, 0, padded - size});
  TfoOutput bins =
      tfo_rfft(s, tfo_pad(s, times(s, frames, window), padding), tfo_i32s(s, TFO_INTS(padded)));
  if (!flag_of(b, "magnitude_squared")) return tfo_complex_abs(s, bins);
  return plus(s, tfo_square(s, tfo_real(s, bins)), tfo_square(s, tfo_imag(s, bins)));
}

#define RULE_THROUGH(equivalent) \
  static void equivalent##_grad(TfoScope *s, const Backward *b) { through(s, b, equivalent); }

RULE_THROUGH(adjusted_hue)
RULE_THROUGH(adjusted_saturation)
RULE_THROUGH(conv)
RULE_THROUGH(fused_pad_conv)
RULE_THROUGH(fused_resize_conv)
RULE_THROUGH(lrn_adjoint)
RULE_THROUGH(spectrogram)

const RuleRow composite_rules[] = {
    {"AdjustHue", adjusted_hue_grad},        {"AdjustSaturation", adjusted_saturation_grad},
    {"AudioSpectrogram", spectrogram_grad},  {"Conv", conv_grad},
    {"FusedPadConv2D", fused_pad_conv_grad}, {"FusedResizeAndPadConv2D", fused_resize_conv_grad},
    {"LRNGrad", lrn_adjoint_grad},           {NULL, NULL},
};
