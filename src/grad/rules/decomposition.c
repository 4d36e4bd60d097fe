/* Matrix decompositions. Where one leaves a choice, such as the phase of a complex eigenvector, the
 * gradient is that of a loss that does not depend on the choice. */
#include "expr/matrix.h"
#include "grad/rules/indexing.h"
#include "grad/rules/spectrum.h"
#include "grad/rules/tables.h"

/* The lower triangle, with half of the diagonal. */
static TfoOutput lower_half(TfoScope *s, TfoOutput a) {
  return tfo_matrix_set_diag(s, triangle(s, a, true), scaled(s, .5, tfo_matrix_diag_part(s, a)));
}

static TfoOutput plus_its_star(TfoScope *s, TfoOutput a) { return plus(s, a, star(s, a)); }

static TfoOutput minus_its_star(TfoScope *s, TfoOutput a) { return minus(s, a, star(s, a)); }

/* The input is taken to be Hermitian, and so is its gradient. */
static void cholesky_grad(TfoScope *s, const Backward *b) {
  TfoOutput l = b->y[0], middle = lower_half(s, star_dot(s, l, b->dy[0]));
  TfoOutput left = tfo_matrix_triangular_solve(s, l, middle, .adjoint = true);
  TfoOutput both = tfo_matrix_triangular_solve(s, l, star(s, left), .adjoint = true);
  b->dx[0] = scaled(s, .5, plus_its_star(s, both));
}

/* The derivative of a matrix function at A along D is the upper right block of its value at
 * [[A, D], [0, A]], and the adjoint of that is the derivative at A*. */
static void matrix_function_grad(TfoScope *s, const Backward *b) {
  TfoOutput a = star(s, b->x[0]), size = dim_of(s, a, -1), last = tfo_i32(s, -1);
  TfoOutput top = tfo_concat_v2(s, TFO_OUTPUTS(a, b->dy[0]), last);
  TfoOutput bottom = tfo_concat_v2(s, TFO_OUTPUTS(tfo_zeros_like(s, a), a), last);
  TfoOutput blocks = tfo_concat_v2(s, TFO_OUTPUTS(top, bottom), tfo_i32(s, -2));
  TfoOutput value = sibling(s, b, tfo_op_type(b->op), blocks);
  b->dx[0] = span_between(s, span_between(s, value, -2, tfo_i32(s, 0), size), -1, size,
                          tfo_i32(s, TO_THE_END));
}

static TfoOutput below_diagonal(TfoScope *s, TfoOutput a) {
  return minus(s, a, triangle(s, a, false));
}

/* The rows of A, in the order p, are L U. L has a diagonal of ones, which is not stored. */
static void lu_grad(TfoScope *s, const Backward *b) {
  TfoOutput lu = b->y[0], u = triangle(s, lu, false), dy = b->dy[0];
  TfoOutput l =
      tfo_matrix_set_diag(s, triangle(s, lu, true), tfo_ones_like(s, tfo_matrix_diag_part(s, lu)));
  TfoOutput middle = plus(s, below_diagonal(s, star_dot(s, l, below_diagonal(s, dy))),
                          triangle(s, dot_star(s, triangle(s, dy, false), u), false));
  TfoOutput left = tfo_matrix_triangular_solve(s, l, middle, .adjoint = true);
  TfoOutput rows = star(s, tfo_matrix_triangular_solve(s, u, star(s, left), .lower = false));
  TfoOutput axis = shifted(s, -2, rank_of(s, lu));
  b->dx[0] = ungather(s, rows, shape_of(s, lu), b->y[1], axis, axis);
}

/* The op reads only the lower triangle, which so gets the gradient of both. */
static void self_adjoint_eig_v2_grad(TfoScope *s, const Backward *b) {
  bool has_vectors = flag_of(b, "compute_v");
  TfoOutput v = has_vectors ? b->y[1] : tfo_self_adjoint_eig_v2(s, b->x[0]).v;
  TfoOutput middle = tfo_matrix_diag(s, b->dy[0]);
  if (has_vectors && backward_reached(b, 1)) {
    Spectrum spectrum = spectrum_of(s, b, TFO_OUTPUTS(b->dy[1]));
    TfoOutput turns = scaled(s, .5, minus_its_star(s, star_dot(s, v, b->dy[1])));
    middle = plus(s, middle, spectrum_over_gaps(s, &spectrum, turns));
    middle = spectrum_checked(s, &spectrum, middle);
  }
  b->dx[0] = lower_half(s, plus_its_star(s, dot(s, v, dot_star(s, middle, v))));
}

static void eig_grad(TfoScope *s, const Backward *b) {
  bool has_vectors = flag_of(b, "compute_v");
  TfoOutput v = has_vectors ? b->y[1] : tfo_eig(s, b->x[0], tfo_output_dtype(b->y[0])).v;
  TfoOutput middle = tfo_matrix_diag(s, b->dy[0]);
  if (has_vectors && backward_reached(b, 1)) {
    Spectrum spectrum = spectrum_of(s, b, TFO_OUTPUTS(b->dy[1]));
    /* The vectors keep a length of one, so the part of the gradient along each is dropped. */
    TfoOutput turn = star_dot(s, v, b->dy[1]);
    TfoOutput stretch = with_axis(s, real_part(s, tfo_matrix_diag_part(s, turn)), -2);
    turn = minus(s, turn, times(s, star_dot(s, v, v), stretch));
    middle = plus(s, middle, spectrum_over_gaps(s, &spectrum, turn));
    middle = spectrum_checked(s, &spectrum, middle);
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
 * to the leading ones, which take over their gradient. How they turn among themselves is the
 * engine's choice, so the loss must not depend on that. */
static Basis thin_basis(TfoScope *s, const Backward *b, size_t output) {
  TfoOutput q = b->y[output], dq = b->dy[output];
  if (!flag_of(b, "full_matrices")) return (Basis){q, dq};
  TfoOutput count = shorter_side(s, b->x[0]), thin = leading(s, q, -1, count);
  TfoOutput rest = trailing(s, q, -1, count), d_rest = trailing(s, dq, -1, count);
  TfoOutput d_thin = minus(s, leading(s, dq, -1, count), dot(s, rest, star_dot(s, d_rest, thin)));
  TfoOutput turns = minus_its_star(s, star_dot(s, rest, d_rest));
  turns = tfo_matrix_set_diag(s, turns, tfo_zeros_like(s, tfo_matrix_diag_part(s, turns)));
  TfoOutput scale = sum_along(s, sum_along(s, magnitude(s, d_rest), -1), -2);
  return (Basis){thin, refused_where(s, is_significant(s, magnitude(s, turns), scale),
                                     "the loss depends on which columns complete the basis, which "
                                     "has no gradient; set full_matrices to false",
                                     d_thin)};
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

/* Turning both bases alike is divided by the gaps between the values, and turning them apart by the
 * sums. So U V* keeps its gradient where values are equal. */
static TfoOutput singular_vectors_grad(TfoScope *s, const Backward *b, TfoOutput middle) {
  TfoOutput x = b->x[0], values = b->y[0];
  Basis u = thin_basis(s, b, 1), v = thin_basis(s, b, 2);
  Spectrum spectrum = spectrum_of(s, b, TFO_OUTPUTS(u.dq, v.dq));
  TfoOutput u_turn = star_dot(s, u.q, u.dq), v_turn = star_dot(s, v.q, v.dq);
  TfoOutput alike = scaled(s, .5, minus_its_star(s, plus(s, u_turn, v_turn)));
  TfoOutput apart = scaled(s, .5, minus_its_star(s, minus(s, u_turn, v_turn)));
  TfoOutput sums = plus(s, with_axis(s, values, -2), with_axis(s, values, -1));
  middle = plus(s, middle, spectrum_over_gaps(s, &spectrum, alike));
  middle = plus(s, middle, tfo_div_no_nan(s, apart, sums));
  TfoOutput is_oblong = tfo_not_equal(s, dim_of(s, x, -2), dim_of(s, x, -1));
  spectrum_note_zeros(s, &spectrum, is_complex(x) ? tfo_bool(s, true) : is_oblong);
  /* A square basis spans everything, and only rounding would lead out of it. */
  TfoOutput u_rest = only_where(s, is_oblong, out_of_span(s, u, u_turn, values));
  TfoOutput v_rest = only_where(s, is_oblong, out_of_span(s, v, v_turn, values));
  TfoOutput left = plus(s, dot(s, u.q, middle), u_rest);
  return spectrum_checked(s, &spectrum, plus(s, dot_star(s, left, v.q), dot_star(s, u.q, v_rest)));
}

static void svd_grad(TfoScope *s, const Backward *b) {
  TfoOutput middle = tfo_matrix_diag(s, real_part(s, b->dy[0]));
  if (!flag_of(b, "compute_uv")) {
    TfoSvdOutputs full = tfo_svd(s, b->x[0]);
    b->dx[0] = dot(s, full.u, dot_star(s, middle, full.v));
  } else if (backward_reached(b, 1) || backward_reached(b, 2)) {
    b->dx[0] = singular_vectors_grad(s, b, middle);
  } else {
    TfoOutput count = shorter_side(s, b->x[0]);
    b->dx[0] =
        dot(s, leading(s, b->y[1], -1, count), dot_star(s, middle, leading(s, b->y[2], -1, count)));
  }
}

const RuleRow decomposition_rules[] = {
    {"Cholesky", cholesky_grad},
    {"Eig", eig_grad},
    {"Lu", lu_grad},
    {"MatrixLogarithm", matrix_function_grad},
    {"MatrixSquareRoot", matrix_function_grad},
    {"Qr", qr_grad},
    {"SelfAdjointEigV2", self_adjoint_eig_v2_grad},
    {"Svd", svd_grad},
    {NULL, NULL},
};
