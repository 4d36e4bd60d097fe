/* Dense layers, and flattening for them. */
#include "nn/layers/arrange.h"
#include "nn/layers/layer.h"

OPTIONS_READER(read_options, TfoNnDenseOptions, TFO_NN_DENSE_DEFAULTS, 6, OPTION(trainable));

/* One MatMul over all rows is faster than a batch of them, and so is its gradient. */
TfoOutput tfo_nn_dense_with(TfoScope *scope, const char *name, TfoOutput x, int64_t units,
                            const TfoNnDenseOptions *given) {
  TfoNnDenseOptions o;
  Layer layer = layer_begin_named(scope, "tfo_nn_dense", name, read_options(given, &o));
  if (!layer_input(&layer, x, "x", 1, TFO_MAX_RANK) || !layer_count(&layer, "units", units))
    return FAILED_OUTPUT;
  layer.trainable = o.trainable;
  TfoScope *s = layer.s;
  TfoOutput kernel =
      layer_weight(&layer, "kernel", TFO_SHAPE(layer_width(&layer, x, "x", -1), units),
                   layer_initial(&layer, o.kernel_initializer, o.kernel_scale));
  TfoOutput y = tfo_mat_mul(s, row_by_row(s, x), kernel);
  if (o.use_bias) y = layer_biased(&layer, y, units, o.bias_initializer);
  return rows_like(s, y, x);
}

TfoOutput tfo_nn_flatten(TfoScope *s, TfoOutput x) {
  if (!scope_check_output(s, x, "tfo_nn_flatten: 'x'")) return FAILED_OUTPUT;
  TfoShape shape = tfo_output_shape(x);
  if (shape.rank == 0) {
    scope_invalid(s, "tfo_nn_flatten: 'x' is a scalar, but must have a batch axis");
    return FAILED_OUTPUT;
  }
  int64_t width = shape.rank < 0 ? -1 : shape_count((TfoShape){shape.dims + 1, shape.rank - 1});
  return reshaped(s, x, EXTENTS(extent_of(x, 0), width < 0 ? the_rest() : fixed(width)));
}
