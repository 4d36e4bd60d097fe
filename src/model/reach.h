/* The ops that some values need. A zeroed Reach is empty. */
#ifndef MODEL_REACH_H
#define MODEL_REACH_H

#include "graph/op.h"

typedef struct Reach {
  TfoOp **ops;
  size_t count;
  size_t capacity;
  size_t expanded; /* the ops before this have had their inputs added */
  Map by_name;
} Reach;

bool reach_has(const Reach *reach, const TfoOp *op);

/* Adds an op alone. */
TFO_MUST_USE TfoError *reach_add(Reach *reach, TfoOp *op);

/* Where a walk goes. */
typedef struct Route {
  TfoOutputs originals; /* in place of each, its replacement is followed */
  TfoOutputs replacements;
  TfoOutputs stops; /* given from outside: what computes them is not needed */
} Route;

/* The output that a route follows for `output`. */
TfoOutput route_follow(Route route, TfoOutput output);

/* Adds the ops that compute `values`, and all that the ops so far need. */
TFO_MUST_USE TfoError *reach_expand(Reach *reach, TfoOutputs values, Route route);

/* Puts the ops in the order they were built. */
void reach_sort(Reach *reach);

void reach_free(Reach *reach);

/* The position of an output in a list, or list.count. */
size_t outputs_find(TfoOutputs list, TfoOutput output);

#endif
