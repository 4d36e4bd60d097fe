/* Building a function step by step, for layers that need more than tfo_function: the branches of an
 * If, say, which must end up with one signature. */
#ifndef GRAPH_FUNCTION_H
#define GRAPH_FUNCTION_H

#include <tfops/function.h>

#include "graph/op_def.h"
#include "graph/output_list.h"

/* Each of these takes a function that is not NULL. */
TfoScope *function_root(const TfoFunction *function);
bool function_is_finished(const TfoFunction *function);
Effect function_effect(const TfoFunction *function);              /* the strongest in the body */
TfoDTypes function_parameter_dtypes(const TfoFunction *function); /* captures included */

/* The function in whose body it is defined, or NULL. */
TfoFunction *function_parent(const TfoFunction *function);

/* These are NULL or empty for a function that came with an imported graph, which has no body. */
TfoScope *function_scope(const TfoFunction *function);
TfoOp *function_first_op(const TfoFunction *function);
TfoOutputs function_parameters(const TfoFunction *function); /* once finished, with stand-ins */
TfoOutputs function_stand_ins(const TfoFunction *function);  /* the placeholder for each capture */
TfoOutputs function_results(const TfoFunction *function);
TfoOp *function_last_write(const TfoFunction *function); /* it waits for all earlier effects */

/* Opens a body, in which ops are built through function_scope. NULL after an error. */
TfoFunction *function_begin(TfoScope *scope, const char *name);

/* Adds a declared parameter. */
TfoOutput function_parameter(TfoFunction *function, TfoSpec spec);

/* Adds one with the dtype, static shape and handle data of a value. */
TfoOutput function_parameter_like(TfoFunction *function, TfoOutput like);

/* Calls a user's callback on the parameters so far; what it returns is function_results. */
bool function_run_body(TfoFunction *function, TfoBody build, void *user);

/* Calls one in an eager scope, with no function, and gives what it returns. */
TfoOutputs function_run_inline(TfoScope *scope, TfoBody build, TfoOutputs args, void *user);

/* Calls one within a body that is being built and has not returned, and gives what it returns. The
 * body has then still not returned. */
TfoOutputs function_run_within(TfoScope *body, TfoBody build, TfoOutputs args, void *user);

/* The value inside the body for one of any enclosing graph, or of the body itself. */
TfoOutput function_capture(TfoFunction *function, TfoOutput outer);

/* Sets the results of a body that is only for copying, and is never finished. The list is borrowed.
 */
void function_set_results(TfoFunction *function, TfoOutputs results);

/* Captures the results so far, which may be values of an enclosing graph. */
void function_capture_results(TfoFunction *function);

/* Captures `all`, which includes what is captured already, and puts the captures in that order. */
bool function_order_captures(TfoFunction *function, TfoOutputs all);

/* Sets attrs that are true of the function, while its body is open. The list is borrowed. */
void function_mark(TfoFunction *function, TfoStrings marks);

/* Closes the body and registers the function with the root. Its parameters are the declared ones,
 * then a stand-in for each capture. */
bool function_finish(TfoFunction *function, TfoOutputs results);

/* The value that a stand-in was captured from, through any depth; otherwise `output` itself. */
TfoOutput function_origin(TfoOutput output);

/* A function's FunctionDef, to be freed with pb__function_def__free_unpacked. */
TFO_MUST_USE TfoError *function_message(const TfoFunction *function, Pb__FunctionDef **message);

/* The names of the functions in a node's attrs, by `index` from 0. NULL after the last. */
const char *node_callee(const Pb__NodeDef *node, size_t index);

/* Whether a node is a guard's Assert. It gives its function no effect. */
bool node_is_check(const Pb__NodeDef *node);

/* The effect of an op, given its attrs: for calls and control flow, that of its functions. */
Effect effect_of_op(const OpDef *def, const TfoAttr *attrs, int attr_count);

#endif
