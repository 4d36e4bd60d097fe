/* A training step: gradients, a barrier, the updates, and the count. */
#include "train/optimizer.h"

#include "base/options.h"

/* A trainee's part in a step. */
typedef struct Share {
  const Trainee *trainee;
  TfoOutputs lookups;
  TfoOutput *gradients; /* NULL if none reached it */
} Share;

typedef struct Step {
  const char *call;
  TfoOptimizer *optimizer;
  TfoOutput loss; /* .op is NULL if the caller brought the gradients */
  TfoOutput rate;
  TfoOutputs variables;
  Gradient *gradients; /* for the variables, then for each share's lookups */
  size_t gradient_count;
  Share *shares;
  size_t share_count;
} Step;

static bool check_floating(TfoScope *scope, const Step *step, TfoOutput value, const char *what) {
  if (!scope_check_output(scope, value, scope_format(scope, "%s: %s", step->call, what)))
    return false;
  TfoDType dtype = tfo_output_dtype(value);
  if (dtype_is_floating(dtype)) return true;
  return scope_invalid(scope, "%s: %s is %s, but must be floating", step->call, what,
                       tfo_dtype_name(dtype));
}

static bool check_optimizer(TfoScope *scope, Step *step) {
  if (!scope_ok(scope)) return false;
  if (!step->optimizer) return scope_invalid(scope, "%s: the optimizer is NULL", step->call);
  if (step->optimizer->root != scope_root(scope))
    return scope_invalid(scope, "%s: the optimizer belongs to another root", step->call);
  if (!check_floating(scope, step, step->rate, "the learning rate")) return false;
  TfoShape shape = tfo_output_shape(step->rate);
  if (shape.rank > 0)
    return scope_invalid(scope, "%s: the learning rate has the shape %s, but must be a scalar",
                         step->call, shape_text(shape).text);
  if (shape.rank < 0) step->rate = tfo_ensure_shape(scope, step->rate, TFO_SCALAR);
  return scope_ok(scope);
}

static bool check_variables(TfoScope *scope, const Step *step) {
  if (!scope_check_outputs(scope, step->variables,
                           scope_format(scope, "%s: 'variables'", step->call)))
    return false;
  if (!step->variables.count) return scope_invalid(scope, "%s: 'variables' is empty", step->call);
  Map seen = {0};
  for (size_t i = 0; i < step->variables.count && scope_ok(scope); i++) {
    const Variable *variable =
        variable_required(scope, step->variables.data[i], step->call, "an item of 'variables'");
    if (!variable) break;
    if (!dtype_is_floating(variable->spec.dtype))
      scope_invalid(scope, "%s: variable '%s' is %s, but must be floating", step->call,
                    variable->key, tfo_dtype_name(variable->spec.dtype));
    else if (map_get(&seen, variable->key))
      scope_invalid(scope, "%s: variable '%s' is given twice", step->call, variable->key);
    else if (!map_put(&seen, variable->key, scope))
      scope_check(scope, error_no_memory());
  }
  map_free(&seen);
  return scope_ok(scope);
}

/* A scope whose ops wait until nothing more is to be computed from the old values. */
static TfoScope *after_gradients(TfoScope *scope, const Step *step) {
  TfoOp **needed = scope_alloc(scope, 2 * step->gradient_count + 2, sizeof *needed);
  if (!needed) return NULL;
  size_t count = 0;
  needed[count++] = step->rate.op;
  if (step->loss.op) needed[count++] = step->loss.op;
  for (size_t i = 0; i < step->gradient_count; i++) {
    if (step->gradients[i].values.op) needed[count++] = step->gradients[i].values.op;
    if (step->gradients[i].indices.op) needed[count++] = step->gradients[i].indices.op;
  }
  TfoOp *barrier = tfo_no_op(scope, .control_inputs = {needed, count});
  return tfo_scope_with_control_inputs(scope, TFO_OPS(barrier));
}

static TfoOp *build_step(TfoScope *scope, const Step *step) {
  const TfoOptimizer *optimizer = step->optimizer;
  gradients_prepare(scope, &optimizer->options, step->gradients, step->variables.count);
  TfoScope *after = after_gradients(scope, step);
  TfoOp **updates = scope_alloc(scope, step->variables.count + step->share_count, sizeof *updates);
  size_t count = 0;
  Scalars scalars = {0};
  for (size_t i = 0; i < step->variables.count && scope_ok(scope); i++) {
    if (!step->gradients[i].values.op) continue;
    const Variable *variable = variable_of(step->variables.data[i]);
    if (scalars.dtype != variable->spec.dtype)
      scalars = scalars_build(scope, optimizer, step->rate, variable->spec.dtype);
    updates[count++] = update_build(after, optimizer, &scalars, variable, step->gradients[i]);
  }
  for (size_t i = 0; i < step->share_count && scope_ok(scope); i++) {
    const Share *share = &step->shares[i];
    if (!share->gradients) continue;
    TfoOutputs gradients = {share->gradients, share->lookups.count};
    updates[count++] =
        share->trainee->update(after, share->lookups, gradients, step->rate, share->trainee->user);
  }
  if (!count) scope_invalid(scope, "%s: the loss depends on no trainable variable", step->call);
  TfoOutput one = tfo_i64(scope, 1);
  return tfo_var_add(tfo_scope_with_control_inputs(scope, (TfoOps){updates, count}),
                     optimizer->steps->handle, one);
}

/* Gives each trainee a share, and returns the variables followed by all lookups. */
static TfoOutputs invite_trainees(TfoScope *scope, Step *step) {
  const Registry *registry = registry_of(scope);
  if (!registry) return failed_outputs();
  size_t count = 0;
  for (const TraineeLink *link = registry->trainees; link; link = link->next) count++;
  step->shares = scope_alloc(scope, count, sizeof *step->shares);
  TfoOutputs xs = step->variables;
  for (const TraineeLink *link = registry->trainees; link && scope_ok(scope); link = link->next) {
    TfoOutputs lookups = link->trainee.lookups(scope, link->trainee.user);
    step->shares[step->share_count++] = (Share){&link->trainee, lookups, NULL};
    if (lookups.count) xs = scope_join(scope, xs, lookups);
  }
  return xs;
}

static void hand_out_gradients(TfoScope *scope, Step *step) {
  Gradient *next = step->gradients + step->variables.count;
  for (size_t i = 0; i < step->share_count; i++) {
    Share *share = &step->shares[i];
    for (size_t j = 0; j < share->lookups.count; j++, next++) {
      if (!next->values.op) continue;
      if (!share->gradients)
        share->gradients = scope_alloc(scope, share->lookups.count, sizeof(TfoOutput));
      if (!share->gradients) return;
      share->gradients[j] = gradient_dense(scope, *next, share->lookups.data[j]);
      *next = (Gradient){.values = share->gradients[j]};
    }
  }
}

/* An eager step stays in the caller's scope, whose end frees it. */
static TfoScope *step_scope(TfoScope *scope, const char *name) {
  return tfo_eager_is_on(scope) ? scope : tfo_scope_sub(scope, name);
}

OPTIONS_READER(read_options, TfoMinimizeOptions, TFO_MINIMIZE_DEFAULTS, 2, OPTION(variables));

TfoOp *tfo_optimizer_minimize_with(TfoScope *scope, TfoOptimizer *optimizer, TfoOutput loss,
                                   TfoOutput learning_rate, const TfoMinimizeOptions *given) {
  Step step = {.call = "tfo_optimizer_minimize",
               .optimizer = optimizer,
               .loss = loss,
               .rate = learning_rate};
  TfoMinimizeOptions options;
  if (!check_optimizer(scope, &step) || !check_floating(scope, &step, loss, "the loss") ||
      !scope_check(scope, read_options(given, &options)))
    return NULL;
  bool chosen = options.variables.data || options.variables.count;
  step.variables = chosen ? options.variables : tfo_var_trainable(scope);
  if (chosen && !check_variables(scope, &step)) return NULL;

  scope = step_scope(scope, "minimize");
  TfoOutputs xs = chosen ? step.variables : invite_trainees(scope, &step);
  step.gradient_count = xs.count;
  step.gradients = scope_alloc(scope, xs.count, sizeof *step.gradients);
  if (!step.gradients ||
      !gradients_sparse(scope, TFO_OUTPUTS(loss), xs, TFO_NO_OUTPUTS, step.gradients))
    return NULL;
  for (size_t i = 0; chosen && i < xs.count; i++)
    if (!step.gradients[i].values.op)
      scope_invalid(scope, "%s: the loss does not depend on variable '%s'", step.call,
                    tfo_var_name(tfo_at(xs, i)));
  hand_out_gradients(scope, &step);
  return scope_ok(scope) ? build_step(scope, &step) : NULL;
}

TfoOp *tfo_optimizer_apply(TfoScope *scope, TfoOptimizer *optimizer, TfoOutputs variables,
                           TfoOutputs gradients, TfoOutput learning_rate) {
  Step step = {.call = "tfo_optimizer_apply",
               .optimizer = optimizer,
               .rate = learning_rate,
               .variables = variables,
               .gradient_count = variables.count};
  if (!check_optimizer(scope, &step) || !check_variables(scope, &step) ||
      !scope_check_outputs(scope, gradients, "tfo_optimizer_apply: 'gradients'"))
    return NULL;
  if (gradients.count != variables.count)
    scope_invalid(scope, "%s: there are %zu variables, but %zu gradients", step.call,
                  variables.count, gradients.count);
  step.gradients = scope_alloc(scope, variables.count, sizeof *step.gradients);
  for (size_t i = 0; i < variables.count && scope_ok(scope); i++) {
    const Variable *variable = variable_of(variables.data[i]);
    TfoSpec given = {tfo_output_dtype(gradients.data[i]), tfo_output_shape(gradients.data[i])};
    if (!spec_fits(variable->spec, given))
      scope_invalid(scope, "%s: variable '%s' is %s, but its gradient is %s", step.call,
                    variable->key, spec_text(variable->spec).text, spec_text(given).text);
    step.gradients[i].values = gradients.data[i];
  }
  return scope_ok(scope) ? build_step(step_scope(scope, "apply"), &step) : NULL;
}
