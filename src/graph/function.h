/* Building a function step by step, for layers that need more than tfo_function: the branches of an
 * If, say, which must end up with one signature. */
#ifndef GRAPH_FUNCTION_H
#define GRAPH_FUNCTION_H

#include <tfops/function.h>

#include "graph/private.h"

/* Opens a body, in which ops are built through function->scope. NULL after an error. */
TfoFunction *function_begin(TfoScope *scope, const char *name);

/* Adds a declared parameter. */
TfoOutput function_parameter(TfoFunction *function, TfoSpec spec);

/* Adds one with the dtype, static shape and handle data of a value. */
TfoOutput function_parameter_like(TfoFunction *function, TfoOutput like);

/* Calls a user's callback on the parameters so far; what it returns is in function->results. */
bool function_run_body(TfoFunction *function, TfoBody build, void *user);

/* Calls one in an eager scope, with no function, and gives what it returns. */
TfoOutputs function_run_inline(TfoScope *scope, TfoBody build, TfoOutputs args, void *user);

/* The value inside the body for one of any enclosing graph, or of the body itself. */
TfoOutput function_capture(TfoFunction *function, TfoOutput outer);

/* Closes the body and registers the function with the root. Its parameters are the declared ones,
 * then a stand-in for each capture. To choose another order, capture all that is needed and permute
 * `captures` and `stand_ins` alike first. */
bool function_finish(TfoFunction *function, TfoOutputs results);

/* Keeps the functions among the attrs of an op in `user` alive until `arena` is freed. Only an
 * eager root needs this. */
TFO_MUST_USE TfoError *functions_hold(const Region *user, Arena *arena, const TfoOp *op);

/* Where a function that is defined in the scope keeps its memory. NULL after an error. */
Region *function_region(TfoScope *scope);

/* The value that a stand-in was captured from, through any depth; otherwise `output` itself. */
TfoOutput function_origin(TfoOutput output);

/* Makes records for the functions that an import added to the root's graph. */
TFO_MUST_USE TfoError *functions_adopt(Root *root);

/* A function's FunctionDef, to be freed with pb__function_def__free_unpacked. */
TFO_MUST_USE TfoError *function_message(const TfoFunction *function, Pb__FunctionDef **message);

/* The names of the functions in a node's attrs, by `index` from 0. NULL after the last. */
const char *node_callee(const Pb__NodeDef *node, size_t index);

/* The effect of an op, given its attrs: for calls and control flow, that of its functions. */
Effect effect_of_op(const OpDef *def, const TfoAttr *attrs, int attr_count);

#endif
