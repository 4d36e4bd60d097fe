/* Moving averages, which in a graph wait for a training step to take them along. */
#include "expr/arithmetic.h"
#include "graph/walk.h"
#include "train/private.h"

typedef struct Update {
  TfoScope *scope;
  TfoOutput variable;
  TfoOutput value;
  double momentum;
  TfoOutput cause;

  /* What the last step built: the new average, and the one that it follows if that is not the
   * variable's own. Steps share it, so that two of them in one run write the same value. */
  TfoOutput average;
  TfoOp *previous;
} Update;

typedef VECTOR(Update) Updates;

static void updates_free(void *state) { vector_free((Updates *)state); }

static TfoOutput moved(const Update *update, TfoOutput average) {
  TfoScope *s = update->scope;
  if (!average.op) average = tfo_var_read(s, update->variable);
  return plus(s, scaled(s, update->momentum, average),
              scaled(s, 1 - update->momentum, update->value));
}

void variable_move_average(TfoScope *scope, TfoOutput variable, TfoOutput value, double momentum,
                           TfoOutput cause) {
  if (!scope_ok(scope)) return;
  Update update = {scope, variable, value, momentum, .cause = cause};
  if (scope_function(scope) || tfo_eager_is_on(scope)) {
    tfo_var_assign(scope, variable, moved(&update, FAILED_OUTPUT));
    return;
  }
  Updates *updates = scope_extension(scope, "updates", sizeof *updates, updates_free);
  if (updates && !vector_push(updates, update)) scope_check(scope, error_no_memory());
}

/* Gives `latest` each variable's last average. A layer that is used twice moves them twice. */
static void follow_updates(TfoScope *scope, Updates *updates, const Walk *needed, Map *latest) {
  for (size_t i = 0; i < updates->count && scope_ok(scope); i++) {
    Update *update = &updates->data[i];
    if (!walk_has(needed, update->cause.op)) continue;
    TfoOutput previous = output_map_get(latest, update->variable);
    if (!update->average.op || update->previous != previous.op)
      update->average = moved(update, previous);
    update->previous = previous.op;
    output_map_put(scope, latest, update->variable, update->average);
  }
}

static TfoOp *write_averages(TfoScope *after, const Updates *updates, const Map *latest) {
  TfoOp **writes = latest->count ? scope_alloc(after, latest->count, sizeof *writes) : NULL;
  if (!writes) return NULL;
  size_t count = 0;
  for (size_t i = 0; i < updates->count; i++) {
    const Update *update = &updates->data[i];
    if (update->average.op && output_map_get(latest, update->variable).op == update->average.op)
      writes[count++] = tfo_var_assign(after, update->variable, update->average);
  }
  return tfo_no_op(after, .control_inputs = {writes, count});
}

TfoOp *pending_updates(TfoScope *after, TfoOutputs needed) {
  Updates *updates = scope_ok(after) ? scope_find_extension(after, "updates") : NULL;
  if (!updates || scope_function(after)) return NULL;
  Walk walk = {0};
  Map latest = {0};
  for (size_t i = 0; i < needed.count && scope_ok(after); i++)
    scope_check(after, walk_from(&walk, needed.data[i].op));
  follow_updates(after, updates, &walk, &latest);
  TfoOp *all = write_averages(after, updates, &latest);
  walk_free(&walk);
  map_free(&latest);
  return all;
}

TfoOp *tfo_var_pending_updates(TfoScope *scope, TfoOutputs values) {
  if (!scope_check_outputs(scope, values, "tfo_var_pending_updates: 'values'")) return NULL;
  TfoOp **needed = scope_alloc(scope, values.count, sizeof *needed);
  if (!needed) return NULL;
  size_t count = 0;
  for (size_t i = 0; i < values.count; i++)
    if (op_is_in(values.data[i].op, scope)) needed[count++] = values.data[i].op;
  TfoOp *all =
      pending_updates(tfo_scope_with_control_inputs(scope, (TfoOps){needed, count}), values);
  return all ? all : tfo_no_op(scope);
}
