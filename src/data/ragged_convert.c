/* Ragged values to and from dense and sparse ones, and from strings. */
#include "base/options.h"
#include "data/dataset.h"
#include "data/ragged.h"
#include "data/sparse.h"
#include "expr/shapes.h"

static bool check_scalar_like(TfoScope *s, TfoOutput value, TfoOutput like, const char *what) {
  if (!scope_check_output(s, value, what)) return false;
  TfoSpec spec = {tfo_output_dtype(value), tfo_output_shape(value)};
  return (spec.dtype == tfo_output_dtype(like) && spec.shape.rank <= 0) ||
         scope_invalid(s, "%s is %s, but must be %s[]", what, spec_text(spec).text,
                       tfo_dtype_name(tfo_output_dtype(like)));
}

/* How much of each row is left when its trailing padding is cut. */
static TfoOutput unpadded_lengths(TfoScope *s, TfoOutput dense, TfoOutput padding) {
  if (!check_scalar_like(s, padding, dense, "ragged_from_dense: .padding")) return FAILED_OUTPUT;
  TfoOutput kept = tfo_not_equal(s, dense, padding);
  for (int rank = tfo_output_shape(dense).rank; rank > 2; rank--)
    kept = tfo_any(s, kept, tfo_i32(s, rank - 1));
  TfoOutput ends = shifted(s, 1, counting(s, size_along(s, dense, 1)));
  return tfo_max(s, only_where(s, kept, ends), tfo_i32(s, 1));
}

static TfoOutput given_lengths(TfoScope *s, TfoOutput dense, TfoOutput given) {
  TfoOutput lengths = ragged_index_vector(s, given, "ragged_from_dense", ".lengths");
  TfoOutput count = size_along(s, lengths, 0);
  return data_checked(s, lengths, tfo_equal(s, count, size_along(s, dense, 0)),
                      "ragged_from_dense: .lengths must have an item for each row", count);
}

OPTIONS_READER(read_from_dense_options, TfoRaggedFromDenseOptions, TFO_RAGGED_FROM_DENSE_DEFAULTS,
               3, OPTION(padding));

TfoRagged tfo_ragged_from_dense_with(TfoScope *s, TfoOutput dense,
                                     const TfoRaggedFromDenseOptions *options) {
  TfoRaggedFromDenseOptions o;
  if (!scope_check(s, read_from_dense_options(options, &o)) ||
      !scope_check_output(s, dense, "ragged_from_dense: dense"))
    return ragged_failed();
  if (tfo_output_shape(dense).rank < 2)
    scope_invalid(s, "ragged_from_dense: the shape is %s, but its rank must be 2 or more",
                  shape_text(tfo_output_shape(dense)).text);
  if (o.lengths.op && o.padding.op)
    scope_invalid(s, "ragged_from_dense: give .lengths or .padding, not both");
  if (!scope_ok(s)) return ragged_failed();
  TfoRagged whole = ragged_of_dense(s, dense, 1);
  if (!o.lengths.op && !o.padding.op) return whole;

  TfoOutput width = size_along(s, dense, 1);
  TfoOutput lengths =
      o.lengths.op ? given_lengths(s, dense, o.lengths) : unpadded_lengths(s, dense, o.padding);
  lengths = tfo_minimum(s, tfo_maximum(s, lengths, tfo_i64(s, 0)), width);
  TfoOutput kept = tfo_less(s, counting(s, width), with_axis(s, lengths, 1));
  TfoOutput values = tfo_gather(s, whole.values, flattened(s, tfo_where(s, flattened(s, kept))));
  return ragged_of(s, values, TFO_OUTPUTS(splits_of_lengths(s, lengths)));
}

/* The engine's conversions need splits, so a value of depth 0 is lent a dimension of one row. */
static TfoRagged with_rows(TfoScope *s, TfoRagged ragged) {
  if (ragged.splits.count) return ragged;
  TfoOutput splits = vector_of(s, tfo_i64(s, 0), size_along(s, ragged.values, 0));
  return ragged_of(s, ragged.values, TFO_OUTPUTS(splits));
}

/* The sizes of the dense tensor, with -1 for those that only a run can tell. */
static TfoError *dense_sizes(TfoRagged ragged, TfoShape wanted, int64_t *dims) {
  TfoShape values = tfo_output_shape(ragged.values);
  int depth = (int)ragged.splits.count, rank = depth + values.rank;
  if (wanted.rank > 0) {
    TRY(error_prefix(shape_check(wanted), ".shape"));
    if (wanted.rank != rank)
      return error_invalid(".shape is %s, but the rank is %d", shape_text(wanted).text, rank);
  }
  int64_t splits = depth ? known_dim(ragged.splits.data[0], 0) : -1;
  for (int i = 0; i < rank; i++) {
    dims[i] = i > depth ? values.dims[i - depth] : i == 0 && splits > 0 ? splits - 1 : -1;
    if (wanted.rank > 0 && wanted.dims[i] >= 0) dims[i] = wanted.dims[i];
  }
  return NULL;
}

OPTIONS_READER(read_densify_options, TfoRaggedDensifyOptions, TFO_RAGGED_DENSIFY_DEFAULTS, 3,
               OPTION(shape));

TfoOutput tfo_ragged_densify_with(TfoScope *s, TfoRagged ragged,
                                  const TfoRaggedDensifyOptions *options) {
  TfoRaggedDensifyOptions o;
  if (!scope_check(s, read_densify_options(options, &o))) return FAILED_OUTPUT;
  ragged = ragged_checked(s, ragged, "ragged_densify");
  if (!scope_ok(s)) return FAILED_OUTPUT;
  TfoOutput fill = o.fill.op ? o.fill : data_zero(s, tfo_output_dtype(ragged.values));
  if (!check_scalar_like(s, fill, ragged.values, "ragged_densify: .fill")) return FAILED_OUTPUT;
  bool lent = !ragged.splits.count, has_rank = tfo_output_shape(ragged.values).rank >= 0;
  if (lent && o.shape.rank <= 0) return ragged.values;
  if (!has_rank && o.shape.rank > 0)
    scope_invalid(s, "ragged_densify: with .shape, the rank of the values must be known");
  int64_t dims[TFO_MAX_RANK + 1] = {1};
  TfoError *error = has_rank ? dense_sizes(ragged, o.shape, dims + lent) : NULL;
  if (!scope_check(s, error_prefix(error, "ragged_densify"))) return FAILED_OUTPUT;

  ragged = with_rows(s, ragged);
  size_t depth = ragged.splits.count, rank = depth + tfo_output_shape(ragged.values).rank;
  const char **types = scope_alloc(s, depth, sizeof *types);
  for (size_t i = 0; types && i < depth; i++) types[i] = "ROW_SPLITS";
  TfoOutput shape = has_rank ? tfo_i64s(s, (TfoInts){dims, rank}) : tfo_i64(s, -1);
  TfoOutput dense = tfo_ragged_tensor_to_tensor(scope_unguarded(s), shape, ragged.values, fill,
                                                ragged.splits, ((TfoStrings){types, depth}));
  return lent ? tfo_squeeze(s, dense, .squeeze_dims = TFO_INTS(0)) : dense;
}

TfoSparse tfo_ragged_to_sparse(TfoScope *s, TfoRagged ragged) {
  ragged = ragged_checked(s, ragged, "ragged_to_sparse");
  if (!scope_ok(s)) return (TfoSparse){0};
  TfoRagged rows = with_rows(s, ragged);
  TfoRaggedTensorToSparseOutputs parts = tfo_ragged_tensor_to_sparse(s, rows.splits, rows.values);
  TfoSparse sparse = {parts.sparse_indices, parts.sparse_values, parts.sparse_dense_shape};
  if (!ragged.splits.count) {
    sparse.indices =
        tfo_slice(s, sparse.indices, tfo_i32s(s, TFO_INTS(0, 1)), tfo_i32s(s, TFO_INTS(-1, -1)));
    sparse.shape = span_of(s, sparse.shape, 0, 1, TO_THE_END);
  }
  return scope_ok(s) ? sparse : (TfoSparse){0};
}

static TfoOutput column_of(TfoScope *s, TfoOutput matrix, int index) {
  return tfo_gather_v2(s, matrix, tfo_i32(s, index), tfo_i32(s, 1));
}

TfoRagged tfo_ragged_from_sparse(TfoScope *s, TfoSparse sparse) {
  sparse = sparse_sorted(s, sparse, "ragged_from_sparse");
  if (!scope_ok(s)) return ragged_failed();
  TfoOutput is_matrix = tfo_equal(s, size_along(s, sparse.shape, 0), tfo_i64(s, 2));
  const char *message = "ragged_from_sparse: the sparse value must have rank 2";
  TfoOutput indices = data_checked(s, sparse.indices, is_matrix, message, sparse.shape);
  TfoOutput rows = column_of(s, indices, 0);
  TfoOutput splits = splits_of_row_ids(s, rows, tfo_gather(s, sparse.shape, tfo_i32(s, 0)));
  TfoOutput packed = minus(s, counting(s, size_along(s, rows, 0)), tfo_gather(s, splits, rows));
  TfoOutput has_no_gap = tfo_all(s, tfo_equal(s, column_of(s, indices, 1), packed), tfo_i32(s, 0));
  message = "ragged_from_sparse: the columns of each row must be 0, 1, 2 and so on, with no gap";
  TfoOp *check = data_require(s, has_no_gap, message, indices);
  if (!check) return ragged_of(s, sparse.values, TFO_OUTPUTS(splits));
  TfoOutputs parts =
      tfo_identity_n(s, TFO_OUTPUTS(sparse.values, splits), .control_inputs = TFO_OPS(check));
  return ragged_of(s, parts.data[0], TFO_OUTPUTS(parts.data[1]));
}

/* The strings as a vector, or failed. */
static TfoOutput string_vector(TfoScope *s, TfoOutput strings, const char *who) {
  if (!scope_check_output(s, strings, scope_format(s, "%s: strings", who))) return FAILED_OUTPUT;
  TfoSpec spec = {tfo_output_dtype(strings), tfo_output_shape(strings)};
  if (spec.dtype == TFO_STRING && spec.shape.rank >= 0) return flattened(s, strings);
  scope_invalid(s, "%s: needs strings of a known rank, not %s", who, spec_text(spec).text);
  return FAILED_OUTPUT;
}

/* Puts the dimensions of `strings` round their pieces, which `splits` divides string by string. */
static TfoRagged pieces_of(TfoScope *s, TfoOutput strings, TfoOutput pieces, TfoOutput splits) {
  int rank = tfo_output_shape(strings).rank;
  if (!scope_ok(s) || !rank) return ragged_of(s, pieces, TFO_NO_OUTPUTS);
  TfoOutputs outer = splits_of_dimensions(s, strings, rank - 1);
  return ragged_of(s, pieces, scope_join(s, outer, TFO_OUTPUTS(splits)));
}

OPTIONS_READER(read_split_options, TfoRaggedSplitOptions, TFO_RAGGED_SPLIT_DEFAULTS, 3,
               OPTION(maxsplit));

TfoRagged tfo_ragged_split_with(TfoScope *s, TfoOutput strings,
                                const TfoRaggedSplitOptions *options) {
  s = scope_on_host(s);
  TfoRaggedSplitOptions o;
  if (!scope_check(s, read_split_options(options, &o)) ||
      !data_check_range(s, "ragged_split", "maxsplit", o.maxsplit, -1, INT32_MAX))
    return ragged_failed();
  TfoOutput flat = string_vector(s, strings, "ragged_split");
  TfoStringSplitV2Outputs cut =
      tfo_string_split_v2(s, flat, tfo_str(s, o.sep ? o.sep : ""), .maxsplit = o.maxsplit);
  if (!scope_ok(s)) return ragged_failed();
  TfoOutput splits = splits_of_row_ids(s, column_of(s, cut.indices, 0), size_along(s, flat, 0));
  return pieces_of(s, strings, cut.values, splits);
}

TfoRagged tfo_ragged_split_characters(TfoScope *s, TfoOutput strings) {
  s = scope_on_host(s);
  TfoUnicodeDecodeOutputs codes =
      tfo_unicode_decode(s, string_vector(s, strings, "ragged_split_characters"), "UTF-8");
  if (!scope_ok(s)) return ragged_failed();
  TfoOutput singly = counting(s, shifted(s, 1, size_along(s, codes.char_values, 0)));
  TfoOutput characters = tfo_unicode_encode(s, codes.char_values, singly, "UTF-8");
  return pieces_of(s, strings, characters, codes.row_splits);
}
