/* Reductions over segments of rows. */
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

/* Gives each row of the input its segment's row of `table`. An unsorted op drops rows with a
 * negative id, and those get zeros. */
static TfoOutput by_row(TfoScope *s, const Backward *b, TfoOutput table) {
  TfoOutput ids = b->x[1];
  if (b->input_count == 2) return tfo_gather(s, table, ids);
  TfoOutput row =
      joined(s, tfo_i32s(s, TFO_INTS(1)), span_of(s, shape_of(s, table), 0, 1, TO_THE_END));
  TfoOutput padded = joined(s, tfo_fill(s, row, number(s, table, 0)), table);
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

/* The product of the others is zero if any of them is, and else comes from the nonzero elements. */
static void segment_prod_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], zero = is_zero(s, x), zeros = as_dtype(s, zero, TFO_INT32);
  TfoOutput nonzero = tfo_select_v2(s, zero, number(s, x, 1), x);
  TfoOutput products = tfo_unsorted_segment_prod(s, nonzero, b->x[1], dim_of(s, b->y[0], 0));
  TfoOutput totals = by_row(s, b, times(s, b->dy[0], conjugate(s, products)));
  TfoOutput no_other_zero = tfo_equal(s, by_row(s, b, by_segment(s, b, zeros)), zeros);
  b->dx[0] = only_where(s, no_other_zero, over(s, totals, conjugate(s, nonzero)));
}

/* The sparse ops pick their rows first. Given the attr, the gradient stays in rows too. */
static void picked_rows_grad(TfoScope *s, const Backward *b, const char *dense,
                             const char *sparse) {
  bool in_rows = flag_of(b, "sparse_gradient");
  TfoOp *op = sibling_op(s, b, in_rows ? sparse : dense,
                         TFO_OUTPUTS(b->dy[0], b->x[1], b->x[2], dim_of(s, b->x[0], 0)));
  if (in_rows) {
    backward_rows(b, 0, (TfoOutput){op, 0}, (TfoOutput){op, 1});
  } else {
    b->dx[0] = (TfoOutput){op, 0};
  }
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
    {"SparseSegmentMeanWithNumSegments", sparse_segment_mean_grad},
    {"SparseSegmentSqrtN", sparse_segment_sqrt_n_grad},
    {"SparseSegmentSqrtNWithNumSegments", sparse_segment_sqrt_n_grad},
    {"SparseSegmentSum", sparse_segment_sum_grad},
    {"SparseSegmentSumWithNumSegments", sparse_segment_sum_grad},
    {"UnsortedSegmentMax", segment_extreme_grad},
    {"UnsortedSegmentMin", segment_extreme_grad},
    {"UnsortedSegmentProd", segment_prod_grad},
    {"UnsortedSegmentSum", segment_sum_grad},
    {NULL, NULL},
};
