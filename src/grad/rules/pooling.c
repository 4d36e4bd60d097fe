/* Pooling. The fused gradients are linear in the gradient that they take, and the inputs that tell
 * them where the maxima were get none. */
#include <math.h>

#include "engine/extra_api.h"
#include "grad/rules/indexing.h"
#include "grad/rules/tables.h"

static void avg_pool_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "AvgPoolGrad", shape_of(s, b->x[0]), b->dy[0]);
}

static void avg_pool3d_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "AvgPool3DGrad", shape_of(s, b->x[0]), b->dy[0]);
}

static void avg_pool_grad_grad(TfoScope *s, const Backward *b) {
  b->dx[1] = sibling(s, b, "AvgPool", b->dy[0]);
}

static void avg_pool3d_grad_grad(TfoScope *s, const Backward *b) {
  b->dx[1] = sibling(s, b, "AvgPool3D", b->dy[0]);
}

/* Pooling over channels, for which the engine has no gradient, takes whole runs of them. */
static TfoOutput channel_max_grad(TfoScope *s, const Backward *b, int64_t run) {
  TfoOutput runs = tfo_reshape(s, b->x[0], tfo_i32s(s, TFO_INTS(-1, run))), one = tfo_i32(s, 1);
  TfoOutput dx = ungather(s, b->dy[0], shape_of(s, runs), tfo_arg_max(s, runs, one), one, one);
  return shaped_like(s, dx, b->x[0]);
}

static bool pools_channels(const Backward *b, TfoInts window) {
  return attr_is(b, "data_format", "NHWC") && window.count == 4 && window.data[3] > 1;
}

/* oneDNN's gradient must stand beside a forward op. The other kernel is slower, and takes channels
 * last only. */
static TfoOutput maxima(TfoScope *s, const Backward *b) {
  bool is_beside = b->y[0].op == b->op && op_is_in(b->op, s);
  return is_beside || !onednn_is_on() ? b->y[0] : sibling(s, b, tfo_op_type(b->op), b->x[0]);
}

/* oneDNN's gradient aborts on an empty batch. A branch around it would slow every step, since it
 * has to pool again, so that batch is refused. */
static TfoOutput pooled_dy(TfoScope *s, const Backward *b) {
  TfoOutput dy = b->dy[0];
  if (!onednn_is_on() || tfo_output_dtype(dy) != TFO_FLOAT || !may_be_empty(b->x[0])) return dy;
  return refused_where(s, is_zero(s, element_count(s, b->x[0])),
                       "oneDNN has no gradient for the max pooling of an empty batch; skip the "
                       "batch, or set TF_ENABLE_ONEDNN_OPTS=0",
                       dy);
}

static void max_pool_grad(TfoScope *s, const Backward *b) {
  TfoInts window = tfo_op_attr(b->op, "ksize").ints;
  b->dx[0] = pools_channels(b, window)
                 ? channel_max_grad(s, b, window.data[3])
                 : sibling(s, b, "MaxPoolGrad", b->x[0], maxima(s, b), pooled_dy(s, b));
}

static void max_pool_v2_grad(TfoScope *s, const Backward *b) {
  KnownInts window = known_ints(b->x[1]);
  b->dx[0] = window.count > 0 && pools_channels(b, (TfoInts){window.at, (size_t)window.count})
                 ? channel_max_grad(s, b, window.at[3])
                 : sibling(s, b, "MaxPoolGradV2", b->x[0], b->y[0], b->dy[0], b->x[1], b->x[2]);
}

static void max_pool3d_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "MaxPool3DGrad", b->x[0], maxima(s, b), pooled_dy(s, b));
}

static void max_pool_with_argmax_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "MaxPoolGradWithArgmax", b->x[0], b->dy[0], b->y[1]);
}

/* MaxPoolGradGrad takes no explicit padding, so that is added first, with values that never win. */
static TfoOutput padded_max_pool_grad_grad(TfoScope *s, const Backward *b) {
  TfoOutput padding = tfo_reshape(s, tfo_i32s(s, tfo_op_attr(b->op, "explicit_paddings").ints),
                                  tfo_i32s(s, TFO_INTS(4, 2)));
  TfoOutput x = tfo_pad_v2(s, b->x[0], padding, number(s, b->x[0], -INFINITY));
  return tfo_max_pool_grad_grad(s, x, b->x[1], tfo_pad(s, b->dy[0], padding),
                                tfo_op_attr(b->op, "ksize").ints,
                                tfo_op_attr(b->op, "strides").ints, "VALID",
                                .data_format = tfo_op_attr(b->op, "data_format").string);
}

static void max_pool_grad_grad(TfoScope *s, const Backward *b) {
  if (!b->wanted[2]) return;
  b->dx[2] = attr_is(b, "padding", "EXPLICIT")
                 ? padded_max_pool_grad_grad(s, b)
                 : sibling(s, b, "MaxPoolGradGrad", b->x[0], b->x[1], b->dy[0]);
}

static void max_pool_grad_v2_grad(TfoScope *s, const Backward *b) {
  b->dx[2] = sibling(s, b, "MaxPoolGradGradV2", b->x[0], b->x[1], b->dy[0], b->x[3], b->x[4]);
}

static void max_pool3d_grad_grad(TfoScope *s, const Backward *b) {
  b->dx[2] = sibling(s, b, "MaxPool3DGradGrad", b->x[0], b->x[1], b->dy[0]);
}

static void max_pool_grad_grad_grad(TfoScope *s, const Backward *b) {
  b->dx[2] = sibling(s, b, "MaxPoolGrad", b->x[0], b->x[1], b->dy[0]);
}

static void max_pool3d_grad_grad_grad(TfoScope *s, const Backward *b) {
  b->dx[2] = sibling(s, b, "MaxPool3DGrad", b->x[0], b->x[1], b->dy[0]);
}

static void fractional_avg_pool_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "FractionalAvgPoolGrad", shape_as(s, b->x[0], TFO_INT64), b->dy[0],
                     b->y[1], b->y[2]);
}

/* The engine's static shape for a sequence of boundaries is one too short. */
static TfoOutput boundaries(TfoScope *s, TfoOutput sequence) {
  return tfo_placeholder_with_default(s, sequence, TFO_UNKNOWN_SHAPE);
}

static void fractional_max_pool_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "FractionalMaxPoolGrad", b->x[0], b->y[0], b->dy[0],
                     boundaries(s, b->y[1]), boundaries(s, b->y[2]));
}

/* The cells of a fractional pooling along an axis. */
typedef struct Cells {
  TfoOutput pixels;   /* [cells, taps], where a short cell repeats its last pixel */
  TfoOutput is_first; /* false for those repeats */
} Cells;

/* The op's inputs end with the boundaries of the rows and of the columns. */
static Cells cells_along(TfoScope *s, const Backward *b, int axis) {
  TfoOutput cuts = as_dtype(s, boundaries(s, b->x[b->input_count - 3 + axis]), TFO_INT32);
  cuts = flattened(s, cuts);
  TfoOutput first = with_axis(s, span_of(s, cuts, 0, 0, -1), 1);
  TfoOutput end =
      shifted(s, flag_of(b, "overlapping"), with_axis(s, span_of(s, cuts, 0, 1, TO_THE_END), 1));
  end = tfo_minimum(s, end, dim_of(s, b->y[0], axis));
  TfoOutput widest = tfo_max(s, minus(s, end, first), tfo_i32s(s, TFO_INTS(0, 1)));
  TfoOutput pixels = plus(s, first, counting(s, tfo_maximum(s, widest, tfo_i32(s, 1))));
  return (Cells){tfo_minimum(s, pixels, shifted(s, -1, end)), tfo_less(s, pixels, end)};
}

static void fractional_avg_pool_grad_grad(TfoScope *s, const Backward *b) {
  TfoOutput means = b->dy[0];
  for (int axis = 1; axis <= 2; axis++) {
    Cells cells = cells_along(s, b, axis);
    TfoOutput shares = as_dtype_of(s, cells.is_first, means);
    shares = tfo_div_no_nan(s, shares, sum_along(s, shares, 1));
    TfoOutput taps = tfo_gather_v2(s, means, cells.pixels, tfo_i32(s, axis));
    means =
        tfo_einsum(s, TFO_OUTPUTS(taps, shares), axis == 1 ? "bitwc,it->biwc" : "bhjtc,jt->bhjc");
  }
  b->dx[1] = means;
}

/* Columns come first, so that a tie goes to the earliest row, as it does in the op. */
static void fractional_max_pool_grad_grad(TfoScope *s, const Backward *b) {
  TfoOutput image = b->x[0], picked = b->dy[0];
  for (int axis = 2; axis >= 1; axis--) {
    TfoOutput pixels = cells_along(s, b, axis).pixels, along = tfo_i32(s, axis);
    TfoOutput taps = tfo_gather_v2(s, image, pixels, along);
    picked = at_first_maxima(s, tfo_gather_v2(s, picked, pixels, along), taps, axis + 1);
    image = tfo_max(s, taps, tfo_i32(s, axis + 1));
  }
  b->dx[2] = picked;
}

static void max_pool_grad_grad_v2_grad(TfoScope *s, const Backward *b) {
  b->dx[2] = sibling(s, b, "MaxPoolGradV2", b->x[0], b->x[1], b->dy[0], b->x[3], b->x[4]);
}

static void max_pool_grad_with_argmax_grad(TfoScope *s, const Backward *b) {
  TfoOutput places = as_dtype(s, b->x[2], TFO_INT64), dy = b->dy[0];
  if (!flag_of(b, "include_batch_in_index")) {
    TfoOutput shape = shape_as(s, dy, TFO_INT64), size = product_of(s, span_of(s, shape, 0, 1, 4));
    TfoOutput images = counting(s, tfo_gather(s, shape, tfo_i32(s, 0)));
    places = plus(s, places, aligned_left(s, times(s, images, size), places));
  }
  b->dx[1] = tfo_gather(s, flattened(s, dy), places);
}

const RuleRow pooling_rules[] = {
    {"AvgPool", avg_pool_grad},
    {"AvgPool3D", avg_pool3d_grad},
    {"AvgPool3DGrad", avg_pool3d_grad_grad},
    {"AvgPoolGrad", avg_pool_grad_grad},
    {"FractionalAvgPool", fractional_avg_pool_grad},
    {"FractionalAvgPoolGrad", fractional_avg_pool_grad_grad},
    {"FractionalMaxPool", fractional_max_pool_grad},
    {"FractionalMaxPoolGrad", fractional_max_pool_grad_grad},
    {"MaxPool", max_pool_grad},
    {"MaxPool3D", max_pool3d_grad},
    {"MaxPool3DGrad", max_pool3d_grad_grad},
    {"MaxPool3DGradGrad", max_pool3d_grad_grad_grad},
    {"MaxPoolGrad", max_pool_grad_grad},
    {"MaxPoolGradGrad", max_pool_grad_grad_grad},
    {"MaxPoolGradGradV2", max_pool_grad_grad_v2_grad},
    {"MaxPoolGradV2", max_pool_grad_v2_grad},
    {"MaxPoolGradWithArgmax", max_pool_grad_with_argmax_grad},
    {"MaxPoolV2", max_pool_v2_grad},
    {"MaxPoolWithArgmax", max_pool_with_argmax_grad},
    {NULL, NULL},
};
