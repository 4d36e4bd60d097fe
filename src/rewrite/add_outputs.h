/* Giving a call, branch or loop more outputs, in place or as a second op. */
#ifndef REWRITE_ADD_OUTPUTS_H
#define REWRITE_ADD_OUTPUTS_H

#include <tfops/op.h>

/* Whether op_extend can change the op. */
bool op_can_grow(const TfoOp *op);

/* A scope for more inputs of an op that can grow. */
TfoScope *op_home(const TfoOp *op);

/* The op's control inputs, if they can be used in the scope. */
TfoOps op_controls_in(const TfoOp *op, const TfoScope *scope);

/* Builds an op like `op`, but with other `attrs`, and `more` at the end of its last input. */
TfoOp *op_twin(TfoScope *scope, const TfoOp *op, TfoAttrs attrs, TfoOutputs more);

/* The static shapes of the op's outputs, and unknown ones to make up `count`. */
TfoShapes op_shapes_padded(TfoScope *scope, const TfoOp *op, size_t count);

#endif
