#include "graph/walk.h"

#include <limits.h>
#include <stdlib.h>

#include "graph/function.h"
#include "graph/op.h"
#include "graph/private.h"

/* The position of an op that is met and not yet listed, and the depth of a function that is entered
 * and not yet left. */
enum { PENDING = -1 };

TfoOp *edge_source(const TfoOp *op, int edge) {
  return edge < op->input_count ? op->inputs[edge].op : op->control_inputs[edge - op->input_count];
}

TfoOutput edge_value(const TfoOp *op, int edge) {
  return edge < op->input_count ? op->inputs[edge] : (TfoOutput){NULL, 0};
}

TfoFunction *walk_every_body(TfoFunction *function, void *user) {
  (void)user;
  return function;
}

static bool is_met(const Walk *walk, const TfoOp *op) {
  return map_get_at(&walk->positions, op, 0).pointer;
}

static TfoError *set_position(Walk *walk, TfoOp *op, int position) {
  return map_put_at(&walk->positions, op, 0, (MapValue){op, position}) ? NULL : error_no_memory();
}

static TfoError *append(Walk *walk, TfoOp *op) {
  if (!vector_push(&walk->ops, op)) return error_no_memory();
  return set_position(walk, op, (int)walk->ops.count - 1);
}

/* A body that is being listed. The first of a stack stands for the caller, and has no function. */
typedef struct Body {
  TfoFunction *function;
  TfoOp *next_op;
  Pb__FunctionDef *message; /* in place of ops, for an imported function */
  size_t next_node;
  size_t first_callee; /* where its own start in Descent.callees */
  int callee_depth;
} Body;

typedef struct Descent {
  VECTOR(Body) bodies;
  VECTOR(TfoFunction *) callees; /* that the open bodies have yet to enter, the next one last */
} Descent;

static TfoError *push_callee(Descent *descent, TfoFunction *function) {
  return vector_push(&descent->callees, function) ? NULL : error_no_memory();
}

/* An imported op may have the name of a function for its type. */
static TfoError *push_op_callees(Descent *descent, const TfoOp *op) {
  TfoFunction *direct = map_get(&op->graph->root->functions, op->def->type);
  if (direct) return push_callee(descent, direct);
  if (!op->def->has_functions) return NULL;
  TRY(op_complete_attrs(op));
  for (int i = op->attr_count; i-- > 0;) {
    TfoFunctions functions = attr_functions(&op->attrs[i]);
    for (size_t k = functions.count; k-- > 0;) TRY(push_callee(descent, functions.data[k]));
  }
  return NULL;
}

static TfoError *push_node_callees(Descent *descent, const Root *root, const Pb__NodeDef *node) {
  TfoFunction *direct = map_get(&root->functions, node->op);
  if (direct) return push_callee(descent, direct);
  const char *name;
  for (size_t i = 0; (name = node_callee(node, i)); i++)
    TRY(push_callee(descent, map_get(&root->functions, name)));
  return NULL;
}

static Body *innermost(const Descent *descent) {
  return &descent->bodies.data[descent->bodies.count - 1];
}

static TfoError *set_depth(Walk *walk, TfoFunction *function, int depth) {
  return map_put_at(&walk->depths, function, 0, (MapValue){function, depth}) ? NULL
                                                                             : error_no_memory();
}

static void note_callee(Walk *walk, Body *caller, int depth) {
  if (depth == PENDING) walk->call_depth = INT_MAX;
  if (depth > walk->call_depth) walk->call_depth = depth;
  if (depth > caller->callee_depth) caller->callee_depth = depth;
}

static TfoError *enter(Walk *walk, Descent *descent, TfoFunction *function) {
  MapValue known = function ? map_get_at(&walk->depths, function, 0) : (MapValue){0};
  if (known.pointer && (known.index == PENDING || !walk->at_every_call)) {
    note_callee(walk, innermost(descent), known.index);
    return NULL;
  }
  const TfoFunction *source = walk->body(function, walk->user);
  if (!function) return NULL;
  if (!source || (!source->scope && !walk->node)) return set_depth(walk, function, 0);
  Body body = {function, source->body.first, .first_callee = descent->callees.count};
  if (!vector_push(&descent->bodies, body)) return error_no_memory();
  if (!source->scope) TRY(function_message(source, &innermost(descent)->message));
  return set_depth(walk, function, PENDING);
}

static TfoError *leave(Walk *walk, Descent *descent) {
  Body body = descent->bodies.data[--descent->bodies.count];
  pb__function_def__free_unpacked(body.message, NULL);
  if (!body.function) return NULL;
  note_callee(walk, innermost(descent), body.callee_depth + 1);
  if (!vector_push(&walk->functions, body.function)) return error_no_memory();
  return set_depth(walk, body.function, body.callee_depth + 1);
}

static TfoError *advance(Walk *walk, Descent *descent) {
  Body *body = innermost(descent);
  if (descent->callees.count > body->first_callee)
    return enter(walk, descent, descent->callees.data[--descent->callees.count]);
  if (body->message && body->next_node < body->message->n_node_def) {
    const Pb__NodeDef *node = body->message->node_def[body->next_node++];
    walk->node(node, walk->user);
    return push_node_callees(descent, body->function->root, node);
  }
  TfoOp *op = body->next_op;
  if (!op) return leave(walk, descent);
  body->next_op = op->next;
  if (is_met(walk, op) && !walk->at_every_call) return NULL;
  TRY(append(walk, op));
  return push_op_callees(descent, op);
}

/* Lists the bodies of the functions of `caller`, or if that is NULL the body of `function`. */
static TfoError *descend(Walk *walk, const TfoOp *caller, TfoFunction *function) {
  Descent descent = {0};
  TfoError *error = caller ? push_op_callees(&descent, caller) : push_callee(&descent, function);
  if (!error && descent.callees.count && !vector_push(&descent.bodies, (Body){0}))
    error = error_no_memory();
  while (!error && descent.bodies.count) error = advance(walk, &descent);
  for (size_t i = 0; i < descent.bodies.count; i++)
    pb__function_def__free_unpacked(descent.bodies.data[i].message, NULL);
  vector_free(&descent.bodies);
  vector_free(&descent.callees);
  return error;
}

static TfoError *list(Walk *walk, TfoOp *op) {
  TRY(append(walk, op));
  return walk->body ? descend(walk, op, NULL) : NULL;
}

/* Ops that are met, each with the next edge to follow. */
typedef VECTOR(TfoInput) Trail;

static TfoError *meet(Walk *walk, Trail *trail, TfoOp *op) {
  if (!op || is_met(walk, op)) return NULL;
  if (!vector_push(trail, (TfoInput){op, 0})) return error_no_memory();
  return set_position(walk, op, PENDING);
}

/* The trail is a stack, or for the nearest first a queue. */
static TfoError *follow(Walk *walk, Trail *trail) {
  for (size_t first = 0; first < trail->count;) {
    TfoInput *at = &trail->data[walk->nearest_first ? first : trail->count - 1];
    TfoOp *op = at->op;
    if (at->index < op->input_count + op->control_count) {
      int edge = at->index++;
      TRY(meet(walk, trail, walk->edge ? walk->edge(op, edge, walk->user) : edge_source(op, edge)));
      continue;
    }
    if (walk->nearest_first)
      first++;
    else
      trail->count--;
    TRY(list(walk, op));
  }
  return NULL;
}

TfoError *walk_from(Walk *walk, TfoOp *op) {
  Trail trail = {0};
  TfoError *error = meet(walk, &trail, op);
  if (!error) error = follow(walk, &trail);
  vector_free(&trail);
  return error;
}

TfoError *walk_add(Walk *walk, TfoOp *op) { return is_met(walk, op) ? NULL : list(walk, op); }

TfoError *walk_function(Walk *walk, TfoFunction *function) { return descend(walk, NULL, function); }

int walk_position(const Walk *walk, const TfoOp *op) {
  MapValue found = op ? map_get_at(&walk->positions, op, 0) : (MapValue){0};
  return found.pointer ? found.index : -1;
}

static int compare_ids(const void *a, const void *b) {
  uint64_t first = (*(TfoOp *const *)a)->id;
  uint64_t second = (*(TfoOp *const *)b)->id;
  return (first > second) - (first < second);
}

TfoError *walk_sort(Walk *walk) {
  if (walk->ops.count) qsort(walk->ops.data, walk->ops.count, sizeof(TfoOp *), compare_ids);
  for (size_t i = 0; i < walk->ops.count; i++) TRY(set_position(walk, walk->ops.data[i], (int)i));
  return NULL;
}

void walk_free(Walk *walk) {
  vector_free(&walk->ops);
  vector_free(&walk->functions);
  map_free(&walk->positions);
  map_free(&walk->depths);
}
