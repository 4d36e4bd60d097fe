/* The numbers that all updates of a step share. What follows from the count of steps is worked out
 * in double, since the narrow dtypes cannot count far. */
#include <math.h>

#include "train/optimizer_update.h"

/* A decay that rounds to one would freeze the variable, and an epsilon of zero gives NaNs. */
static void check_precision(TfoScope *s, const TfoOptimizerOptions *options, TfoDType dtype) {
  static const struct {
    TfoDType dtype;
    double rounds_to_one, smallest;
  } limits[] = {{TFO_HALF, 1 - 0x1p-12, 0x1p-24},
                {TFO_BFLOAT16, 1 - 0x1p-9, 0x1p-126},
                {TFO_FLOAT, 1 - 0x1p-25, 0x1p-126}};
  double decay = fmax(fmax(options->beta1, options->beta2), fmax(options->rho, options->momentum));
  for (size_t i = 0; i < COUNT_OF(limits); i++) {
    if (limits[i].dtype != dtype) continue;
    if (decay >= limits[i].rounds_to_one)
      scope_invalid(s, "optimizer '%s': its decay of %.10g rounds to 1 in %s variables",
                    options->name, decay, tfo_dtype_name(dtype));
    if (options->epsilon > 0 && options->epsilon < limits[i].smallest)
      scope_invalid(s, "optimizer '%s': 'epsilon' is %g, which is too small for %s variables",
                    options->name, options->epsilon, tfo_dtype_name(dtype));
  }
}

/* 1 for the first update. */
static TfoOutput update_number(TfoScope *s, const TfoOptimizer *optimizer) {
  TfoOutput taken = tfo_var_read(s, optimizer->steps->handle);
  int each = optimizer->options.gradient_accumulation_steps;
  if (each > 1) taken = tfo_floor_div(s, taken, tfo_i64(s, each));
  return shifted(s, 1, tfo_cast(s, taken, TFO_DOUBLE));
}

static TfoOutput power(TfoScope *s, TfoOutput base, TfoOutput exponent) {
  return as_dtype_of(s, tfo_pow(s, as_dtype(s, base, TFO_DOUBLE), exponent), base);
}

/* Nadam's momentum in update t is beta1 times this share, which rises to 1. */
static TfoOutput nadam_share(TfoScope *s, TfoOutput t) {
  return one_minus(s, scaled(s, .5, tfo_pow(s, tfo_f64(s, .96), t)));
}

/* The product of all momenta so far needs no state, since the shares are soon as good as 1. */
static void add_nadam_shares(TfoScope *s, double beta1, TfoOutput t, Scalars *k) {
  enum { RISING_UPDATES = 600 };
  TfoOutput last = tfo_f64(s, RISING_UPDATES);
  TfoOutput rising = tfo_range(s, tfo_f64(s, 1), shifted(s, 1, last), tfo_f64(s, 1));
  TfoOutput products = tfo_cumprod(s, nadam_share(s, rising), tfo_i32(s, 0));
  TfoOutput place = tfo_cast(s, shifted(s, -1, tfo_minimum(s, t, last)), TFO_INT32);
  TfoOutput product =
      times(s, tfo_pow(s, tfo_f64(s, beta1), t), tfo_gather_v2(s, products, place, tfo_i32(s, 0)));
  TfoOutput now = scaled(s, beta1, nadam_share(s, t));
  TfoOutput next = scaled(s, beta1, nadam_share(s, shifted(s, 1, t)));
  k->mean_share = as_dtype(s, over(s, next, one_minus(s, times(s, product, next))), k->dtype);
  k->gradient_share = as_dtype(s, over(s, one_minus(s, now), one_minus(s, product)), k->dtype);
}

Scalars scalars_build(TfoScope *scope, const TfoOptimizer *optimizer, TfoDType dtype) {
  TfoScope *s = scope;
  const TfoOptimizerOptions *options = &optimizer->options;
  TfoOptimizerKind kind = optimizer->kind;
  check_precision(s, options, dtype);
  Scalars k = {.dtype = dtype};
  if (options->epsilon > 0) k.epsilon = tfo_scalar(s, dtype, options->epsilon);
  if (kind == TFO_MOMENTUM || kind == TFO_RMSPROP)
    k.momentum = tfo_scalar(s, dtype, options->momentum);
  if (kind == TFO_ADADELTA || kind == TFO_RMSPROP) k.rho = tfo_scalar(s, dtype, options->rho);
  if (kind == TFO_FTRL) {
    k.rate_power = tfo_scalar(s, dtype, options->learning_rate_power);
    k.l1 = tfo_scalar(s, dtype, options->l1);
    k.l2 = tfo_scalar(s, dtype, options->l2);
    k.l2_shrinkage = tfo_scalar(s, dtype, options->l2_shrinkage);
  }
  if (!(KIND_BIT(kind) & KINDS_WITH_BETAS)) return k;
  k.beta1 = tfo_scalar(s, dtype, options->beta1);
  k.beta2 = tfo_scalar(s, dtype, options->beta2);
  if (kind == TFO_LION) return k;
  TfoOutput t = update_number(s, optimizer);
  k.beta1_power = power(s, k.beta1, t);
  k.beta2_power = power(s, k.beta2, t);
  if (kind == TFO_NADAM) add_nadam_shares(s, options->beta1, t, &k);
  return k;
}
