/* The steps that lead to a dataset in its own graph or body, and copies of them. */
#ifndef DATA_STEP_LIST_H
#define DATA_STEP_LIST_H

#include "graph/op.h"
#include "graph/scope.h"
#include "rewrite/copy.h"

/* In the scope's memory, and empty after an error. */
typedef struct StepList {
  TfoOutput handle;
  VECTOR(TfoOp *) ops; /* inputs first, with the ops that make their generators and caches */
  OutputVector values; /* what those are given, each once */
} StepList;

StepList steps_of(TfoScope *scope, TfoOutput handle);

/* Whether some step is of a type that matches the shell pattern. */
bool steps_include(const StepList *steps, const char *types);

/* Those of the values that come from data_drawn_seed. */
OutputVector steps_seeds(TfoScope *scope, const StepList *steps);

/* Builds the steps again, on one value for each of steps->values. The copy's caches are empty, and
 * its shuffles are at their first order. It waits for no control inputs. */
TfoOutput steps_copy(TfoScope *scope, const StepList *steps, TfoOutputs values);

/* The same, with a copier's hook that builds each step. */
typedef TfoOp *(*StepClone)(const Copier *copier, TfoOp *op, TfoOutputs inputs, TfoOps controls);
TfoOutput steps_rewrite(TfoScope *scope, const StepList *steps, TfoOutputs values, StepClone clone);

/* Whether a cache or a take_while has more ops than the engine's bare one, which release 1.0 built.
 */
bool steps_have_guards(const StepList *steps);

/* A copy with only the bare ones. */
TfoOutput steps_copy_as_released(TfoScope *scope, const StepList *steps, TfoOutputs values);

#endif
