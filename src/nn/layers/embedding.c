/* Embeddings in plain variables. */
#include "nn/layers/arrange.h"
#include "nn/layers/layer.h"

static TfoOutput checked_ids(const Layer *layer, TfoOutput ids) {
  if (!scope_check_output(layer->s, ids, "tfo_nn_embedding: 'ids'")) return FAILED_OUTPUT;
  TfoDType dtype = tfo_output_dtype(ids);
  if (!dtype_is_integer(dtype))
    layer_refuse(layer, "'ids' is %s, but must be an integer: use tfo_cast", tfo_dtype_name(dtype));
  return dtype == TFO_INT32 ? ids : as_dtype(layer->s, ids, TFO_INT64);
}

/* The gradient of a Reshape is dense, so the optimizer then treats every row, as Keras's do. */
static TfoOutput gather_densely(TfoScope *s, TfoOutput variable, TfoOutput ids) {
  TfoOutput table = tfo_var_read(s, variable);
  return tfo_gather_v2(s, shaped_like(s, table, table), ids, tfo_i32(s, 0));
}

OPTIONS_READER(read_options, TfoNnEmbeddingOptions, TFO_NN_EMBEDDING_DEFAULTS, 6, OPTION(sparse));

TfoOutput tfo_nn_embedding_with(TfoScope *scope, const char *name, TfoOutput ids, int64_t rows,
                                int64_t width, const TfoNnEmbeddingOptions *given) {
  TfoNnEmbeddingOptions o;
  Layer layer = layer_begin_named(scope, "tfo_nn_embedding", name, read_options(given, &o));
  if (!layer_count(&layer, "rows", rows) || !layer_count(&layer, "width", width))
    return FAILED_OUTPUT;
  if (!dtype_is_floating(o.dtype))
    layer_refuse(&layer, "'dtype' is %s, but must be floating", tfo_dtype_name(o.dtype));
  layer.dtype = o.dtype;
  layer.trainable = o.trainable;
  ids = checked_ids(&layer, ids);
  TfoOutput table =
      layer_variable(&layer, "embeddings", TFO_SHAPE(rows, width),
                     layer_initial(&layer, o.embeddings_initializer, o.embeddings_scale));
  TfoOutput found = (o.sparse ? tfo_var_gather : gather_densely)(layer.s, table, ids);
  return as_dtype(layer.s, found, o.dtype);
}

TfoOutput tfo_nn_embedding_logits(TfoScope *scope, const char *name, TfoOutput x) {
  Layer layer = layer_begin_named(scope, "tfo_nn_embedding_logits", name, NULL);
  if (!layer_input(&layer, x, "x", 1, TFO_MAX_RANK)) return FAILED_OUTPUT;
  TfoScope *s = layer.s;
  TfoOutput table =
      tfo_var_read(s, tfo_var_find(s, scope_format(s, "%sembeddings", scope_path(s))));
  if (layer_width(&layer, x, "x", -1) != known_dim(table, 1))
    layer_refuse(&layer, "'x' has the shape %s, but the table has %s",
                 shape_text(tfo_output_shape(x)).text, shape_text(tfo_output_shape(table)).text);
  table = as_dtype_of(s, table, x);
  return rows_like(s, tfo_mat_mul(s, row_by_row(s, x), table, .transpose_b = true), x);
}
