/* Arithmetic on batches of matrices. */
#ifndef EXPR_MATRIX_H
#define EXPR_MATRIX_H

#include "expr/shapes.h"

/* a b, a* b and a b*, where * is the conjugate transpose. */
static inline TfoOutput dot(TfoScope *s, TfoOutput a, TfoOutput b) {
  return tfo_batch_mat_mul_v2(s, a, b);
}
static inline TfoOutput star_dot(TfoScope *s, TfoOutput a, TfoOutput b) {
  return tfo_batch_mat_mul_v2(s, a, b, .adj_x = true);
}
static inline TfoOutput dot_star(TfoScope *s, TfoOutput a, TfoOutput b) {
  return tfo_batch_mat_mul_v2(s, a, b, .adj_y = true);
}

static inline TfoOutput star(TfoScope *s, TfoOutput a) {
  TfoOutput axes = counting(s, rank_of(s, a));
  TfoOutput last_two =
      tfo_reverse_v2(s, span_of(s, axes, 0, -2, TO_THE_END), tfo_i32s(s, TFO_INTS(0)));
  return tfo_conjugate_transpose(s, a, joined(s, span_of(s, axes, 0, 0, -2), last_two));
}

static inline TfoOutput triangle(TfoScope *s, TfoOutput a, bool lower) {
  return tfo_matrix_band_part(s, a, tfo_i32(s, lower ? -1 : 0), tfo_i32(s, lower ? 0 : -1));
}

/* a times a number for each matrix of the batch. */
static inline TfoOutput times_each(TfoScope *s, TfoOutput a, TfoOutput numbers) {
  return times(s, a, with_axis(s, with_axis(s, numbers, -1), -1));
}

#endif
