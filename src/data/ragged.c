/* Ragged values: making and checking their row splits, and their form in a dataset. */
#include "data/ragged.h"

#include "data/component.h"
#include "data/dataset.h"
#include "expr/shapes.h"

TfoRagged ragged_failed(void) { return (TfoRagged){FAILED_OUTPUT, failed_outputs()}; }

TfoRagged ragged_of(TfoScope *s, TfoOutput values, TfoOutputs splits) {
  if (!scope_ok(s)) return ragged_failed();
  splits = scope_join(s, splits, TFO_NO_OUTPUTS);
  return scope_ok(s) ? (TfoRagged){values, splits} : ragged_failed();
}

TfoOutput size_along(TfoScope *s, TfoOutput x, int axis) {
  if (known_dim(x, axis) >= 0) return tfo_i64(s, known_dim(x, axis));
  return tfo_gather(s, tfo_shape(s, x, .out_type = TFO_INT64), tfo_i32(s, axis));
}

static TfoOutput but_first(TfoScope *s, TfoOutput x) { return span_of(s, x, 0, 1, TO_THE_END); }
static TfoOutput but_last(TfoScope *s, TfoOutput x) { return span_of(s, x, 0, 0, -1); }

static TfoError *check_layout(TfoRagged ragged) {
  if (!tfo_output_shape(ragged.values).rank)
    return error_invalid("the values of a ragged value must have rank 1 or more");
  if ((int)ragged.splits.count + tfo_output_shape(ragged.values).rank >= TFO_MAX_RANK)
    return error_invalid("a depth of %zu is too great", ragged.splits.count);
  for (size_t i = 0; i < ragged.splits.count; i++) {
    TfoSpec spec = {tfo_output_dtype(ragged.splits.data[i]),
                    tfo_output_shape(ragged.splits.data[i])};
    if (spec.dtype != TFO_INT64 || !shape_is_compatible(spec.shape, TFO_SHAPE(-1)) ||
        is_known_empty(ragged.splits.data[i]))
      return error_invalid("row splits must be an int64 vector that starts with 0, not %s",
                           spec_text(spec).text);
  }
  return NULL;
}

/* Whether the splits rise from 0 to `count`. One comparison says that 0, the splits and the count
 * are in order, that the first split is at most 0, and that the last is at least the count. */
static TfoOutput splits_fit(TfoScope *s, TfoOutput splits, TfoOutput count) {
  TfoOutput zero = tfo_i64s(s, TFO_INTS(0)), end = vector_of(s, count);
  TfoOutput first = span_of(s, splits, 0, 0, 1), last = span_of(s, splits, 0, -1, TO_THE_END);
  TfoOutput lower = joined(s, zero, splits, first, end), upper = joined(s, splits, end, zero, last);
  TfoOutput ordered = tfo_all(s, tfo_less_equal(s, lower, upper), tfo_i32(s, 0));
  return tfo_logical_and(s, ordered, tfo_greater(s, tfo_size(s, splits), tfo_i32(s, 0)));
}

TfoRagged ragged_checked(TfoScope *scope, TfoRagged ragged, const char *who) {
  TfoOutputs none = TFO_NO_OUTPUTS;
  if (!ragged.splits.count && !ragged.splits.data) ragged.splits = none;
  if (!scope_check_output(scope, ragged.values, "a ragged value's values") ||
      !scope_check_outputs(scope, ragged.splits, "a ragged value's splits") ||
      !scope_check(scope, error_prefix(check_layout(ragged), "%s", who)))
    return ragged_failed();
  TfoScope *s = scope_for_checks(scope);
  const char *message = scope_format(
      s, "%s: row splits must rise from 0 to the number of values that they divide", who);
  size_t depth = ragged.splits.count, pending = 0;
  TfoOp **checks = scope_alloc(s, depth, sizeof *checks);
  for (size_t i = 0; i < depth && scope_ok(s); i++) {
    TfoOutput splits = ragged.splits.data[i];
    TfoOutput count = i + 1 == depth ? size_along(s, ragged.values, 0)
                                     : shifted(s, -1, size_along(s, ragged.splits.data[i + 1], 0));
    TfoOp *check = data_require(s, splits_fit(s, splits, count), message, splits);
    if (check) checks[pending++] = check;
  }
  if (!pending) return ragged_of(scope, ragged.values, ragged.splits);
  TfoOutputs parts = tfo_identity_n(scope, scope_join(s, ragged.splits, TFO_OUTPUTS(ragged.values)),
                                    .control_inputs = {checks, pending});
  if (!scope_ok(scope)) return ragged_failed();
  return (TfoRagged){parts.data[depth], {parts.data, depth}};
}

TfoOutput ragged_index_vector(TfoScope *s, TfoOutput vector, const char *who, const char *what) {
  if (!scope_check_output(s, vector, scope_format(s, "%s: %s", who, what))) return FAILED_OUTPUT;
  TfoSpec spec = {tfo_output_dtype(vector), tfo_output_shape(vector)};
  if ((spec.dtype != TFO_INT32 && spec.dtype != TFO_INT64) ||
      !shape_is_compatible(spec.shape, TFO_SHAPE(-1)))
    scope_invalid(s, "%s: %s must be an int32 or int64 vector, not %s", who, what,
                  spec_text(spec).text);
  if (spec.shape.rank < 0) vector = tfo_ensure_shape(s, vector, TFO_SHAPE(-1));
  return scope_ok(s) ? as_dtype(s, vector, TFO_INT64) : FAILED_OUTPUT;
}

TfoRagged tfo_ragged(TfoScope *s, TfoOutput values, TfoOutput row_splits) {
  TfoOutput splits = ragged_index_vector(s, row_splits, "ragged", "row_splits");
  return ragged_checked(s, (TfoRagged){values, TFO_OUTPUTS(splits)}, "ragged");
}

TfoOutput splits_of_lengths(TfoScope *s, TfoOutput lengths) {
  return tfo_cumsum(s, joined(s, tfo_i64s(s, TFO_INTS(0)), lengths), tfo_i32(s, 0));
}

TfoRagged tfo_ragged_from_lengths(TfoScope *s, TfoOutput values, TfoOutput row_lengths) {
  const char *who = "ragged_from_lengths";
  TfoOutput splits = splits_of_lengths(s, ragged_index_vector(s, row_lengths, who, "row_lengths"));
  return ragged_checked(s, (TfoRagged){values, TFO_OUTPUTS(splits)}, who);
}

TfoOutput splits_of_row_ids(TfoScope *s, TfoOutput ids, TfoOutput rows) {
  TfoOutput lengths =
      tfo_unsorted_segment_sum(scope_unguarded(s), tfo_ones_like(s, ids), ids, rows);
  return splits_of_lengths(s, lengths);
}

TfoOutputs splits_of_dimensions(TfoScope *s, TfoOutput dense, int depth) {
  TfoOutput *splits = scope_alloc(s, depth, sizeof *splits), rows = FAILED_OUTPUT;
  if (!splits) return failed_outputs();
  for (int axis = 0; axis < depth; axis++) {
    TfoOutput size = size_along(s, dense, axis);
    rows = axis ? times(s, rows, size) : size;
    splits[axis] = times(s, counting(s, shifted(s, 1, rows)), size_along(s, dense, axis + 1));
  }
  return (TfoOutputs){splits, (size_t)depth};
}

TfoRagged ragged_of_dense(TfoScope *s, TfoOutput dense, int depth) {
  if (!depth) return ragged_of(s, dense, TFO_NO_OUTPUTS);
  TfoShape known = tfo_output_shape(dense);
  TfoOutput *sizes = scope_alloc(s, known.rank, sizeof *sizes);
  if (!sizes) return ragged_failed();
  for (int axis = 0; axis < known.rank; axis++) sizes[axis] = size_along(s, dense, axis);
  for (int axis = 0; axis < depth; axis++) sizes[depth] = times(s, sizes[depth], sizes[axis]);
  TfoOutput shape = tfo_pack(s, ((TfoOutputs){sizes + depth, (size_t)(known.rank - depth)}));
  return ragged_of(s, tfo_reshape(s, dense, shape), splits_of_dimensions(s, dense, depth));
}

static TfoOutput innermost_lengths(TfoScope *s, TfoRagged ragged, const char *who) {
  ragged = ragged_checked(s, ragged, who);
  if (!scope_ok(s)) return FAILED_OUTPUT;
  if (!ragged.splits.count) return vector_of(s, size_along(s, ragged.values, 0));
  TfoOutput splits = ragged.splits.data[ragged.splits.count - 1];
  return minus(s, but_first(s, splits), but_last(s, splits));
}

TfoOutput tfo_ragged_row_lengths(TfoScope *s, TfoRagged ragged) {
  return innermost_lengths(s, ragged, "ragged_row_lengths");
}

/* The row of a value is the number of rows that have ended by its place. */
TfoOutput tfo_ragged_row_ids(TfoScope *s, TfoRagged ragged) {
  TfoOutput ends = tfo_cumsum(s, innermost_lengths(s, ragged, "ragged_row_ids"), tfo_i32(s, 0));
  if (!scope_ok(s)) return FAILED_OUTPUT;
  TfoOutput places = shifted(s, 1, size_along(s, ragged.values, 0));
  return span_of(s, splits_of_row_ids(s, ends, places), 0, 1, -1);
}

TfoOutput ragged_encode(TfoScope *s, TfoRagged ragged, bool by_rows) {
  TfoOutput encoded = tfo_ragged_tensor_to_variant(s, ragged.splits, ragged.values, by_rows);
  TfoShape shape = tfo_output_shape(ragged.values);
  int64_t *dims = shape.rank > 0 ? scope_copy(s, shape.dims, shape.rank, sizeof *dims) : NULL;
  if (dims) dims[0] = -1;
  Form form = {KIND_RAGGED, .dtype = tfo_output_dtype(ragged.values),
               .shape = dims ? (TfoShape){dims, shape.rank} : TFO_UNKNOWN_SHAPE,
               .depth = (int)ragged.splits.count - by_rows};
  component_label(s, encoded, (Component){.form = form});
  return scope_ok(s) ? encoded : FAILED_OUTPUT;
}

TfoOutput tfo_ragged_serialize(TfoScope *s, TfoRagged ragged) {
  return ragged_encode(s, ragged_checked(s, ragged, "ragged_serialize"), false);
}

TfoRagged tfo_ragged_deserialize(TfoScope *s, TfoOutput serialized) {
  if (!scope_check_output(s, serialized, "ragged_deserialize: serialized")) return ragged_failed();
  Form form = component_of(s, serialized).form;
  int lead = tfo_output_shape(serialized).rank;
  if (form.kind != KIND_RAGGED)
    scope_invalid(s, "ragged_deserialize: the value is %s, and not known to be ragged",
                  kind_text(form.kind));
  else if (lead < 0 || lead > 2)
    scope_invalid(s, "ragged_deserialize: the shape is %s, but its rank must be 0, 1 or 2",
                  shape_text(tfo_output_shape(serialized)).text);
  TfoRaggedTensorFromVariantOutputs parts =
      tfo_ragged_tensor_from_variant(s, serialized, form.depth, form.depth + lead, form.dtype);
  if (!scope_ok(s)) return ragged_failed();
  TfoOutputs splits = parts.output_nested_splits;
  int64_t rows = known_dim(serialized, 0);
  for (size_t i = 0; i < splits.count; i++)
    output_refine_shape(s, splits.data[i], TFO_SHAPE(i || rows < 0 ? -1 : rows + 1));
  output_refine_shape(s, parts.output_dense_values, form.shape);
  return ragged_of(s, parts.output_dense_values, splits);
}
