/* CSR matrices and encoded ragged tensors. The gradient of one is another with the same layout. */
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

static TfoDType element_dtype(const Backward *b) {
  TfoAttr type = tfo_op_attr(b->op, "type");
  return type.kind == TFO_ATTR_DTYPE ? type.dtype : tfo_op_attr(b->op, "T").dtype;
}

static TfoCSRSparseMatrixToSparseTensorOutputs entries_of(TfoScope *s, const Backward *b,
                                                          TfoOutput matrix) {
  return tfo_csr_sparse_matrix_to_sparse_tensor(s, matrix, element_dtype(b));
}

static TfoOutput dense_of(TfoScope *s, const Backward *b, TfoOutput matrix) {
  return tfo_csr_sparse_matrix_to_dense(s, matrix, element_dtype(b));
}

/* The elements of `dense` at which `matrix` has entries. */
static TfoOutput sampled(TfoScope *s, const Backward *b, TfoOutput dense, TfoOutput matrix) {
  return tfo_dense_to_csr_sparse_matrix(s, dense, entries_of(s, b, matrix).indices);
}

static void from_entries_grad(TfoScope *s, const Backward *b) {
  b->dx[1] = entries_of(s, b, b->dy[0]).values;
}

static void to_entries_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_sparse_tensor_to_csr_sparse_matrix(s, b->y[0], b->dy[1], b->y[2]);
}

static void from_dense_grad(TfoScope *s, const Backward *b) { b->dx[0] = dense_of(s, b, b->dy[0]); }

static void to_dense_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sampled(s, b, b->dy[0], b->x[0]);
}

static TfoOutput transposed(TfoScope *s, const Backward *b, TfoOutput matrix, bool conjugated) {
  return tfo_sparse_matrix_transpose(s, matrix, element_dtype(b), .conjugate = conjugated);
}

static void sparse_matrix_transpose_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = transposed(s, b, b->dy[0], flag_of(b, "conjugate"));
}

/* What a product does to an operand or to its result. Each is its own adjoint. */
typedef struct Turn {
  bool transposes;
  bool conjugates;
} Turn;

static Turn turn_of(const Backward *b, const char *transpose, const char *adjoint) {
  return (Turn){flag_of(b, transpose) || flag_of(b, adjoint), flag_of(b, adjoint)};
}

static TfoOutput turn_sparse(TfoScope *s, const Backward *b, TfoOutput matrix, Turn turn) {
  return turn.transposes ? transposed(s, b, matrix, turn.conjugates) : matrix;
}

static TfoOutput turn_dense(TfoScope *s, TfoOutput matrix, Turn turn) {
  if (turn.transposes) matrix = tfo_einsum(s, TFO_OUTPUTS(matrix), "...ij->...ji");
  return turn.conjugates ? conjugate(s, matrix) : matrix;
}

static TfoOutput with_zero_column(TfoScope *s, TfoOutput matrix) {
  TfoOutput zeros = sum_along(s, tfo_zeros_like(s, matrix), -1);
  return tfo_concat_v2(s, TFO_OUTPUTS(matrix, zeros), tfo_i32(s, -1));
}

/* The entries of p q* at which `matrix` has entries, without forming the whole product. */
static TfoOutput sampled_product(TfoScope *s, const Backward *b, TfoOutput p, TfoOutput q,
                                 TfoOutput matrix) {
  TfoCSRSparseMatrixToSparseTensorOutputs entries = entries_of(s, b, matrix);
  TfoOutput at = entries.indices, rows = span_of(s, at, 1, 0, -1);
  TfoOutput columns = tfo_concat_v2(
      s, TFO_OUTPUTS(span_of(s, at, 1, 0, -2), span_of(s, at, 1, -1, TO_THE_END)), tfo_i32(s, 1));
  if (known_dim(q, -1) <= 0) { /* GatherNd refuses rows of no elements */
    p = with_zero_column(s, p);
    q = with_zero_column(s, q);
  }
  TfoOutput terms = times(s, tfo_gather_nd(s, p, rows), conjugate(s, tfo_gather_nd(s, q, columns)));
  return tfo_sparse_tensor_to_csr_sparse_matrix(s, at, tfo_sum(s, terms, tfo_i32(s, 1)),
                                                entries.dense_shape);
}

static void sparse_matrix_mat_mul_grad(TfoScope *s, const Backward *b) {
  Turn left = turn_of(b, "transpose_a", "adjoint_a"),
       right = turn_of(b, "transpose_b", "adjoint_b");
  Turn result = {flag_of(b, "transpose_output"), flag_of(b, "conjugate_output")};
  TfoOutput p = turn_sparse(s, b, b->x[0], left), dy = turn_dense(s, b->dy[0], result);
  if (b->wanted[0]) {
    b->dx[0] = turn_sparse(s, b, sampled_product(s, b, dy, turn_dense(s, b->x[1], right), p), left);
  }
  if (b->wanted[1]) {
    b->dx[1] = turn_dense(s, tfo_sparse_matrix_mat_mul(s, p, dy, .adjoint_a = true), right);
  }
}

static void sparse_matrix_sparse_mat_mul_grad(TfoScope *s, const Backward *b) {
  Turn left = turn_of(b, "transpose_a", "adjoint_a"),
       right = turn_of(b, "transpose_b", "adjoint_b");
  TfoOutput p = turn_sparse(s, b, b->x[0], left), q = turn_sparse(s, b, b->x[1], right);
  TfoDType dtype = element_dtype(b);
  if (b->wanted[0]) {
    TfoOutput dp = tfo_sparse_matrix_sparse_mat_mul(s, b->dy[0], q, dtype, .adjoint_b = true);
    b->dx[0] = turn_sparse(s, b, sampled(s, b, dense_of(s, b, dp), p), left);
  }
  if (b->wanted[1]) {
    TfoOutput dq = tfo_sparse_matrix_sparse_mat_mul(s, p, b->dy[0], dtype, .adjoint_a = true);
    b->dx[1] = turn_sparse(s, b, sampled(s, b, dense_of(s, b, dq), q), right);
  }
}

static void ragged_tensor_to_variant_grad(TfoScope *s, const Backward *b) {
  size_t depth = b->input_count - 1;
  TfoOutput values = b->x[depth];
  /* Where the values of each encoded tensor start. */
  TfoOutput starts = vector_of(s, tfo_i32(s, 0), dim_of(s, values, 0));
  if (flag_of(b, "batched_input")) {
    starts = depth ? b->x[0] : counting(s, shifted(s, 1, dim_of(s, values, 0)));
    for (size_t i = 1; i < depth; i++) starts = tfo_gather(s, b->x[i], starts);
  }
  b->dx[depth] = tfo_ragged_tensor_to_variant_gradient(s, b->dy[0], starts, shape_of(s, values),
                                                       tfo_output_dtype(values));
}

static void ragged_tensor_from_variant_grad(TfoScope *s, const Backward *b) {
  size_t depth = b->output_count - 1;
  int64_t rank = tfo_output_shape(b->x[0]).rank, own = tfo_op_attr(b->op, "input_ragged_rank").i;
  if (rank < 0 && own >= 0) rank = (int64_t)depth - own;
  if (rank < 0 || (size_t)rank > depth) {
    scope_fail(s, TFO_UNIMPLEMENTED, "input 'encoded_ragged' needs a static rank");
    return;
  }
  /* The splits of all but the last axis of the encoded tensors say nothing that its shape does not.
   */
  size_t skipped = rank ? (size_t)rank - 1 : 0;
  TfoOutputs splits = {b->y + skipped, depth - skipped};
  TfoOutput encoded = tfo_ragged_tensor_to_variant(s, splits, b->dy[depth], rank > 0);
  b->dx[0] = rank > 1 ? shaped_like(s, encoded, b->x[0]) : encoded;
}

const RuleRow compressed_rules[] = {
    {"CSRSparseMatrixToDense", to_dense_grad},
    {"CSRSparseMatrixToSparseTensor", to_entries_grad},
    {"DenseToCSRSparseMatrix", from_dense_grad},
    {"RaggedTensorFromVariant", ragged_tensor_from_variant_grad},
    {"RaggedTensorToVariant", ragged_tensor_to_variant_grad},
    {"SparseMatrixMatMul", sparse_matrix_mat_mul_grad},
    {"SparseMatrixSparseMatMul", sparse_matrix_sparse_mat_mul_grad},
    {"SparseMatrixTranspose", sparse_matrix_transpose_grad},
    {"SparseTensorToCSRSparseMatrix", from_entries_grad},
    {NULL, NULL},
};
