/* Convolutions, morphological dilation and patches. */
#include <math.h>
#include <string.h>

#include "grad/rules/indexing.h"
#include "grad/rules/sliding_window.h"
#include "grad/rules/tables.h"

/* A convolution and its two adjoints. Each is bilinear, and has the other two as its gradients. */
typedef struct Convolution {
  const char *forward;
  const char *to_input;
  const char *to_filter;
} Convolution;

static const Convolution plane = {"Conv2D", "Conv2DBackpropInput", "Conv2DBackpropFilter"};
static const Convolution volume = {"Conv3D", "Conv3DBackpropInputV2", "Conv3DBackpropFilterV2"};
static const Convolution depthwise = {"DepthwiseConv2dNative", "DepthwiseConv2dNativeBackpropInput",
                                      "DepthwiseConv2dNativeBackpropFilter"};

static const Convolution *family_of(const Backward *b) {
  const char *type = tfo_op_type(b->op);
  if (strstr(type, depthwise.forward)) return &depthwise;
  return strstr(type, volume.forward) ? &volume : &plane;
}

static int64_t entry(const Backward *b, const char *attr, size_t index, int64_t absent) {
  TfoAttr list = tfo_op_attr(b->op, attr);
  return list.kind == TFO_ATTR_INTS && index < list.ints.count ? list.ints.data[index] : absent;
}

/* `place` is that of the axis in the op's attrs. */
static WindowAxis window_axis(const Backward *b, size_t place, const char *dilations,
                              TfoOutput size, TfoOutput count) {
  int64_t before = attr_is(b, "padding", "SAME") ? -1 : entry(b, "explicit_paddings", 2 * place, 0);
  return (WindowAxis){size, count, entry(b, "strides", place, 1), entry(b, dilations, place, 1),
                      before};
}

/* The CPU's own adjoints refuse dilations and groups, which its Conv2D accepts. */
static bool needs_windows(const Backward *b) {
  if (family_of(b) == &volume) return false;
  for (size_t i = 0; i < 4; i++) {
    if (entry(b, "dilations", i, 1) != 1) return true;
  }
  int64_t channels = known_dim(b->x[0], attr_is(b, "data_format", "NCHW") ? 1 : 3);
  int64_t in_group = known_dim(b->x[1], 2);
  return channels > 0 && in_group > 0 && channels != in_group;
}

/* The convolution is the product wtgc,tcgo->wgo, over windows, taps, groups, and the input and
 * output channels of a group. A depthwise one has a group for each input channel. */
static void windowed_convolution_grad(TfoScope *s, const Backward *b) {
  bool channels_first = attr_is(b, "data_format", "NCHW");
  TfoOutput x = b->x[0], filter = b->x[1], dy = b->dy[0];
  if (channels_first) {
    TfoOutput order = tfo_i32s(s, TFO_INTS(0, 2, 3, 1));
    x = tfo_transpose(s, x, order);
    dy = tfo_transpose(s, dy, order);
  }
  WindowAxis axes[2];
  for (int i = 0; i < 2; i++) {
    axes[i] = window_axis(b, 1 + channels_first + i, "dilations", dim_of(s, filter, i),
                          dim_of(s, dy, 1 + i));
  }
  Windows windows = windows_over(s, x, axes, 2);
  TfoOutput rest = tfo_i32(s, -1), taps = times(s, axes[0].size, axes[1].size);
  TfoOutput inputs = family_of(b) == &depthwise ? tfo_i32(s, 1) : dim_of(s, filter, 2);
  TfoOutput groups = tfo_floor_div(s, dim_of(s, x, 3), inputs);
  TfoOutput outputs = tfo_floor_div(s, dim_of(s, dy, 3), groups);
  dy = tfo_reshape(s, dy, vector_of(s, rest, groups, outputs));
  if (b->wanted[0]) {
    TfoOutput weights = tfo_reshape(s, filter, vector_of(s, taps, inputs, groups, outputs));
    TfoOutput dx =
        windows_add_up(s, windows, tfo_einsum(s, TFO_OUTPUTS(dy, weights), "wgo,tcgo->wtgc"));
    b->dx[0] = channels_first ? tfo_transpose(s, dx, tfo_i32s(s, TFO_INTS(0, 3, 1, 2))) : dx;
  }
  if (b->wanted[1]) {
    TfoOutput read =
        tfo_reshape(s, windows_read(s, windows), vector_of(s, rest, taps, groups, inputs));
    b->dx[1] = shaped_like(s, tfo_einsum(s, TFO_OUTPUTS(read, dy), "wtgc,wgo->tcgo"), filter);
  }
}

static TfoOutput to_input(TfoScope *s, const Backward *b, TfoOutput x, TfoOutput filter,
                          TfoOutput dy) {
  return sibling(s, b, family_of(b)->to_input, shape_of(s, x), filter, dy);
}

static TfoOutput to_filter(TfoScope *s, const Backward *b, TfoOutput x, TfoOutput filter,
                           TfoOutput dy) {
  TfoOutput gradient = sibling(s, b, family_of(b)->to_filter, x, shape_of(s, filter), dy);
  return family_of(b) == &depthwise ? zeros_if_empty(s, dy, gradient) : gradient;
}

static void convolution_grad(TfoScope *s, const Backward *b) {
  if (needs_windows(b)) {
    windowed_convolution_grad(s, b);
    return;
  }
  if (b->wanted[0]) b->dx[0] = to_input(s, b, b->x[0], b->x[1], b->dy[0]);
  if (b->wanted[1]) b->dx[1] = to_filter(s, b, b->x[0], b->x[1], b->dy[0]);
}

static void to_input_grad(TfoScope *s, const Backward *b) {
  if (b->wanted[1]) b->dx[1] = to_filter(s, b, b->dy[0], b->x[1], b->x[2]);
  if (b->wanted[2]) b->dx[2] = sibling(s, b, family_of(b)->forward, b->dy[0], b->x[1]);
}

static void to_filter_grad(TfoScope *s, const Backward *b) {
  if (b->wanted[0]) b->dx[0] = to_input(s, b, b->x[0], b->dy[0], b->x[2]);
  if (b->wanted[2]) b->dx[2] = sibling(s, b, family_of(b)->forward, b->x[0], b->dy[0]);
}

static void dilation2d_grad(TfoScope *s, const Backward *b) {
  if (b->wanted[0]) b->dx[0] = sibling(s, b, "Dilation2DBackpropInput", b->x[0], b->x[1], b->dy[0]);
  if (b->wanted[1])
    b->dx[1] = sibling(s, b, "Dilation2DBackpropFilter", b->x[0], b->x[1], b->dy[0]);
}

/* Both adjoints send each element of their last input to the tap that won its window. */
static void dilation2d_adjoint_grad(TfoScope *s, const Backward *b) {
  if (!b->wanted[2]) return;
  TfoOutput filter = b->x[1];
  WindowAxis axes[2];
  for (int i = 0; i < 2; i++)
    axes[i] = window_axis(b, 1 + i, "rates", dim_of(s, filter, i), dim_of(s, b->x[2], 1 + i));
  Windows windows = windows_over(s, b->x[0], axes, 2);
  TfoOutput by_tap = vector_of(s, times(s, axes[0].size, axes[1].size), dim_of(s, filter, 2));
  TfoOutput area = shifted(s, -1, tfo_gather(s, windows.shape, tfo_i32(s, 1)));
  TfoOutput scores =
      tfo_select_v2(s, with_axis(s, tfo_less(s, windows.pixels, area), -1),
                    plus(s, windows_read(s, windows), tfo_reshape(s, filter, by_tap)),
                    number(s, filter, -INFINITY));
  windows.image = b->dy[0];
  TfoOutput values = op_is(b->op, "Dilation2DBackpropInput") ? windows_read(s, windows)
                                                             : tfo_reshape(s, b->dy[0], by_tap);
  b->dx[2] = shaped_like(s, at_first_maxima(s, values, scores, 2), b->x[2]);
}

static void patches_grad(TfoScope *s, const Backward *b, int axis_count) {
  WindowAxis axes[WINDOW_MAX_AXES];
  for (int i = 0; i < axis_count; i++) {
    TfoOutput size = tfo_i32(s, (int32_t)entry(b, "ksizes", 1 + i, 1));
    axes[i] = window_axis(b, 1 + i, "rates", size, dim_of(s, b->y[0], 1 + i));
  }
  b->dx[0] = windows_add_up(s, windows_over(s, b->x[0], axes, axis_count), b->dy[0]);
}

static void extract_image_patches_grad(TfoScope *s, const Backward *b) { patches_grad(s, b, 2); }
static void extract_volume_patches_grad(TfoScope *s, const Backward *b) { patches_grad(s, b, 3); }

const RuleRow convolution_rules[] = {
    {"Conv2D", convolution_grad},
    {"Conv2DBackpropFilter", to_filter_grad},
    {"Conv2DBackpropInput", to_input_grad},
    {"Conv3D", convolution_grad},
    {"Conv3DBackpropFilter", to_filter_grad},
    {"Conv3DBackpropFilterV2", to_filter_grad},
    {"Conv3DBackpropInput", to_input_grad},
    {"Conv3DBackpropInputV2", to_input_grad},
    {"DepthwiseConv2dNative", convolution_grad},
    {"DepthwiseConv2dNativeBackpropFilter", to_filter_grad},
    {"DepthwiseConv2dNativeBackpropInput", to_input_grad},
    {"Dilation2D", dilation2d_grad},
    {"Dilation2DBackpropFilter", dilation2d_adjoint_grad},
    {"Dilation2DBackpropInput", dilation2d_adjoint_grad},
    {"ExtractImagePatches", extract_image_patches_grad},
    {"ExtractVolumePatches", extract_volume_patches_grad},
    {NULL, NULL},
};
