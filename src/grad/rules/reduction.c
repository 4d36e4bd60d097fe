/* Reductions over axes, and running totals along one. */
#include <math.h>

#include "grad/rules/common.h"
#include "grad/rules/tables.h"

/* Marks the reduced axes, if they and the rank are known while building. */
static bool mark_axes(const Backward *b, bool reduced[TFO_MAX_RANK]) {
  int rank = tfo_output_shape(b->x[0]).rank;
  KnownInts axes = known_ints(b->x[1]);
  if (rank < 0 || axes.count < 0) return false;
  for (int i = 0; i < rank; i++) reduced[i] = false;
  for (int i = 0; i < axes.count; i++) {
    if (axes.at[i] < -rank || axes.at[i] >= rank) return false;
    reduced[(axes.at[i] + rank) % rank] = true;
  }
  return true;
}

/* The same as a bool vector, at run time. */
static TfoOutput axis_marks(TfoScope *s, const Backward *b) {
  TfoOutput rank = rank_of(s, b->x[0]);
  TfoOutput axes = from_front(s, flattened(s, b->x[1]), rank);
  return tfo_any(s, tfo_equal(s, with_axis(s, counting(s, rank), 1), axes), tfo_i32(s, 1));
}

/* Makes a value in the shape of the result broadcast against the input. */
static TfoOutput with_reduced_axes(TfoScope *s, const Backward *b, TfoOutput value) {
  if (flag_of(b, "keep_dims") || tfo_output_shape(b->y[0]).rank == 0) return value;
  bool reduced[TFO_MAX_RANK];
  if (!mark_axes(b, reduced)) {
    if (shape_count(tfo_output_shape(b->x[1])) == 1) return tfo_expand_dims(s, value, b->x[1]);
    TfoOutput shape = tfo_select_v2(s, axis_marks(s, b), tfo_i32(s, 1), shape_of(s, b->x[0]));
    return tfo_reshape(s, value, shape);
  }
  int rank = tfo_output_shape(b->x[0]).rank, leading = 0;
  while (leading < rank && reduced[leading]) leading++;
  for (int axis = leading; axis < rank; axis++) {
    if (reduced[axis]) value = with_axis(s, value, axis - leading);
  }
  return value;
}

static TfoOutput spread(TfoScope *s, const Backward *b, TfoOutput value) {
  return tfo_broadcast_to(s, with_reduced_axes(s, b, value), shape_of(s, b->x[0]));
}

static void sum_grad(TfoScope *s, const Backward *b) { b->dx[0] = spread(s, b, b->dy[0]); }

/* How many elements go into each one of the result, in the dtype of `like`. */
static TfoOutput group_size(TfoScope *s, const Backward *b, TfoOutput like) {
  TfoOutput x = b->x[0];
  TfoShape shape = tfo_output_shape(x);
  bool reduced[TFO_MAX_RANK];
  double size = mark_axes(b, reduced) ? 1 : -1;
  for (int i = 0; i < shape.rank && size > 0; i++) size *= reduced[i] ? (double)shape.dims[i] : 1;
  if (size >= 0) return number(s, like, size);
  TfoOutput groups = tfo_maximum(s, element_count(s, b->y[0]), tfo_i64(s, 1));
  return as_dtype_of(s, tfo_floor_div(s, element_count(s, x), groups), like);
}

static void mean_grad(TfoScope *s, const Backward *b) {
  /* A half cannot hold a count past 65,504. */
  TfoOutput dy =
      tfo_output_dtype(b->dy[0]) == TFO_HALF ? tfo_cast(s, b->dy[0], TFO_FLOAT) : b->dy[0];
  b->dx[0] = spread(s, b, as_dtype_of(s, over(s, dy, group_size(s, b, dy)), b->x[0]));
}

/* Ties share the gradient equally. */
static void extreme_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0];
  TfoOutput chosen = as_dtype_of(s, tfo_equal(s, x, with_reduced_axes(s, b, b->y[0])), x);
  TfoOutput ties = tfo_sum(s, chosen, b->x[1], .keep_dims = flag_of(b, "keep_dims"));
  b->dx[0] = times(s, chosen, with_reduced_axes(s, b, over(s, b->dy[0], ties)));
}

/* The product of the others is that of those before times that of those after. This needs no
 * division, and so holds where there are zeros. */
static void prod_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], first = tfo_i32(s, 0);
  TfoOutputs axes = tfo_dynamic_partition(s, counting(s, rank_of(s, x)),
                                          as_dtype(s, axis_marks(s, b), TFO_INT32), 2);
  TfoOutput kept = tfo_at(axes, 0), reduced = tfo_at(axes, 1), order = joined(s, reduced, kept);
  TfoOutput shape = shape_as(s, x, TFO_INT64), moved = tfo_transpose(s, x, order);
  TfoOutput columns = tfo_reshape(s, moved,
                                  vector_of(s, product_of(s, tfo_gather(s, shape, reduced)),
                                            product_of(s, tfo_gather(s, shape, kept))));
  TfoOutput others = times(s, tfo_cumprod(s, columns, first, .exclusive = true),
                           tfo_cumprod(s, columns, first, .exclusive = true, .reverse = true));
  others = tfo_transpose(s, shaped_like(s, others, moved), tfo_invert_permutation(s, order));
  b->dx[0] = times(s, with_reduced_axes(s, b, b->dy[0]), conjugate(s, others));
}

static void euclidean_norm_grad(TfoScope *s, const Backward *b) {
  TfoOutput share = tfo_div_no_nan(s, real_part(s, b->dy[0]), b->y[0]);
  b->dx[0] = times(s, b->x[0], with_reduced_axes(s, b, share));
}

static void l2_loss_grad(TfoScope *s, const Backward *b) { b->dx[0] = times(s, b->x[0], b->dy[0]); }

/* For each input element, the sum of `values` over the totals that it is a part of. */
static TfoOutput sum_over_totals(TfoScope *s, const Backward *b, TfoOutput values) {
  return tfo_cumsum(s, values, b->x[1], .exclusive = flag_of(b, "exclusive"),
                    .reverse = !flag_of(b, "reverse"));
}

static void cumsum_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sum_over_totals(s, b, b->dy[0]);
}

/* Dividing each product by x fails at zeros. Only the first zero of a run has a gradient, which
 * comes from the products with a one in its place. */
static void cumprod_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], axis = b->x[1], zero = is_zero(s, x);
  TfoOutput zeros_before = tfo_cumsum(s, as_dtype(s, zero, TFO_INT32), axis, .exclusive = true,
                                      .reverse = flag_of(b, "reverse"));
  TfoOutput first_zero = tfo_logical_and(s, zero, is_zero(s, zeros_before));
  TfoOutput patched =
      sibling(s, b, "Cumprod", tfo_select_v2(s, first_zero, number(s, x, 1), x), axis);
  TfoOutput at_zero = sum_over_totals(s, b, times(s, b->dy[0], conjugate(s, patched)));
  TfoOutput totals = sum_over_totals(s, b, times(s, b->dy[0], conjugate(s, b->y[0])));
  b->dx[0] = tfo_select_v2(s, first_zero, at_zero, tfo_div_no_nan(s, totals, conjugate(s, x)));
}

/* The sum of weight * exp(x - y) over the positive weights, in logarithms so as not to overflow. */
static TfoOutput softmax_totals(TfoScope *s, const Backward *b, TfoOutput weights) {
  TfoOutput positive = tfo_greater(s, weights, number(s, weights, 0));
  TfoOutput logs = tfo_log(s, tfo_select_v2(s, positive, weights, number(s, weights, 1)));
  TfoOutput terms = tfo_select_v2(s, positive, minus(s, logs, b->y[0]), number(s, logs, -INFINITY));
  TfoOutput totals = tfo_cumulative_logsumexp(
      s, terms, b->x[1], .exclusive = flag_of(b, "exclusive"), .reverse = !flag_of(b, "reverse"));
  return tfo_exp(s, plus(s, b->x[0], totals));
}

static void cumulative_logsumexp_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = minus(s, softmax_totals(s, b, b->dy[0]), softmax_totals(s, b, tfo_neg(s, b->dy[0])));
}

const RuleRow reduction_rules[] = {
    {"Cumprod", cumprod_grad},
    {"Cumsum", cumsum_grad},
    {"CumulativeLogsumexp", cumulative_logsumexp_grad},
    {"EuclideanNorm", euclidean_norm_grad},
    {"L2Loss", l2_loss_grad},
    {"Max", extreme_grad},
    {"Mean", mean_grad},
    {"Min", extreme_grad},
    {"Prod", prod_grad},
    {"Sum", sum_grad},
    {NULL, NULL},
};
