/* Layer, RMS and group norm, whose statistics are those of one example. */
#include "nn/layers/norm.h"

#include "expr/shortcut.h"
#include "nn/layers/arrange.h"

TfoOutput norm_input(Layer *layer, TfoOutput x, int least_rank, double epsilon, bool trainable) {
  if (!layer_input(layer, x, "x", least_rank, TFO_MAX_RANK) ||
      !layer_number(layer, "epsilon", epsilon, 0))
    return FAILED_OUTPUT;
  x = widened(layer->s, x);
  layer->dtype = tfo_output_dtype(x);
  layer->trainable = trainable;
  return x;
}

Affine affine_weights(const Layer *layer, TfoShape shape, AffineOptions o) {
  Affine affine = {0};
  if (o.scale)
    affine.gamma =
        layer_weight(layer, "gamma", shape, layer_initial(layer, o.gamma_initializer, 0));
  if (o.center)
    affine.beta = layer_weight(layer, "beta", shape, layer_initial(layer, o.beta_initializer, 0));
  return affine;
}

TfoOutput axes_value(TfoScope *s, const AxisSet *axes, bool are_in) {
  int64_t list[TFO_MAX_RANK];
  size_t count = 0;
  for (int i = 0; i < axes->rank; i++)
    if (axes->has[i] == are_in) list[count++] = i;
  return tfo_i32s(s, (TfoInts){list, count});
}

static bool is_last_alone(const AxisSet *axes) {
  for (int i = 0; i < axes->rank; i++)
    if (axes->has[i] != (i == axes->rank - 1)) return false;
  return true;
}

TfoOutput weight_across(TfoScope *s, TfoOutput weight, TfoOutput x, const AxisSet *axes) {
  if (is_last_alone(axes)) return weight;
  Extent extents[TFO_MAX_RANK];
  for (int i = 0; i < axes->rank; i++) extents[i] = axes->has[i] ? extent_of(x, i) : fixed(1);
  return reshaped(s, weight, (Extents){extents, axes->rank});
}

TfoOutput affine_apply(TfoScope *s, Affine affine, TfoOutput x, const AxisSet *axes) {
  TfoOutput y = affine.gamma.op ? times(s, x, weight_across(s, affine.gamma, x, axes)) : x;
  if (!affine.beta.op) return y;
  if (is_last_alone(axes) && axes->rank > 1) return tfo_bias_add(s, y, affine.beta);
  return plus(s, y, weight_across(s, affine.beta, x, axes));
}

/* The set that the options name, and the shape of its weights in the scope's memory. */
static TfoShape read_axes(const Layer *layer, TfoOutput x, int64_t axis, TfoInts list,
                          AxisSet *axes) {
  *axes = (AxisSet){.rank = tfo_output_shape(x).rank};
  if (!list.count) list = (TfoInts){&axis, 1};
  if (!list.data) layer_refuse(layer, "the list 'axes' is NULL");
  for (size_t i = 0; list.data && i < list.count && scope_ok(layer->s); i++) {
    int place = layer_axis(layer, x, list.data[i]);
    if (axes->has[place]) layer_refuse(layer, "'axes' has axis %d twice", place);
    axes->has[place] = true;
  }
  int64_t *dims = scope_alloc(layer->s, list.count, sizeof *dims);
  int rank = 0;
  for (int i = 0; dims && i < axes->rank; i++)
    if (axes->has[i]) dims[rank++] = layer_width(layer, x, "x", i);
  return (TfoShape){dims, rank};
}

static TfoOutput inverse_size(TfoScope *s, TfoOutput x, TfoOutput axes, double epsilon) {
  return tfo_rsqrt(s, shifted(s, epsilon, tfo_mean(s, tfo_square(s, x), axes, .keep_dims = true)));
}

static TfoOutput to_unit_size(TfoScope *s, TfoOutput x, TfoOutput axes, double epsilon) {
  TfoOutput factor = inverse_size(s, x, axes, epsilon);
  return with_shortcut(s, SHORTCUT_UNIT_SIZE, TFO_OUTPUTS(times(s, x, factor), x, factor, axes));
}

static TfoOutput standardized(TfoScope *s, TfoOutput x, TfoOutput axes, double epsilon) {
  TfoOutput centered = minus(s, x, tfo_mean(s, x, axes, .keep_dims = true));
  TfoOutput factor = inverse_size(s, centered, axes, epsilon), y = times(s, centered, factor);
  return with_shortcut(s, SHORTCUT_STANDARDIZED, TFO_OUTPUTS(y, x, factor, axes));
}

OPTIONS_READER(read_layer_options, TfoNnLayerNormOptions, TFO_NN_LAYER_NORM_DEFAULTS, 9,
               OPTION(axes));

TfoOutput tfo_nn_layer_norm_with(TfoScope *scope, const char *name, TfoOutput x,
                                 const TfoNnLayerNormOptions *given) {
  TfoNnLayerNormOptions o = TFO_NN_LAYER_NORM_DEFAULTS;
  Layer layer = layer_begin_named(scope, "tfo_nn_layer_norm", name, read_layer_options(given, &o));
  TfoOutput wide = norm_input(&layer, x, 1, o.epsilon, o.trainable);
  if (!wide.op) return FAILED_OUTPUT;
  TfoScope *s = layer.s;
  AxisSet axes;
  Affine affine =
      affine_weights(&layer, read_axes(&layer, x, o.axis, o.axes, &axes), AFFINE_OPTIONS(o));
  TfoOutput y = standardized(s, wide, axes_value(s, &axes, true), o.epsilon);
  return as_dtype_of(s, affine_apply(s, affine, y, &axes), x);
}

OPTIONS_READER(read_rms_options, TfoNnRmsNormOptions, TFO_NN_RMS_NORM_DEFAULTS, 5, OPTION(axes));

TfoOutput tfo_nn_rms_norm_with(TfoScope *scope, const char *name, TfoOutput x,
                               const TfoNnRmsNormOptions *given) {
  TfoNnRmsNormOptions o = TFO_NN_RMS_NORM_DEFAULTS;
  Layer layer = layer_begin_named(scope, "tfo_nn_rms_norm", name, read_rms_options(given, &o));
  TfoOutput wide = norm_input(&layer, x, 1, o.epsilon, o.trainable);
  if (!wide.op) return FAILED_OUTPUT;
  TfoScope *s = layer.s;
  AxisSet axes;
  Affine affine = {.gamma =
                       layer_weight(&layer, "scale", read_axes(&layer, x, o.axis, o.axes, &axes),
                                    layer_initial(&layer, TFO_ONES, 0))};
  TfoOutput y = to_unit_size(s, wide, axes_value(s, &axes, true), o.epsilon);
  return as_dtype_of(s, affine_apply(s, affine, y, &axes), x);
}

OPTIONS_READER(read_group_options, TfoNnGroupNormOptions, TFO_NN_GROUP_NORM_DEFAULTS, 7,
               OPTION(trainable));

TfoOutput tfo_nn_group_norm_with(TfoScope *scope, const char *name, TfoOutput x, int64_t groups,
                                 const TfoNnGroupNormOptions *given) {
  TfoNnGroupNormOptions o = TFO_NN_GROUP_NORM_DEFAULTS;
  Layer layer = layer_begin_named(scope, "tfo_nn_group_norm", name, read_group_options(given, &o));
  TfoOutput wide = norm_input(&layer, x, 2, o.epsilon, o.trainable);
  if (!wide.op) return FAILED_OUTPUT;
  int64_t channels = layer_width(&layer, x, "x", -1);
  if (groups == -1) groups = channels;
  if (groups < 1 || channels % groups) {
    layer_refuse(&layer,
                 "'groups' is %" PRId64 ", but must be -1 or divide the %" PRId64 " channels",
                 groups, channels);
    return FAILED_OUTPUT;
  }
  TfoScope *s = layer.s;
  AxisSet last;
  Affine affine =
      affine_weights(&layer, read_axes(&layer, x, -1, TFO_NO_INTS, &last), AFFINE_OPTIONS(o));
  TfoOutput grouped = reshaped(
      s, wide, EXTENTS(extent_of(x, 0), the_rest(), fixed(groups), fixed(channels / groups)));
  TfoOutput y = standardized(s, grouped, tfo_i32s(s, TFO_INTS(1, 3)), o.epsilon);
  return as_dtype_of(s, affine_apply(s, affine, shaped_like(s, y, x), &last), x);
}
