/* What branches and loops share, and what gradients use of them. */
#ifndef FLOW_FLOW_H
#define FLOW_FLOW_H

#include <tfops/flow.h>

#include "graph/function.h"
#include "graph/op.h"

/* Builds branch number `index`, and gives its results to tfo_function_return. */
typedef void (*BranchBody)(TfoScope *body, TfoOutputs args, size_t index, void *user);

/* tfo_flow_case; or for a bool selector tfo_flow_cond, with the true branch first. */
TfoOutputs flow_branch(TfoScope *scope, TfoOutput selector, TfoOutputs args, size_t count,
                       BranchBody build, void *user);

/* The value that another merely hands on: it looks through Identity, and for a resource handle
 * through loops. */
TfoOutput flow_source(TfoOutput value);

/* The value of an eager bool or integer scalar; 0 after an error. */
int64_t flow_read_scalar(TfoScope *scope, TfoOutput value);

/* Makes open functions capture the same values in the same order, those of functions[0]. */
bool flow_share_captures(TfoFunction *const *functions, size_t count);

/* A scope for the op itself, which lets the engine turn it into nodes of the outer graph. They run
 * faster than a call for each pass does, and unused outputs cost nothing. */
TfoScope *flow_op_scope(TfoScope *scope);

/* In a condition or a body that tfo_flow_while is building, the int32 count of the passes so far.
 * For any other function, a failed value with no error. */
TfoOutput flow_passes_so_far(const TfoFunction *function);

#endif
