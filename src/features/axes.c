#include "features/axes.h"

TfoOutput sizes_before(TfoScope *s, TfoOutput x, int axis) {
  return axis ? span_of(s, shape_of(s, x), 0, 0, axis) : tfo_i32s(s, TFO_NO_INTS);
}

TfoOutput sizes_after(TfoScope *s, TfoOutput x, int axis, int count) {
  int next = axis + count;
  return next ? span_of(s, shape_of(s, x), 0, next, TO_THE_END) : tfo_i32s(s, TFO_NO_INTS);
}

TfoOutput reshaped_around(TfoScope *s, TfoOutput y, TfoOutput x, int axis, int count,
                          TfoOutputs sizes) {
  return tfo_reshape(
      s, y,
      joined(s, sizes_before(s, x, axis), tfo_pack(s, sizes), sizes_after(s, x, axis, count)));
}

TfoOutput as_rows(TfoScope *s, TfoOutput x) {
  if (tfo_output_shape(x).rank == 2) return x;
  return tfo_reshape(s, x, vector_of(s, product_of(s, sizes_before(s, x, -1)), dim_of(s, x, -1)));
}

TfoOutput rows_of_length(TfoScope *s, TfoOutput x, TfoOutput length) {
  KnownInts known = known_ints(length);
  if (known.count == 1 && known.at[0] == known_dim(x, -1)) return x;
  TfoOutput zero = tfo_i32(s, 0), kept = tfo_minimum(s, length, dim_of(s, x, -1));
  TfoOutput rows =
      tfo_slice(s, as_rows(s, x), vector_of(s, zero, zero), vector_of(s, tfo_i32(s, -1), kept));
  TfoOutput after = vector_of(s, zero, minus(s, length, kept));
  rows = tfo_pad(s, rows, paddings_of(s, vector_of(s, zero, zero), after));
  return reshaped_around(s, rows, x, -1, 1, TFO_OUTPUTS(length));
}

TfoOutput rows_times(TfoScope *s, TfoOutput x, TfoOutput matrix) {
  TfoOutput rows = tfo_mat_mul(s, as_rows(s, x), matrix);
  return reshaped_around(s, rows, x, -1, 1, TFO_OUTPUTS(dim_of(s, matrix, 1)));
}
