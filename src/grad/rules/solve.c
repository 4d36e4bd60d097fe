/* Inverses, determinants and linear systems. */
#include "expr/matrix.h"
#include "grad/rules/recurrence.h"
#include "grad/rules/tables.h"

static void matrix_inverse_grad(TfoScope *s, const Backward *b) {
  TfoOutput y = b->y[0], dy = b->dy[0];
  b->dx[0] = tfo_neg(s, flag_of(b, "adjoint") ? dot(s, y, star_dot(s, dy, y))
                                              : star_dot(s, y, dot_star(s, dy, y)));
}

/* The inverse of A itself has the pivots of its determinant, so that their rounding cancels. */
static void through_log_determinant(TfoScope *s, const Backward *b, TfoOutput gradient) {
  b->dx[0] = times_each(s, star(s, tfo_matrix_inverse(s, b->x[0])), gradient);
}

static void matrix_determinant_grad(TfoScope *s, const Backward *b) {
  through_log_determinant(s, b, times(s, b->dy[0], conjugate(s, b->y[0])));
}

/* The sign carries the imaginary part of the logarithm. */
static void log_matrix_determinant_grad(TfoScope *s, const Backward *b) {
  TfoOutput turn = imaginary_part(s, times(s, conjugate(s, b->y[0]), b->dy[0]));
  through_log_determinant(s, b, plus(s, real_part(s, b->dy[1]), turn));
}

/* For the solution y of A y = rhs, or of A* y = rhs, given the gradient of rhs. */
static TfoOutput system_grad(TfoScope *s, const Backward *b, TfoOutput d_rhs) {
  return tfo_neg(s,
                 flag_of(b, "adjoint") ? dot_star(s, b->y[0], d_rhs) : dot_star(s, d_rhs, b->y[0]));
}

static void matrix_solve_grad(TfoScope *s, const Backward *b) {
  b->dx[1] = tfo_matrix_solve(s, b->x[0], b->dy[0], .adjoint = !flag_of(b, "adjoint"));
  if (b->wanted[0]) b->dx[0] = system_grad(s, b, b->dx[1]);
}

static void unbroadcast_system(TfoScope *s, const Backward *b, TfoOutput d_matrix,
                               TfoOutput d_rhs) {
  b->dx[0] = unbroadcast_within(s, d_matrix, b->x[0], b->x[1], 0, 2);
  b->dx[1] = unbroadcast_within(s, d_rhs, b->x[1], b->x[0], 0, 2);
}

static void matrix_triangular_solve_grad(TfoScope *s, const Backward *b) {
  bool lower = flag_of(b, "lower");
  TfoOutput d_rhs = tfo_matrix_triangular_solve(s, b->x[0], b->dy[0], .lower = lower,
                                                .adjoint = !flag_of(b, "adjoint"));
  unbroadcast_system(s, b, triangle(s, system_grad(s, b, d_rhs), lower), d_rhs);
}

static void banded_triangular_solve_grad(TfoScope *s, const Backward *b) {
  bool lower = flag_of(b, "lower");
  TfoOutput d_rhs = tfo_banded_triangular_solve(s, b->x[0], b->dy[0], .lower = lower,
                                                .adjoint = !flag_of(b, "adjoint"));
  TfoOutput reach = shifted(s, -1, dim_of(s, b->x[0], -2)), zero = tfo_i32(s, 0);
  TfoOutput k = lower ? vector_of(s, tfo_neg(s, reach), zero) : vector_of(s, zero, reach);
  TfoOutput band = tfo_matrix_diag_part_v3(s, system_grad(s, b, d_rhs), k, number(s, d_rhs, 0),
                                           .align = "LEFT_RIGHT");
  /* A band of one diagonal comes without its axis. */
  TfoOutput shape = joined(s, span_of(s, shape_of(s, d_rhs), 0, 0, -2),
                           span_of(s, shape_of(s, b->x[0]), 0, -2, TO_THE_END));
  unbroadcast_system(s, b, tfo_reshape(s, band, shape), d_rhs);
}

static TfoOutput solve_shifted(TfoScope *s, TfoOutput gram, TfoOutput shift, TfoOutput rhs) {
  TfoOutput diagonal = plus(s, tfo_matrix_diag_part(s, gram), shift);
  return tfo_matrix_solve(s, tfo_matrix_set_diag(s, gram, diagonal), rhs);
}

/* The gradients of the matrix A, the right-hand side B and the regulariser. */
typedef struct FitGradients {
  TfoOutput of[3];
} FitGradients;

/* X = (A* A + shift)^-1 A* B. */
static FitGradients tall_fit_grad(TfoScope *s, const Backward *b, TfoOutput shift) {
  TfoOutput a = b->x[0], x = b->y[0], z = solve_shifted(s, star_dot(s, a, a), shift, b->dy[0]);
  TfoOutput d_rhs = dot(s, a, z), misfit = minus(s, b->x[1], dot(s, a, x));
  return (FitGradients){{minus(s, dot_star(s, misfit, z), dot_star(s, d_rhs, x)), d_rhs,
                         tfo_neg(s, sum_of_all(s, times(s, conjugate(s, z), x)))}};
}

/* X = A* (A A* + shift)^-1 B. */
static FitGradients wide_fit_grad(TfoScope *s, const Backward *b, TfoOutput shift) {
  TfoOutput a = b->x[0], gram = dot_star(s, a, a), w = solve_shifted(s, gram, shift, b->x[1]);
  TfoOutput d_rhs = solve_shifted(s, gram, shift, dot(s, a, b->dy[0]));
  TfoOutput misfit = minus(s, b->dy[0], star_dot(s, a, d_rhs));
  return (FitGradients){{minus(s, dot_star(s, w, misfit), dot_star(s, d_rhs, b->y[0])), d_rhs,
                         tfo_neg(s, sum_of_all(s, times(s, conjugate(s, d_rhs), w)))}};
}

static void matrix_solve_ls_grad(TfoScope *s, const Backward *b) {
  TfoOutput a = b->x[0];
  bool regularised = flag_of(b, "fast");
  TfoOutput shift = regularised ? as_dtype_of(s, b->x[2], a) : number(s, a, 0);
  int64_t rows = known_dim(a, -2), columns = known_dim(a, -1);
  FitGradients fit;
  if (rows >= 0 && columns >= 0) {
    fit = (rows >= columns ? tall_fit_grad : wide_fit_grad)(s, b, shift);
  } else {
    /* Both are computed. The one that does not apply is shifted, so as not to be singular. */
    TfoOutput tall = tfo_greater_equal(s, dim_of(s, a, -2), dim_of(s, a, -1));
    TfoOutput one_if_tall = as_dtype_of(s, tall, a);
    FitGradients wide = wide_fit_grad(s, b, plus(s, shift, one_if_tall));
    fit = tall_fit_grad(s, b, plus(s, shift, one_minus(s, one_if_tall)));
    for (int i = 0; i < 3; i++) fit.of[i] = tfo_select_v2(s, tall, fit.of[i], wide.of[i]);
  }
  for (int i = 0; i < 2 + regularised; i++) b->dx[i] = as_dtype_of(s, fit.of[i], b->x[i]);
}

/* The upper, main and lower diagonal of a matrix, each as [..., 1, rows]. */
typedef struct Tridiagonal {
  TfoOutput of[3];
} Tridiagonal;

static Tridiagonal tridiagonal_star(TfoScope *s, TfoOutput upper, TfoOutput middle,
                                    TfoOutput lower) {
  return (Tridiagonal){{conjugate(s, toward_start(s, lower, -1)), conjugate(s, middle),
                        conjugate(s, toward_end(s, upper, -1))}};
}

/* Those diagonals of p q*. */
static Tridiagonal tridiagonal_part(TfoScope *s, TfoOutput p, TfoOutput q) {
  Tridiagonal part = {{toward_start(s, q, -2), q, toward_end(s, q, -2)}};
  for (int i = 0; i < 3; i++) {
    TfoOutput sums = tfo_sum(s, times(s, p, conjugate(s, part.of[i])), tfo_i32(s, -1));
    part.of[i] = with_axis(s, sums, -2);
  }
  return part;
}

static TfoOutput stacked(TfoScope *s, Tridiagonal matrix) {
  return tfo_concat_v2(s, ((TfoOutputs){matrix.of, 3}), tfo_i32(s, -2));
}

static void tridiagonal_mat_mul_grad(TfoScope *s, const Backward *b) {
  Tridiagonal part = tridiagonal_part(s, b->dy[0], b->x[3]);
  for (int i = 0; i < 3; i++) b->dx[i] = part.of[i];
  Tridiagonal adjoint = tridiagonal_star(s, b->x[0], b->x[1], b->x[2]);
  b->dx[3] = tfo_tridiagonal_mat_mul(s, adjoint.of[0], adjoint.of[1], adjoint.of[2], b->dy[0]);
}

static void tridiagonal_solve_grad(TfoScope *s, const Backward *b) {
  TfoOutputs rows = tfo_split(s, tfo_i32(s, -2), b->x[0], 3);
  Tridiagonal adjoint = tridiagonal_star(s, tfo_at(rows, 0), tfo_at(rows, 1), tfo_at(rows, 2));
  b->dx[1] = sibling(s, b, "TridiagonalSolve", stacked(s, adjoint), b->dy[0]);
  b->dx[0] = tfo_neg(s, stacked(s, tridiagonal_part(s, b->dx[1], b->y[0])));
}

const RuleRow solve_rules[] = {
    {"BandedTriangularSolve", banded_triangular_solve_grad},
    {"LogMatrixDeterminant", log_matrix_determinant_grad},
    {"MatrixDeterminant", matrix_determinant_grad},
    {"MatrixInverse", matrix_inverse_grad},
    {"MatrixSolve", matrix_solve_grad},
    {"MatrixSolveLs", matrix_solve_ls_grad},
    {"MatrixTriangularSolve", matrix_triangular_solve_grad},
    {"TridiagonalMatMul", tridiagonal_mat_mul_grad},
    {"TridiagonalSolve", tridiagonal_solve_grad},
    {NULL, NULL},
};
