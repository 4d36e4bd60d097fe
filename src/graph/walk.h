/* Visiting ops in dependency order, in linear time and without recursion. */
#ifndef GRAPH_WALK_H
#define GRAPH_WALK_H

#include "graph/private.h"

/* A hash table from outputs to outputs. A zeroed one is empty. */
typedef struct OutputMap {
  struct OutputSlot *slots;
  size_t capacity;
  size_t count;
} OutputMap;

/* A failed value if the key is absent. */
TfoOutput output_map_get(const OutputMap *map, TfoOutput key);
bool output_map_put(TfoScope *scope, OutputMap *map, TfoOutput key, TfoOutput value);
void output_map_free(OutputMap *map);

/* The op that an edge leads to, or NULL if it is not to be followed. Edges count an op's inputs,
 * then its control inputs. */
typedef TfoOp *(*Edge)(TfoOp *op, int edge, void *user);

/* Start from {scope, edge, user}. */
typedef struct Walk {
  TfoScope *scope; /* for errors */
  Edge edge;
  void *user;
  TfoOp **ops; /* each after those that it leads to, but for cycles */
  size_t count;
  size_t capacity;
  OutputMap positions;
} Walk;

/* Appends `op`, and what it leads to, unless they are there. */
bool walk_from(Walk *walk, TfoOp *op);

/* The position in `ops`, or -1. */
int walk_position(const Walk *walk, TfoOp *op);
void walk_free(Walk *walk);

#endif
