/* Elementwise functions of one value. */
#include <math.h>

#include "grad/rules/common.h"
#include "grad/rules/tables.h"

/* Defines the rule of a function whose derivative is an expression in its input x and output y. */
#define SLOPE(name, ...)                                      \
  static void name##_grad(TfoScope *s, const Backward *b) {   \
    TfoOutput x = b->x[0], y = b->y[0];                       \
    (void)x, (void)y;                                         \
    b->dx[0] = times(s, b->dy[0], conjugate(s, __VA_ARGS__)); \
  }

/* The same, given the reciprocal of the derivative. */
#define INVERSE_SLOPE(name, ...)                             \
  static void name##_grad(TfoScope *s, const Backward *b) {  \
    TfoOutput x = b->x[0], y = b->y[0];                      \
    (void)x, (void)y;                                        \
    b->dx[0] = over(s, b->dy[0], conjugate(s, __VA_ARGS__)); \
  }

static TfoOutput gaussian(TfoScope *s, double factor, TfoOutput x) {
  return tfo_exp(s, scaled(s, factor, tfo_square(s, x)));
}

/* A ratio with a removable singularity at x = 0 is taken from its series near there, which has the
 * right derivatives too. */
enum { SERIES_TERMS = 10 };

static TfoOutput is_near_zero(TfoScope *s, TfoOutput x) {
  return tfo_less(s, tfo_abs(s, x), number(s, x, 1. / 32));
}

static TfoOutput ratio_or_series(TfoScope *s, TfoOutput y, TfoOutput x, TfoOutput series) {
  TfoOutput near = is_near_zero(s, x);
  return tfo_select_v2(s, near, series, over(s, y, tfo_select_v2(s, near, number(s, x, 1), x)));
}

/* log(x) / (1 - x) */
static TfoOutput spence_slope(TfoScope *s, TfoOutput x) {
  TfoOutput distance = one_minus(s, x), t = only_where(s, is_near_zero(s, distance), distance);
  TfoOutput series = number(s, x, 0);
  for (int k = SERIES_TERMS; k > 0; k--) series = shifted(s, -1. / k, times(s, series, t));
  return ratio_or_series(s, tfo_log(s, x), distance, series);
}

/* I1(x) / x for a sign of 1, and J1(x) / x for -1, near zero. */
static TfoOutput bessel_series(TfoScope *s, TfoOutput x, double sign) {
  TfoOutput t = scaled(s, sign / 4, tfo_square(s, only_where(s, is_near_zero(s, x), x)));
  TfoOutput series = number(s, x, .5);
  for (int k = SERIES_TERMS / 2; k > 0; k--)
    series = shifted(s, .5, scaled(s, 1. / (k * (k + 1)), times(s, series, t)));
  return series;
}

static TfoOutput bessel_i1e_slope(TfoScope *s, TfoOutput x, TfoOutput y) {
  TfoOutput series = times(s, bessel_series(s, x, 1), tfo_exp(s, tfo_neg(s, tfo_abs(s, x))));
  return minus(s, tfo_bessel_i0e(s, x),
               plus(s, times(s, tfo_sign(s, x), y), ratio_or_series(s, y, x, series)));
}

SLOPE(abs, tfo_sign(s, x))
SLOPE(square, scaled(s, 2, x))
SLOPE(exp, y)
SLOPE(expm1, tfo_exp(s, x))
INVERSE_SLOPE(log, x)
INVERSE_SLOPE(log1p, shifted(s, 1, x))

SLOPE(sin, tfo_cos(s, x))
SLOPE(cos, tfo_neg(s, tfo_sin(s, x)))
SLOPE(tan, shifted(s, 1, tfo_square(s, y)))
SLOPE(sinh, tfo_cosh(s, x))
SLOPE(cosh, tfo_sinh(s, x))
SLOPE(asin, tfo_rsqrt(s, one_minus(s, tfo_square(s, x))))
SLOPE(acos, tfo_neg(s, tfo_rsqrt(s, one_minus(s, tfo_square(s, x)))))
INVERSE_SLOPE(atan, shifted(s, 1, tfo_square(s, x)))
INVERSE_SLOPE(asinh, tfo_cosh(s, y))
INVERSE_SLOPE(acosh, tfo_sinh(s, y))
INVERSE_SLOPE(atanh, one_minus(s, tfo_square(s, x)))

SLOPE(erf, scaled(s, M_2_SQRTPI, gaussian(s, -1, x)))
SLOPE(erfc, scaled(s, -M_2_SQRTPI, gaussian(s, -1, x)))
SLOPE(erfinv, scaled(s, 1 / M_2_SQRTPI, gaussian(s, 1, y)))
SLOPE(ndtri, scaled(s, sqrt(2 * M_PI), gaussian(s, .5, y)))
SLOPE(lgamma, tfo_digamma(s, x))
SLOPE(digamma, tfo_polygamma(s, number(s, x, 1), x))
SLOPE(dawsn, one_minus(s, scaled(s, 2, times(s, x, y))))
SLOPE(expint, over(s, tfo_exp(s, x), x))
SLOPE(fresnel_cos, tfo_cos(s, scaled(s, M_PI_2, tfo_square(s, x))))
SLOPE(fresnel_sin, tfo_sin(s, scaled(s, M_PI_2, tfo_square(s, x))))
SLOPE(spence, spence_slope(s, x))

SLOPE(bessel_i0, tfo_bessel_i1(s, x))
SLOPE(bessel_i1, minus(s, tfo_bessel_i0(s, x), ratio_or_series(s, y, x, bessel_series(s, x, 1))))
SLOPE(bessel_i0e, minus(s, tfo_bessel_i1e(s, x), times(s, tfo_sign(s, x), y)))
SLOPE(bessel_i1e, bessel_i1e_slope(s, x, y))
SLOPE(bessel_j0, tfo_neg(s, tfo_bessel_j1(s, x)))
SLOPE(bessel_j1, minus(s, tfo_bessel_j0(s, x), ratio_or_series(s, y, x, bessel_series(s, x, -1))))
SLOPE(bessel_k0, tfo_neg(s, tfo_bessel_k1(s, x)))
SLOPE(bessel_k1, tfo_neg(s, plus(s, tfo_bessel_k0(s, x), over(s, y, x))))
SLOPE(bessel_k0e, minus(s, y, tfo_bessel_k1e(s, x)))
SLOPE(bessel_k1e, minus(s, y, plus(s, tfo_bessel_k0e(s, x), over(s, y, x))))
SLOPE(bessel_y0, tfo_neg(s, tfo_bessel_y1(s, x)))
SLOPE(bessel_y1, minus(s, tfo_bessel_y0(s, x), over(s, y, x)))

static void neg_grad(TfoScope *s, const Backward *b) { b->dx[0] = tfo_neg(s, b->dy[0]); }

static void real_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = as_dtype_of(s, b->dy[0], b->x[0]);
}

/* The engine has fused kernels for these five. Those of Tanh and Sigmoid do not conjugate y. */

static void tanh_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_tanh_grad(s, conjugate(s, b->y[0]), b->dy[0]);
}

static void sigmoid_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_sigmoid_grad(s, conjugate(s, b->y[0]), b->dy[0]);
}

static void sqrt_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_sqrt_grad(s, b->y[0], b->dy[0]);
}

static void rsqrt_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_rsqrt_grad(s, b->y[0], b->dy[0]);
}

static void reciprocal_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_reciprocal_grad(s, b->y[0], b->dy[0]);
}

/* Each fused kernel gives g f(v) for its inputs v and g, and `slope` is f'. */
static void fused_grad(TfoScope *s, const Backward *b, TfoOutput slope, bool conjugates_v) {
  TfoOutput product = times(s, conjugate(s, b->dy[0]), times(s, b->x[1], slope));
  b->dx[0] = conjugates_v ? product : conjugate(s, product);
  b->dx[1] = sibling(s, b, tfo_op_type(b->op), conjugate(s, b->x[0]), b->dy[0]);
}

static void tanh_grad_grad(TfoScope *s, const Backward *b) {
  fused_grad(s, b, scaled(s, -2, b->x[0]), false);
}

static void sigmoid_grad_grad(TfoScope *s, const Backward *b) {
  fused_grad(s, b, one_minus(s, scaled(s, 2, b->x[0])), false);
}

static void sqrt_grad_grad(TfoScope *s, const Backward *b) {
  TfoOutput v = conjugate(s, b->x[0]);
  fused_grad(s, b, over(s, number(s, v, -.5), tfo_square(s, v)), true);
}

static void rsqrt_grad_grad(TfoScope *s, const Backward *b) {
  fused_grad(s, b, scaled(s, -1.5, tfo_square(s, conjugate(s, b->x[0]))), true);
}

static void reciprocal_grad_grad(TfoScope *s, const Backward *b) {
  fused_grad(s, b, scaled(s, -2, conjugate(s, b->x[0])), true);
}

static TfoOutput times_i(TfoScope *s, TfoOutput real, TfoOutput like) {
  return tfo_complex(s, number(s, real, 0), real, .Tout = tfo_output_dtype(like));
}

static void imag_grad(TfoScope *s, const Backward *b) { b->dx[0] = times_i(s, b->dy[0], b->x[0]); }
static void conj_grad(TfoScope *s, const Backward *b) { b->dx[0] = tfo_conj(s, b->dy[0]); }

static void angle_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_div_no_nan(s, times_i(s, b->dy[0], b->x[0]), tfo_conj(s, b->x[0]));
}

static void complex_abs_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = times(s, as_dtype_of(s, b->dy[0], b->x[0]), tfo_sign(s, b->x[0]));
}

/* A step for real numbers, but x / |x| turns with a complex x. */
static void sign_grad(TfoScope *s, const Backward *b) {
  if (!is_complex(b->x[0])) return;
  TfoOutput turn = imaginary_part(s, times(s, tfo_conj(s, b->y[0]), b->dy[0]));
  b->dx[0] = tfo_div_no_nan(s, turn, tfo_conj(s, b->x[0]));
}

const RuleRow unary_rules[] = {
    {"Abs", abs_grad},
    {"Acos", acos_grad},
    {"Acosh", acosh_grad},
    {"Angle", angle_grad},
    {"Asin", asin_grad},
    {"Asinh", asinh_grad},
    {"Atan", atan_grad},
    {"Atanh", atanh_grad},
    {"BesselI0", bessel_i0_grad},
    {"BesselI0e", bessel_i0e_grad},
    {"BesselI1", bessel_i1_grad},
    {"BesselI1e", bessel_i1e_grad},
    {"BesselJ0", bessel_j0_grad},
    {"BesselJ1", bessel_j1_grad},
    {"BesselK0", bessel_k0_grad},
    {"BesselK0e", bessel_k0e_grad},
    {"BesselK1", bessel_k1_grad},
    {"BesselK1e", bessel_k1e_grad},
    {"BesselY0", bessel_y0_grad},
    {"BesselY1", bessel_y1_grad},
    {"ComplexAbs", complex_abs_grad},
    {"Conj", conj_grad},
    {"Cos", cos_grad},
    {"Cosh", cosh_grad},
    {"Dawsn", dawsn_grad},
    {"Digamma", digamma_grad},
    {"Erf", erf_grad},
    {"Erfc", erfc_grad},
    {"Erfinv", erfinv_grad},
    {"Exp", exp_grad},
    {"Expint", expint_grad},
    {"Expm1", expm1_grad},
    {"FresnelCos", fresnel_cos_grad},
    {"FresnelSin", fresnel_sin_grad},
    {"Imag", imag_grad},
    {"Inv", reciprocal_grad},
    {"InvGrad", reciprocal_grad_grad},
    {"Lgamma", lgamma_grad},
    {"Log", log_grad},
    {"Log1p", log1p_grad},
    {"Ndtri", ndtri_grad},
    {"Neg", neg_grad},
    {"Real", real_grad},
    {"Reciprocal", reciprocal_grad},
    {"ReciprocalGrad", reciprocal_grad_grad},
    {"Rsqrt", rsqrt_grad},
    {"RsqrtGrad", rsqrt_grad_grad},
    {"Sigmoid", sigmoid_grad},
    {"SigmoidGrad", sigmoid_grad_grad},
    {"Sign", sign_grad},
    {"Sin", sin_grad},
    {"Sinh", sinh_grad},
    {"Spence", spence_grad},
    {"Sqrt", sqrt_grad},
    {"SqrtGrad", sqrt_grad_grad},
    {"Square", square_grad},
    {"Tan", tan_grad},
    {"Tanh", tanh_grad},
    {"TanhGrad", tanh_grad_grad},
    {NULL, NULL},
};
