/* Which values of a graph its caller has to give. */
#ifndef GRAPH_FEEDS_H
#define GRAPH_FEEDS_H

#include "base/error.h"
#include "graph/walk.h"

/* Whether the op's outputs come from outside: a placeholder's, an iterator's or a queue's. */
bool op_is_source(const TfoOp *op);

/* Lists in a zeroed walk what `ends` need when `given` are fed. An end may be of an op that
 * has no outputs. The walk does not go past a source, and is the caller's to free even after an
 * error. */
TFO_MUST_USE TfoError *walk_until_fed(Walk *walk, TfoOutputs ends, TfoOutputs given);

/* Whether that walk needs a value that is not fed. */
bool walk_reads(const Walk *walk, TfoOutputs ends, TfoOutput value);

/* The outputs of sources that `ends` need beside `given`, in the graph's order. */
TfoOutputs sources_needed(TfoScope *scope, TfoOutputs ends, TfoOutputs given);

#endif
