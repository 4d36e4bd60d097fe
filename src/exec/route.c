/* Which routes are safe for the ops that a call needs. */
#include "exec/route.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "graph/function.h"
#include "graph/op.h"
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
  const Root *root;
  Route route;
  Map functions; /* that have been queued */
  const TfoFunction **queue;
  Arena arena;
} Survey;

static TfoError *meet_function(Survey *survey, const char *name) {
  const TfoFunction *function = name ? map_get(&survey->root->functions, name) : NULL;
  if (!function) survey->route = ROUTE_POOL;
  if (!function || map_get(&survey->functions, name)) return NULL;
  if (function->effect) survey->route = safer(survey->route, ROUTE_CALLER);
  if (function->effect != EFFECT_WRITES) return NULL;
  survey->queue[survey->functions.count] = function;
  return map_put(&survey->functions, function->name, (void *)function) ? NULL : error_no_memory();
}

static TfoError *meet_node(Survey *survey, const Pb__NodeDef *node) {
  if (map_get(&survey->root->functions, node->op)) return meet_function(survey, node->op);
  const OpDef *def = NULL;
  tfo_error_free(def_find(node->op, &def));
  survey->route = safer(survey->route, def ? route_of_type(def) : ROUTE_POOL);
  for (size_t i = 0; i < node->n_attr; i++) {
    const Pb__AttrValue *value = node->attr[i]->value;
    if (value && value->func) TRY(meet_function(survey, value->func->name));
    for (size_t j = 0; value && value->list && j < value->list->n_func; j++)
      TRY(meet_function(survey, value->list->func[j]->name));
  }
  return NULL;
}

static TfoError *survey_functions(Survey *survey) {
  for (size_t i = 0; i < survey->functions.count && survey->route != ROUTE_POOL; i++) {
    Pb__FunctionDef *message = NULL;
    TfoError *error = function_message(survey->queue[i], &message);
    for (size_t j = 0; !error && j < message->n_node_def; j++)
      error = meet_node(survey, message->node_def[j]);
    pb__function_def__free_unpacked(message, NULL);
    TRY(error);
  }
  return NULL;
}

static TfoError *meet_op(Survey *survey, const TfoOp *op) {
  survey->route = safer(survey->route, route_of_type(op->def));
  if (map_get(&survey->root->functions, op->def->type)) return meet_function(survey, op->def->type);
  if (!op->def->has_functions) return NULL;
  TRY(op_complete_attrs(op));
  for (int i = 0; i < op->attr_count; i++) {
    const TfoAttr *attr = &op->attrs[i];
    if (attr->kind == TFO_ATTR_FUNCTION)
      TRY(meet_function(survey, tfo_function_name(attr->function)));
    for (size_t j = 0; attr->kind == TFO_ATTR_FUNCTIONS && j < attr->functions.count; j++)
      TRY(meet_function(survey, tfo_function_name(attr->functions.data[j])));
  }
  return NULL;
}

typedef struct Walk {
  bool *seen; /* by id */
  const TfoOp **pending;
  size_t count;
} Walk;

static void visit(Walk *walk, const TfoOp *op) {
  if (!walk->seen[op->id]) walk->pending[walk->count++] = op;
  walk->seen[op->id] = true;
}

static TfoError *survey_ops(Survey *survey, TfoOutputs feeds, TfoOutputs fetches, TfoOps targets) {
  size_t total = survey->root->next_id;
  Walk walk = {arena_alloc(&survey->arena, total, sizeof(bool)),
               arena_alloc(&survey->arena, total, sizeof(TfoOp *)), 0};
  survey->queue = arena_alloc(&survey->arena, survey->root->functions.count, sizeof(TfoFunction *));
  if (!walk.seen || !walk.pending || !survey->queue) return error_no_memory();
  /* An op whose one output is fed does not run, unless it is a target. */
  for (size_t i = 0; i < targets.count; i++) visit(&walk, targets.data[i]);
  for (size_t i = 0; i < feeds.count; i++)
    if (feeds.data[i].op->output_count == 1 && !feeds.data[i].op->writes)
      walk.seen[feeds.data[i].op->id] = true;
  for (size_t i = 0; i < fetches.count; i++) visit(&walk, fetches.data[i].op);
  while (walk.count && survey->route != ROUTE_POOL) {
    const TfoOp *op = walk.pending[--walk.count];
    TRY(meet_op(survey, op));
    for (int i = 0; i < op->input_count; i++) visit(&walk, op->inputs[i].op);
    for (int i = 0; i < op->control_count; i++) visit(&walk, op->control_inputs[i]);
  }
  return survey_functions(survey);
}

static bool is_small(const Graph *graph) {
  if (graph->ops.count > LIGHT_MAX_OPS) return false;
  int64_t elements = 0;
  for (const TfoOp *op = graph->first; op; op = op->next)
    if (strcmp(op->def->type, "Const") == 0)
      elements += shape_count(tfo_output_shape(op->outputs[0]));
  return elements <= LIGHT_MAX_CONSTANT_ELEMENTS;
}

TfoError *route_lightest(const TfoSession *session, TfoOutputs feeds, TfoOutputs fetches,
                         TfoOps targets, Route *route) {
  *route = ROUTE_POOL;
  /* A deadline needs a thread that is free to watch the time. */
  if (session->options.target || config_has_timeout(&session->options)) return NULL;
  Survey survey = {.root = session->root, .route = ROUTE_LIGHT};
  TfoError *error = survey_ops(&survey, feeds, fetches, targets);
  map_free(&survey.functions);
  arena_free(&survey.arena);
  *route = survey.route;
  if (*route == ROUTE_LIGHT &&
      (session->devices.count != 1 || session->options.xla || !is_small(&session->root->graph)))
    *route = ROUTE_CALLER;
  return error;
}
