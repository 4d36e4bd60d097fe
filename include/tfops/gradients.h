/* Reverse-mode gradients, in graphs, function bodies and eager scopes. */
#ifndef TFOPS_GRADIENTS_H
#define TFOPS_GRADIENTS_H

#include <tfops/types.h>

TFO_BEGIN_

/* The gradient of the sum of `ys` with respect to each of `xs`: dense, and zeros where the ys do
 * not depend on it. `seeds` weights the ys, one each; no seeds means ones. For a variable's handle,
 * it is the gradient of its value, over all reads. An op on the path that has no rule is an error
 * that names it. */
TFO_API TfoOutputs tfo_gradients(TfoScope *scope, TfoOutputs ys, TfoOutputs xs, TfoOutputs seeds);

/* What a rule is given. Lists of inputs and outputs are laid end to end. */
typedef struct TfoBackward {
  TfoOp *op;           /* the forward op, for its attrs */
  const TfoOutput *x;  /* its inputs */
  const TfoOutput *y;  /* its outputs */
  const TfoOutput *dy; /* the gradient of each output: zeros if unused, .op NULL if it has none */
  const bool *wanted;  /* for each input, whether its gradient is needed */
  TfoOutput *dx;       /* the rule sets these; one that is left alone passes no gradient */
  size_t input_count;
  size_t output_count;
  void *user;
} TfoBackward;

typedef void (*TfoGradientRule)(TfoScope *scope, const TfoBackward *backward);

/* Adds or overrides the rule for an op type, throughout the scope's root. A NULL rule makes the op
 * pass no gradient. */
TFO_API void tfo_gradients_set_rule(TfoScope *scope, const char *op_type, TfoGradientRule rule,
                                    void *user);

TFO_END_

#endif
