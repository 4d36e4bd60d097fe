/* Which routes are safe for the ops that a call needs. */
#include "exec/route.h"

#include "base/error.h"
#include "engine/session_config.h"
#include "exec/private.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/walk.h"
#include "tensor/shape.h"

/* The second session has a copy of the whole graph. */
enum { LIGHT_MAX_OPS = 20000, LIGHT_MAX_CONSTANT_ELEMENTS = 4 << 20 };

static Route safer(Route a, Route b) { return a < b ? a : b; }

static Route route_of_type(const OpDef *def) {
  if (def->effect == EFFECT_WRITES)
    return def->traits & TRAIT_NEVER_BLOCKS ? ROUTE_CALLER : ROUTE_POOL;
  if (def->effect || def->has_refs || def->traits & (TRAIT_MAKES_DATASET | TRAIT_DATAFLOW))
    return ROUTE_CALLER;
  return ROUTE_LIGHT;
}

typedef struct Survey {
  const TfoScope *root;
  Route route;
  Walk skipped; /* the ops that do not run unless they are targets, since their one output is fed */
} Survey;

static TfoOp *running_edge(TfoOp *op, int edge, void *user) {
  const Survey *survey = user;
  TfoOp *source = edge_source(op, edge);
  return walk_has(&survey->skipped, source) ? NULL : source;
}

/* Only a function that writes can hold an op that blocks. */
static TfoFunction *meet_function(TfoFunction *function, void *user) {
  Survey *survey = user;
  if (!function) survey->route = ROUTE_POOL;
  if (!function || !function_effect(function)) return NULL;
  survey->route = safer(survey->route, ROUTE_CALLER);
  return function_effect(function) == EFFECT_WRITES && survey->route != ROUTE_POOL ? function
                                                                                   : NULL;
}

static void meet_node(const Pb__NodeDef *node, void *user) {
  Survey *survey = user;
  if (scope_find_function(survey->root, node->op)) return;
  const OpDef *def = NULL;
  tfo_error_free(def_find(node->op, &def));
  survey->route = safer(survey->route, def ? route_of_type(def) : ROUTE_POOL);
}

static TfoError *survey_ops(Survey *survey, Walk *walk, TfoOutputs feeds, TfoOutputs fetches,
                            TfoOps targets) {
  for (size_t i = 0; i < feeds.count; i++)
    if (op_output_count(feeds.data[i].op) == 1 && !op_needs_write(feeds.data[i].op))
      TRY(walk_add(&survey->skipped, feeds.data[i].op));
  for (size_t i = 0; i < targets.count; i++) TRY(walk_from(walk, targets.data[i]));
  for (size_t i = 0; i < fetches.count; i++)
    if (!walk_has(&survey->skipped, fetches.data[i].op)) TRY(walk_from(walk, fetches.data[i].op));
  for (size_t i = 0; i < walk->ops.count; i++)
    if (op_effect(walk->ops.data[i]) != EFFECT_CHECKS)
      survey->route = safer(survey->route, route_of_type(op_def(walk->ops.data[i])));
  return NULL;
}

static bool is_small(const TfoScope *root) {
  if (graph_op_count(root) > LIGHT_MAX_OPS) return false;
  int64_t elements = 0;
  for (const TfoOp *op = tfo_scope_next_op(root, NULL); op; op = op_next(op))
    if (op_is(op, "Const")) elements += shape_count(tfo_output_shape(op_output(op, 0)));
  return elements <= LIGHT_MAX_CONSTANT_ELEMENTS;
}

TfoError *route_lightest(const TfoSession *session, TfoOutputs feeds, TfoOutputs fetches,
                         TfoOps targets, Route *route) {
  *route = ROUTE_POOL;
  /* A deadline needs a thread that is free to watch the time. */
  if (session->options.target || config_has_timeout(&session->options)) return NULL;
  Survey survey = {.root = session->root, .route = ROUTE_LIGHT};
  Walk walk = {running_edge, meet_function, meet_node, .user = &survey};
  TfoError *error = survey_ops(&survey, &walk, feeds, fetches, targets);
  walk_free(&walk);
  walk_free(&survey.skipped);
  *route = survey.route;
  if (*route == ROUTE_LIGHT &&
      (session->devices.count != 1 || session->options.xla || !is_small(session->root)))
    *route = ROUTE_CALLER;
  return error;
}
