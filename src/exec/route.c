/* Which routes are safe for the ops that a call needs. */
#include "exec/route.h"

#include "base/error.h"
#include "engine/session_config.h"
#include "exec/private.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/walk.h"
#include "tensor/shape.h"

#include <string.h>

/* The second session has a copy of the whole graph. */
enum { LIGHT_MAX_OPS = 20000, LIGHT_MAX_CONSTANT_ELEMENTS = 4 << 20 };

/* The engine goes on from an op that runs a function in a callback. On the caller's thread the
 * callback is called at once, so each such op takes a few KB more of the stack. */
enum { CALLER_MAX_NESTING = 32 };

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
  int nesting;  /* how many ops go on in a callback */
  bool repeats; /* the executor itself runs a loop */
  bool loops;   /* it does, or an op does */
  Walk skipped; /* the ops that do not run unless they are targets, since their one output is fed */
} Survey;

static TfoOp *running_edge(TfoOp *op, int edge, void *user) {
  const Survey *survey = user;
  TfoOp *source = edge_source(op, edge);
  return walk_has(&survey->skipped, source) ? NULL : source;
}

static TfoFunction *meet_function(TfoFunction *function, void *user) {
  Survey *survey = user;
  if (!function) survey->route = ROUTE_POOL;
  if (function && function_effect(function)) survey->route = safer(survey->route, ROUTE_CALLER);
  return survey->route == ROUTE_POOL ? NULL : function;
}

/* The engine inlines a call unless it is compiled, and a branch or loop only if it is lowered. */
static const char *deciding_attr(const OpDef *def) {
  return def->traits & TRAIT_CALL ? "_XlaMustCompile" : "_lower_using_switch_merge";
}

static void note_nesting(Survey *survey, const OpDef *def, bool is_marked) {
  survey->repeats |= def->traits & TRAIT_ENTERS_LOOP || (def->traits & TRAIT_LOOP && is_marked);
  survey->loops |= (def->traits & (TRAIT_ENTERS_LOOP | TRAIT_LOOP)) != 0;
  if (!def->has_functions || def->traits & TRAIT_MAKES_DATASET) return;
  survey->nesting += def->traits & TRAIT_CALL ? is_marked : !is_marked;
  if (strcmp(def->type, "For") == 0) survey->route = ROUTE_POOL; /* it nests once for each pass */
}

static void meet_op(Survey *survey, const TfoOp *op) {
  if (op_effect(op) == EFFECT_CHECKS) return;
  const OpDef *def = op_def(op);
  TfoAttr mark = def->has_functions ? tfo_op_attr(op, deciding_attr(def)) : (TfoAttr){0};
  note_nesting(survey, def, mark.kind == TFO_ATTR_BOOL && mark.b);
  survey->route = safer(survey->route, route_of_type(def));
}

static void meet_node(const Pb__NodeDef *node, void *user) {
  Survey *survey = user;
  if (scope_find_function(survey->root, node->op) || node_is_check(node)) return;
  const OpDef *def = NULL;
  tfo_error_free(def_find(node->op, &def));
  survey->route = safer(survey->route, def ? route_of_type(def) : ROUTE_POOL);
  if (!def) return;
  bool is_marked = false;
  for (size_t i = 0; def->has_functions && i < node->n_attr; i++)
    if (strcmp(node->attr[i]->key, deciding_attr(def)) == 0)
      is_marked = node->attr[i]->value && node->attr[i]->value->b;
  note_nesting(survey, def, is_marked);
}

static TfoError *survey_ops(Survey *survey, Walk *walk, TfoOutputs feeds, TfoOutputs fetches,
                            TfoOps targets) {
  for (size_t i = 0; i < feeds.count; i++)
    if (op_output_count(feeds.data[i].op) == 1 && !op_needs_write(feeds.data[i].op))
      TRY(walk_add(&survey->skipped, feeds.data[i].op));
  for (size_t i = 0; i < targets.count; i++) TRY(walk_from(walk, targets.data[i]));
  for (size_t i = 0; i < fetches.count; i++)
    if (!walk_has(&survey->skipped, fetches.data[i].op)) TRY(walk_from(walk, fetches.data[i].op));
  for (size_t i = 0; i < walk->ops.count; i++) meet_op(survey, walk->ops.data[i]);
  if (survey->nesting > (survey->repeats ? 0 : CALLER_MAX_NESTING) ||
      walk->call_depth > TFO_MAX_FUNCTION_DEPTH)
    survey->route = ROUTE_POOL;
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
                         TfoOps targets, Route *route, bool *may_loop) {
  *route = ROUTE_POOL;
  /* A deadline needs a thread that is free to watch the time. */
  if (session->options.target || config_has_timeout(&session->options)) return NULL;
  Survey survey = {.root = session->root, .route = ROUTE_LIGHT};
  Walk walk = {running_edge, meet_function, meet_node, .user = &survey};
  TfoError *error = survey_ops(&survey, &walk, feeds, fetches, targets);
  walk_free(&walk);
  walk_free(&survey.skipped);
  *route = survey.route;
  if (may_loop) *may_loop = survey.loops;
  if (*route == ROUTE_LIGHT &&
      (session->devices.count != 1 || session->options.xla || !is_small(session->root)))
    *route = ROUTE_CALLER;
  return error;
}
