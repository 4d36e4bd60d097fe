/* Reductions over axes, and running totals along one. */
#include <math.h>

#include "grad/rules/recurrence.h"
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
  TfoOutput dy = widened(s, b->dy[0]); /* a narrow dtype cannot hold the count */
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

static void cumsum_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_cumsum(s, b->dy[0], b->x[1], .exclusive = flag_of(b, "exclusive"),
                        .reverse = !flag_of(b, "reverse"));
}

/* A running total as one that runs forward along the last axis, and includes each element. */
typedef struct Run {
  TfoOutput order; /* swaps the op's axis with the last */
  TfoOutput x;
  TfoOutput dy;
} Run;

static TfoOutput in_direction(TfoScope *s, const Backward *b, TfoOutput x) {
  return flag_of(b, "reverse") ? tfo_reverse_v2(s, x, tfo_i32s(s, TFO_INTS(-1))) : x;
}

static Run run_of(TfoScope *s, const Backward *b) {
  TfoOutput rank = rank_of(s, b->x[0]), axes = counting(s, rank), last = shifted(s, -1, rank);
  TfoOutput axis = from_front(s, b->x[1], rank);
  TfoOutput order = tfo_select_v2(s, tfo_equal(s, axes, axis), last,
                                  tfo_select_v2(s, tfo_equal(s, axes, last), axis, axes));
  TfoOutput dy = in_direction(s, b, tfo_transpose(s, b->dy[0], order));
  return (Run){order, in_direction(s, b, tfo_transpose(s, b->x[0], order)),
               flag_of(b, "exclusive") ? toward_start(s, dy, -1) : dy};
}

/* An element gets its share in its own total, times the gradient that is carried back to that. */
static void run_grad(TfoScope *s, const Backward *b, Run run, TfoOutput shares, TfoOutput links) {
  TfoOutput dx = tfo_mul_no_nan(s, carried_back(s, run.dy, links), shares);
  b->dx[0] = tfo_transpose(s, in_direction(s, b, dx), run.order);
}

static void cumprod_grad(TfoScope *s, const Backward *b) {
  Run run = run_of(s, b);
  TfoOutput x = conjugate(s, run.x);
  run_grad(s, b, run, tfo_cumprod(s, x, tfo_i32(s, -1), .exclusive = true), x);
}

static void cumulative_logsumexp_grad(TfoScope *s, const Backward *b) {
  Run run = run_of(s, b);
  TfoOutput totals = tfo_cumulative_logsumexp(s, run.x, tfo_i32(s, -1));
  TfoOutput finite = except_where(s, tfo_equal(s, totals, number(s, totals, -INFINITY)), totals);
  /* No link leads to the first element, and what stands there must not overflow. */
  TfoOutput first = span_of(s, finite, -1, 0, 1);
  TfoOutput before =
      tfo_concat_v2(s, TFO_OUTPUTS(first, span_of(s, totals, -1, 0, -1)), tfo_i32(s, -1));
  run_grad(s, b, run, tfo_exp(s, minus(s, run.x, finite)), tfo_exp(s, minus(s, before, finite)));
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
