/* A training step from its gradients: a barrier, the updates, the averages, and the count. */
#include "train/optimizer_update.h"

/* What must be computed before anything changes. */
static TfoOutputs from_old_values(TfoScope *scope, Targets targets, TfoOutput loss,
                                  TfoOutput rate) {
  OutputVector values = {0};
  output_vector_push(scope, &values, loss);
  output_vector_push(scope, &values, rate);
  for (const Target *target = targets.data; target < targets.data + targets.count; target++) {
    output_vector_push(scope, &values, target->gradient.values);
    output_vector_push(scope, &values, target->gradient.indices);
    if (!output_equal(target->rate, rate)) output_vector_push(scope, &values, target->rate);
  }
  return outputs_of(values);
}

static TfoScope *after_op(TfoScope *scope, TfoOp *op) {
  return tfo_scope_with_control_inputs(scope, TFO_OPS(op));
}

static TfoScope *after_values(TfoScope *scope, TfoOutputs values) {
  TfoOp **ops = scope_alloc(scope, values.count, sizeof *ops);
  if (!ops) return NULL;
  size_t count = 0;

  /* What a body captures is there before it starts. */
  for (size_t i = 0; i < values.count; i++)
    if (op_is_in(values.data[i].op, scope)) ops[count++] = values.data[i].op;
  return after_op(scope, tfo_no_op(scope, .control_inputs = {ops, count}));
}

/* XLA has none of the engine's updates by rows, and any function may come to be compiled. */
static UpdateRule rule_for(const TfoScope *scope, TfoOptimizerKind kind, bool by_rows) {
  UpdateRule fused = by_rows && scope_function(scope) ? NULL : update_fused(kind, by_rows);
  return fused ? fused : update_formula(kind);
}

static TfoOp *update_variable(TfoScope *scope, const TfoOptimizer *optimizer,
                              const Scalars *scalars, const Target *target) {
  Update update = {.optimizer = optimizer,
                   .target = target,
                   .k = scalars,
                   .rate = as_dtype(scope, target->rate, scalars->dtype),
                   .w = target->variable->handle,
                   .g = target->gradient.values,
                   .rows = target->gradient.indices};
  scope = scope_beside(scope, target->variable);
  if (target->weight_decay > 0) scope = after_op(scope, update_decay(scope, &update));
  return scope_ok(scope) ? rule_for(scope, optimizer->kind, update.rows.op)(scope, &update) : NULL;
}

TfoOp *updates_build(TfoScope *scope, TfoScope *after, const TfoOptimizer *optimizer,
                     Targets targets) {
  gradients_prepare(scope, &optimizer->options, targets);
  TfoOp **updates = scope_alloc(after, targets.count, sizeof *updates);
  TableChange *changes = scope_alloc(after, targets.count, sizeof *changes);
  size_t update_count = 0, change_count = 0;
  Scalars scalars = {0};
  for (size_t i = 0; i < targets.count && scope_ok(after); i++) {
    const Target *target = &targets.data[i];
    if (!target->variable) {
      changes[change_count++] = (TableChange){target->use, target->gradient, target->rate};
      continue;
    }
    if (scalars.dtype != target->variable->spec.dtype)
      scalars = scalars_build(scope, optimizer, target->variable->spec.dtype);
    updates[update_count++] = update_variable(after, optimizer, &scalars, target);
  }
  if (change_count && scope_ok(after)) {
    const Tables *tables = tables_of(after);
    updates[update_count++] = tables->update(after, changes, change_count, tables->user);
  }
  return tfo_no_op(after, .control_inputs = {updates, update_count});
}

TfoOp *step_build(TfoScope *scope, TfoOptimizer *optimizer, Targets targets, TfoOutput loss,
                  TfoOutput rate) {
  const TfoOptimizerOptions *options = &optimizer->options;
  TfoOutputs needed = from_old_values(scope, targets, loss, rate);
  TfoScope *after = after_values(scope, needed);
  TfoOp *last = options->gradient_accumulation_steps > 1
                    ? accumulation_build(after, optimizer, targets)
                    : updates_build(scope, after, optimizer, targets);
  if (options->use_ema) last = averages_build(after_op(scope, last), optimizer, targets);
  TfoScope *at_end = after_op(scope, last);
  TfoOp *pending = pending_updates(after, needed);
  if (pending) at_end = after_op(at_end, pending);
  TfoOutput one = tfo_i64(scope, 1);
  TfoOp *step = tfo_var_add(at_end, optimizer->steps->handle, one);
  optimizer->has_step |= step != NULL;
  return step;
}
