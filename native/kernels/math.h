/* Elementary functions of vectors, to a few units in the last place. Each passes a NaN on, and has
 * the right limits. native/fit.py prints the coefficients. */
#ifndef NATIVE_KERNELS_MATH_H
#define NATIVE_KERNELS_MATH_H

#include "native/kernels/vector.h"

/* Adding this rounds a small float to an integer, which the low bits then hold, plus the bias of a
 * float's exponent. */
#define ROUNDER (12582912.0F + 127)
#define LN2_HIGH 0.693359375F
#define LN2_LOW (-2.12194440e-4F)

/* The highest power comes first. Terms are taken in pairs, which halves the chain of waits. */
SPECIALIZED Vector polynomial(Vector x, const float *terms, int count) {
  Vector square = x * x;
  Vector sum = count % 2 ? splat(terms[0]) : multiply_add(splat(terms[0]), x, splat(terms[1]));
  UNROLLED for (int i = 2 - count % 2; i < count; i += 2) {
    sum = multiply_add(sum, square, multiply_add(splat(terms[i]), x, splat(terms[i + 1])));
  }
  return sum;
}

/* 2^n from n + ROUNDER, for n from -126 to 127. For -127 it is 0. */
SPECIALIZED Vector power_of_two(Vector rounded) { return (Vector)((Bits)rounded << 23); }

/* Gives f, and n + ROUNDER, such that exp(x) = 2^n * (1 + f). */
SPECIALIZED Vector exp_fraction(Vector x, Vector *rounded) {
  static const float terms[] = {0.00139464391F, 0.0083665773F, 0.0416662822F, 0.16666543F, 0.5F};
  *rounded = multiply_add(x, splat(1.44269504F), splat(ROUNDER));
  Vector n = *rounded - ROUNDER;
  Vector rest = multiply_add(n, splat(-LN2_LOW), multiply_add(n, splat(-LN2_HIGH), x));
  return multiply_add(polynomial(rest, terms, 5), rest * rest, rest);
}

SPECIALIZED Vector vector_exp(Vector x) {
  Vector rounded;
  Vector fraction = exp_fraction(clamp(x, splat(-105), splat(89)), &rounded);
  /* In two factors, since 2^n itself may be out of range. */
  Vector half = multiply_add(rounded - ROUNDER, splat(0.5F), splat(ROUNDER));
  Vector scale = power_of_two(half);
  return multiply_add(fraction, scale, scale) * power_of_two(rounded - half + ROUNDER);
}

/* For x below 88. */
SPECIALIZED Vector exp_of_small(Vector x) {
  Vector rounded;
  Vector fraction = exp_fraction(at_least(x, splat(-88)), &rounded);
  return (fraction + 1) * power_of_two(rounded);
}

/* For x below 88. */
SPECIALIZED Vector expm1_of_small(Vector x) {
  Vector rounded;
  Vector fraction = exp_fraction(at_least(x, splat(-88)), &rounded);
  Vector scale = power_of_two(rounded);
  return multiply_add(fraction, scale, scale - 1);
}

/* 2^(x * factor), for powers from -127 to 127. */
SPECIALIZED Vector exp2_of_product(Vector x, float factor) {
  static const float terms[] = {0.00132647269F, 0.00967151266F, 0.0555073374F,
                                0.240222421F,   0.693146978F,   1};
  Vector rounded = factor == 1 ? x + ROUNDER : multiply_add(x, splat(factor), splat(ROUNDER));
  Vector less = ROUNDER - rounded;
  Vector rest = factor == 1 ? x + less : multiply_add(x, splat(factor), less);
  return polynomial(rest, terms, 6) * power_of_two(rounded);
}

/* For x up to 0. It is quicker than the others, but far below 0 only as exact as x itself is. */
SPECIALIZED Vector exp_of_negative(Vector x) {
  return exp2_of_product(at_least(x, splat(-88)), 1.44269504F);
}

SPECIALIZED Vector vector_expm1(Vector x) {
  return choose(x > 80, vector_exp(x), expm1_of_small(x));
}

SPECIALIZED Vector vector_sigmoid(Vector x) {
  Vector small = exp_of_small(-magnitude(x));
  return choose(x < 0, small, splat(1)) / (small + 1);
}

SPECIALIZED Vector vector_tanh(Vector x) {
  Vector less = expm1_of_small(magnitude(x) * -2);
  return with_sign_of(magnitude(less) / (less + 2), x);
}

/* With x = 2^n * m, and s = (m - 1) / (m + 1), log(m) is twice the series of atanh(s). */
SPECIALIZED Vector vector_log(Vector x) {
  static const float terms[] = {2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3};
  Mask is_denormal = x < 0x1p-126F;
  Bits bits = (Bits)choose(is_denormal, x * 0x1p24F, x);
  Integers exponent = (Integers)(bits - 0x3F3504F3U) >> 23; /* m starts at sqrt(1 / 2) */
  Vector f = (Vector)(bits - ((Bits)exponent << 23)) - 1;
  Vector n = to_floats(exponent - (is_denormal & 24));
  Vector s = f / (f + 2);
  Vector rest = s * multiply_add(polynomial(s * s, terms, 4), s * s, -f);
  Vector result = multiply_add(n, splat(LN2_HIGH), f + multiply_add(n, splat(LN2_LOW), rest));
  result = choose(x < INFINITY, result, x);
  return choose(x == 0, splat(-INFINITY), choose(x < 0, splat(NAN), result));
}

/* The second term puts back what the sum rounded away. */
SPECIALIZED Vector vector_log1p(Vector x) {
  Vector sum = x + 1;
  Vector lost = choose((sum > 0) & (sum < INFINITY), (x - (sum - 1)) / sum, splat(0));
  return vector_log(sum) + lost;
}

SPECIALIZED Vector vector_softplus(Vector x) {
  return at_least(x, splat(0)) + vector_log1p(exp_of_small(-magnitude(x)));
}

/* erfc(|x|). The square is in two parts, the first of them exact, as exp magnifies its error. */
SPECIALIZED Vector erfc_of_magnitude(Vector x) {
  static const float terms[] = {0.0119817095F, -0.121649243F,  0.4252485F,   -0.665259588F,
                                0.417449474F,  -0.0963474765F, 0.224892935F, 0.238776232F,
                                0.282842232F,  0.282065205F};
  Vector size = at_most(magnitude(x), splat(10.1F));
  Vector t = 2 / (size + 2);
  Vector high = (Vector)((Bits)size & 0xFFFFF000U);
  Vector low_part = exp_of_small((high - size) * (high + size));
  return exp_of_small(-high * high) * (low_part * t * polynomial(t, terms, 10));
}

/* For x from -1 to 1. */
SPECIALIZED Vector erf_near_zero(Vector x) {
  static const float terms[] = {7.88912284e-05F, -0.000802084227F, 0.00518953545F, -0.0268544446F,
                                0.112836002F,    -0.376126271F,    0.128379166F};
  return multiply_add(polynomial(x * x, terms, 7), x, x);
}

SPECIALIZED Vector vector_erf(Vector x) {
  return choose(magnitude(x) < 1, erf_near_zero(x), with_sign_of(1 - erfc_of_magnitude(x), x));
}

SPECIALIZED Vector vector_erfc(Vector x) {
  Vector tail = erfc_of_magnitude(x);
  return choose(magnitude(x) < 0.5F, 1 - erf_near_zero(x), choose(x < 0, 2 - tail, tail));
}

#endif
