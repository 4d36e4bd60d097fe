#include "data/sparse.h"

#include <tfops/constant.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "graph/op.h"
#include "guard/sparse.h"
#include "tensor/shape.h"

static bool check_handles(TfoScope *scope, TfoSparse sparse) {
  return scope_check_output(scope, sparse.indices, "a sparse value's indices") &&
         scope_check_output(scope, sparse.values, "a sparse value's values") &&
         scope_check_output(scope, sparse.shape, "a sparse value's shape");
}

static TfoSparse checked(TfoScope *scope, TfoSparse sparse, const char *who) {
  if (!check_handles(scope, sparse)) return (TfoSparse){0};
  return sparse_after(scope, sparse, sparse_check(scope, sparse, who));
}

static bool check_form(TfoScope *scope, TfoDType form, const char *who) {
  if (form == TFO_STRING || form == TFO_VARIANT) return true;
  return scope_invalid(scope, "%s: a serialized sparse value is string or variant, not %s", who,
                       tfo_dtype_name(form));
}

static TfoOutput zero_like(TfoScope *scope, TfoOutput like) {
  TfoDType dtype = tfo_output_dtype(like);
  return dtype == TFO_STRING ? tfo_str(scope, "") : tfo_scalar(scope, dtype, 0);
}

TfoSparse sparse_sorted(TfoScope *scope, TfoSparse sparse, const char *who) {
  sparse = checked(scope, sparse, who);
  TfoSparseReorderOutputs ordered =
      tfo_sparse_reorder(scope_unguarded(scope), sparse.indices, sparse.values, sparse.shape);
  return (TfoSparse){ordered.output_indices, ordered.output_values, sparse.shape};
}

TfoSparse tfo_sparse(TfoScope *scope, TfoOutput indices, TfoOutput values, TfoOutput shape) {
  return checked(scope, (TfoSparse){indices, values, shape}, "sparse");
}

static TfoOutput shape_of(TfoScope *s, TfoOutput dense) {
  TfoShape known = tfo_output_shape(dense);
  if (shape_count(known) < 0 || known.rank < 1) return tfo_shape(s, dense, .out_type = TFO_INT64);
  return tfo_i64s(s, (TfoInts){known.dims, known.rank});
}

TfoSparse tfo_sparse_from_dense(TfoScope *s, TfoOutput dense) {
  if (!scope_check_output(s, dense, "sparse_from_dense: dense")) return (TfoSparse){0};
  TfoOutput shape = shape_of(s, dense);
  /* GatherNd refuses a scalar, so what may be one gets a dimension for the while. */
  bool may_be_scalar = tfo_output_shape(dense).rank < 1;
  if (may_be_scalar) dense = tfo_expand_dims(s, dense, tfo_i32(s, 0));
  TfoOutput indices = tfo_where(s, tfo_not_equal(s, dense, zero_like(s, dense)));
  TfoOutput values = tfo_gather_nd(s, dense, indices);
  if (may_be_scalar)
    indices = tfo_slice(s, indices, tfo_i32s(s, TFO_INTS(0, 1)), tfo_i32s(s, TFO_INTS(-1, -1)));
  return scope_ok(s) ? (TfoSparse){indices, values, shape} : (TfoSparse){0};
}

/* A vector as a column, and a matrix as it is. Any other rank is an error when this runs. */
static TfoOutput as_matrix(TfoScope *s, TfoOutput ids) {
  TfoOutput shape = tfo_shape(s, ids), zero = tfo_i32(s, 0);
  TfoOutput missing =
      tfo_sub(s, tfo_i32s(s, TFO_INTS(2)), tfo_maximum(s, tfo_rank(s, ids), tfo_i32(s, 1)));
  TfoOutput ones = tfo_fill(s, tfo_maximum(s, missing, zero), tfo_i32(s, 1));
  TfoOutput shaped = tfo_reshape(s, ids, tfo_concat_v2(s, TFO_OUTPUTS(shape, ones), zero));
  return tfo_ensure_shape(tfo_scope_with_op_name(s, "ids_as_vector_or_matrix"), shaped,
                          TFO_SHAPE(-1, -1));
}

TfoSparse tfo_sparse_from_ids(TfoScope *s, TfoOutput ids) {
  if (!scope_check_output(s, ids, "sparse_from_ids: ids")) return (TfoSparse){0};
  TfoDType dtype = tfo_output_dtype(ids);
  TfoShape known = tfo_output_shape(ids);
  if ((dtype != TFO_INT32 && dtype != TFO_INT64) || known.rank == 0 || known.rank > 2) {
    scope_invalid(s, "sparse_from_ids: ids must be an int32 or int64 vector or matrix, not %s%s",
                  tfo_dtype_name(dtype), shape_text(known).text);
    return (TfoSparse){0};
  }
  if (known.rank == 1) ids = tfo_expand_dims(s, ids, tfo_i32(s, 1));
  if (known.rank < 0) ids = as_matrix(s, ids);
  TfoOutput indices = tfo_where(s, tfo_greater_equal(s, ids, tfo_scalar(s, dtype, 0)));
  TfoOutput values = tfo_gather_nd(s, ids, indices), shape = shape_of(s, ids);
  return scope_ok(s) ? (TfoSparse){indices, values, shape} : (TfoSparse){0};
}

OPTIONS_READER(read_options, TfoSparseDensifyOptions, TFO_SPARSE_DENSIFY_DEFAULTS, 2, OPTION(fill));

TfoOutput tfo_sparse_densify_with(TfoScope *scope, TfoSparse sparse,
                                  const TfoSparseDensifyOptions *given) {
  TfoSparseDensifyOptions options;
  if (!scope_check(scope, read_options(given, &options))) return FAILED_OUTPUT;
  sparse = sparse_sorted(scope, sparse, "sparse_densify");
  if (!scope_ok(scope)) return FAILED_OUTPUT;
  TfoOutput fill = options.fill.op ? options.fill : zero_like(scope, sparse.values);
  if (!scope_check_output(scope, fill, "sparse_densify: fill")) return FAILED_OUTPUT;
  if (tfo_output_shape(fill).rank > 0) {
    scope_invalid(scope, "sparse_densify: fill must be a scalar, not %s",
                  shape_text(tfo_output_shape(fill)).text);
    return FAILED_OUTPUT;
  }
  return tfo_sparse_to_dense(scope, sparse.indices, sparse.shape, sparse.values, fill);
}

TfoOutput tfo_sparse_serialize(TfoScope *scope, TfoSparse sparse, TfoDType form) {
  if (!check_handles(scope, sparse) || !check_form(scope, form, "sparse_serialize"))
    return FAILED_OUTPUT;
  return tfo_serialize_sparse(scope, sparse.indices, sparse.values, sparse.shape, .out_type = form);
}

TfoOutput tfo_sparse_serialize_rows(TfoScope *scope, TfoSparse sparse, TfoDType form) {
  const char *who = "sparse_serialize_rows";
  sparse = sparse_sorted(scope, sparse, who);
  if (!scope_ok(scope) || !check_form(scope, form, who)) return FAILED_OUTPUT;
  int64_t rank = shape_count(tfo_output_shape(sparse.shape));
  if (rank == 0 || rank == 1) {
    scope_invalid(scope, "%s: the rank must be 2 or more, not %d", who, (int)rank);
    return FAILED_OUTPUT;
  }
  return tfo_serialize_many_sparse(scope, sparse.indices, sparse.values, sparse.shape,
                                   .out_type = form);
}

TfoSparse tfo_sparse_deserialize(TfoScope *scope, TfoOutput serialized, TfoDType dtype) {
  const char *who = "sparse_deserialize";
  if (!scope_check_output(scope, serialized, "sparse_deserialize: serialized") ||
      !check_form(scope, tfo_output_dtype(serialized), who) ||
      !sparse_check_serialized(scope, serialized, who))
    return (TfoSparse){0};
  /* The guard of the raw op reads strings a first time to check them; here that reading serves. */
  int rank = tfo_output_shape(serialized).rank;
  if (tfo_output_dtype(serialized) == TFO_STRING && (rank == 1 || rank == 2)) {
    TfoSparse sparse;
    TfoOp *check = sparse_read_strings(scope, serialized, dtype, who, &sparse);
    return sparse_after(scope, sparse, check);
  }
  TfoDeserializeSparseOutputs parts = tfo_deserialize_sparse(scope, serialized, dtype);
  return (TfoSparse){parts.sparse_indices, parts.sparse_values, parts.sparse_shape};
}
