/* Keeping ops that are built for another op with it. */
#ifndef GRAPH_PLACEMENT_H
#define GRAPH_PLACEMENT_H

#include <tfops/types.h>

/* `scope`, or if that names no device, a scope on the op's task of a cluster. */
TfoScope *scope_on_task_of(TfoScope *scope, const TfoOp *op);

#endif
