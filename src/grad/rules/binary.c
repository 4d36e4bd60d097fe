/* Elementwise functions of several values, which broadcast. */
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

/* Sets the gradient of one of two operands from an expression in the shape of the result, which is
 * built only if it is wanted. */
#define OPERAND(input, ...)                                                       \
  do {                                                                            \
    if (b->wanted[input]) {                                                       \
      b->dx[input] = unbroadcast(s, __VA_ARGS__, b->x[input], b->x[1 - (input)]); \
    }                                                                             \
  } while (0)

static TfoOutput chained(TfoScope *s, const Backward *b, TfoOutput slope) {
  return times(s, b->dy[0], conjugate(s, slope));
}

static void add_grad(TfoScope *s, const Backward *b) {
  OPERAND(0, b->dy[0]);
  OPERAND(1, b->dy[0]);
}

static void add_n_grad(TfoScope *s, const Backward *b) {
  (void)s;
  for (size_t i = 0; i < b->input_count; i++) b->dx[i] = b->dy[0];
}

static void sub_grad(TfoScope *s, const Backward *b) {
  OPERAND(0, b->dy[0]);
  if (b->wanted[1]) b->dx[1] = tfo_neg(s, unbroadcast(s, b->dy[0], b->x[1], b->x[0]));
}

static void mul_grad(TfoScope *s, const Backward *b) {
  OPERAND(0, chained(s, b, b->x[1]));
  OPERAND(1, chained(s, b, b->x[0]));
}

static void mul_no_nan_grad(TfoScope *s, const Backward *b) {
  OPERAND(0, tfo_mul_no_nan(s, b->dy[0], conjugate(s, b->x[1])));
  OPERAND(1, tfo_mul_no_nan(s, conjugate(s, b->x[0]), b->dy[0]));
}

/* Serves Div, RealDiv and DivNoNan, each of which divides in its own way. */
static void div_grad(TfoScope *s, const Backward *b) {
  TfoOutput share = sibling(s, b, tfo_op_type(b->op), b->dy[0], conjugate(s, b->x[1]));
  OPERAND(0, share);
  OPERAND(1, tfo_neg(s, times(s, share, conjugate(s, b->y[0]))));
}

static void floor_mod_grad(TfoScope *s, const Backward *b) {
  OPERAND(0, b->dy[0]);
  OPERAND(1, chained(s, b, tfo_neg(s, tfo_floor_div(s, b->x[0], b->x[1]))));
}

static void truncate_mod_grad(TfoScope *s, const Backward *b) {
  OPERAND(0, b->dy[0]);
  OPERAND(1, chained(s, b, tfo_round(s, over(s, minus(s, b->y[0], b->x[0]), b->x[1]))));
}

static void next_after_grad(TfoScope *s, const Backward *b) { OPERAND(0, b->dy[0]); }

/* log(x), or zero where it has no finite value. */
static TfoOutput finite_log(TfoScope *s, TfoOutput x) {
  TfoOutput outside = is_complex(x) ? is_zero(s, x) : tfo_less_equal(s, x, number(s, x, 0));
  return tfo_log(s, tfo_select_v2(s, outside, number(s, x, 1), x));
}

static bool is_nonzero_number(TfoOutput value) {
  if (tfo_output_dtype(value) != TFO_FLOAT || tfo_output_shape(value).rank != 0) return false;
  TfoTensor *tensor = output_constant(value);
  bool is_nonzero = tensor && *(const float *)tfo_tensor_data(tensor) != 0;
  tfo_tensor_free(tensor);
  return is_nonzero;
}

/* 0 to the power of 0 is constant in its base. A base of one keeps infinity out of its slope. */
static TfoOutput power_slope(TfoScope *s, TfoOutput x, TfoOutput power) {
  if (!is_nonzero_number(power))
    x = tfo_select_v2(s, tfo_logical_and(s, is_zero(s, x), is_zero(s, power)), number(s, x, 1), x);
  return tfo_mul_no_nan(s, tfo_pow(s, x, shifted(s, -1, power)), power);
}

static void pow_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0];
  OPERAND(0, chained(s, b, power_slope(s, x, b->x[1])));
  OPERAND(1, chained(s, b, times(s, b->y[0], finite_log(s, x))));
}

static void squared_difference_grad(TfoScope *s, const Backward *b) {
  TfoOutput slope = scaled(s, 2, minus(s, b->x[0], b->x[1]));
  TfoOutput gradient = times(s, real_part(s, b->dy[0]), slope);
  OPERAND(0, gradient);
  OPERAND(1, tfo_neg(s, gradient));
}

/* A tie goes to the first operand. */
static void choose_first_where(TfoScope *s, const Backward *b, TfoOutput first) {
  OPERAND(0, only_where(s, first, b->dy[0]));
  OPERAND(1, except_where(s, first, b->dy[0]));
}

static void maximum_grad(TfoScope *s, const Backward *b) {
  choose_first_where(s, b, tfo_greater_equal(s, b->x[0], b->x[1]));
}

static void minimum_grad(TfoScope *s, const Backward *b) {
  choose_first_where(s, b, tfo_less_equal(s, b->x[0], b->x[1]));
}

static void atan2_grad(TfoScope *s, const Backward *b) {
  TfoOutput share = over(s, b->dy[0], plus(s, tfo_square(s, b->x[0]), tfo_square(s, b->x[1])));
  OPERAND(0, times(s, share, b->x[1]));
  OPERAND(1, times(s, share, tfo_neg(s, b->x[0])));
}

static void complex_grad(TfoScope *s, const Backward *b) {
  OPERAND(0, as_dtype_of(s, b->dy[0], b->x[0]));
  OPERAND(1, tfo_imag(s, b->dy[0], .Tout = tfo_output_dtype(b->x[1])));
}

/* Xlogy, Xlog1py and Xdivy are x f(y), and zero where x is, even if f(y) is not finite. There the
 * gradient of x is zero as well. */
static void guarded_product_grad(TfoScope *s, const Backward *b, TfoOutput pole) {
  TfoOutput x = b->x[0];
  TfoOutput at_pole = is_complex(x) ? is_zero(s, pole) : tfo_less_equal(s, pole, number(s, x, 0));
  TfoOutput defined = tfo_logical_not(s, tfo_logical_and(s, is_zero(s, x), at_pole));
  OPERAND(0, chained(s, b, sibling(s, b, tfo_op_type(b->op), as_dtype_of(s, defined, x), b->x[1])));
}

static void xlogy_grad(TfoScope *s, const Backward *b) {
  guarded_product_grad(s, b, b->x[1]);
  OPERAND(1, chained(s, b, tfo_xdivy(s, b->x[0], b->x[1])));
}

static void xlog1py_grad(TfoScope *s, const Backward *b) {
  TfoOutput argument = shifted(s, 1, b->x[1]);
  guarded_product_grad(s, b, argument);
  OPERAND(1, chained(s, b, tfo_xdivy(s, b->x[0], argument)));
}

static void xdivy_grad(TfoScope *s, const Backward *b) {
  guarded_product_grad(s, b, is_complex(b->x[1]) ? b->x[1] : tfo_abs(s, b->x[1]));
  OPERAND(1, chained(s, b, tfo_neg(s, tfo_xdivy(s, b->y[0], b->x[1]))));
}

/* The factor of a density that is x to a power, where x is zero, and otherwise one. The rest is
 * taken in logarithms, which have no derivative at zero. */
static TfoOutput power_at_zero(TfoScope *s, TfoOutput x, TfoOutput power) {
  return tfo_pow(s, tfo_select_v2(s, is_zero(s, x), x, number(s, x, 1)), power);
}

static TfoOutput log_power(TfoScope *s, TfoOutput x, TfoOutput power) {
  return tfo_xlogy(s, power, tfo_select_v2(s, is_zero(s, x), number(s, x, 1), x));
}

static void incomplete_gamma_grad(TfoScope *s, const Backward *b, TfoOutput dy) {
  TfoOutput a = b->x[0], x = b->x[1], power = shifted(s, -1, a);
  TfoOutput log_density = minus(s, log_power(s, x, power), plus(s, x, tfo_lgamma(s, a)));
  OPERAND(0, times(s, dy, tfo_igamma_grad_a(s, a, x)));
  OPERAND(1, times(s, dy, times(s, tfo_exp(s, log_density), power_at_zero(s, x, power))));
}

static void igamma_grad(TfoScope *s, const Backward *b) { incomplete_gamma_grad(s, b, b->dy[0]); }

static void igammac_grad(TfoScope *s, const Backward *b) {
  incomplete_gamma_grad(s, b, tfo_neg(s, b->dy[0]));
}

/* The order is a whole number, and so has no gradient. */
static void polygamma_grad(TfoScope *s, const Backward *b) {
  OPERAND(1, chained(s, b, tfo_polygamma(s, shifted(s, 1, b->x[0]), b->x[1])));
}

static void zeta_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0];
  refuse_input(s, b, 0, "x");
  OPERAND(1, chained(s, b, times(s, tfo_neg(s, x), tfo_zeta(s, shifted(s, 1, x), b->x[1]))));
}

static void betainc_grad(TfoScope *s, const Backward *b) {
  TfoOutput p = b->x[0], q = b->x[1], x = b->x[2];
  refuse_input(s, b, 0, "a");
  refuse_input(s, b, 1, "b");
  TfoOutput log_beta =
      minus(s, plus(s, tfo_lgamma(s, p), tfo_lgamma(s, q)), tfo_lgamma(s, plus(s, p, q)));
  TfoOutput rest = one_minus(s, x), low = shifted(s, -1, p), high = shifted(s, -1, q);
  TfoOutput log_rest = tfo_xlog1py(s, high, except_where(s, is_zero(s, rest), tfo_neg(s, x)));
  TfoOutput inside = tfo_exp(s, minus(s, plus(s, log_power(s, x, low), log_rest), log_beta));
  TfoOutput ends = times(s, power_at_zero(s, x, low), power_at_zero(s, rest, high));
  b->dx[2] = unbroadcast(s, chained(s, b, times(s, inside, ends)), x, b->y[0]);
}

static void select_grad(TfoScope *s, const Backward *b) {
  TfoOutput zeros = tfo_zeros_like(s, b->dy[0]);
  if (b->wanted[1]) b->dx[1] = tfo_select(s, b->x[0], b->dy[0], zeros);
  if (b->wanted[2]) b->dx[2] = tfo_select(s, b->x[0], zeros, b->dy[0]);
}

static void select_v2_grad(TfoScope *s, const Backward *b) {
  if (b->wanted[1]) b->dx[1] = unbroadcast(s, only_where(s, b->x[0], b->dy[0]), b->x[1], b->y[0]);
  if (b->wanted[2]) b->dx[2] = unbroadcast(s, except_where(s, b->x[0], b->dy[0]), b->x[2], b->y[0]);
}

static void clip_by_value_grad(TfoScope *s, const Backward *b) {
  TfoOutput below = tfo_less(s, b->x[0], b->x[1]), above = tfo_greater(s, b->x[0], b->x[2]);
  b->dx[0] = except_where(s, tfo_logical_or(s, below, above), b->dy[0]);
  if (b->wanted[1]) b->dx[1] = unbroadcast(s, only_where(s, below, b->dy[0]), b->x[1], b->x[0]);
  if (b->wanted[2]) b->dx[2] = unbroadcast(s, only_where(s, above, b->dy[0]), b->x[2], b->x[0]);
}

const RuleRow binary_rules[] = {
    {"AccumulateNV2", add_n_grad},
    {"Add", add_grad},
    {"AddN", add_n_grad},
    {"AddV2", add_grad},
    {"Atan2", atan2_grad},
    {"Betainc", betainc_grad},
    {"ClipByValue", clip_by_value_grad},
    {"Complex", complex_grad},
    {"Div", div_grad},
    {"DivNoNan", div_grad},
    {"FloorMod", floor_mod_grad},
    {"Igamma", igamma_grad},
    {"Igammac", igammac_grad},
    {"Maximum", maximum_grad},
    {"Minimum", minimum_grad},
    {"Mod", truncate_mod_grad},
    {"Mul", mul_grad},
    {"MulNoNan", mul_no_nan_grad},
    {"NextAfter", next_after_grad},
    {"Polygamma", polygamma_grad},
    {"Pow", pow_grad},
    {"RealDiv", div_grad},
    {"Select", select_grad},
    {"SelectV2", select_v2_grad},
    {"SquaredDifference", squared_difference_grad},
    {"Sub", sub_grad},
    {"TruncateMod", truncate_mod_grad},
    {"Xdivy", xdivy_grad},
    {"Xlog1py", xlog1py_grad},
    {"Xlogy", xlogy_grad},
    {"Zeta", zeta_grad},
    {NULL, NULL},
};
