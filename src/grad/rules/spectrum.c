#include "grad/rules/spectrum.h"

#include <float.h>
#include <math.h>

static double precision_of(TfoOutput x) {
  return real_dtype_of(x) == TFO_DOUBLE ? DBL_EPSILON : FLT_EPSILON;
}

TfoOutput magnitude(TfoScope *s, TfoOutput x) {
  x = tfo_stop_gradient(s, x);
  return is_complex(x) ? tfo_complex_abs(s, x, .Tout = real_dtype_of(x)) : tfo_abs(s, x);
}

TfoOutput is_significant(TfoScope *s, TfoOutput size, TfoOutput scale) {
  return tfo_greater(s, size, scaled(s, sqrt(precision_of(size)), scale));
}

static TfoOutput any_of(TfoScope *s, TfoOutput flags) {
  return tfo_any(s, flattened(s, flags), tfo_i32(s, 0));
}

static TfoOutput largest(TfoScope *s, TfoOutput sizes) {
  return tfo_max(s, sizes, tfo_i32(s, -1), .keep_dims = true);
}

Spectrum spectrum_of(TfoScope *s, const Backward *b, TfoOutputs vectors) {
  TfoOutput use = magnitude(s, b->dy[0]);
  for (size_t i = 0; i < vectors.count; i++)
    use = plus(s, use, tfo_sum(s, magnitude(s, vectors.data[i]), tfo_i32(s, -2)));
  return (Spectrum){b->y[0], backward_reached(b, 0), use, tfo_bool(s, false)};
}

/* A value that the loss ignores does no harm. If it seems to ignore all of them, though, its
 * gradient may lie wholly in the limit. */
static void note_singular(TfoScope *s, Spectrum *spectrum, TfoOutput is_singular) {
  TfoOutput matters = tfo_logical_not(s, is_zero(s, spectrum->use));
  if (spectrum->has_dy)
    matters = tfo_logical_or(s, matters, tfo_logical_not(s, any_of(s, matters)));
  spectrum->fault =
      tfo_logical_or(s, spectrum->fault, any_of(s, tfo_logical_and(s, is_singular, matters)));
}

/* The decomposition's own rounding is a few steps of each value, and about one of the largest. */
static TfoOutput uncertainty(TfoScope *s, TfoOutput values) {
  TfoOutput sizes = magnitude(s, values);
  return scaled(s, precision_of(values), plus(s, scaled(s, 16, sizes), largest(s, sizes)));
}

TfoOutput spectrum_over_gaps(TfoScope *s, Spectrum *spectrum, TfoOutput turns) {
  TfoOutput values = spectrum->values, places = counting(s, dim_of(s, values, -1));
  TfoOutput gaps = minus(s, with_axis(s, values, -2), with_axis(s, values, -1));
  TfoOutput slack = uncertainty(s, values);
  TfoOutput is_close = tfo_less_equal(
      s, magnitude(s, gaps), tfo_maximum(s, with_axis(s, slack, -2), with_axis(s, slack, -1)));
  TfoOutput is_tie =
      tfo_logical_and(s, is_close, tfo_not_equal(s, with_axis(s, places, -1), places));
  if (spectrum->has_dy) {
    note_singular(s, spectrum, tfo_any(s, is_tie, tfo_i32(s, -1)));
  } else {
    TfoOutput scale = with_axis(s, largest(s, spectrum->use), -1), size = magnitude(s, turns);
    spectrum->fault = tfo_logical_or(
        s, spectrum->fault, any_of(s, tfo_logical_and(s, is_tie, is_significant(s, size, scale))));
    /* Near a tie, a turn that is only rounding would be blown up. */
    TfoOutput is_near = tfo_logical_not(
        s, is_significant(s, magnitude(s, gaps), with_axis(s, magnitude(s, values), -1)));
    TfoOutput is_noise = tfo_less_equal(s, size, scaled(s, 8 * precision_of(size), scale));
    is_close = tfo_logical_or(s, is_close, tfo_logical_and(s, is_near, is_noise));
  }
  TfoOutput divisor = tfo_select_v2(s, is_close, number(s, gaps, 1), conjugate(s, gaps));
  return except_where(s, is_close, over(s, turns, divisor));
}

void spectrum_note_zeros(TfoScope *s, Spectrum *spectrum, TfoOutput applies) {
  TfoOutput values = spectrum->values;
  TfoOutput vanishes = tfo_less_equal(s, magnitude(s, values), uncertainty(s, values));
  TfoOutput count = sum_along(s, as_dtype(s, vanishes, TFO_INT32), -1);
  applies = tfo_logical_or(s, applies, tfo_greater(s, count, tfo_i32(s, 1)));
  note_singular(s, spectrum, tfo_logical_and(s, vanishes, applies));
}

TfoOutput spectrum_checked(TfoScope *s, const Spectrum *spectrum, TfoOutput gradient) {
  return refused_where(
      s, spectrum->fault,
      "the gradient of these vectors is not determined, since their eigenvalues or "
      "singular values are equal, or a singular value is zero",
      gradient);
}
