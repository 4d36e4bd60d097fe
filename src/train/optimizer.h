/* The inside of an optimizer. */
#ifndef TRAIN_OPTIMIZER_H
#define TRAIN_OPTIMIZER_H

#include "grad/gradient.h"
#include "train/private.h"

struct TfoOptimizer {
  TfoScope *root;
  TfoOptimizerKind kind;
  TfoOptimizerOptions options; /* with the kind's defaults, and zero for what is left unset */
  const Variable *steps;
};

/* A step's scalars, in one dtype. Those that the kind does not take are not built. */
typedef struct Scalars {
  TfoDType dtype;
  TfoOutput rate, momentum, beta1, beta2, rho, epsilon, rate_power, l1, l2, l2_shrinkage;
  TfoOutput beta1_power, beta2_power;
  TfoOutput decay; /* the rate times the weight decay */
} Scalars;

/* Ops in `scope` may read the count of steps. */
Scalars scalars_build(TfoScope *scope, const TfoOptimizer *optimizer, TfoOutput learning_rate,
                      TfoDType dtype);

/* Changes one variable and its state, in ops of `scope`. The gradient's rows are distinct. */
TfoOp *update_build(TfoScope *scope, const TfoOptimizer *optimizer, const Scalars *scalars,
                    const Variable *variable, Gradient gradient);

/* Sums the rows that repeat, then clips. Gradients that are absent stay so. */
void gradients_prepare(TfoScope *scope, const TfoOptimizerOptions *options, Gradient *gradients,
                       size_t count);

static inline TfoOutput cast_to(TfoScope *scope, TfoOutput value, TfoDType dtype) {
  return tfo_output_dtype(value) == dtype ? value : tfo_cast(scope, value, dtype);
}

#endif
