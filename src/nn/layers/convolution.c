/* Convolutions: plain, transposed, depthwise and separable. */
#include <tfops/nn_conv.h>

#include "nn/layers/arrange.h"
#include "nn/layers/window.h"

typedef struct Convolution {
  Layer layer;
  Window window;
  int64_t channels;
} Convolution;

/* The options that every kind has under the same names. */
typedef struct WindowOptions {
  int64_t strides, dilation_rate;
  const char *padding;
  TfoInts axis_sizes, axis_strides, axis_dilation_rates;
  bool trainable;
} WindowOptions;

#define WINDOW_OPTIONS(o)                                                                         \
  ((WindowOptions){(o).strides, (o).dilation_rate, (o).padding, (o).axis_sizes, (o).axis_strides, \
                   (o).axis_dilation_rates, (o).trainable})

static bool exceeds_one(PerAxis numbers) {
  return numbers.at[0] > 1 || numbers.at[1] > 1 || numbers.at[2] > 1;
}

static bool convolution_check(Convolution *c, TfoOutput x, int64_t size, WindowOptions o,
                              bool may_be_causal) {
  Layer *layer = &c->layer;
  Window *w = &c->window;
  if (!layer_input(layer, x, "x", w->axes + 2, w->axes + 2)) return false;
  layer->trainable = o.trainable;
  c->channels = layer_width(layer, x, "x", -1);
  w->sizes = per_axis(layer, w->axes, (AxisArgument){"size", size, "axis_sizes", o.axis_sizes}, 1);
  w->strides = per_axis(layer, w->axes,
                        (AxisArgument){"strides", o.strides, "axis_strides", o.axis_strides}, 1);
  w->dilations = per_axis(layer, w->axes,
                          (AxisArgument){"dilation_rate", o.dilation_rate, "axis_dilation_rates",
                                         o.axis_dilation_rates},
                          1);
  w->padding = padding_named(layer, o.padding,
                             may_be_causal && w->axes == 1 ? PADDING_CAUSAL : PADDING_SAME);
  if (exceeds_one(w->strides) && exceeds_one(w->dilations))
    layer_refuse(layer, "strides and a dilation rate cannot both be above 1");
  return scope_ok(layer->s);
}

/* A weight of the window's sizes and two more. */
static TfoOutput kernel_weight(const Convolution *c, const char *name, int64_t rows,
                               int64_t columns, Initial initial) {
  int64_t dims[MAX_SPACE_AXES + 2];
  int rank = 0;
  for (; rank < c->window.axes; rank++) dims[rank] = c->window.sizes.at[rank];
  dims[rank++] = rows;
  dims[rank++] = columns;
  return layer_weight(&c->layer, name, (TfoShape){dims, rank}, initial);
}

static TfoOutput padded(TfoScope *s, TfoOutput x, int axis, int64_t before, int64_t after) {
  int32_t amounts[MAX_SPACE_AXES + 3][2] = {0};
  if (before > INT32_MAX || after > INT32_MAX) scope_invalid(s, "a window is too long to pad for");
  amounts[axis][0] = (int32_t)before;
  amounts[axis][1] = (int32_t)after;
  return tfo_pad(s, x, tfo_constant(s, TFO_INT32, TFO_SHAPE(tfo_output_shape(x).rank, 2), amounts));
}

/* The kernel with zeros in its gaps, which leaves the window without dilation. On a CPU only Conv2D
 * itself can dilate. */
static TfoOutput spread(TfoScope *s, Window *window, TfoOutput kernel) {
  for (int i = 0; i < window->axes && scope_ok(s); i++) {
    int64_t rate = window->dilations.at[i];
    if (rate == 1) continue;
    Extent extents[MAX_SPACE_AXES + 2] = {0};
    for (int k = 0; k < window->axes + 2; k++) extents[k] = extent_of(kernel, k);
    extents[i] = extent_times(extents[i], rate);
    kernel = padded(s, with_axis(s, kernel, i + 1), i + 1, 0, rate - 1);
    kernel = reshaped(s, kernel, (Extents){extents, window->axes + 2});
    kernel = span_of(s, kernel, i, 0, (int)(1 - rate));
    window->sizes.at[i] = window_span(window, i);
    window->dilations.at[i] = 1;
  }
  return kernel;
}

static TfoOutput images_of(TfoScope *s, const Window *window, TfoOutput x) {
  if (window->padding == PADDING_CAUSAL) x = padded(s, x, 1, window_span(window, 0) - 1, 0);
  return window_enter(s, window, x);
}

static TfoOutput filter_of(TfoScope *s, const Window *window, TfoOutput kernel) {
  return window->axes == 1 ? with_axis(s, kernel, 0) : kernel;
}

/* Conv2D finds the groups from the sizes. The engine's optimizer would fuse it with a bias or a
 * batch norm into an op that refuses groups, but does not look through a Snapshot. */
static TfoOutput convolve_plane(TfoScope *s, const Window *w, TfoOutput x, TfoOutput kernel) {
  x = images_of(s, w, x);
  TfoOutput y = tfo_conv2d(s, x, filter_of(s, w, kernel), window_attr(s, w, w->strides),
                           window_padding(w), .dilations = window_attr(s, w, w->dilations));
  bool has_groups = known_dim(x, -1) != known_dim(kernel, -2);
  return window_leave(s, w, has_groups ? tfo_snapshot(s, y) : y);
}

static TfoOutput convolve_volume(TfoScope *s, Window w, TfoOutput x, TfoOutput kernel,
                                 int64_t groups) {
  kernel = spread(s, &w, kernel);
  TfoInts strides = window_attr(s, &w, w.strides);
  if (groups == 1) return tfo_conv3d(s, x, kernel, strides, window_padding(&w));
  TfoOutput last = tfo_i32(s, 4);
  TfoOutputs xs = tfo_split(s, last, x, groups), kernels = tfo_split(s, last, kernel, groups);
  TfoOutput *ys = scope_alloc(s, groups, sizeof *ys);
  if (!ys) return FAILED_OUTPUT;
  for (int64_t i = 0; i < groups; i++)
    ys[i] = tfo_conv3d(s, xs.data[i], kernels.data[i], strides, window_padding(&w));
  return end_to_end(s, (TfoOutputs){ys, (size_t)groups}, last);
}

OPTIONS_READER(read_options, TfoNnConvOptions, TFO_NN_CONV_DEFAULTS, 13,
               OPTION(axis_dilation_rates));

static TfoOutput convolution(TfoScope *scope, const char *call, int axes, const char *name,
                             TfoOutput x, int64_t filters, int64_t size,
                             const TfoNnConvOptions *given) {
  TfoNnConvOptions o = TFO_NN_CONV_DEFAULTS;
  Convolution c = {layer_begin_named(scope, call, name, read_options(given, &o)),
                   .window.axes = axes};
  Layer *layer = &c.layer;
  if (!convolution_check(&c, x, size, WINDOW_OPTIONS(o), true) ||
      !window_fits(layer, &c.window, x) || !layer_count(layer, "filters", filters) ||
      !layer_count(layer, "groups", o.groups))
    return FAILED_OUTPUT;
  if (c.channels % o.groups || filters % o.groups)
    layer_refuse(layer,
                 "'groups' is %" PRId64 ", but must divide the %" PRId64
                 " channels and the %" PRId64 " filters",
                 o.groups, c.channels, filters);
  TfoOutput kernel = kernel_weight(&c, "kernel", c.channels / o.groups, filters,
                                   layer_initial(layer, o.kernel_initializer, o.kernel_scale));
  TfoOutput y = axes == 3 ? convolve_volume(layer->s, c.window, x, kernel, o.groups)
                          : convolve_plane(layer->s, &c.window, x, kernel);
  return o.use_bias ? layer_biased(layer, y, filters, o.bias_initializer) : y;
}

/* What a transposed convolution adds to (length - 1) * stride. A plain convolution of the result
 * must have the length of x again, which bounds the output padding. */
static int64_t overhang(const Convolution *c, int axis, int64_t output_padding) {
  int64_t span = window_span(&c->window, axis), stride = c->window.strides.at[axis];
  bool is_same = c->window.padding == PADDING_SAME;
  if (output_padding < 0) return is_same || stride > span ? stride : span;
  int64_t least = is_same ? 1 - span % 2 : 0;
  if (output_padding < least || output_padding >= least + stride)
    layer_refuse(&c->layer,
                 "the output padding of axis %d is %" PRId64 ", but must be from %" PRId64
                 " to %" PRId64,
                 1 + axis, output_padding, least, least + stride - 1);
  return output_padding + (is_same ? span % 2 : span);
}

/* The shape of the result, as the op has it. */
static TfoOutput transposed_shape(const Convolution *c, TfoOutput x, int64_t filters,
                                  PerAxis output_paddings) {
  TfoScope *s = c->layer.s;
  TfoOutput sizes[MAX_SPACE_AXES + 2] = {dim_of(s, x, 0)};
  size_t count = 1;
  if (c->window.axes == 1) sizes[count++] = tfo_i32(s, 1);
  for (int i = 0; i < c->window.axes; i++) {
    double stride = (double)c->window.strides.at[i], length = (double)known_dim(x, 1 + i);
    double extra = (double)overhang(c, i, output_paddings.at[i]) - stride;
    sizes[count++] = length >= 0 ? tfo_scalar(s, TFO_INT32, length * stride + extra)
                                 : shifted(s, extra, scaled(s, stride, dim_of(s, x, 1 + i)));
  }
  sizes[count++] = tfo_i32(s, (int32_t)filters);
  return tfo_pack(s, ((TfoOutputs){sizes, count}));
}

static TfoOutput convolve_back(TfoScope *s, Window w, TfoOutput x, TfoOutput kernel,
                               TfoOutput shape) {
  kernel = spread(s, &w, kernel);
  TfoInts strides = window_attr(s, &w, w.strides);
  if (w.axes == 3)
    return tfo_conv3d_backprop_input_v2(s, shape, kernel, x, strides, window_padding(&w));
  x = window_enter(s, &w, x);
  return window_leave(s, &w,
                      tfo_conv2d_backprop_input(s, shape, filter_of(s, &w, kernel), x, strides,
                                                window_padding(&w)));
}

OPTIONS_READER(read_transpose_options, TfoNnConvTransposeOptions, TFO_NN_CONV_TRANSPOSE_DEFAULTS,
               14, OPTION(axis_output_paddings));

static TfoOutput transposed(TfoScope *scope, const char *call, int axes, const char *name,
                            TfoOutput x, int64_t filters, int64_t size,
                            const TfoNnConvTransposeOptions *given) {
  TfoNnConvTransposeOptions o = TFO_NN_CONV_TRANSPOSE_DEFAULTS;
  Convolution c = {layer_begin_named(scope, call, name, read_transpose_options(given, &o)),
                   .window.axes = axes};
  Layer *layer = &c.layer;
  if (!convolution_check(&c, x, size, WINDOW_OPTIONS(o), false) ||
      !layer_count(layer, "filters", filters))
    return FAILED_OUTPUT;
  AxisArgument paddings = {"output_padding", o.output_padding, "axis_output_paddings",
                           o.axis_output_paddings};
  TfoOutput shape = transposed_shape(&c, x, filters, per_axis(layer, axes, paddings, -1));
  TfoOutput kernel = kernel_weight(&c, "kernel", filters, c.channels,
                                   layer_initial(layer, o.kernel_initializer, o.kernel_scale));
  TfoOutput y = convolve_back(layer->s, c.window, x, kernel, shape);
  return o.use_bias ? layer_biased(layer, y, filters, o.bias_initializer) : y;
}

/* The engine's depthwise op takes one stride for both axes. With two, each channel is a group. */
static TfoOutput convolve_channels(TfoScope *s, Window w, TfoOutput x, TfoOutput kernel) {
  if (w.axes == 2 && w.strides.at[0] != w.strides.at[1]) {
    Extents grouped = EXTENTS(extent_of(kernel, 0), extent_of(kernel, 1), fixed(1), the_rest());
    return convolve_plane(s, &w, x, reshaped(s, kernel, grouped));
  }
  kernel = filter_of(s, &w, spread(s, &w, kernel));
  TfoInts strides = TFO_INTS(1, w.strides.at[0], w.strides.at[0], 1);
  return window_leave(
      s, &w,
      tfo_depthwise_conv2d_native(s, images_of(s, &w, x), kernel, strides, window_padding(&w)));
}

static TfoOutput depthwise_part(Convolution *c, const char *kernel_name, TfoOutput x, int64_t size,
                                const TfoNnDepthwiseOptions *o) {
  Layer *layer = &c->layer;
  if (!convolution_check(c, x, size, WINDOW_OPTIONS(*o), true) ||
      !window_fits(layer, &c->window, x) ||
      !layer_count(layer, "depth_multiplier", o->depth_multiplier))
    return FAILED_OUTPUT;
  TfoOutput kernel = kernel_weight(c, kernel_name, c->channels, o->depth_multiplier,
                                   layer_initial(layer, o->depthwise_initializer, o->kernel_scale));
  c->channels *= o->depth_multiplier;
  return convolve_channels(layer->s, c->window, x, kernel);
}

OPTIONS_READER(read_depthwise_options, TfoNnDepthwiseOptions, TFO_NN_DEPTHWISE_DEFAULTS, 14,
               OPTION(axis_dilation_rates));

static TfoOutput depthwise(TfoScope *scope, const char *call, int axes, const char *name,
                           TfoOutput x, int64_t size, const TfoNnDepthwiseOptions *given) {
  TfoNnDepthwiseOptions o = TFO_NN_DEPTHWISE_DEFAULTS;
  Convolution c = {layer_begin_named(scope, call, name, read_depthwise_options(given, &o)),
                   .window.axes = axes};
  if (o.pointwise_initializer != TFO_GLOROT_UNIFORM)
    layer_refuse(&c.layer, "only a separable convolution takes 'pointwise_initializer'");
  TfoOutput y = depthwise_part(&c, "kernel", x, size, &o);
  return o.use_bias ? layer_biased(&c.layer, y, c.channels, o.bias_initializer) : y;
}

static TfoOutput separable(TfoScope *scope, const char *call, int axes, const char *name,
                           TfoOutput x, int64_t filters, int64_t size,
                           const TfoNnDepthwiseOptions *given) {
  TfoNnDepthwiseOptions o = TFO_NN_DEPTHWISE_DEFAULTS;
  Convolution c = {layer_begin_named(scope, call, name, read_depthwise_options(given, &o)),
                   .window.axes = axes};
  Layer *layer = &c.layer;
  layer_count(layer, "filters", filters);
  TfoOutput y = depthwise_part(&c, "depthwise_kernel", x, size, &o);
  c.window = (Window){axes, {{1, 1, 1}}, {{1, 1, 1}}, {{1, 1, 1}}, PADDING_VALID};
  TfoOutput kernel = kernel_weight(&c, "pointwise_kernel", c.channels, filters,
                                   layer_initial(layer, o.pointwise_initializer, o.kernel_scale));
  y = convolve_plane(layer->s, &c.window, y, kernel);
  return o.use_bias ? layer_biased(layer, y, filters, o.bias_initializer) : y;
}

TfoOutput tfo_nn_conv1d_with(TfoScope *s, const char *name, TfoOutput x, int64_t filters,
                             int64_t size, const TfoNnConvOptions *options) {
  return convolution(s, "tfo_nn_conv1d", 1, name, x, filters, size, options);
}

TfoOutput tfo_nn_conv2d_with(TfoScope *s, const char *name, TfoOutput x, int64_t filters,
                             int64_t size, const TfoNnConvOptions *options) {
  return convolution(s, "tfo_nn_conv2d", 2, name, x, filters, size, options);
}

TfoOutput tfo_nn_conv3d_with(TfoScope *s, const char *name, TfoOutput x, int64_t filters,
                             int64_t size, const TfoNnConvOptions *options) {
  return convolution(s, "tfo_nn_conv3d", 3, name, x, filters, size, options);
}

TfoOutput tfo_nn_conv1d_transpose_with(TfoScope *s, const char *name, TfoOutput x, int64_t filters,
                                       int64_t size, const TfoNnConvTransposeOptions *options) {
  return transposed(s, "tfo_nn_conv1d_transpose", 1, name, x, filters, size, options);
}

TfoOutput tfo_nn_conv2d_transpose_with(TfoScope *s, const char *name, TfoOutput x, int64_t filters,
                                       int64_t size, const TfoNnConvTransposeOptions *options) {
  return transposed(s, "tfo_nn_conv2d_transpose", 2, name, x, filters, size, options);
}

TfoOutput tfo_nn_conv3d_transpose_with(TfoScope *s, const char *name, TfoOutput x, int64_t filters,
                                       int64_t size, const TfoNnConvTransposeOptions *options) {
  return transposed(s, "tfo_nn_conv3d_transpose", 3, name, x, filters, size, options);
}

TfoOutput tfo_nn_depthwise_conv1d_with(TfoScope *s, const char *name, TfoOutput x, int64_t size,
                                       const TfoNnDepthwiseOptions *options) {
  return depthwise(s, "tfo_nn_depthwise_conv1d", 1, name, x, size, options);
}

TfoOutput tfo_nn_depthwise_conv2d_with(TfoScope *s, const char *name, TfoOutput x, int64_t size,
                                       const TfoNnDepthwiseOptions *options) {
  return depthwise(s, "tfo_nn_depthwise_conv2d", 2, name, x, size, options);
}

TfoOutput tfo_nn_separable_conv1d_with(TfoScope *s, const char *name, TfoOutput x, int64_t filters,
                                       int64_t size, const TfoNnDepthwiseOptions *options) {
  return separable(s, "tfo_nn_separable_conv1d", 1, name, x, filters, size, options);
}

TfoOutput tfo_nn_separable_conv2d_with(TfoScope *s, const char *name, TfoOutput x, int64_t filters,
                                       int64_t size, const TfoNnDepthwiseOptions *options) {
  return separable(s, "tfo_nn_separable_conv2d", 2, name, x, filters, size, options);
}
