/* Sparse and ragged tensors, whose values have gradients. */
#include "grad/rules/indexing.h"
#include "grad/rules/tables.h"

static void sparse_add_grad(TfoScope *s, const Backward *b) {
  TfoSparseAddGradOutputs parts = tfo_sparse_add_grad(s, b->dy[1], b->x[0], b->x[3], b->y[0]);
  b->dx[1] = parts.a_val_grad;
  b->dx[4] = parts.b_val_grad;
}

/* Adding zeros at the second operand's indices lines the first up with the result. A tie goes to
 * the first. */
static void sparse_extreme_grad(TfoScope *s, const Backward *b) {
  TfoOutput first = tfo_sparse_add(s, b->x[0], b->x[1], b->x[2], b->x[3],
                                   tfo_zeros_like(s, b->x[4]), b->x[5], number(s, b->x[1], 0))
                        .sum_values;
  TfoOutput chosen = tfo_equal(s, first, b->y[1]);
  TfoOutput to_first = only_where(s, chosen, b->dy[1]),
            to_second = except_where(s, chosen, b->dy[1]);
  b->dx[1] = tfo_sparse_add_grad(s, to_first, b->x[0], b->x[3], b->y[0]).a_val_grad;
  b->dx[4] = tfo_sparse_add_grad(s, to_second, b->x[0], b->x[3], b->y[0]).b_val_grad;
}

/* Where each sparse element falls in a dense tensor that is broadcast to the sparse shape. */
static TfoOutput broadcast_indices(TfoScope *s, TfoOutput indices, TfoOutput dense_shape) {
  return tfo_minimum(s, indices, shifted(s, -1, dense_shape));
}

/* The dense operand of an elementwise op, at the full rank, and where the sparse one meets it. */
typedef struct Meeting {
  TfoOutput shape;
  TfoOutput indices;
  TfoOutput values; /* conjugated */
} Meeting;

static Meeting meet_dense(TfoScope *s, const Backward *b) {
  TfoOutput dense = b->x[3], missing = minus(s, dim_of(s, b->x[2], 0), rank_of(s, dense));
  TfoOutput shape =
      joined(s, tfo_fill(s, vector_of(s, missing), tfo_i64(s, 1)), shape_as(s, dense, TFO_INT64));
  TfoOutput indices = broadcast_indices(s, b->x[0], shape);
  TfoOutput values = tfo_gather_nd(s, tfo_reshape(s, dense, shape), indices);
  return (Meeting){shape, indices, conjugate(s, values)};
}

static void sum_into_dense(TfoScope *s, const Backward *b, Meeting meeting, TfoOutput gradient) {
  b->dx[3] = shaped_like(s, tfo_scatter_nd(s, meeting.indices, gradient, meeting.shape), b->x[3]);
}

static void sparse_dense_cwise_add_grad(TfoScope *s, const Backward *b) {
  b->dx[1] = b->dy[0];
  sum_into_dense(s, b, meet_dense(s, b), b->dy[0]);
}

static void sparse_dense_cwise_mul_grad(TfoScope *s, const Backward *b) {
  Meeting meeting = meet_dense(s, b);
  b->dx[1] = times(s, b->dy[0], meeting.values);
  sum_into_dense(s, b, meeting, times(s, b->dy[0], conjugate(s, b->x[1])));
}

static void sparse_dense_cwise_div_grad(TfoScope *s, const Backward *b) {
  Meeting meeting = meet_dense(s, b);
  b->dx[1] = over(s, b->dy[0], meeting.values);
  sum_into_dense(s, b, meeting, tfo_neg(s, times(s, b->dx[1], conjugate(s, b->y[0]))));
}

static void sparse_tensor_dense_add_grad(TfoScope *s, const Backward *b) {
  b->dx[1] = tfo_gather_nd(s, b->dy[0], b->x[0]);
  b->dx[3] = b->dy[0];
}

static void sparse_tensor_dense_mat_mul_grad(TfoScope *s, const Backward *b) {
  bool flip_sparse = flag_of(b, "adjoint_a"), flip_dense = flag_of(b, "adjoint_b");
  TfoOutput swap = tfo_i32s(s, TFO_INTS(1, 0));
  if (b->wanted[3]) {
    TfoOutput dx = tfo_sparse_tensor_dense_mat_mul(s, b->x[0], b->x[1], b->x[2], b->dy[0],
                                                   .adjoint_a = !flip_sparse);
    b->dx[3] = flip_dense ? tfo_conjugate_transpose(s, dx, swap) : dx;
  }
  if (!b->wanted[1]) return;
  TfoOutputs coordinates = tfo_unpack(s, b->x[0], 2, .axis = 1);
  TfoOutput dense = flip_dense ? tfo_transpose(s, b->x[3], swap) : conjugate(s, b->x[3]);
  TfoOutput products = times(s, tfo_gather(s, b->dy[0], tfo_at(coordinates, flip_sparse)),
                             tfo_gather(s, dense, tfo_at(coordinates, !flip_sparse)));
  TfoOutput sums = tfo_sum(s, products, tfo_i32(s, 1));
  b->dx[1] = flip_sparse ? conjugate(s, sums) : sums;
}

static TfoOutput flat_indices(TfoScope *s, TfoOutput indices, TfoOutput shape) {
  TfoOutput strides = tfo_cumprod(s, shape, tfo_i32(s, 0), .exclusive = true, .reverse = true);
  return tfo_sum(s, times(s, indices, strides), tfo_i32(s, 1));
}

/* The output that has a reduction's values. */
static size_t reduced_output(const Backward *b) { return b->output_count > 1; }

/* Which of those values each element goes into. A sparse result has its indices in order. */
static TfoOutput reduced_places(TfoScope *s, const Backward *b) {
  TfoOutput axes = from_front(s, flattened(s, b->x[3]), dim_of(s, b->x[2], 0));
  TfoOutput kept = tfo_tensor_scatter_update(s, b->x[2], with_axis(s, axes, 1),
                                             tfo_ones_like(s, as_dtype(s, axes, TFO_INT64)));
  TfoOutput places = flat_indices(s, broadcast_indices(s, b->x[0], kept), kept);
  if (b->output_count == 1) return places;
  TfoOutput present = with_axis(s, flat_indices(s, b->y[0], b->y[2]), 0);
  return flattened(s, tfo_lower_bound(s, present, with_axis(s, places, 0)));
}

static void sparse_reduce_sum_grad(TfoScope *s, const Backward *b) {
  b->dx[1] = tfo_gather(s, flattened(s, b->dy[reduced_output(b)]), reduced_places(s, b));
}

/* Ties share the gradient equally. */
static void sparse_reduce_max_grad(TfoScope *s, const Backward *b) {
  TfoOutput y = flattened(s, b->y[reduced_output(b)]), dy = flattened(s, b->dy[reduced_output(b)]);
  TfoOutput places = reduced_places(s, b);
  TfoOutput chosen = as_dtype_of(s, tfo_equal(s, b->x[1], tfo_gather(s, y, places)), y);
  TfoOutput shares = tfo_div_no_nan(s, dy, sum_into_places(s, chosen, places, y));
  b->dx[1] = times(s, chosen, tfo_gather(s, shares, places));
}

/* The indices in order, each with the place that it had among the inputs. */
static TfoSparseReorderOutputs sorted_places(TfoScope *s, const Backward *b) {
  return tfo_sparse_reorder(s, b->x[0], places_of(s, b->x[1]), b->x[2]);
}

static void sparse_reorder_grad(TfoScope *s, const Backward *b) {
  b->dx[1] = sum_into_places(s, b->dy[1], sorted_places(s, b).output_values, b->x[1]);
}

/* The result is in the order of the sorted indices. */
static void sparse_softmax_grad(TfoScope *s, const Backward *b) {
  TfoSparseReorderOutputs sorted = sorted_places(s, b);
  TfoOutput y = b->y[0], leading = span_of(s, sorted.output_indices, 1, 0, -1);
  TfoOutput rows = tfo_unique_v2(s, leading, tfo_i32s(s, TFO_INTS(0))).idx;
  TfoOutput sums = tfo_gather(s, tfo_segment_sum(s, times(s, b->dy[0], y), rows), rows);
  b->dx[1] =
      sum_into_places(s, times(s, minus(s, b->dy[0], sums), y), sorted.output_values, b->x[1]);
}

static void sparse_slice_grad(TfoScope *s, const Backward *b) {
  TfoOutput places = places_of(s, b->x[1]);
  TfoOutput taken = tfo_sparse_slice(s, b->x[0], places, b->x[2], b->x[3], b->x[4]).output_values;
  b->dx[1] = sum_into_places(s, b->dy[1], taken, b->x[1]);
}

/* Serves the sparse op and the ragged one. */
static void fill_empty_rows_grad(TfoScope *s, const Backward *b) {
  TfoSparseFillEmptyRowsGradOutputs parts = tfo_sparse_fill_empty_rows_grad(s, b->y[3], b->dy[1]);
  b->dx[1] = parts.d_values;
  b->dx[3] = parts.d_default_value;
}

static void sparse_to_dense_grad(TfoScope *s, const Backward *b) {
  TfoOutput indices = tfo_reshape(s, b->x[0], vector_of(s, tfo_i32(s, -1), dim_of(s, b->x[1], 0)));
  TfoOutput picked = tfo_gather_nd(s, b->dy[0], indices);
  b->dx[2] = unbroadcast(s, picked, b->x[2], picked);
  if (!b->wanted[3]) return;
  b->dx[3] =
      sum_of_all(s, tfo_tensor_scatter_update(s, b->dy[0], indices, tfo_zeros_like(s, picked)));
}

static void ragged_tensor_to_sparse_grad(TfoScope *s, const Backward *b) {
  size_t values = b->input_count - 1;
  b->dx[values] = shaped_like(s, b->dy[1], b->x[values]);
}

/* The next two only move elements. Running the op on their places shows where each one went. */

static void ragged_gather_grad(TfoScope *s, const Backward *b) {
  size_t depth = b->input_count - 2, result_depth = b->output_count - 1;
  TfoOutput count = dim_of(s, b->x[depth], 0);
  TfoOutput rows = tfo_ragged_gather(s, ((TfoOutputs){b->x, depth}), counting(s, count),
                                     b->x[depth + 1], (int64_t)result_depth)
                       .output_dense_values;
  backward_rows(b, depth, b->dy[result_depth], rows);
}

static TfoOutput densified(TfoScope *s, const Backward *b, TfoOutput values, TfoOutput fill) {
  return tfo_ragged_tensor_to_tensor(s, b->x[0], values, fill,
                                     ((TfoOutputs){b->x + 3, b->input_count - 3}),
                                     tfo_op_attr(b->op, "row_partition_types").strings);
}

static void ragged_tensor_to_tensor_grad(TfoScope *s, const Backward *b) {
  /* The places of the fill value are told apart as -1, -2 and so on. */
  TfoOutput fill = tfo_invert(s, places_of(s, b->x[2]));
  TfoOutput places = densified(s, b, places_of(s, b->x[1]), fill);
  b->dx[1] = sum_into_places(s, b->dy[0], places, b->x[1]);
  if (b->wanted[2]) b->dx[2] = sum_into_places(s, b->dy[0], tfo_invert(s, places), b->x[2]);
}

/* Each operand picks its elements of the sum's gradient, so the op on their places shows which. */
static void sparse_add_grad_grad(TfoScope *s, const Backward *b) {
  TfoOutput serials = shifted(s, 1, places_of(s, b->x[0]));
  TfoSparseAddGradOutputs picked = tfo_sparse_add_grad(s, serials, b->x[1], b->x[2], b->x[3]);
  TfoOutput places = shifted(s, -1, joined(s, picked.a_val_grad, picked.b_val_grad));
  b->dx[0] = sum_into_places(s, joined(s, b->dy[0], b->dy[1]), places, b->x[0]);
}

static void sparse_fill_empty_rows_grad_grad(TfoScope *s, const Backward *b) {
  TfoOutput filled = tfo_fill(s, shape_of(s, b->x[1]), b->dy[1]);
  b->dx[1] = tfo_tensor_scatter_update(s, filled, with_axis(s, b->x[0], 1), b->dy[0]);
}

/* The next two only move elements too. */

static void sparse_concat_grad(TfoScope *s, const Backward *b) {
  size_t count = b->input_count / 3;
  const TfoOutput *values = b->x + count;
  TfoOutput *places = scope_alloc(s, count, sizeof *places), total = tfo_i64(s, 0);
  if (!places) return;
  for (size_t i = 0; i < count; i++) {
    places[i] = plus(s, total, places_of(s, values[i]));
    total = plus(s, total, element_count(s, values[i]));
  }
  TfoOutput origins =
      tfo_sparse_concat(s, ((TfoOutputs){b->x, count}), ((TfoOutputs){places, count}),
                        ((TfoOutputs){values + count, count}), tfo_op_attr(b->op, "concat_dim").i)
          .output_values;
  TfoOutput all = sum_by_segment(s, b->dy[1], origins, total);
  for (size_t i = 0; i < count; i++) b->dx[count + i] = tfo_gather(s, all, places[i]);
}

static void sparse_split_grad(TfoScope *s, const Backward *b) {
  size_t count = b->output_count / 3;
  TfoOutputs origins =
      tfo_sparse_split(s, b->x[0], b->x[1], places_of(s, b->x[2]), b->x[3], (int64_t)count)
          .output_values;
  TfoOutput first = tfo_i32(s, 0), dy = end_to_end(s, (TfoOutputs){b->dy + count, count}, first);
  b->dx[2] = sum_into_places(s, dy, end_to_end(s, origins, first), b->x[2]);
}

static void sparse_slice_grad_grad(TfoScope *s, const Backward *b) {
  TfoOutput serials = shifted(s, 1, places_of(s, b->x[0]));
  TfoOutput places = shifted(s, -1, tfo_sparse_slice_grad(s, serials, b->x[1], b->x[2], b->x[3]));
  b->dx[0] = sum_into_places(s, b->dy[0], places, b->x[0]);
}

const RuleRow sparse_rules[] = {
    {"RaggedFillEmptyRows", fill_empty_rows_grad},
    {"RaggedFillEmptyRowsGrad", sparse_fill_empty_rows_grad_grad},
    {"RaggedGather", ragged_gather_grad},
    {"RaggedTensorToSparse", ragged_tensor_to_sparse_grad},
    {"RaggedTensorToTensor", ragged_tensor_to_tensor_grad},
    {"SparseAdd", sparse_add_grad},
    {"SparseAddGrad", sparse_add_grad_grad},
    {"SparseConcat", sparse_concat_grad},
    {"SparseDenseCwiseAdd", sparse_dense_cwise_add_grad},
    {"SparseDenseCwiseDiv", sparse_dense_cwise_div_grad},
    {"SparseDenseCwiseMul", sparse_dense_cwise_mul_grad},
    {"SparseFillEmptyRows", fill_empty_rows_grad},
    {"SparseFillEmptyRowsGrad", sparse_fill_empty_rows_grad_grad},
    {"SparseReduceMax", sparse_reduce_max_grad},
    {"SparseReduceMaxSparse", sparse_reduce_max_grad},
    {"SparseReduceSum", sparse_reduce_sum_grad},
    {"SparseReduceSumSparse", sparse_reduce_sum_grad},
    {"SparseReorder", sparse_reorder_grad},
    {"SparseSlice", sparse_slice_grad},
    {"SparseSliceGrad", sparse_slice_grad_grad},
    {"SparseSoftmax", sparse_softmax_grad},
    {"SparseSparseMaximum", sparse_extreme_grad},
    {"SparseSparseMinimum", sparse_extreme_grad},
    {"SparseSplit", sparse_split_grad},
    {"SparseTensorDenseAdd", sparse_tensor_dense_add_grad},
    {"SparseTensorDenseMatMul", sparse_tensor_dense_mat_mul_grad},
    {"SparseToDense", sparse_to_dense_grad},
    {NULL, NULL},
};
