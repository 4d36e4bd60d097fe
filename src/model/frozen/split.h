/* Dividing a frozen graph between plans and the engine. */
#ifndef MODEL_FROZEN_SPLIT_H
#define MODEL_FROZEN_SPLIT_H

#include "base/arena.h"
#include "rewrite/freeze/flat.h"

/* The nodes that one plan covers. */
typedef struct PlanRegion {
  FlatGraph graph;   /* borrows its nodes and values; has no outputs and no nodes if it is empty */
  bool *needs_value; /* for each input: a plan is for its value, and not only its shape */
  bool checks;       /* it has asserts */
} PlanRegion;

/* The graph runs in stages. In each, a region runs first, and then some nodes on the engine. */
typedef struct Split {
  const FlatGraph *graph;
  const char **obstacles; /* for each node, why it is on the engine; or NULL */
  size_t *stages;         /* of each node */
  PlanRegion *regions;    /* of each stage */
  size_t stage_count;
  bool is_whole; /* the one region gives the graph's outputs, from some of its inputs */
  bool writes;   /* something other than an assert has an effect */
} Split;

/* With a deadline, the loops of a graph that is not whole stay where the engine can stop them. */
TFO_MUST_USE TfoError *split_graph(Arena *arena, const FlatGraph *graph, bool has_deadline,
                                   Split *split);

static inline bool region_is_empty(const PlanRegion *region) { return !region->graph.node_count; }

#endif
