/* A graph with one input and one output, frozen and lowered by hand. */
#ifndef TESTS_COMPILE_LOWERING_LOWERED_H
#define TESTS_COMPILE_LOWERING_LOWERED_H

#include "compile/plan.h"
#include "rewrite/freeze/freeze.h"
#include "support/support.h"

typedef struct Lowered {
  TfoSession *session;
  Freezer *freezer;
  FlatGraph *frozen;
  WeightStore *store;
  Plan *plan;
} Lowered;

/* All but the plan. */
Lowered lowered_begin(TfoScope *scope, TfoOutput x, TfoOutput y);

/* Replaces the plan with one for that shape. */
TfoError *lowered_plan(Lowered *lowered, TfoShape shape);

/* Runs the plan in memory of just the sizes that it asks for. The result is the caller's to free.
 */
TfoError *lowered_run(const Lowered *lowered, const KernelSet *set, const TfoTensor *input,
                      TfoTensor **result);

void lowered_end(Lowered *lowered);

#endif
