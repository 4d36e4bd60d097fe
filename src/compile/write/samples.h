/* Written C takes any batch size, but a plan has one. So the graph is lowered at a few sizes, and
 * each number of the plans is fitted as a polynomial. The sizes are primes that the model does not
 * use, so that the lowering finds no chance equalities. Copies of the graph at the smallest sizes,
 * and at the largest that is allowed, show that its shapes follow polynomials throughout. */
#ifndef COMPILE_WRITE_SAMPLES_H
#define COMPILE_WRITE_SAMPLES_H

#include "base/arena.h"
#include "base/error.h"
#include "compile/plan.h"
#include "compile/write/quadratic.h"

enum { MOST_PLANS = DEGREES + 1 };

typedef struct Samples {
  Plan plans[MOST_PLANS];
  int64_t batches[MOST_PLANS];
  size_t count; /* 1 if the batch size is fixed */
  int64_t least_batch, most_batch;
} Samples;

/* A `batch` of 0 leaves the open first sizes open. The plans last as long as the arena. */
TFO_MUST_USE TfoError *samples_lower(Arena *arena, const FlatGraph *frozen, const TfoShape *shapes,
                                     int64_t batch, Samples *samples);

/* The refusal of an op whose sizes cannot be fitted. */
GIVES_ERROR TfoError *samples_misfit(const char *op_name);

#endif
