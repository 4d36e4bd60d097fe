/* Whether forward ops give the same values, and do nothing else, when they are run again. */
#include "grad/control/scratch_body.h"
#include "graph/function.h"
#include "graph/op.h"
#include "rewrite/imported_body.h"

/* An op with functions does what their ops do. */
static bool repeats_by_itself(const TfoOp *op) {
  return op_has_trait(op, TRAIT_REPEATABLE) || op_def(op)->has_functions ||
         !op_def(op)->is_stateful;
}

/* Whether an op repeats, or if that is NULL a function. */
static bool repeats(TfoScope *scope, TfoOp *op, TfoFunction *function) {
  if (op && !op_def(op)->has_functions) return repeats_by_itself(op);
  Walk walk = {.body = walk_records, .user = scope};
  bool all = scope_check(scope, op ? walk_add(&walk, op) : walk_function(&walk, function)) &&
             walk.call_depth <= TFO_MAX_FUNCTION_DEPTH;
  for (size_t i = 0; all && i < walk.ops.count; i++) all = repeats_by_itself(walk.ops.data[i]);
  walk_free(&walk);
  return all;
}

bool function_repeats(TfoScope *scope, TfoFunction *function) {
  return repeats(scope, NULL, function);
}

/* The same for all handles that are known to be of one resource. */
static TfoOutput resource_key(const ScratchBody *scratch, TfoOutput handle) {
  handle = flow_source(handle);
  TfoOutput found = output_map_get(&scratch->parameter_positions, handle);
  return found.op ? flow_source(function_origin(scratch->inputs.data[found.index])) : handle;
}

static void find_written(const ScratchBody *scratch, Map *written) {
  for (TfoOp *op = tfo_scope_next_op(scratch->scope, NULL); op; op = op_next(op)) {
    if (op_id(op) >= scratch->first_backward_id) return;
    if (op_effect(op) != EFFECT_WRITES || repeats(scratch->home, op, NULL)) continue;
    for (int i = 0; i < op_input_count(op); i++)
      if (tfo_output_dtype(op_input(op, i)) == TFO_RESOURCE)
        output_map_put(scratch->home, written, resource_key(scratch, op_input(op, i)),
                       op_input(op, i));
  }
}

/* An eager scope and a function body keep effects in order, so a later write comes between the op
 * and its repeat. */
static bool is_written_since(const TfoOp *op) { return op_precedes_write(op); }

static const char *repeat_fault(const ScratchBody *scratch, TfoOp *op, const Map *written) {
  if (!repeats(scratch->home, op, NULL)) return "is random or has side effects";
  for (int i = 0; op_effect(op) != EFFECT_NONE && i < op_input_count(op); i++) {
    if (tfo_output_dtype(op_input(op, i)) != TFO_RESOURCE) continue;
    if (output_map_get(written, resource_key(scratch, op_input(op, i))).op)
      return "reads a variable that the function changes";
    if (is_written_since(scratch->op)) return "reads a variable that may have changed since";
  }
  return NULL;
}

static bool refuse(const ScratchBody *scratch, const char *subject, const char *fault) {
  const char *advice = "take the gradient before a session runs the graph, or build the op anew";
  if (op_is_eager(scratch->op)) advice = "build these ops in the eager scope, not in a function";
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
        op_id(op) < scratch->first_backward_id ? repeat_fault(scratch, op, &written) : NULL;
    if (fault) refuse(scratch, tfo_op_type(op), fault);
  }
  bool is_stale = written.count || is_written_since(scratch->op);
  if (function && (!repeats(scratch->home, NULL, function) ||
                   (function_effect(function) != EFFECT_NONE && is_stale)))
    refuse(scratch, tfo_function_name(function), "depends on state that changes");
  map_free(&written);
  return scope_ok(scratch->home);
}
