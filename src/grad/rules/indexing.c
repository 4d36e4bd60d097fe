/* Gathering, scattering, partitioning and sorting. */
#include "grad/rules/indexing.h"

#include "grad/rules/tables.h"

/* With params as [batch, outer, size, inner] and indices as [batch, picks], this is one sum over
 * rows of `inner` elements, and nothing is transposed. */
TfoOutput ungather(TfoScope *s, TfoOutput gradient, TfoOutput shape, TfoOutput indices,
                   TfoOutput axis, TfoOutput batch_dims) {
  TfoOutput start = tfo_i32(s, 0), end = tfo_i32(s, TO_THE_END), one = tfo_i64(s, 1);
  TfoOutput dims = as_dtype(s, shape, TFO_INT64), size = tfo_gather(s, dims, axis);
  TfoOutput batch = product_of(s, span_between(s, dims, 0, start, batch_dims));
  TfoOutput outer = product_of(s, span_between(s, dims, 0, batch_dims, axis));
  TfoOutput inner = product_of(s, span_between(s, dims, 0, shifted(s, 1, axis), end));
  TfoOutput picks =
      product_of(s, span_between(s, shape_as(s, indices, TFO_INT64), 0, batch_dims, end));
  TfoOutput lines = times(s, batch, outer);
  TfoOutput first_rows =
      tfo_reshape(s, times(s, counting(s, lines), size), vector_of(s, batch, outer, one));
  TfoOutput offsets =
      tfo_reshape(s, as_dtype(s, indices, TFO_INT64), vector_of(s, batch, one, picks));
  TfoOutput rows = tfo_reshape(s, gradient, vector_of(s, batch, outer, picks, inner));
  TfoOutput sums = sum_by_segment(s, rows, plus(s, first_rows, offsets), times(s, lines, size));
  return tfo_reshape(s, sums, shape);
}

TfoOutput sum_into_places(TfoScope *s, TfoOutput values, TfoOutput places, TfoOutput x) {
  return shaped_like(s, sum_by_segment(s, values, places, element_count(s, x)), x);
}

TfoOutput at_first_maxima(TfoScope *s, TfoOutput values, TfoOutput scores, int axis) {
  TfoOutput along = tfo_i32(s, axis);
  TfoOutput is_best = tfo_one_hot(s, tfo_arg_max(s, scores, along), dim_of(s, scores, axis),
                                  tfo_bool(s, true), tfo_bool(s, false), .axis = axis);
  return tfo_sum(s, only_where(s, is_best, values), along);
}

static void gather_grad(TfoScope *s, const Backward *b) {
  TfoOutput values = b->dy[0], indices = b->x[1];
  if (tfo_output_dtype(indices) != TFO_INT64) indices = as_dtype(s, indices, TFO_INT32);
  if (tfo_output_shape(indices).rank != 1) {
    TfoOutput row = span_of(s, shape_as(s, b->x[0], TFO_INT64), 0, 1, TO_THE_END);
    values = tfo_reshape(s, values, joined(s, vector_of(s, element_count(s, indices)), row));
  }
  backward_rows(b, 0, values, flattened(s, indices));
}

static void gather_v2_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], indices = b->x[1];
  int64_t batch_dims = tfo_op_attr(b->op, "batch_dims").i;
  int rank = tfo_output_shape(x).rank;
  KnownInts axis = known_ints(b->x[2]);
  if (batch_dims == 0 && axis.count == 1 &&
      (axis.at[0] == 0 || (rank > 0 && axis.at[0] == -rank))) {
    gather_grad(s, b);
    return;
  }
  TfoOutput batch = tfo_i32(s, (int32_t)batch_dims);
  if (batch_dims < 0) batch = plus(s, batch, rank_of(s, indices));
  b->dx[0] =
      ungather(s, b->dy[0], shape_of(s, x), indices, from_front(s, b->x[2], rank_of(s, x)), batch);
}

static void gather_nd_grad(TfoScope *s, const Backward *b) {
  TfoOutput indices = b->x[1], x = b->x[0];
  /* An index of no coordinates picks the whole tensor, which ScatterNd refuses. */
  if (known_dim(indices, -1) == 0) {
    b->dx[0] = unbroadcast(s, b->dy[0], x, b->y[0]);
    return;
  }
  /* Nor does it take a single index. */
  TfoOutput dy = b->dy[0];
  if (tfo_output_shape(indices).rank < 2) {
    indices = with_axis(s, indices, 0);
    dy = with_axis(s, dy, 0);
  }
  TfoOutput shape = shape_as(s, x, tfo_output_dtype(indices));
  b->dx[0] = as_dtype_of(s, sibling(s, b, "ScatterNd", indices, widened(s, dy), shape), x);
}

static void scatter_nd_grad(TfoScope *s, const Backward *b) {
  b->dx[1] = sibling(s, b, "GatherNd", b->dy[0], b->x[0]);
}

/* The part of a tensor that the op's updates go to. */
static TfoOutput at_updates(TfoScope *s, const Backward *b, TfoOutput tensor) {
  return sibling(s, b, "GatherNd", tensor, b->x[1]);
}

static void tensor_scatter_add_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = b->dy[0];
  if (b->wanted[2]) b->dx[2] = at_updates(s, b, b->dy[0]);
}

static void tensor_scatter_sub_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = b->dy[0];
  if (b->wanted[2]) b->dx[2] = tfo_neg(s, at_updates(s, b, b->dy[0]));
}

/* The op leaves it open which of several updates to one place is kept, so each gets the gradient.
 */
static void tensor_scatter_update_grad(TfoScope *s, const Backward *b) {
  if (b->wanted[2]) b->dx[2] = at_updates(s, b, b->dy[0]);
  if (!b->wanted[0]) return;
  b->dx[0] = sibling(s, b, "TensorScatterUpdate", b->dy[0], b->x[1], tfo_zeros_like(s, b->x[2]));
}

/* Ties share the gradient equally. */
static void tensor_scatter_extreme_grad(TfoScope *s, const Backward *b) {
  TfoOutput y = b->y[0];
  TfoOutput kept = as_dtype_of(s, tfo_equal(s, b->x[0], y), y);
  TfoOutput taken = as_dtype_of(s, tfo_equal(s, b->x[2], at_updates(s, b, y)), y);
  TfoOutput share = over(s, b->dy[0], sibling(s, b, "TensorScatterAdd", kept, b->x[1], taken));
  b->dx[0] = times(s, kept, share);
  b->dx[2] = times(s, taken, at_updates(s, b, share));
}

/* Grappler takes all partitions to have one length, and a DynamicStitch of the parts would tell it
 * that length, which it would then fold into the others. */
static void dynamic_partition_grad(TfoScope *s, const Backward *b) {
  TfoOutput places = as_dtype(s, places_of(s, b->x[1]), TFO_INT32);
  TfoOutputs origins = tfo_dynamic_partition(s, places, b->x[1], (int64_t)b->output_count);
  TfoOutput first = tfo_i32(s, 0);
  TfoOutput rows = tfo_gather(s, end_to_end(s, (TfoOutputs){b->dy, b->output_count}, first),
                              tfo_invert_permutation(s, end_to_end(s, origins, first)));
  b->dx[0] = shaped_like(s, rows, b->x[0]);
}

static void parallel_dynamic_stitch_grad(TfoScope *s, const Backward *b) {
  size_t count = b->input_count / 2;
  for (size_t i = 0; i < count; i++) {
    if (b->wanted[count + i]) b->dx[count + i] = tfo_gather(s, b->dy[0], b->x[i]);
  }
}

/* Of rows with one index the last is kept. Stitching a serial number for each row shows which. */
static void dynamic_stitch_grad(TfoScope *s, const Backward *b) {
  size_t count = b->input_count / 2;
  TfoOutput *serials = scope_alloc(s, count, sizeof *serials);
  if (!serials) return;
  for (size_t i = 0; i < count; i++) {
    serials[i] = shifted(s, (double)i, scaled(s, (double)count, places_of(s, b->x[i])));
  }
  TfoOutput kept =
      tfo_dynamic_stitch(s, ((TfoOutputs){b->x, count}), ((TfoOutputs){serials, count}));
  for (size_t i = 0; i < count; i++) {
    if (!b->wanted[count + i]) continue;
    TfoOutput is_kept = tfo_equal(s, tfo_gather(s, kept, b->x[i]), serials[i]);
    b->dx[count + i] =
        only_where(s, aligned_left(s, is_kept, b->x[count + i]), tfo_gather(s, b->dy[0], b->x[i]));
  }
}

static void top_k_grad(TfoScope *s, const Backward *b) {
  TfoOutput last = shifted(s, -1, rank_of(s, b->x[0]));
  b->dx[0] = ungather(s, b->dy[0], shape_of(s, b->x[0]), b->y[1], last, last);
}

static void approx_top_k_grad(TfoScope *s, const Backward *b) {
  if (tfo_op_attr(b->op, "reduction_dimension").i == -1) {
    top_k_grad(s, b);
  } else {
    scope_fail(s, TFO_UNIMPLEMENTED, "the gradient needs reduction_dimension = -1");
  }
}

static void nth_element_grad(TfoScope *s, const Backward *b) {
  TfoOutput chosen = as_dtype_of(s, tfo_equal(s, b->x[0], with_axis(s, b->y[0], -1)), b->x[0]);
  b->dx[0] = times(s, chosen, over(s, with_axis(s, b->dy[0], -1), sum_along(s, chosen, -1)));
}

/* Each output is the mean of the inputs in its segment. */
static void isotonic_regression_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], dy = as_dtype_of(s, b->dy[0], x), count = element_count(s, x);
  TfoOutput row_starts = span_of(s, places_of(s, x), -1, 0, 1);
  TfoOutput segments = plus(s, row_starts, as_dtype(s, b->y[1], TFO_INT64));
  TfoOutput sums = tfo_unsorted_segment_sum(s, dy, segments, count);
  TfoOutput sizes = tfo_unsorted_segment_sum(s, tfo_ones_like(s, dy), segments, count);
  b->dx[0] = tfo_gather(s, tfo_div_no_nan(s, sums, sizes), segments);
}

static void one_hot_grad(TfoScope *s, const Backward *b) {
  TfoOutput is_on =
      sibling(s, b, "OneHot", b->x[0], b->x[1], tfo_bool(s, true), tfo_bool(s, false));
  if (b->wanted[2]) b->dx[2] = sum_of_all(s, only_where(s, is_on, b->dy[0]));
  if (b->wanted[3]) b->dx[3] = sum_of_all(s, except_where(s, is_on, b->dy[0]));
}

static bool is_own_copy(const TfoOp *op) {
  return op_is(op, "DeepCopy") || op_is(op, "Empty") || op_is(op, "InplaceAdd") ||
         op_is(op, "InplaceSub") || op_is(op, "InplaceUpdate");
}

/* The op writes into its first input, which other rules would then read changed. */
static void inplace_grad(TfoScope *s, const Backward *b) {
  if (!is_own_copy(b->x[0].op)) {
    scope_fail(s, TFO_UNIMPLEMENTED,
               "input 'x' is overwritten; pass it through tfo_deep_copy first");
    return;
  }
  TfoOutput rows = tfo_floor_mod(s, b->x[1], tfo_maximum(s, dim_of(s, b->x[0], 0), tfo_i32(s, 1)));
  TfoOutput picked = tfo_gather(s, b->dy[0], rows);
  b->dx[0] = b->dy[0];
  b->dx[2] = op_is(b->op, "InplaceSub") ? tfo_neg(s, picked) : picked;
  if (!op_is(b->op, "InplaceUpdate")) return;
  /* Of the updates to one row, the last stays. */
  TfoOutput serials = counting(s, dim_of(s, rows, 0));
  TfoOutput last = tfo_unsorted_segment_max(s, serials, rows, dim_of(s, b->x[0], 0));
  TfoOutput stays = tfo_equal(s, tfo_gather(s, last, rows), serials);
  b->dx[0] = only_where(s, aligned_left(s, tfo_less(s, last, tfo_i32(s, 0)), picked), b->dy[0]);
  b->dx[2] = only_where(s, aligned_left(s, stays, picked), picked);
}

static void list_diff_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sum_into_places(s, b->dy[0], b->y[1], b->x[0]);
}

/* The same key puts the numbers of the rows in the same order. */
static void stateless_shuffle_grad(TfoScope *s, const Backward *b) {
  if (tfo_output_shape(b->x[0]).rank == 0) {
    pass_through(s, b);
    return;
  }
  TfoOutput rows = counting(s, dim_of(s, b->x[0], 0));
  backward_rows(b, 0, b->dy[0], tfo_stateless_shuffle(s, rows, b->x[1], b->x[2], b->x[3]));
}

const RuleRow indexing_rules[] = {
    {"ApproxTopK", approx_top_k_grad},
    {"DynamicPartition", dynamic_partition_grad},
    {"DynamicStitch", dynamic_stitch_grad},
    {"Gather", gather_grad},
    {"GatherNd", gather_nd_grad},
    {"GatherV2", gather_v2_grad},
    {"InplaceAdd", inplace_grad},
    {"InplaceSub", inplace_grad},
    {"InplaceUpdate", inplace_grad},
    {"IsotonicRegression", isotonic_regression_grad},
    {"ListDiff", list_diff_grad},
    {"NthElement", nth_element_grad},
    {"OneHot", one_hot_grad},
    {"ParallelDynamicStitch", parallel_dynamic_stitch_grad},
    {"ScatterNd", scatter_nd_grad},
    {"ScatterNdNonAliasingAdd", tensor_scatter_add_grad},
    {"StatelessShuffle", stateless_shuffle_grad},
    {"TensorScatterAdd", tensor_scatter_add_grad},
    {"TensorScatterMax", tensor_scatter_extreme_grad},
    {"TensorScatterMin", tensor_scatter_extreme_grad},
    {"TensorScatterSub", tensor_scatter_sub_grad},
    {"TensorScatterUpdate", tensor_scatter_update_grad},
    {"TopKV2", top_k_grad},
    {NULL, NULL},
};
