/* Reductions over segments of rows. */
#include "expr/value_or_variable.h"
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

static TfoOutput zero_row(TfoScope *s, TfoOutput table) {
  TfoOutput shape = joined(s, tfo_i32s(s, TFO_INTS(1)), value_row_shape(s, table));
  return tfo_fill(s, shape, number(s, table, 0));
}

/* Gives each row of the input its segment's row of `table`. An unsorted op drops rows with a
 * negative id, and those get zeros. */
static TfoOutput by_row(TfoScope *s, const Backward *b, TfoOutput table) {
  TfoOutput ids = b->x[1];
  if (b->input_count == 2) return tfo_gather(s, table, ids);
  TfoOutput padded = joined(s, zero_row(s, table), table);
  if (tfo_output_dtype(ids) != TFO_INT64) ids = as_dtype(s, ids, TFO_INT32);
  return tfo_gather(s, padded, tfo_maximum(s, shifted(s, 1, ids), number(s, ids, 0)));
}

static TfoOutput by_segment(TfoScope *s, const Backward *b, TfoOutput rows) {
  return tfo_unsorted_segment_sum(s, rows, b->x[1], dim_of(s, b->y[0], 0));
}

static void segment_sum_grad(TfoScope *s, const Backward *b) { b->dx[0] = by_row(s, b, b->dy[0]); }

static void segment_mean_grad(TfoScope *s, const Backward *b) {
  TfoOutput sizes = by_segment(s, b, tfo_ones_like(s, b->x[1]));
  TfoOutput divisor = aligned_left(s, as_dtype_of(s, sizes, b->y[0]), b->y[0]);
  b->dx[0] = by_row(s, b, tfo_div_no_nan(s, b->dy[0], divisor));
}

/* Ties share the gradient equally. */
static void segment_extreme_grad(TfoScope *s, const Backward *b) {
  TfoOutput chosen = as_dtype_of(s, tfo_equal(s, b->x[0], by_row(s, b, b->y[0])), b->x[0]);
  b->dx[0] = times(s, chosen, by_row(s, b, tfo_div_no_nan(s, b->dy[0], by_segment(s, b, chosen))));
}

static TfoOutput over_others(TfoScope *s, const Backward *b, TfoOutput rows) {
  return minus(s, by_row(s, b, by_segment(s, b, rows)), rows);
}

/* The product of the segment's other zeros. That of one or two is written in their sums, which are
 * zero, but have the right derivatives. */
static TfoOutput other_zeros(TfoScope *s, const Backward *b, TfoOutput zero) {
  TfoOutput zeros = only_where(s, zero, b->x[0]), sum = over_others(s, b, zeros);
  TfoOutput count = over_others(s, b, as_dtype(s, zero, TFO_INT32));
  TfoOutput pair =
      scaled(s, .5, minus(s, tfo_square(s, sum), over_others(s, b, tfo_square(s, zeros))));
  TfoOutput several = only_where(s, tfo_equal(s, count, tfo_i32(s, 2)), pair);
  TfoOutput some = tfo_select_v2(s, tfo_equal(s, count, tfo_i32(s, 1)), sum, several);
  return tfo_select_v2(s, is_zero(s, count), number(s, some, 1), some);
}

/* The product of the others is that of the other zeros times that of the other nonzero elements. */
static void segment_prod_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], zero = is_zero(s, x);
  TfoOutput nonzero = tfo_select_v2(s, zero, number(s, x, 1), x);
  TfoOutput products = tfo_unsorted_segment_prod(s, nonzero, b->x[1], dim_of(s, b->y[0], 0));
  TfoOutput totals = by_row(s, b, times(s, b->dy[0], conjugate(s, products)));
  b->dx[0] = tfo_mul_no_nan(s, over(s, totals, conjugate(s, nonzero)),
                            conjugate(s, other_zeros(s, b, zero)));
}

static TfoOutput with_last(TfoScope *s, TfoOutput vector, TfoOutput last) {
  return joined(s, vector, vector_of(s, as_dtype_of(s, last, vector)));
}

/* The sparse ops pick their rows first. Given the attr, the gradient stays in rows too. */
static void picked_rows_grad(TfoScope *s, const Backward *b, const char *dense,
                             const char *sparse) {
  TfoOutput dy = b->dy[0], indices = b->x[1], ids = b->x[2], count = dim_of(s, b->x[0], 0);
  if (flag_of(b, "sparse_gradient")) {
    TfoOp *op = sibling_op(s, b, sparse, TFO_OUTPUTS(dy, indices, ids, count));
    backward_rows(b, 0, (TfoOutput){op, 0}, (TfoOutput){op, 1});
    return;
  }
  /* With no indices the kernel writes nothing, so one more segment gives zeros to row 0. */
  if (may_be_empty(indices)) {
    indices = with_last(s, indices, tfo_i32(s, 0));
    ids = with_last(s, ids, dim_of(s, dy, 0));
    dy = joined(s, dy, zero_row(s, dy));
  }
  b->dx[0] = sibling(s, b, dense, dy, indices, ids, count);
}

/* The adjoints have the ops themselves as their gradients. */
static void pick_again(TfoScope *s, const Backward *b, const char *type) {
  TfoOutput dy = b->dy[0];
  if (b->output_count == 2) dy = sum_by_segment(s, dy, b->y[1], b->x[3]); /* it is in rows */
  b->dx[0] = sibling(s, b, type, dy, b->x[1], b->x[2], dim_of(s, b->x[0], 0));
}

static void sum_grad_grad(TfoScope *s, const Backward *b) {
  pick_again(s, b, "SparseSegmentSumWithNumSegments");
}

static void mean_grad_grad(TfoScope *s, const Backward *b) {
  pick_again(s, b, "SparseSegmentMeanWithNumSegments");
}

static void sqrt_n_grad_grad(TfoScope *s, const Backward *b) {
  pick_again(s, b, "SparseSegmentSqrtNWithNumSegments");
}

static void sparse_segment_sum_grad(TfoScope *s, const Backward *b) {
  picked_rows_grad(s, b, "SparseSegmentSumGrad", "SparseSegmentSumGradV2");
}

static void sparse_segment_mean_grad(TfoScope *s, const Backward *b) {
  picked_rows_grad(s, b, "SparseSegmentMeanGrad", "SparseSegmentMeanGradV2");
}

static void sparse_segment_sqrt_n_grad(TfoScope *s, const Backward *b) {
  picked_rows_grad(s, b, "SparseSegmentSqrtNGrad", "SparseSegmentSqrtNGradV2");
}

const RuleRow segment_rules[] = {
    {"SegmentMax", segment_extreme_grad},
    {"SegmentMean", segment_mean_grad},
    {"SegmentMin", segment_extreme_grad},
    {"SegmentProd", segment_prod_grad},
    {"SegmentSum", segment_sum_grad},
    {"SparseSegmentMean", sparse_segment_mean_grad},
    {"SparseSegmentMeanGrad", mean_grad_grad},
    {"SparseSegmentMeanGradV2", mean_grad_grad},
    {"SparseSegmentMeanWithNumSegments", sparse_segment_mean_grad},
    {"SparseSegmentSqrtN", sparse_segment_sqrt_n_grad},
    {"SparseSegmentSqrtNGrad", sqrt_n_grad_grad},
    {"SparseSegmentSqrtNGradV2", sqrt_n_grad_grad},
    {"SparseSegmentSqrtNWithNumSegments", sparse_segment_sqrt_n_grad},
    {"SparseSegmentSum", sparse_segment_sum_grad},
    {"SparseSegmentSumGrad", sum_grad_grad},
    {"SparseSegmentSumGradV2", sum_grad_grad},
    {"SparseSegmentSumWithNumSegments", sparse_segment_sum_grad},
    {"UnsortedSegmentMax", segment_extreme_grad},
    {"UnsortedSegmentMin", segment_extreme_grad},
    {"UnsortedSegmentProd", segment_prod_grad},
    {"UnsortedSegmentSum", segment_sum_grad},
    {NULL, NULL},
};
