/* Visiting ops in dependency order, in linear time and without recursion. */
#ifndef GRAPH_WALK_H
#define GRAPH_WALK_H

#include "graph/private.h"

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
  Map positions;
} Walk;

/* Appends `op`, and what it leads to, unless they are there. */
bool walk_from(Walk *walk, TfoOp *op);

/* The position in `ops`, or -1. */
int walk_position(const Walk *walk, TfoOp *op);
void walk_free(Walk *walk);

#endif
