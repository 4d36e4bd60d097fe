/* One variable's update. */
#ifndef TRAIN_OPTIMIZER_UPDATE_H
#define TRAIN_OPTIMIZER_UPDATE_H

#include "train/optimizer.h"

/* What the variables of one dtype share in a step. Those that the kind lacks are not built. */
typedef struct Scalars {
  TfoDType dtype;
  TfoOutput momentum, beta1, beta2, rho, epsilon, rate_power, l1, l2, l2_shrinkage;
  TfoOutput beta1_power, beta2_power;
  TfoOutput mean_share, gradient_share; /* in Nadam's look ahead */
} Scalars;

/* Ops in `scope` may read the count of steps. */
Scalars scalars_build(TfoScope *scope, const TfoOptimizer *optimizer, TfoDType dtype);

typedef struct Update {
  const TfoOptimizer *optimizer;
  const Target *target;
  const Scalars *k;
  TfoOutput rate; /* in the variable's dtype */
  TfoOutput w;    /* the variable's handle */
  TfoOutput g;    /* the gradient */
  TfoOutput rows; /* that `g` is for, all distinct; .op is NULL if it is dense */
} Update;

typedef TfoOp *(*UpdateRule)(TfoScope *scope, const Update *update);

/* Each kind's rule in plain ops, and the engine's one op for it, if it has one in this case. */
UpdateRule update_formula(TfoOptimizerKind kind);
UpdateRule update_fused(TfoOptimizerKind kind, bool by_rows);

/* w -= rate * weight_decay * w. */
TfoOp *update_decay(TfoScope *scope, const Update *update);

/* The handle of state that is like the variable. */
static inline TfoOutput slot(TfoScope *s, const Update *u, const char *name, double initial) {
  return slot_of(s, u->optimizer, u->target, name, u->target->variable->spec, initial);
}

#endif
