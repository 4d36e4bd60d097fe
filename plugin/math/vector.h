/* What the optimizers add to the arithmetic of native/, for the set that comes before this. They
 * never call multiply_add, which rounds differently from set to set. */
#ifndef MATH_VECTOR_H
#define MATH_VECTOR_H

#include "math/table.h"
#include "native/kernels/vector.h"

/* A NaN stays one. Unlike clamp, this takes any bounds, even a NaN or the wrong way round. */
static inline Vector bounded(Vector value, Vector lower, Vector upper) {
  return choose(value < lower, lower, choose(value > upper, upper, value));
}

static inline Vector clip(Vector value, const Limits *limits) {
  return limits->set ? bounded(value, splat(limits->lower), splat(limits->upper)) : value;
}

/* Moves each lane toward zero by `amount`, and no further. */
static inline Vector shrink(Vector value, Vector amount) {
  return value - bounded(value, -amount, amount);
}

static inline Vector power_of(Vector base, float power) {
  if (power == 0.5F) return root(base);
  if (power == -0.5F) return 1.0F / root(base);
  for (int i = 0; i < LANES; i++) base[i] = powf(base[i], power);
  return base;
}

/* A moving average. */
static inline Vector blend(Vector old, Vector fresh, float keep) {
  return old * keep + fresh * (1 - keep);
}

#endif
