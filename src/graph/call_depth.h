/* How deep calls nest. The engine infers the shapes of a call by recursion, through every call
 * inside it, so a function that calls itself would overflow the stack. Branches and loops end that
 * recursion, and do not count. */
#ifndef GRAPH_CALL_DEPTH_H
#define GRAPH_CALL_DEPTH_H

#include "graph/function.h"

enum { MAX_CALL_DEPTH = 1000 };

/* For a function of a graph's root, which an op is about to call. */
TFO_MUST_USE TfoError *call_depth_check(const TfoFunction *function);

/* For the nodes of a graph that is about to be imported. */
TFO_MUST_USE TfoError *call_depth_check_import(TfoScope *scope, const Pb__GraphDef *graph);

#endif
