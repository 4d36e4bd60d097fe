/* Arithmetic on a path's vectors. The path first defines Vector, its LANES, root(), and load_part()
 * and store_part() for 1 to LANES - 1 floats. */
#ifndef MATH_VECTOR_H
#define MATH_VECTOR_H

#include <math.h>
#include <string.h>

#include "math/table.h"

/* For functions whose constant arguments must shape their code. */
#define SPECIALIZED static inline __attribute__((always_inline))

typedef int32_t Mask __attribute__((vector_size(sizeof(Vector))));

SPECIALIZED Vector load(const float *from, size_t count) {
  if (count < LANES) return load_part(from, count);
  Vector value;
  memcpy(&value, from, sizeof value);
  return value;
}

SPECIALIZED void store(float *to, size_t count, Vector value) {
  if (count < LANES)
    store_part(to, count, value);
  else
    memcpy(to, &value, sizeof value);
}

static inline Vector splat(float value) { return value - (Vector){0}; }

static inline Vector choose(Mask mask, Vector yes, Vector no) {
  return (Vector)((mask & (Mask)yes) | (~mask & (Mask)no));
}

/* A NaN stays one. */
static inline Vector clamp(Vector value, Vector lower, Vector upper) {
  return choose(value < lower, lower, choose(value > upper, upper, value));
}

static inline Vector clip(Vector value, const Limits *limits) {
  return limits->set ? clamp(value, splat(limits->lower), splat(limits->upper)) : value;
}

/* Moves each lane toward zero by `amount`, and no further. */
static inline Vector shrink(Vector value, Vector amount) {
  return value - clamp(value, -amount, amount);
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
