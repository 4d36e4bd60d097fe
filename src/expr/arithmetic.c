#include "expr/arithmetic.h"

TfoOutput plus(TfoScope *s, TfoOutput a, TfoOutput b) { return tfo_add_v2(s, a, b); }
TfoOutput minus(TfoScope *s, TfoOutput a, TfoOutput b) { return tfo_sub(s, a, b); }
TfoOutput times(TfoScope *s, TfoOutput a, TfoOutput b) { return tfo_mul(s, a, b); }
TfoOutput over(TfoScope *s, TfoOutput a, TfoOutput b) { return tfo_real_div(s, a, b); }

TfoOutput number(TfoScope *s, TfoOutput like, double value) {
  return tfo_scalar(s, tfo_output_dtype(like), value);
}

TfoOutput scaled(TfoScope *s, double factor, TfoOutput x) {
  return times(s, x, number(s, x, factor));
}

TfoOutput shifted(TfoScope *s, double offset, TfoOutput x) {
  return plus(s, x, number(s, x, offset));
}

TfoOutput one_minus(TfoScope *s, TfoOutput x) { return minus(s, number(s, x, 1), x); }
TfoOutput is_zero(TfoScope *s, TfoOutput x) { return tfo_equal(s, x, number(s, x, 0)); }

TfoOutput only_where(TfoScope *s, TfoOutput condition, TfoOutput x) {
  return tfo_select_v2(s, condition, x, number(s, x, 0));
}

TfoOutput except_where(TfoScope *s, TfoOutput condition, TfoOutput x) {
  return tfo_select_v2(s, condition, number(s, x, 0), x);
}

TfoOutput as_dtype(TfoScope *s, TfoOutput x, TfoDType dtype) {
  /* Cast drops an imaginary part too, but logs a warning. */
  if (is_complex(x) && !dtype_is_complex(dtype)) x = tfo_real(s, x, .Tout = real_dtype_of(x));
  return tfo_output_dtype(x) == dtype ? x : tfo_cast(s, x, dtype);
}

TfoOutput as_dtype_of(TfoScope *s, TfoOutput x, TfoOutput like) {
  return as_dtype(s, x, tfo_output_dtype(like));
}

TfoOutput conjugate(TfoScope *s, TfoOutput x) { return is_complex(x) ? tfo_conj(s, x) : x; }

TfoDType real_dtype_of(TfoOutput x) {
  TfoDType dtype = tfo_output_dtype(x);
  if (dtype == TFO_COMPLEX64) return TFO_FLOAT;
  return dtype == TFO_COMPLEX128 ? TFO_DOUBLE : dtype;
}

TfoOutput real_part(TfoScope *s, TfoOutput x) {
  return as_dtype_of(s, as_dtype(s, x, real_dtype_of(x)), x);
}

TfoOutput imaginary_part(TfoScope *s, TfoOutput x) { return minus(s, x, real_part(s, x)); }

TfoOutput widened(TfoScope *s, TfoOutput x) { return is_narrow(x) ? tfo_cast(s, x, TFO_FLOAT) : x; }

TfoOutput sum_over(TfoScope *s, TfoOutput x, TfoOutput axes, bool keep_dims) {
  return as_dtype_of(s, tfo_sum(s, widened(s, x), axes, .keep_dims = keep_dims), x);
}

TfoOutput sum_by_segment(TfoScope *s, TfoOutput rows, TfoOutput ids, TfoOutput count) {
  return as_dtype_of(s, tfo_unsorted_segment_sum(s, widened(s, rows), ids, count), rows);
}

TfoOutput sum_along(TfoScope *s, TfoOutput x, int axis) {
  return sum_over(s, x, tfo_i32(s, axis), true);
}

TfoOutput sum_of_all(TfoScope *s, TfoOutput x) {
  return sum_over(s, tfo_reshape(s, x, tfo_i32s(s, TFO_INTS(-1))), tfo_i32(s, 0), false);
}
