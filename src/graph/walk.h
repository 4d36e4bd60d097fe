/* The one walker. A walk lists the ops that some ops need, and can list the bodies of the functions
 * that those call. A pass makes a walk, and then loops over its `ops`.
 *
 * - An op is listed once, however many paths or calls of walk_from reach it. Cycles are fine.
 * - An op's edges are its inputs and then its control inputs. `edge` is asked once for each of
 *   them, in that order, and may cut it or lead it elsewhere.
 * - An op comes after all that its edges lead to, except in a cycle. With `nearest_first`, ops come
 *   in the order in which a breadth-first search meets them.
 * - With `body`, an op is followed by the bodies of its functions. A body is listed whole, in
 *   building order, and `edge` is not asked about it. A function is entered once, so it may call
 *   itself. Only with `at_every_call` is its body listed again after each later caller outside it.
 * - Time and memory are linear in what is listed. The C stack does not grow with the length of a
 *   chain of ops, nor with the nesting of functions.
 * - A walk changes no op and records nothing on a scope, so any thread may walk finished ops. After
 *   an error it can only be freed. */
#ifndef GRAPH_WALK_H
#define GRAPH_WALK_H

#include <tfops/op.h>

#include "base/error.h"
#include "base/map.h"
#include "base/vector.h"
#include "graph.pb-c.h"

/* The op that an edge leads to, or NULL to cut it. */
typedef TfoOp *(*WalkEdge)(TfoOp *op, int edge, void *user);

/* The function whose ops stand for the body of `function`, usually itself, or NULL to stay out. It
 * is asked before each entry. `function` is NULL for a name that an imported graph lacks. */
typedef TfoFunction *(*WalkBody)(TfoFunction *function, void *user);

/* An imported function has no ops to list. With this hook the walk shows each node of its
 * FunctionDef, and enters the functions that those call. */
typedef void (*WalkNode)(const Pb__NodeDef *node, void *user);

/* A zeroed Walk is empty, follows every edge and enters no function. */
typedef struct Walk {
  WalkEdge edge;
  WalkBody body;
  WalkNode node;
  void *user;
  bool nearest_first;
  bool at_every_call;

  VECTOR(TfoOp *) ops;
  VECTOR(TfoFunction *) functions; /* that were entered, each after those that it calls */
  int call_depth;                  /* of the deepest chain of those; INT_MAX if one is recursive */

  Map positions; /* these two are the walker's own */
  Map depths;
} Walk;

/* Lists an op and what it leads to. NULL does nothing. */
TFO_MUST_USE TfoError *walk_from(Walk *walk, TfoOp *op);

/* Lists an op, and follows none of its edges. */
TFO_MUST_USE TfoError *walk_add(Walk *walk, TfoOp *op);

/* Lists a function's body, as if an op called it. The walk must have a `body`. */
TFO_MUST_USE TfoError *walk_function(Walk *walk, TfoFunction *function);

/* The position in `ops`, or -1. */
int walk_position(const Walk *walk, const TfoOp *op);
static inline bool walk_has(const Walk *walk, const TfoOp *op) {
  return walk_position(walk, op) >= 0;
}

/* Puts `ops` in the order in which they were built. */
TFO_MUST_USE TfoError *walk_sort(Walk *walk);

void walk_free(Walk *walk);

/* Where an edge leads by default, and the value that it carries: a failed one for a control input.
 */
TfoOp *edge_source(const TfoOp *op, int edge);
TfoOutput edge_value(const TfoOp *op, int edge);

/* The WalkBody that enters every function. */
TfoFunction *walk_every_body(TfoFunction *function, void *user);

#endif
