#include "guard/sparse.h"

#include <inttypes.h>
#include <string.h>
#include <tfops/constant.h>
#include <tfops/ops.h>

#include "graph/op.h"
#include "guard/guard.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

static const char checked_mark[] = "_sparse_checked";
static const char outside[] = "an index is negative or outside the sparse value's shape";

static bool is_constant(TfoOutput output) {
  TfoTensor *known = output_constant(output);
  tfo_tensor_free(known);
  return known;
}

/* Nothing can be fed inside a function, so there a value that was checked stays sound. */
static bool is_checked(TfoSparse sparse) {
  const TfoOp *op = sparse.indices.op;
  if (!op_function(op) || tfo_op_attr(op, checked_mark).kind == TFO_ATTR_NONE) return false;
  return sparse.indices.index == 0 && output_equal(sparse.values, op_output(op, 1)) &&
         (output_equal(sparse.shape, op_output(op, 2)) ||
          output_equal(sparse.shape, op_input(op, 2)));
}

static TfoError *check_part(TfoOutput part, const char *name, TfoShape wanted) {
  TfoShape shape = tfo_output_shape(part);
  if (shape_is_compatible(shape, wanted)) return NULL;
  return error_invalid("the %s of a sparse value must have shape %s, not %s", name,
                       shape_text(wanted).text, shape_text(shape).text);
}

static TfoError *check_layout(TfoSparse sparse) {
  if (tfo_output_dtype(sparse.indices) != TFO_INT64 || tfo_output_dtype(sparse.shape) != TFO_INT64)
    return error_invalid("the indices and shape of a sparse value must be int64, not %s and %s",
                         tfo_dtype_name(tfo_output_dtype(sparse.indices)),
                         tfo_dtype_name(tfo_output_dtype(sparse.shape)));
  TRY(check_part(sparse.indices, "indices", TFO_SHAPE(-1, -1)));
  TfoShape indices = tfo_output_shape(sparse.indices);
  TRY(check_part(sparse.values, "values", TFO_SHAPE(indices.rank == 2 ? indices.dims[0] : -1)));
  return check_part(sparse.shape, "shape", TFO_SHAPE(indices.rank == 2 ? indices.dims[1] : -1));
}

static TfoError *check_sizes(const TfoTensor *shape) {
  const int64_t *sizes = tfo_tensor_data(shape);
  size_t rank = tfo_tensor_count(shape);
  if (rank > TFO_MAX_RANK) return error_invalid("the sparse value's rank, %zu, is too high", rank);
  int64_t count = 1;
  for (size_t i = 0; i < rank; i++) {
    if (sizes[i] < 0)
      return error_invalid("the sparse value's shape has the negative size %" PRId64, sizes[i]);
    if (__builtin_mul_overflow(count, sizes[i], &count))
      return error_invalid("the sparse value's shape overflows int64");
  }
  return NULL;
}

static TfoError *check_indices(const TfoTensor *indices, const TfoTensor *shape) {
  const int64_t *index = tfo_tensor_data(indices);
  const int64_t *sizes = tfo_tensor_data(shape);
  size_t rank = tfo_tensor_count(shape);
  for (size_t i = 0; rank && i < tfo_tensor_count(indices); i++)
    if (index[i] < 0 || index[i] >= sizes[i % rank])
      return error_invalid("%s: indices[%zu, %zu] is %" PRId64 ", and the size is %" PRId64,
                           outside, i / rank, i % rank, index[i], sizes[i % rank]);
  return NULL;
}

/* Sets `complete` if nothing is left to check at run time. */
static TfoError *check_known(TfoSparse sparse, bool *complete) {
  TRY(check_layout(sparse));
  TfoTensor *shape = output_constant(sparse.shape);
  TfoTensor *indices = shape ? output_constant(sparse.indices) : NULL;
  TfoError *error = shape ? check_sizes(shape) : NULL;
  if (!error && indices) error = check_indices(indices, shape);
  *complete = indices && shape_count(tfo_output_shape(sparse.values)) >= 0;
  tfo_tensor_free(indices);
  tfo_tensor_free(shape);
  return error;
}

static TfoOp *require(TfoScope *s, TfoOutput holds, const char *who, const char *otherwise,
                      TfoOutput shown) {
  TfoOutput message = tfo_str(s, scope_format(s, "%s: %s:", who, otherwise));
  return guard_assert(s, holds, TFO_OUTPUTS(message, shown));
}

/* A slice of the whole value checks the layout and the shape in one op, and drops the indices that
 * lie outside. It has kernels for fewer dtypes than some of the ops that it guards. */
static TfoOp *check_when_run(TfoScope *s, TfoSparse sparse, const char *who) {
  TfoDType dtype = tfo_output_dtype(sparse.values);
  TfoOutput values = sparse.values;
  if (!dtype_is_floating(dtype) && !dtype_is_integer(dtype) && dtype != TFO_BOOL)
    values = tfo_fill(s, tfo_shape(s, values), tfo_bool(s, false));
  TfoOutput origin = tfo_zeros_like(s, sparse.shape);
  TfoOutput kept =
      tfo_sparse_slice(s, sparse.indices, values, sparse.shape, origin, sparse.shape).output_values;
  TfoOutput found = tfo_size(s, kept, .out_type = TFO_INT64);
  TfoOutput given = tfo_size(s, values, .out_type = TFO_INT64);
  return require(s, tfo_equal(s, found, given), who, outside, sparse.shape);
}

TfoOp *sparse_check(TfoScope *scope, TfoSparse sparse, const char *who) {
  bool complete = is_checked(sparse);
  if (!complete) scope_check(scope, error_prefix(check_known(sparse, &complete), "%s", who));
  return complete || !scope_ok(scope) ? NULL : check_when_run(scope_for_checks(scope), sparse, who);
}

TfoSparse sparse_after(TfoScope *scope, TfoSparse sparse, TfoOp *check) {
  if (!scope_ok(scope)) return (TfoSparse){0};
  if (!check || !scope_builds_nodes(scope)) return sparse;
  TfoScope *marked = scope_with_attr(scope, (TfoAttr){checked_mark, TFO_ATTR_BOOL, .b = true});
  TfoOutputs parts =
      tfo_identity_n(marked, TFO_OUTPUTS(sparse.indices, sparse.values, sparse.shape),
                     .control_inputs = TFO_OPS(check));
  if (!scope_ok(scope)) return (TfoSparse){0};
  /* A constant shape was checked above, and as a constant it gives later ops static shapes. */
  return (TfoSparse){parts.data[0], parts.data[1],
                     is_constant(sparse.shape) ? sparse.shape : parts.data[2]};
}

bool sparse_check_serialized(TfoScope *scope, TfoOutput serialized, const char *who) {
  TfoShape shape = tfo_output_shape(serialized);
  int64_t last = shape.rank > 0 ? shape.dims[shape.rank - 1] : -1;
  if (shape.rank != 0 && (last == 3 || last == -1)) return true;
  return scope_invalid(scope, "%s: serialized sparse values have shape [..., 3], not %s", who,
                       shape_text(shape).text);
}

static TfoOutput all_of(TfoScope *s, TfoOutput matrix) {
  return tfo_all(s, matrix, tfo_i32s(s, TFO_INTS(0, 1)));
}

/* Serialized int64 vectors of one length, as the rows of a matrix. The one op that parses many
 * tensors at once is DeserializeSparse, so each goes in as the values of a harmless sparse vector.
 */
static TfoOutput parse_vectors(TfoScope *s, TfoOutput texts) {
  TfoOutput count = tfo_shape(s, texts);
  TfoOutput first = tfo_parse_tensor(s, tfo_gather(s, texts, tfo_i32(s, 0)), TFO_INT64);
  TfoOutput zeros = tfo_zeros_like(s, tfo_reshape(s, first, tfo_i32s(s, TFO_INTS(-1, 1))));
  TfoOutput indices = tfo_fill(s, count, tfo_serialize_tensor(s, zeros));
  TfoOutput shapes = tfo_fill(s, count, tfo_serialize_tensor(s, tfo_i64s(s, TFO_INTS(1))));
  TfoOutput wrapped = tfo_pack(s, TFO_OUTPUTS(indices, texts, shapes), .axis = 1);
  TfoOutput values = tfo_deserialize_sparse(s, wrapped, TFO_INT64).sparse_values;
  TfoOutput rows = tfo_size(s, texts);
  return tfo_reshape(s, values, tfo_pack(s, TFO_OUTPUTS(rows, tfo_size(s, first))));
}

/* Whether the engine can stack values of these shapes. A size of 0 counts as 1, since the engine
 * multiplies from the left; the limit leaves room for rounding. */
static TfoOutput can_stack(TfoScope *s, TfoOutput shapes, TfoOutput serialized) {
  TfoOutput axis = tfo_i32(s, 0);
  TfoOutput largest = tfo_maximum(s, tfo_max(s, shapes, axis), tfo_i64(s, 1));
  TfoOutput cells = tfo_prod(s, tfo_cast(s, largest, TFO_DOUBLE), axis);
  TfoOutput strings = tfo_cast(s, tfo_size(s, serialized), TFO_DOUBLE);
  TfoOutput fits = tfo_less(s, tfo_mul(s, cells, strings), tfo_f64(s, 3 * 0x1p63 * (1 - 0x1p-40)));
  TfoOutput rank = tfo_add_v2(s, tfo_size(s, largest), tfo_rank(s, serialized));
  fits = tfo_logical_and(s, fits, tfo_less_equal(s, rank, tfo_i32(s, TFO_MAX_RANK)));
  return tfo_logical_and(s, fits, all_of(s, tfo_greater_equal(s, shapes, tfo_i64(s, 0))));
}

/* The engine computes an op on constants ahead of time, without waiting for its control inputs. So
 * what guards against an abort is settled now for constant `texts`; if it has no value, they could
 * not be parsed. */
static TfoOp *require_now(TfoScope *s, TfoOutput texts, TfoOutput holds, const char *who,
                          const char *otherwise, TfoOutput shown) {
  if (scope_ok(s) && is_constant(texts)) {
    TfoTensor *known = output_constant(holds);
    if (!known) otherwise = "the indices and shapes are not serialized int64 tensors of one rank";
    if (!known || !tensor_int(known, 0)) scope_invalid(s, "%s: %s", who, otherwise);
    tfo_tensor_free(known);
  }
  return require(s, holds, who, otherwise, shown);
}

static TfoOp *require_int64(TfoScope *s, TfoOutput texts, const char *who) {
  TfoOutputs fields = tfo_decode_proto_v2(s, texts, "tensorflow.TensorProto", TFO_STRINGS("dtype"),
                                          TFO_DTYPES(TFO_INT32))
                          .values;
  TfoOutput dtypes = tfo_at(fields, 0);
  TfoOutput found = tfo_cast(s, tfo_equal(s, dtypes, tfo_i32(s, TFO_INT64)), TFO_INT32);
  TfoOutput count = tfo_sum(s, found, tfo_i32s(s, TFO_INTS(0, 1)));
  return require_now(s, texts, tfo_equal(s, count, tfo_size(s, texts)), who,
                     "the indices of a serialized sparse value are not int64", dtypes);
}

static TfoSparse deserialize(TfoScope *s, TfoOutput serialized, TfoDType dtype, TfoOps after) {
  TfoDeserializeSparseOutputs parts =
      tfo_deserialize_sparse(s, serialized, dtype, .control_inputs = after);
  return (TfoSparse){parts.sparse_indices, parts.sparse_values, parts.sparse_shape};
}

/* The values of a batch mostly share one shape, so only the distinct ones are parsed. Each index is
 * held to the shape of its own value, which may be smaller than the batch's. */
static TfoOp *read_batch(TfoScope *s, TfoOutput serialized, TfoDType dtype, const char *who,
                         TfoSparse *flat) {
  TfoOutput rows = tfo_reshape(s, serialized, tfo_i32s(s, TFO_INTS(-1, 3)));
  TfoOutputs columns = tfo_unpack(s, rows, 3, .axis = 1);
  TfoUniqueOutputs distinct = tfo_unique(s, tfo_at(columns, 2));
  TfoOutput shapes = parse_vectors(s, distinct.y);
  TfoOp *typed = require_int64(s, tfo_at(columns, 0), who);
  TfoOp *sized = require_now(s, rows, can_stack(s, shapes, serialized), who,
                             "a sparse value's shape is negative, or overflows int64", shapes);
  *flat = deserialize(s, rows, dtype, TFO_OPS(typed, sized));

  TfoOutput axis = tfo_i32(s, 1);
  TfoOutput row = tfo_gather_v2(s, flat->indices, tfo_i32(s, 0), axis);
  TfoOutput index =
      tfo_slice(s, flat->indices, tfo_i32s(s, TFO_INTS(0, 1)), tfo_i32s(s, TFO_INTS(-1, -1)));
  TfoOutput limit = tfo_gather(s, shapes, tfo_gather(s, distinct.idx, row));
  TfoOutput positive = tfo_greater_equal(s, index, tfo_i64(s, 0));
  TfoOutput inside = tfo_logical_and(s, positive, tfo_less(s, index, limit));
  return require(s, all_of(s, inside), who, outside, shapes);
}

TfoOp *sparse_read_strings(TfoScope *scope, TfoOutput serialized, TfoDType dtype, const char *who,
                           TfoSparse *flat) {
  TfoScope *s = scope_for_checks(scope);
  if (tfo_output_shape(serialized).rank != 1) return read_batch(s, serialized, dtype, who, flat);
  *flat = deserialize(s, serialized, dtype, TFO_NO_OPS);
  return scope_ok(scope) ? sparse_check(scope, *flat, who) : NULL;
}

static void wait_for(Draft *draft, TfoOp *check) {
  if (check) draft_after(draft, check);
}

static void guard_deserialize(TfoScope *scope, Draft *draft) {
  TfoOutput serialized = draft_input(draft, "serialized_sparse");
  const char *who = draft_type(draft);
  /* A variant holds the very tensors that passed the guard of SerializeSparse. */
  if (!sparse_check_serialized(scope, serialized, who)) return;
  if (tfo_output_dtype(serialized) != TFO_STRING) return;
  TfoSparse flat;
  wait_for(draft,
           sparse_read_strings(scope, serialized, draft_attr(draft, "dtype").dtype, who, &flat));
}

/* For ops that take sparse values as three inputs, or three lists, the first called "...indices".
 */
static void guard_parts(TfoScope *scope, Draft *draft) {
  for (int i = 0; i + 2 < draft_def(draft)->input_count; i++) {
    if (!strstr(draft_def(draft)->inputs[i].name, "indices")) continue;
    TfoOutputs lists[] = {draft_inputs_at(draft, i), draft_inputs_at(draft, i + 1),
                          draft_inputs_at(draft, i + 2)};
    for (size_t k = 0; k < lists[0].count && scope_ok(scope); k++) {
      TfoSparse sparse = {lists[0].data[k], lists[1].data[k], lists[2].data[k]};
      wait_for(draft, sparse_check(scope, sparse, draft_type(draft)));
    }
  }
}

static void guard_reshape(TfoScope *scope, Draft *draft) {
  TfoOutput indices = draft_input(draft, "input_indices");
  TfoScope *s = scope_for_checks(scope);
  TfoOutput count = tfo_gather(s, tfo_shape(s, indices), tfo_i32s(s, TFO_INTS(0)));
  TfoSparse sparse = {indices, tfo_fill(s, count, tfo_bool(s, false)),
                      draft_input(draft, "input_shape")};
  if (scope_ok(scope)) wait_for(draft, sparse_check(scope, sparse, draft_type(draft)));
}

/* SparseToDense, SerializeManySparse and the ops that mix sparse with dense values check bounds. */
/* The kernel copies all encoded values into a result of the given shape, whatever its size. */
static void guard_ragged_gradient(TfoScope *s, Draft *draft) {
  static const char complaint[] = "dense_values_shape must have room for just the encoded values";
  const TfoOp *encoder = guard_source(draft_input(draft, "encoded_ragged_grad")).op;
  if (!op_is(encoder, "RaggedTensorToVariant") || !op_is_in(encoder, s)) return;
  TfoOutput values = op_input(encoder, op_input_count(encoder) - 1);
  if (!output_is_valid(values)) return;
  s = scope_for_checks(s);
  TfoOutput room = tfo_prod(s, draft_input(draft, "dense_values_shape"), tfo_i32(s, 0));
  TfoOutput fits = tfo_equal(s, room, tfo_size(s, values));
  TfoTensor *known = output_constant(fits);
  if (!known)
    draft_after(draft, guard_assert(s, fits, TFO_OUTPUTS(tfo_str(s, complaint))));
  else if (!tensor_int(known, 0))
    draft_invalid(draft, "%s", complaint);
  tfo_tensor_free(known);
}

const GuardRow sparse_guards[] = {
    {"RaggedTensorToVariantGradient", guard_ragged_gradient},
    {"AddSparseToTensorsMap", guard_parts},
    {"DeserializeManySparse", guard_deserialize},
    {"DeserializeSparse", guard_deserialize},
    {"SerializeSparse", guard_parts},
    {"SparseAdd", guard_parts},
    {"SparseConcat", guard_parts},
    {"SparseFillEmptyRows", guard_parts},
    {"SparseReduceMax", guard_parts},
    {"SparseReduceMaxSparse", guard_parts},
    {"SparseReduceSum", guard_parts},
    {"SparseReduceSumSparse", guard_parts},
    {"SparseReorder", guard_parts},
    {"SparseReshape", guard_reshape},
    {"SparseSlice", guard_parts},
    {"SparseSoftmax", guard_parts},
    {"SparseSparseMaximum", guard_parts},
    {"SparseSparseMinimum", guard_parts},
    {"SparseSplit", guard_parts},
    {"SparseTensorSliceDataset", guard_parts},
    {NULL, NULL},
};
