/* Matrix decompositions. Where one leaves a choice, such as the phase of a complex eigenvector, the
 * gradient is that of a loss that does not depend on the choice. */
#include "expr/matrix.h"
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

/* The lower triangle, with half of the diagonal. */
static TfoOutput lower_half(TfoScope *s, TfoOutput a) {
  return tfo_matrix_set_diag(s, triangle(s, a, true), scaled(s, .5, tfo_matrix_diag_part(s, a)));
}

static TfoOutput plus_its_star(TfoScope *s, TfoOutput a) { return plus(s, a, star(s, a)); }

/* Element i, j is 1 / (values[j] - values[i]), or zero where those are equal. */
static TfoOutput inverse_gaps(TfoScope *s, TfoOutput values) {
  TfoOutput gaps = minus(s, with_axis(s, values, -2), with_axis(s, values, -1));
  return tfo_div_no_nan(s, number(s, gaps, 1), gaps);
}

/* The input is taken to be Hermitian, and so is its gradient. */
static void cholesky_grad(TfoScope *s, const Backward *b) {
  TfoOutput l = b->y[0], middle = lower_half(s, star_dot(s, l, b->dy[0]));
  TfoOutput left = tfo_matrix_triangular_solve(s, l, middle, .adjoint = true);
  TfoOutput both = tfo_matrix_triangular_solve(s, l, star(s, left), .adjoint = true);
  b->dx[0] = scaled(s, .5, plus_its_star(s, both));
}

/* The derivative of a matrix function at A along D is the upper right block of its value at
 * [[A, D], [0, A]], and the adjoint of that is the derivative at A*. */
static void matrix_square_root_grad(TfoScope *s, const Backward *b) {
  TfoOutput a = star(s, b->x[0]), size = dim_of(s, a, -1), last = tfo_i32(s, -1);
  TfoOutput top = tfo_concat_v2(s, TFO_OUTPUTS(a, b->dy[0]), last);
  TfoOutput bottom = tfo_concat_v2(s, TFO_OUTPUTS(tfo_zeros_like(s, a), a), last);
  TfoOutput root =
      tfo_matrix_square_root(s, tfo_concat_v2(s, TFO_OUTPUTS(top, bottom), tfo_i32(s, -2)));
  b->dx[0] = span_between(s, span_between(s, root, -2, tfo_i32(s, 0), size), -1, size,
                          tfo_i32(s, TO_THE_END));
}

/* The op reads only the lower triangle, which so gets the gradient of both. */
static void self_adjoint_eig_v2_grad(TfoScope *s, const Backward *b) {
  bool has_vectors = flag_of(b, "compute_v");
  TfoOutput v = has_vectors ? b->y[1] : tfo_self_adjoint_eig_v2(s, b->x[0]).v;
  TfoOutput middle = tfo_matrix_diag(s, b->dy[0]);
  if (has_vectors && backward_reached(b, 1)) {
    middle = plus(s, middle, times(s, inverse_gaps(s, b->y[0]), star_dot(s, v, b->dy[1])));
  }
  b->dx[0] = lower_half(s, plus_its_star(s, dot(s, v, dot_star(s, middle, v))));
}

static void eig_grad(TfoScope *s, const Backward *b) {
  bool has_vectors = flag_of(b, "compute_v");
  TfoOutput v = has_vectors ? b->y[1] : tfo_eig(s, b->x[0], tfo_output_dtype(b->y[0])).v;
  TfoOutput middle = tfo_matrix_diag(s, b->dy[0]);
  if (has_vectors && backward_reached(b, 1)) {
    /* The vectors keep a length of one, so the part of the gradient along each is dropped. */
    TfoOutput turn = star_dot(s, v, b->dy[1]);
    TfoOutput stretch = with_axis(s, real_part(s, tfo_matrix_diag_part(s, turn)), -2);
    turn = minus(s, turn, times(s, star_dot(s, v, v), stretch));
    middle = plus(s, middle, times(s, conjugate(s, inverse_gaps(s, b->y[0])), turn));
  }
  b->dx[0] =
      as_dtype_of(s, tfo_matrix_solve(s, v, dot_star(s, middle, v), .adjoint = true), b->x[0]);
}

static TfoOutput leading(TfoScope *s, TfoOutput a, int axis, TfoOutput count) {
  return span_between(s, a, axis, tfo_i32(s, 0), count);
}

static TfoOutput trailing(TfoScope *s, TfoOutput a, int axis, TfoOutput skipped) {
  return span_between(s, a, axis, skipped, tfo_i32(s, TO_THE_END));
}

static TfoOutput shorter_side(TfoScope *s, TfoOutput a) {
  return tfo_minimum(s, dim_of(s, a, -2), dim_of(s, a, -1));
}

/* Orthonormal columns, and their gradient. */
typedef struct Basis {
  TfoOutput q;
  TfoOutput dq;
} Basis;

/* With full_matrices, further columns complete the basis. They only move so as to stay orthogonal
 * to the leading ones, which take over their gradient. */
static Basis thin_basis(TfoScope *s, const Backward *b, size_t output) {
  TfoOutput q = b->y[output], dq = b->dy[output];
  if (!flag_of(b, "full_matrices")) return (Basis){q, dq};
  TfoOutput count = shorter_side(s, b->x[0]), thin = leading(s, q, -1, count);
  TfoOutput follow =
      dot(s, trailing(s, q, -1, count), star_dot(s, trailing(s, dq, -1, count), thin));
  return (Basis){thin, minus(s, leading(s, dq, -1, count), follow)};
}

/* The columns that a wide matrix has beyond its square part are Q times those of R. */
static void qr_grad(TfoScope *s, const Backward *b) {
  TfoOutput count = shorter_side(s, b->x[0]);
  Basis basis = thin_basis(s, b, 0);
  TfoOutput rows = leading(s, b->y[1], -2, count), d_rows = leading(s, b->dy[1], -2, count);
  TfoOutput r = leading(s, rows, -1, count), dr = leading(s, d_rows, -1, count);
  TfoOutput d_rest = trailing(s, d_rows, -1, count);
  TfoOutput dq = plus(s, basis.dq, dot_star(s, trailing(s, b->x[0], -1, count), d_rest));
  TfoOutput mismatch = minus(s, dot_star(s, r, dr), star_dot(s, dq, basis.q));
  TfoOutput total = plus(s, dq, dot(s, basis.q, plus_its_star(s, lower_half(s, mismatch))));
  TfoOutput square = star(s, tfo_matrix_triangular_solve(s, r, star(s, total), .lower = false));
  b->dx[0] = tfo_concat_v2(s, TFO_OUTPUTS(square, dot(s, basis.q, d_rest)), tfo_i32(s, -1));
}

/* The part of the gradient that leads out of the span of the basis, over the singular values. */
static TfoOutput out_of_span(TfoScope *s, Basis basis, TfoOutput within, TfoOutput values) {
  return tfo_div_no_nan(s, minus(s, basis.dq, dot(s, basis.q, within)), with_axis(s, values, -2));
}

static void svd_grad(TfoScope *s, const Backward *b) {
  TfoOutput values = b->y[0], middle = tfo_matrix_diag(s, real_part(s, b->dy[0]));
  if (!flag_of(b, "compute_uv")) {
    TfoSvdOutputs full = tfo_svd(s, b->x[0]);
    b->dx[0] = dot(s, full.u, dot_star(s, middle, full.v));
    return;
  }
  Basis u = thin_basis(s, b, 1), v = thin_basis(s, b, 2);
  TfoOutput u_turn = star_dot(s, u.q, u.dq), v_turn = star_dot(s, v.q, v.dq);
  TfoOutput u_skew = minus(s, u_turn, star(s, u_turn)), v_skew = minus(s, v_turn, star(s, v_turn));
  TfoOutput turns = plus(s, times(s, u_skew, with_axis(s, values, -2)),
                         times(s, v_skew, with_axis(s, values, -1)));
  middle = plus(s, middle, times(s, inverse_gaps(s, tfo_square(s, values)), turns));
  if (is_complex(values)) {
    TfoOutput phases = imaginary_part(s, tfo_matrix_diag_part(s, u_turn));
    middle = plus(s, middle, tfo_matrix_diag(s, tfo_div_no_nan(s, phases, values)));
  }
  TfoOutput left = plus(s, dot(s, u.q, middle), out_of_span(s, u, u_turn, values));
  b->dx[0] = plus(s, dot_star(s, left, v.q), dot_star(s, u.q, out_of_span(s, v, v_turn, values)));
}

const RuleRow decomposition_rules[] = {
    {"Cholesky", cholesky_grad},
    {"Eig", eig_grad},
    {"MatrixSquareRoot", matrix_square_root_grad},
    {"Qr", qr_grad},
    {"SelfAdjointEigV2", self_adjoint_eig_v2_grad},
    {"Svd", svd_grad},
    {NULL, NULL},
};
