#include <strings.h>
#include <tfops/nn_pool.h>

#include "nn/layers/arrange.h"
#include "nn/layers/window.h"

static TfoOutput repeated(TfoScope *s, TfoOutput x, int axis, int64_t count) {
  TfoOutput *copies = scope_alloc(s, count, sizeof *copies);
  if (!copies || count == 1) return x;
  for (int64_t i = 0; i < count; i++) copies[i] = x;
  int rank = tfo_output_shape(x).rank;
  Extent extents[MAX_SPACE_AXES + 2];
  for (int i = 0; i < rank; i++) extents[i] = extent_of(x, i);
  extents[axis] = extent_times(extents[axis], count);
  TfoOutput stacked = tfo_pack(s, ((TfoOutputs){copies, (size_t)count}), .axis = axis + 1);
  return reshaped(s, stacked, (Extents){extents, rank});
}

static bool is_named(const char *given, const char *name) {
  return given && strcasecmp(given, name) == 0;
}

static TfoOutput interpolated(const Layer *layer, TfoOutput x, PerAxis sizes, const char *method) {
  TfoScope *s = layer->s;
  TfoOutput size = extents_value(s, EXTENTS(extent_times(extent_of(x, 1), sizes.at[0]),
                                            extent_times(extent_of(x, 2), sizes.at[1])));
  if (is_named(method, "bilinear"))
    return tfo_resize_bilinear(s, x, size, .half_pixel_centers = true);
  if (is_named(method, "bicubic"))
    return tfo_resize_bicubic(s, x, size, .half_pixel_centers = true);
  bool is_narrower = is_named(method, "lanczos3");
  if (!is_narrower && !is_named(method, "lanczos5"))
    layer_refuse(layer,
                 "'interpolation' is \"%.40s\", but must be \"nearest\", \"bilinear\", "
                 "\"bicubic\", \"lanczos3\" or \"lanczos5\"",
                 method ? method : "NULL");
  TfoOutput scale = tfo_f32s(s, TFO_FLOATS((float)sizes.at[0], (float)sizes.at[1]));
  return tfo_scale_and_translate(s, x, size, scale, tfo_f32s(s, TFO_FLOATS(0, 0)),
                                 .kernel_type = is_narrower ? "lanczos3" : "lanczos5",
                                 .antialias = false);
}

OPTIONS_READER(read_options, TfoNnUpsampleOptions, TFO_NN_UPSAMPLE_DEFAULTS, 3, OPTION(axis_sizes));

static TfoOutput upsample(TfoScope *s, const char *call, int axes, TfoOutput x, int64_t size,
                          const TfoNnUpsampleOptions *given) {
  TfoNnUpsampleOptions o;
  Layer layer = layer_begin(s, call, read_options(given, &o));
  if (!layer_input(&layer, x, "x", axes + 2, axes + 2)) return FAILED_OUTPUT;
  PerAxis sizes =
      per_axis(&layer, axes, (AxisArgument){"size", size, "axis_sizes", o.axis_sizes}, 1);
  if (!is_named(o.interpolation, "nearest")) {
    if (axes != 2) layer_refuse(&layer, "'interpolation' must be \"nearest\" in this dimension");
    return as_dtype_of(s, interpolated(&layer, as_dtype(s, x, TFO_FLOAT), sizes, o.interpolation),
                       x);
  }
  for (int axis = axes; axis > 0; axis--) x = repeated(s, x, axis, sizes.at[axis - 1]);
  return layer_result(&layer, x);
}

TfoOutput tfo_nn_upsample1d_with(TfoScope *s, TfoOutput x, int64_t size,
                                 const TfoNnUpsampleOptions *options) {
  return upsample(s, "tfo_nn_upsample1d", 1, x, size, options);
}

TfoOutput tfo_nn_upsample2d_with(TfoScope *s, TfoOutput x, int64_t size,
                                 const TfoNnUpsampleOptions *options) {
  return upsample(s, "tfo_nn_upsample2d", 2, x, size, options);
}

TfoOutput tfo_nn_upsample3d_with(TfoScope *s, TfoOutput x, int64_t size,
                                 const TfoNnUpsampleOptions *options) {
  return upsample(s, "tfo_nn_upsample3d", 3, x, size, options);
}
