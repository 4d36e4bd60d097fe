/* Random samples, which move with their distribution's parameters so as to keep their quantile. */
#include <math.h>

#include "grad/rules/common.h"
#include "grad/rules/tables.h"

static void through_sample(TfoScope *s, const Backward *b, size_t input, TfoOutput slope) {
  b->dx[input] = unbroadcast(s, times(s, b->dy[0], slope), b->x[input], b->y[0]);
}

static void gamma_grad(TfoScope *s, const Backward *b) {
  size_t alpha = b->input_count - 1;
  through_sample(s, b, alpha, tfo_random_gamma_grad(s, b->x[alpha], b->y[0]));
}

/* The standard normal's mass from `from` to `to`, times 2 or -2. `side` is 1 or -1, whichever puts
 * the interval in the upper tail, where erfc keeps its precision. */
static TfoOutput normal_mass(TfoScope *s, TfoOutput side, TfoOutput from, TfoOutput to) {
  TfoOutput scale = scaled(s, M_SQRT1_2, side);
  return minus(s, tfo_erfc(s, times(s, scale, from)), tfo_erfc(s, times(s, scale, to)));
}

/* How far the standard sample z follows one bound: by the ratio of their densities, times the share
 * of the mass that lies between z and the other bound. */
static TfoOutput pull_of(TfoScope *s, TfoOutput z, TfoOutput bound, TfoOutput other) {
  TfoOutput side =
      tfo_select_v2(s, tfo_less(s, z, number(s, z, 0)), number(s, z, -1), number(s, z, 1));
  TfoOutput share = over(s, normal_mass(s, side, z, other), normal_mass(s, side, bound, other));
  TfoOutput densities = tfo_exp(s, scaled(s, .5, minus(s, tfo_square(s, z), tfo_square(s, bound))));
  return times(s, share, densities);
}

static TfoOutput standardised(TfoScope *s, const Backward *b, TfoOutput x) {
  return as_dtype(s, over(s, minus(s, x, b->x[2]), b->x[3]), TFO_DOUBLE);
}

static void truncated_normal_grad(TfoScope *s, const Backward *b) {
  TfoOutput z = standardised(s, b, b->y[0]);
  TfoOutput low = standardised(s, b, b->x[4]), high = standardised(s, b, b->x[5]);
  TfoOutput by_low = pull_of(s, z, low, high), by_high = pull_of(s, z, high, low);
  TfoOutput held = plus(s, tfo_mul_no_nan(s, low, by_low), tfo_mul_no_nan(s, high, by_high));
  TfoOutput slopes[] = {one_minus(s, plus(s, by_low, by_high)), minus(s, z, held), by_low, by_high};
  for (size_t i = 0; i < COUNT_OF(slopes); i++) {
    if (b->wanted[2 + i]) through_sample(s, b, 2 + i, as_dtype_of(s, slopes[i], b->y[0]));
  }
}

const RuleRow sample_rules[] = {
    {"RandomGamma", gamma_grad},
    {"StatelessParameterizedTruncatedNormal", truncated_normal_grad},
    {"StatelessRandomGammaV2", gamma_grad},
    {"StatelessRandomGammaV3", gamma_grad},
    {NULL, NULL},
};
