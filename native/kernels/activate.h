/* The activations of step.h. */
#ifndef NATIVE_KERNELS_ACTIVATE_H
#define NATIVE_KERNELS_ACTIVATE_H

#include "native/kernels/math.h"
#include "native/step.h"

/* The normal distribution's tail is 2 to the power of a polynomial. */
SPECIALIZED Vector vector_gelu(Vector x) {
  static const float terms[] = {
      -1.72503626e-08F, 5.64125437e-07F, -7.83082769e-06F, 5.83203935e-05F, -0.000217716403F,
      -0.000127288013F, 0.00710048058F,  -0.0525428275F,   -0.459189F,      -1.15110751F};
  Vector size = magnitude(at_most(x, splat(20)));
  Vector power = multiply_add(polynomial(size, terms, 10), size, splat(-1));
  Vector tail = exp2_of_product(at_least(power, splat(-127)), 1);
  return multiply_add(-size, tail, at_least(x, splat(0)));
}

/* (1 + tanh(u)) / 2 is sigmoid(2 * u). */
SPECIALIZED Vector vector_gelu_tanh(Vector x) {
  return x * vector_sigmoid(x * multiply_add(x * x, splat(0.0713548163F), splat(1.59576912F)));
}

SPECIALIZED Vector activated(ActivationKind kind, Vector x, Vector first, Vector second) {
  switch (kind) {
    case ACTIVATION_CLAMP: return clamp(x, first, second);
    case ACTIVATION_LEAKY: return choose(x > 0, x, first * x);
    case ACTIVATION_ELU: return choose(x < 0, second * expm1_of_small(x), first * x);
    case ACTIVATION_SIGMOID: return vector_sigmoid(x);
    case ACTIVATION_TANH: return vector_tanh(x);
    case ACTIVATION_SILU: return x * vector_sigmoid(x);
    case ACTIVATION_GELU: return vector_gelu(x);
    case ACTIVATION_GELU_TANH: return vector_gelu_tanh(x);
    case ACTIVATION_HARD_SWISH: return x * (clamp(x + 3, splat(0), splat(6)) * (1.0F / 6));
    default: return x;
  }
}

SPECIALIZED void activate_as(ActivationKind kind, const Activation *activation, const float *from,
                             float *to, int64_t rows, int64_t columns, int64_t stride) {
  Vector first = splat(word_float(activation->first));
  Vector second = splat(word_float(activation->second));
  for (int64_t row = 0; row < rows; row++, from += stride, to += stride)
    for (int64_t i = 0; i < columns; i += LANES)
      store(to + i, activated(kind, load(from + i), first, second));
}

#define ACTIVATE_AS(kind) \
  case kind: activate_as(kind, activation, from, to, rows, columns, stride); break

SEPARATE void activate_vectors(const Activation *activation, const float *from, float *to,
                               int64_t rows, int64_t columns, int64_t stride) {
  switch (activation->kind) {
    ACTIVATE_AS(ACTIVATION_NONE);
    ACTIVATE_AS(ACTIVATION_CLAMP);
    ACTIVATE_AS(ACTIVATION_LEAKY);
    ACTIVATE_AS(ACTIVATION_ELU);
    ACTIVATE_AS(ACTIVATION_SIGMOID);
    ACTIVATE_AS(ACTIVATION_TANH);
    ACTIVATE_AS(ACTIVATION_SILU);
    ACTIVATE_AS(ACTIVATION_GELU);
    ACTIVATE_AS(ACTIVATION_GELU_TANH);
    ACTIVATE_AS(ACTIVATION_HARD_SWISH);
    default: break;
  }
}

/* Of rows that are `stride` floats apart. `from` may be `to`. */
SEPARATE void activate_rows(const Activation *activation, const float *from, float *to,
                            int64_t rows, int64_t columns, int64_t stride) {
  int64_t whole = columns & -LANES;
  if (whole) activate_vectors(activation, from, to, rows, whole, stride);
  for (int64_t row = 0; whole < columns && row < rows; row++) {
    float last[LANES];
    store(last, load_part(from + row * stride + whole, columns - whole));
    activate_vectors(activation, last, last, 1, LANES, 0);
    store_part(to + row * stride + whole, columns - whole, load(last));
  }
}

#endif
