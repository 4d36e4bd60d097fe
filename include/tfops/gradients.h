/* Reverse-mode gradients, in graphs, function bodies and eager scopes. */
#ifndef TFOPS_GRADIENTS_H
#define TFOPS_GRADIENTS_H

#include <tfops/types.h>

TFO_BEGIN_

/* The gradient of the sum of `ys` with respect to each of `xs`: dense, and zeros where the ys do
 * not depend on it. `seeds` weights the ys, one each, of its dtype and shape; no seeds means ones.
 * The ys and xs are floating or complex. An x may also be a TensorList, or a variable's handle,
 * which stands for its value over all reads. An op on the path that has no rule is an error that
 * names it.
 *
 * A call, cond, case or loop on the path gains outputs for the values that its gradient needs. If a
 * session holds the op already, or it is eager, those values are computed again; where they could
 * come out differently, as random ones would, that is TFO_FAILED_PRECONDITION. No other thread may
 * read the graph's ops, or start to run them, during this call. */
TFO_API TfoOutputs tfo_gradients(TfoScope *scope, TfoOutputs ys, TfoOutputs xs, TfoOutputs seeds);

/* What a rule is given, for the length of its call. Lists of inputs and outputs are laid end to
 * end. */
typedef struct TfoBackward {
  TfoOp *op;           /* the forward op, for its attrs */
  const TfoOutput *x;  /* its inputs */
  const TfoOutput *y;  /* its outputs */
  const TfoOutput *dy; /* each output's gradient; if unused, zeros, or a NULL .op if not floating */
  const bool *wanted;  /* for each input, whether its gradient is needed */
  TfoOutput *dx;       /* the rule sets these; one that is left alone passes no gradient */
  size_t input_count;
  size_t output_count;
  void *user;
} TfoBackward;

/* Builds the gradients of an op's inputs in `scope`. Each has the dtype and shape of its input. */
typedef void (*TfoGradientRule)(TfoScope *scope, const TfoBackward *backward);

/* Adds or overrides the rule for an op type, throughout the scope's root. A NULL rule makes the op
 * pass no gradient. `user` must last as long as the rule is used. */
TFO_API void tfo_gradients_set_rule(TfoScope *scope, const char *op_type, TfoGradientRule rule,
                                    void *user);

TFO_END_

#endif
