/* Attention. Within it, queries, keys and values are [batch, heads, steps, size]. */
#include <float.h>
#include <math.h>

#include "expr/matrix.h"
#include "nn/layers/arrange.h"
#include "nn/layers/attention_cache.h"
#include "nn/layers/dropout.h"

typedef struct Attention {
  Layer layer;
  TfoNnAttentionOptions o; /* with nothing left unset that has a default */
  int64_t heads, head_size;
  TfoOutput start;  /* the position of the first query; with no op for 0 */
  TfoOutput query;  /* as it was given */
  TfoNnCache known; /* all keys and values, those of this call included */
} Attention;

/* One of the four dense layers within. Its weights have an axis for the heads. */
typedef struct Projection {
  const char *name;
  TfoShape kernel, bias;
  double factor; /* for the result, though it costs less to apply to the weights */
} Projection;

static TfoOutput project(const Attention *a, TfoOutput rows, Projection p) {
  Layer part = layer_part(&a->layer, p.name);
  TfoScope *s = part.s;
  int64_t inputs = known_dim(rows, 1), outputs = shape_count(p.bias);
  Initial initial = layer_initial(&part, a->o.kernel_initializer, a->o.kernel_scale);
  initial.drawn_shape = TFO_SHAPE(inputs, outputs);
  TfoOutput kernel = layer_weight(&part, "kernel", p.kernel, initial);
  kernel = reshaped(s, kernel, EXTENTS(fixed(inputs), fixed(outputs)));
  TfoOutput y = tfo_mat_mul(s, rows, p.factor == 1 ? kernel : scaled(s, p.factor, kernel));
  if (!a->o.use_bias) return y;
  TfoOutput bias = flattened(
      s, layer_weight(&part, "bias", p.bias, layer_initial(&part, a->o.bias_initializer, 0)));
  return tfo_bias_add(s, y, p.factor == 1 ? bias : scaled(s, p.factor, bias));
}

/* [batch, steps, heads, size]. */
static TfoOutput into_heads(const Attention *a, const char *name, TfoOutput x, TfoShape head,
                            double factor) {
  TfoScope *s = a->layer.s;
  TfoShape kernel = TFO_SHAPE(known_dim(x, 2), head.dims[0], head.dims[1]);
  TfoOutput y = project(a, row_by_row(s, x), (Projection){name, kernel, head, factor});
  return reshaped(
      s, y, EXTENTS(extent_of(x, 0), extent_of(x, 1), fixed(head.dims[0]), fixed(head.dims[1])));
}

static TfoOutput out_of_heads(const Attention *a, TfoOutput found) {
  TfoScope *s = a->layer.s;
  int64_t size = a->o.value_dim, width = a->o.output_shape;
  TfoOutput rows =
      reshaped(s, swapped(s, found, 1, 2), EXTENTS(the_rest(), fixed(a->heads * size)));
  Projection output = {"attention_output", TFO_SHAPE(a->heads, size, width), TFO_SHAPE(width), 1};
  return rows_like(s, project(a, rows, output), a->query);
}

static TfoOutput positioned(const Attention *a, TfoOutput x) {
  if (a->o.rotary)
    x = tfo_nn_rotary(a->layer.s, x, .max_wavelength = a->o.max_wavelength,
                      .start_index = a->start);
  return swapped(a->layer.s, x, 1, 2);
}

/* Heads that share their keys and values lie end to end on the axis of the steps, so that those
 * need not be repeated. */
static TfoOutput group_product(const Attention *a, TfoOutput x, TfoOutput shared, bool adjoint) {
  TfoScope *s = a->layer.s;
  int64_t groups = a->o.num_key_value_heads;
  if (groups == a->heads) return (adjoint ? dot_star : dot)(s, x, shared);
  Extent batch = extent_of(x, 0), steps = extent_of(x, 2);
  x = reshaped(
      s, x, EXTENTS(batch, fixed(groups), extent_times(steps, a->heads / groups), extent_of(x, 3)));
  TfoOutput y = (adjoint ? dot_star : dot)(s, x, shared);
  return reshaped(s, y, EXTENTS(batch, fixed(a->heads), steps, extent_of(y, 3)));
}

/* Either may have no op, and then hides nothing. */
static TfoOutput both(TfoScope *s, TfoOutput a, TfoOutput b) {
  if (a.op && b.op) return tfo_logical_and(s, a, b);
  return a.op ? a : b;
}

/* Which keys each query sees by their positions alone, as [queries, keys] or [keys]. */
static TfoOutput seen_by_position(const Attention *a) {
  TfoScope *s = a->layer.s;
  TfoOutput seen = FAILED_OUTPUT, end = a->known.position;
  if (!a->o.causal && !a->o.sliding_window && !end.op) return seen;
  TfoOutput keys = counting(s, dim_of(s, a->known.keys, 2));
  TfoOutput queries = with_axis(s, counting(s, dim_of(s, a->query, 1)), 1);
  if (a->start.op) queries = plus(s, queries, a->start);
  if (end.op) seen = tfo_less(s, keys, end);
  if (a->o.causal) seen = both(s, seen, tfo_less_equal(s, keys, queries));
  if (!a->o.sliding_window) return seen;
  TfoOutput distance = tfo_abs(s, minus(s, keys, queries));
  return both(s, seen, tfo_less(s, distance, number(s, distance, (double)a->o.sliding_window)));
}

static TfoOutput checked_mask(const Attention *a, TfoOutput mask, TfoShape scores) {
  int rank = tfo_output_shape(mask).rank;
  const int64_t *sizes = scores.dims;
  if (rank < 0) layer_refuse(&a->layer, "the rank of 'mask' is not known: use .shape");
  if (rank == 3) {
    layer_mask(&a->layer, mask, "mask", TFO_SHAPE(sizes[0], sizes[2], sizes[3]));
    return with_axis(a->layer.s, mask, 1);
  }
  /* A mask of padding has two axes as well, and would pass for one of [queries, keys]. */
  bool may_be_padding =
      rank == 2 && known_dim(mask, 0) == sizes[0] && sizes[0] != sizes[2] && sizes[0] != 1;
  if (may_be_padding)
    layer_refuse(&a->layer,
                 "a 'mask' of two axes is [queries, keys]: give [batch, keys] as .value_mask");
  layer_mask(&a->layer, mask, "mask", scores);
  return mask;
}

/* The caller's masks as one, which broadcasts to the scores. */
static TfoOutput seen_by_masks(const Attention *a, TfoShape scores) {
  TfoScope *s = a->layer.s;
  TfoOutput seen = a->o.mask.op ? checked_mask(a, a->o.mask, scores) : FAILED_OUTPUT;
  TfoOutput queries = a->o.query_mask, keys = a->o.value_mask;
  if (queries.op && layer_operand(&a->layer, queries, "query_mask", TFO_BOOL,
                                  TFO_SHAPE(scores.dims[0], scores.dims[2])))
    seen = both(s, seen, with_axis(s, with_axis(s, queries, 1), 3));
  if (keys.op && layer_operand(&a->layer, keys, "value_mask", TFO_BOOL,
                               TFO_SHAPE(scores.dims[0], scores.dims[3])))
    seen = both(s, seen, with_axis(s, with_axis(s, keys, 1), 1));
  return seen;
}

/* A query that sees nothing has equal weights in Keras, or zeros if the layer has dropout. Where
 * every query sees some key, the mask is added, which costs its gradient nothing. */
static TfoOutput weights_of(const Attention *a, TfoOutput scores) {
  TfoScope *s = a->layer.s;
  if (!scope_ok(s)) return FAILED_OUTPUT;
  TfoOutput given = seen_by_masks(a, tfo_output_shape(scores));
  TfoOutput seen = both(s, given, seen_by_position(a));
  if (!seen.op) return tfo_softmax(s, scores);
  TfoOutput lowest = number(s, scores, -.7 * FLT_MAX);
  if (!given.op && !a->o.sliding_window)
    return tfo_softmax(s, plus(s, scores, except_where(s, seen, lowest)));
  TfoOutput weights = tfo_softmax(s, tfo_select_v2(s, seen, scores, lowest));
  return a->o.dropout > 0 ? times(s, weights, as_dtype_of(s, seen, weights)) : weights;
}

static TfoOutput attend(const Attention *a, TfoOutput queries) {
  TfoScope *s = a->layer.s;
  TfoOutput scores = widened(s, group_product(a, queries, a->known.keys, true));
  TfoOutput weights = as_dtype(s, weights_of(a, scores), a->layer.dtype);
  if (a->o.scores) *a->o.scores = weights;
  if (dropout_is_on(&a->layer, a->o.dropout))
    weights = times(s, weights, dropout_factors(&a->layer, shape_of(s, weights), a->o.dropout));
  return group_product(a, weights, a->known.values, false);
}

static bool check_inputs(Attention *a, TfoOutput context) {
  Layer *layer = &a->layer;
  if (!a->o.key.op) a->o.key = context;
  if (!layer_input(layer, a->query, "query", 3, 3) ||
      !layer_input(layer, context, "context", 3, 3) || !layer_input(layer, a->o.key, "key", 3, 3))
    return false;
  int64_t width = layer_width(layer, a->query, "query", 2), batch = known_dim(a->query, 0);
  if (!a->o.output_shape) a->o.output_shape = width;
  layer_width(layer, context, "context", 2);
  layer_width(layer, a->o.key, "key", 2);
  bool is_shared = known_dim(context, 0) == 1;
  return layer_operand(layer, context, "context", layer->dtype,
                       TFO_SHAPE(is_shared ? 1 : batch, -1, -1)) &&
         layer_operand(layer, a->o.key, "key", layer->dtype,
                       TFO_SHAPE(known_dim(context, 0), known_dim(context, 1), -1));
}

static bool check_sizes(Attention *a) {
  const Layer *layer = &a->layer;
  TfoNnAttentionOptions *o = &a->o;
  if (!o->num_key_value_heads) o->num_key_value_heads = a->heads;
  if (!o->value_dim) o->value_dim = a->head_size;
  if (!layer_count(layer, "heads", a->heads) || !layer_count(layer, "head_size", a->head_size) ||
      !layer_count(layer, "num_key_value_heads", o->num_key_value_heads) ||
      !layer_count(layer, "value_dim", o->value_dim) ||
      !layer_count(layer, "output_shape", o->output_shape) ||
      !layer_chance(layer, "dropout", o->dropout) ||
      (o->sliding_window && !layer_count(layer, "sliding_window", o->sliding_window)))
    return false;
  return a->heads % o->num_key_value_heads == 0 ||
         layer_refuse(layer,
                      "'num_key_value_heads' is %" PRId64 ", but must divide the %" PRId64 " heads",
                      o->num_key_value_heads, a->heads);
}

OPTIONS_READER(read_options, TfoNnAttentionOptions, TFO_NN_ATTENTION_DEFAULTS, 20,
               OPTION(trainable));

TfoOutput tfo_nn_attention_with(TfoScope *scope, const char *name, TfoOutput query,
                                TfoOutput context, int64_t heads, int64_t head_size,
                                const TfoNnAttentionOptions *given) {
  Attention a = {
      .o = TFO_NN_ATTENTION_DEFAULTS, .heads = heads, .head_size = head_size, .query = query};
  a.layer = layer_begin_named(scope, "tfo_nn_attention", name, read_options(given, &a.o));
  a.layer.trainable = a.o.trainable;
  if (a.o.scores) *a.o.scores = FAILED_OUTPUT;
  if (!check_inputs(&a, context) || !check_sizes(&a)) return FAILED_OUTPUT;
  TfoScope *s = a.layer.s;
  int64_t groups = a.o.num_key_value_heads, batch = known_dim(context, 0);
  if (a.o.cache) a.known = *a.o.cache;
  if (!cache_check(&a.layer, &a.known, TFO_SHAPE(batch, groups, -1, head_size),
                   TFO_SHAPE(batch, groups, -1, a.o.value_dim)))
    return FAILED_OUTPUT;
  a.start = cache_start(s, &a.known);

  double factor = 1 / sqrt((double)head_size);
  TfoOutput queries =
      positioned(&a, into_heads(&a, "query", query, TFO_SHAPE(heads, head_size), factor));
  TfoOutput keys = positioned(&a, into_heads(&a, "key", a.o.key, TFO_SHAPE(groups, head_size), 1));
  TfoOutput values = into_heads(&a, "value", context, TFO_SHAPE(groups, a.o.value_dim), 1);
  a.known = cache_extended(&a.layer, a.known, keys, swapped(s, values, 1, 2));
  if (a.o.cache) *a.o.cache = a.known;
  return out_of_heads(&a, attend(&a, queries));
}
