/* Pooling, over windows and over all of space. */
#include <math.h>
#include <tfops/nn_pool.h>

#include "nn/layers/arrange.h"
#include "nn/layers/window.h"

typedef enum PoolKind { POOL_MAX, POOL_AVERAGE } PoolKind;

static TfoOutput pool_op(TfoScope *s, PoolKind kind, const Window *w, TfoOutput x) {
  static const char *const types[2][2] = {{"MaxPool", "MaxPool3D"}, {"AvgPool", "AvgPool3D"}};
  TfoAttrs attrs = TFO_ATTRS({"ksize", TFO_ATTR_INTS, .ints = window_attr(s, w, w->sizes)},
                             {"strides", TFO_ATTR_INTS, .ints = window_attr(s, w, w->strides)},
                             {"padding", TFO_ATTR_STRING, .string = window_padding(w)});
  return (TfoOutput){
      tfo_op_build(s, types[kind][w->axes == 3], TFO_OUTPUT_LISTS(TFO_OUTPUTS(x)), .attrs = attrs),
      0};
}

OPTIONS_READER(read_options, TfoNnPoolOptions, TFO_NN_POOL_DEFAULTS, 5, OPTION(axis_strides));

static TfoOutput pool(TfoScope *s, const char *call, PoolKind kind, int axes, TfoOutput x,
                      int64_t size, const TfoNnPoolOptions *given) {
  TfoNnPoolOptions o;
  Layer layer = layer_begin(s, call, read_options(given, &o));
  if (!layer_input(&layer, x, "x", axes + 2, axes + 2)) return FAILED_OUTPUT;
  Window w = {.axes = axes, .dilations = {{1, 1, 1}}};
  w.sizes = w.strides =
      per_axis(&layer, axes, (AxisArgument){"size", size, "axis_sizes", o.axis_sizes}, 1);
  if (o.strides || o.axis_strides.count)
    w.strides = per_axis(&layer, axes,
                         (AxisArgument){"strides", o.strides, "axis_strides", o.axis_strides}, 1);
  w.padding = padding_named(&layer, o.padding, PADDING_SAME);
  if (!window_fits(&layer, &w, x)) return FAILED_OUTPUT;
  if (axes == 3 && layer.dtype == TFO_DOUBLE)
    layer_refuse(&layer, "'x' is double, which the engine cannot pool in three dimensions");
  TfoOutput y = pool_op(s, kind, &w, window_enter(s, &w, widened(s, x)));
  return as_dtype_of(s, window_leave(s, &w, y), x);
}

static TfoOutput masked_pool(TfoScope *s, PoolKind kind, TfoOutput x, TfoOutput mask,
                             TfoOutput axes, bool keep) {
  TfoOutput count = tfo_sum(s, as_dtype_of(s, mask, x), axes, .keep_dims = keep);
  if (kind == POOL_AVERAGE)
    return tfo_div_no_nan(s, tfo_sum(s, only_where(s, mask, x), axes, .keep_dims = keep), count);
  TfoOutput seen = tfo_select_v2(s, mask, x, number(s, x, -INFINITY));
  TfoOutput largest = tfo_max(s, seen, axes, .keep_dims = keep);
  return except_where(s, is_zero(s, count), largest);
}

OPTIONS_READER(read_global_options, TfoNnGlobalPoolOptions, TFO_NN_GLOBAL_POOL_DEFAULTS, 3,
               OPTION(mask));

static TfoOutput global_pool(TfoScope *s, const char *call, PoolKind kind, TfoOutput x,
                             const TfoNnGlobalPoolOptions *given) {
  TfoNnGlobalPoolOptions o;
  Layer layer = layer_begin(s, call, read_global_options(given, &o));
  if (!layer_input(&layer, x, "x", 3, MAX_SPACE_AXES + 2)) return FAILED_OUTPUT;
  TfoShape places = {tfo_output_shape(x).dims, tfo_output_shape(x).rank - 1};
  if (o.mask.op && !layer_operand(&layer, o.mask, "mask", TFO_BOOL, places)) return FAILED_OUTPUT;
  TfoOutput axes = tfo_i32s(s, (TfoInts){(int64_t[]){1, 2, 3}, (size_t)places.rank - 1});
  TfoOutput wide = widened(s, x), y;
  if (o.mask.op)
    y = masked_pool(s, kind, wide, with_axis(s, o.mask, -1), axes, o.keepdims);
  else if (kind == POOL_MAX)
    y = tfo_max(s, wide, axes, .keep_dims = o.keepdims);
  else
    y = tfo_mean(s, wide, axes, .keep_dims = o.keepdims);
  return as_dtype_of(s, y, x);
}

TfoOutput tfo_nn_max_pool1d_with(TfoScope *s, TfoOutput x, int64_t size,
                                 const TfoNnPoolOptions *options) {
  return pool(s, "tfo_nn_max_pool1d", POOL_MAX, 1, x, size, options);
}

TfoOutput tfo_nn_max_pool2d_with(TfoScope *s, TfoOutput x, int64_t size,
                                 const TfoNnPoolOptions *options) {
  return pool(s, "tfo_nn_max_pool2d", POOL_MAX, 2, x, size, options);
}

TfoOutput tfo_nn_max_pool3d_with(TfoScope *s, TfoOutput x, int64_t size,
                                 const TfoNnPoolOptions *options) {
  return pool(s, "tfo_nn_max_pool3d", POOL_MAX, 3, x, size, options);
}

TfoOutput tfo_nn_average_pool1d_with(TfoScope *s, TfoOutput x, int64_t size,
                                     const TfoNnPoolOptions *options) {
  return pool(s, "tfo_nn_average_pool1d", POOL_AVERAGE, 1, x, size, options);
}

TfoOutput tfo_nn_average_pool2d_with(TfoScope *s, TfoOutput x, int64_t size,
                                     const TfoNnPoolOptions *options) {
  return pool(s, "tfo_nn_average_pool2d", POOL_AVERAGE, 2, x, size, options);
}

TfoOutput tfo_nn_average_pool3d_with(TfoScope *s, TfoOutput x, int64_t size,
                                     const TfoNnPoolOptions *options) {
  return pool(s, "tfo_nn_average_pool3d", POOL_AVERAGE, 3, x, size, options);
}

TfoOutput tfo_nn_global_max_pool_with(TfoScope *s, TfoOutput x,
                                      const TfoNnGlobalPoolOptions *options) {
  return global_pool(s, "tfo_nn_global_max_pool", POOL_MAX, x, options);
}

TfoOutput tfo_nn_global_average_pool_with(TfoScope *s, TfoOutput x,
                                          const TfoNnGlobalPoolOptions *options) {
  return global_pool(s, "tfo_nn_global_average_pool", POOL_AVERAGE, x, options);
}
