/* What some rules need around them, since the engine's kernels that they use sum in half precision,
 * or go wrong when a tensor is empty. */
#ifndef GRAD_EDGE_CARE_H
#define GRAD_EDGE_CARE_H

#include "grad/rule.h"

typedef enum Care {
  /* The rule sums many terms, so it gets half and bfloat16 values as float. */
  CARE_IN_FLOAT = 1 << 0,
  /* The same for half alone. The kernel sums bfloat16 in float by itself. */
  CARE_HALF_IN_FLOAT = 1 << 1,
  /* All gradients are zero if the first output or a floating input is empty. The rule is skipped
   * then, but it must cope by itself with an empty batch that only a run can see. */
  CARE_SKIP_EMPTY = 1 << 2,
  /* With that, for a rule that cannot cope. It costs a branch wherever the batch size is unknown.
   */
  CARE_SKIP_EMPTY_BATCH = 1 << 3,
} Care;

/* The flags for the built-in rule of an op type. */
unsigned care_for_type(const char *type);

/* Runs a rule. `b` is changed meanwhile, since a rule's calls need the pass's own copy. */
void care_apply(TfoScope *scope, Backward *b, TfoGradientRule rule, unsigned care);

#endif
