#include "grad/rules/recurrence.h"

TfoOutput toward_start(TfoScope *s, TfoOutput x, int axis) {
  TfoOutput zeros = tfo_zeros_like(s, span_of(s, x, axis, 0, 1));
  return tfo_concat_v2(s, TFO_OUTPUTS(span_of(s, x, axis, 1, TO_THE_END), zeros), tfo_i32(s, axis));
}

TfoOutput toward_end(TfoScope *s, TfoOutput x, int axis) {
  TfoOutput zeros = tfo_zeros_like(s, span_of(s, x, axis, 0, 1));
  return tfo_concat_v2(s, TFO_OUTPUTS(zeros, span_of(s, x, axis, 0, -1)), tfo_i32(s, axis));
}

/* The totals solve a system with ones on its diagonal, and the negated links above it. */
TfoOutput carried_back(TfoScope *s, TfoOutput terms, TfoOutput links) {
  TfoOutput upper = tfo_neg(s, toward_start(s, links, -1));
  TfoOutput system = tfo_pack(
      s, TFO_OUTPUTS(upper, tfo_ones_like(s, links), tfo_zeros_like(s, links)), .axis = -2);
  TfoOutput totals =
      tfo_tridiagonal_solve(s, system, with_axis(s, terms, -1), .partial_pivoting = false);
  return tfo_squeeze(s, totals, .squeeze_dims = TFO_INTS(-1));
}
