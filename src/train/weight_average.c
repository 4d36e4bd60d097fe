/* The moving average of the weights. Each average has a flag that it has started. Until then it
 * stands for the weights as they are, however those were initialized or restored. */
#include "train/optimizer.h"

static const char average_slot[] = "average", started_slot[] = "average_started";

static TfoOp *move_average(TfoScope *scope, const TfoOptimizer *optimizer, const Target *target,
                           TfoOutput has_updated) {
  const Variable *variable = target->variable;
  TfoScope *s = scope_beside(scope, variable);
  TfoOutput w = widened(s, tfo_var_read(s, variable->handle));
  TfoSpec spec = {tfo_output_dtype(w), variable->spec.shape};
  TfoOutput average = slot_of(s, optimizer, target, average_slot, spec, 0);
  TfoOutput started =
      slot_of(s, optimizer, target, started_slot, (TfoSpec){TFO_BOOL, TFO_SCALAR}, 0);
  TfoOutput share =
      tfo_select_v2(s, tfo_var_read(s, started), number(s, w, 1 - optimizer->options.ema_momentum),
                    number(s, w, 1));
  TfoOp *moved = tfo_resource_apply_gradient_descent(
      s, average, share, minus(s, tfo_var_read(s, average), w), .use_locking = true);
  return tfo_assign_variable_op(s, started, has_updated, .control_inputs = TFO_OPS(moved));
}

TfoOp *averages_build(TfoScope *after, const TfoOptimizer *optimizer, Targets targets) {
  TfoOp **moves = scope_alloc(after, targets.count, sizeof *moves);
  TfoOutput first_update = tfo_i64(after, optimizer->options.gradient_accumulation_steps - 1);
  TfoOutput has_updated =
      tfo_greater_equal(after, tfo_var_read(after, optimizer->steps->handle), first_update);
  size_t count = 0;
  for (size_t i = 0; i < targets.count && scope_ok(after); i++)
    if (targets.data[i].variable)
      moves[count++] = move_average(after, optimizer, &targets.data[i], has_updated);
  return tfo_no_op(after, .control_inputs = {moves, count});
}

bool tfo_optimizer_has_averages(const TfoOptimizer *optimizer) {
  return optimizer && optimizer->options.use_ema;
}

/* State is found by its key, since an eager restore makes it before any step has. */
static TfoOutput find_slot(TfoScope *s, const TfoOptimizer *optimizer, const char *slot,
                           const Variable *variable) {
  const Registry *registry = registry_of(s);
  const char *key = slot_key(s, optimizer, slot, variable->key);
  const State *state = registry && key ? map_get(&registry->by_key, key) : NULL;
  return state && state->variable ? state->variable->handle : FAILED_OUTPUT;
}

/* NULL if the variable has no average. */
static TfoOp *use_average(TfoScope *scope, const TfoOptimizer *optimizer, const Variable *variable,
                          bool swaps) {
  TfoOutput average = find_slot(scope, optimizer, average_slot, variable);
  TfoOutput started = find_slot(scope, optimizer, started_slot, variable);
  if (!average.op || !started.op) return NULL;
  TfoScope *s = scope_beside(scope, variable);
  TfoOutput w = tfo_var_read(s, variable->handle);
  TfoOutput value =
      tfo_select_v2(s, tfo_var_read(s, started), as_dtype_of(s, tfo_var_read(s, average), w), w);
  TfoOp *used = tfo_var_assign(s, variable->handle, value);
  if (!swaps) return used;
  return tfo_assign_variable_op(s, average, widened(s, w), .control_inputs = TFO_OPS(used));
}

static TfoOp *use_averages(TfoScope *s, const TfoOptimizer *optimizer, bool swaps,
                           const char *call) {
  if (!optimizer_check(s, optimizer, call)) return NULL;
  if (!optimizer->options.use_ema) return tfo_no_op(s);
  if (!optimizer->has_step && !scope_root_is_eager(s))
    scope_fail(s, TFO_FAILED_PRECONDITION,
               "%s: build the optimizer's step first, which makes the averages", call);
  TfoOutputs all = tfo_var_all(s);
  TfoOp **writes = scope_alloc(s, all.count, sizeof *writes);
  size_t count = 0;
  for (size_t i = 0; i < all.count && scope_ok(s); i++) {
    writes[count] = use_average(s, optimizer, variable_of(all.data[i]), swaps);
    count += writes[count] != NULL;
  }
  return tfo_no_op(s, .control_inputs = {writes, count});
}

TfoOp *tfo_optimizer_swap_averages(TfoScope *scope, const TfoOptimizer *optimizer) {
  return use_averages(scope, optimizer, true, "tfo_optimizer_swap_averages");
}

TfoOp *tfo_optimizer_finalize(TfoScope *scope, const TfoOptimizer *optimizer) {
  return use_averages(scope, optimizer, false, "tfo_optimizer_finalize");
}
