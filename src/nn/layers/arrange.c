#include "nn/layers/arrange.h"

Extent extent_of(TfoOutput x, int axis) { return (Extent){known_dim(x, axis), x, axis, 1}; }

/* A size that overflows stays too large for any shape. */
Extent extent_times(Extent extent, int64_t factor) {
  int64_t *part = extent.known >= 0 ? &extent.known : &extent.factor;
  if (__builtin_mul_overflow(*part, factor, part)) *part = INT64_MAX;
  return extent;
}

static TfoOutput extent_value(TfoScope *s, Extent extent) {
  if (extent.known >= 0 || !extent.of.op) return tfo_scalar(s, TFO_INT32, (double)extent.known);
  TfoOutput size = dim_of(s, extent.of, extent.axis);
  return extent.factor == 1 ? size : scaled(s, (double)extent.factor, size);
}

static int open_count(Extents extents) {
  int count = 0;
  for (int i = 0; i < extents.count; i++) count += extents.at[i].known < 0;
  return count;
}

/* With -1 for each size that is open. */
static TfoOutput known_sizes(TfoScope *s, Extents extents) {
  int64_t sizes[TFO_MAX_RANK + 1];
  for (int i = 0; i < extents.count; i++) sizes[i] = extents.at[i].known;
  return tfo_i32s(s, (TfoInts){sizes, (size_t)extents.count});
}

TfoOutput extents_value(TfoScope *s, Extents extents) {
  if (!open_count(extents)) return known_sizes(s, extents);
  TfoOutput sizes[TFO_MAX_RANK + 1];
  for (int i = 0; i < extents.count; i++) sizes[i] = extent_value(s, extents.at[i]);
  return tfo_pack(s, ((TfoOutputs){sizes, (size_t)extents.count}));
}

/* Reshape works one size out by itself, unless another is zero. */
TfoOutput reshaped(TfoScope *s, TfoOutput x, Extents extents) {
  bool is_plain = open_count(extents) <= 1 && !is_known_empty(x);
  return tfo_reshape(s, x, is_plain ? known_sizes(s, extents) : extents_value(s, extents));
}

TfoOutput row_by_row(TfoScope *s, TfoOutput x) {
  return tfo_output_shape(x).rank == 2 ? x : reshaped(s, x, EXTENTS(the_rest(), extent_of(x, -1)));
}

TfoOutput rows_like(TfoScope *s, TfoOutput rows, TfoOutput like) {
  int rank = tfo_output_shape(like).rank;
  if (rank == 2 || rank < 1) return rows;
  Extent extents[TFO_MAX_RANK];
  for (int i = 0; i < rank - 1; i++) extents[i] = extent_of(like, i);
  extents[rank - 1] = extent_of(rows, 1);
  return reshaped(s, rows, (Extents){extents, rank});
}

TfoOutput swapped(TfoScope *s, TfoOutput x, int first, int second) {
  int rank = tfo_output_shape(x).rank;
  if (first == second || rank < 0) return x;
  int64_t order[TFO_MAX_RANK];
  for (int i = 0; i < rank; i++) order[i] = i == first ? second : i == second ? first : i;
  return tfo_transpose(s, x, tfo_i32s(s, (TfoInts){order, (size_t)rank}));
}

TfoOutput without_axis(TfoScope *s, TfoOutput x, int axis) {
  return tfo_squeeze(s, x, .squeeze_dims = TFO_INTS(axis));
}
