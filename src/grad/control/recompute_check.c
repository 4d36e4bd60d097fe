/* Whether forward ops give the same values, and do nothing else, when they are run again. */
#include "grad/control/scratch_body.h"
#include "rewrite/imported_body.h"

/* An op with functions does what their ops do. */
static bool repeats_by_itself(const TfoOp *op) {
  return op_has_trait(op, TRAIT_REPEATABLE) || op->def->has_functions || !op->def->is_stateful;
}

/* Whether an op repeats, or if that is NULL a function. */
static bool repeats(TfoScope *scope, TfoOp *op, TfoFunction *function) {
  if (op && !op->def->has_functions) return repeats_by_itself(op);
  Walk walk = {.body = walk_records, .user = scope};
  bool all = scope_check(scope, op ? walk_add(&walk, op) : walk_function(&walk, function)) &&
             walk.call_depth <= TFO_MAX_FUNCTION_DEPTH;
  for (size_t i = 0; all && i < walk.ops.count; i++) all = repeats_by_itself(walk.ops.data[i]);
  walk_free(&walk);
  return all;
}

/* The same for all handles that are known to be of one resource. */
static TfoOutput resource_key(const ScratchBody *scratch, TfoOutput handle) {
  handle = flow_source(handle);
  TfoOutput found = output_map_get(&scratch->parameter_positions, handle);
  return found.op ? flow_source(function_origin(scratch->inputs.data[found.index])) : handle;
}

static void find_written(const ScratchBody *scratch, Map *written) {
  for (TfoOp *op = scratch->scope->graph->first; op; op = op->next) {
    if (op->id >= scratch->first_backward_id) return;
    if (op->effect != EFFECT_WRITES || repeats(scratch->home, op, NULL)) continue;
    for (int i = 0; i < op->input_count; i++)
      if (tfo_output_dtype(op->inputs[i]) == TFO_RESOURCE)
        output_map_put(scratch->home, written, resource_key(scratch, op->inputs[i]), op->inputs[i]);
  }
}

/* An eager scope and a function body keep effects in order, so a later write comes between the op
 * and its repeat. */
static bool is_written_since(const TfoOp *op) {
  const TfoFunction *body = op->graph->function;
  if (body) return body->last_write && body->last_write->id > op->id;
  return !op->node && op->graph->root->last_write_id > op->id;
}

static const char *repeat_fault(const ScratchBody *scratch, TfoOp *op, const Map *written) {
  if (!repeats(scratch->home, op, NULL)) return "is random or has side effects";
  for (int i = 0; op->effect != EFFECT_NONE && i < op->input_count; i++) {
    if (tfo_output_dtype(op->inputs[i]) != TFO_RESOURCE) continue;
    if (output_map_get(written, resource_key(scratch, op->inputs[i])).op)
      return "reads a variable that the function changes";
    if (is_written_since(scratch->op)) return "reads a variable that may have changed since";
  }
  return NULL;
}

static bool refuse(const ScratchBody *scratch, const char *subject, const char *fault) {
  const char *advice = "take the gradient before a session runs the graph, or build the op anew";
  if (!scratch->op->node) advice = "build these ops in the eager scope, not in a function";
  if (op_is_compiled(scratch->op)) advice = "take the gradient inside the compiled function";
  return scope_fail(scratch->home, TFO_FAILED_PRECONDITION,
                    "%s would have to run again, but it %s; %s", subject, fault, advice);
}

bool scratch_check_repeat(const ScratchBody *scratch, const Walk *walk, TfoFunction *function) {
  Map written = {0};
  find_written(scratch, &written);
  for (size_t i = 0; i < walk->ops.count && scope_ok(scratch->home); i++) {
    TfoOp *op = walk->ops.data[i];
    const char *fault =
        op->id < scratch->first_backward_id ? repeat_fault(scratch, op, &written) : NULL;
    if (fault) refuse(scratch, op->def->type, fault);
  }
  bool is_stale = written.count || is_written_since(scratch->op);
  if (function &&
      (!repeats(scratch->home, NULL, function) || (function->effect != EFFECT_NONE && is_stale)))
    refuse(scratch, function->name, "depends on state that changes");
  map_free(&written);
  return scope_ok(scratch->home);
}
