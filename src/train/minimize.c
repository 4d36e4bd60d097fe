/* What a step trains, and the gradients of those. */
#include "base/options.h"
#include "train/optimizer.h"

typedef struct Request {
  const char *call;
  TfoOptimizer *optimizer;
  TfoOutput rate;
  TableUses uses;  /* all that the root has */
  Targets targets; /* with room for every use */
} Request;

static bool start(TfoScope *scope, Request *r) {
  if (!optimizer_check(scope, r->optimizer, r->call)) return false;
  r->rate = rate_checked(scope, r->rate, r->call);
  const Tables *tables = tables_of(scope);
  if (tables) r->uses = tables->uses(scope, tables->user);
  return scope_ok(scope);
}

static const TableUse *use_of(const Request *r, TfoOutput value) {
  for (size_t i = 0; i < r->uses.count; i++)
    if (output_equal(r->uses.data[i].value, value)) return &r->uses.data[i];
  return NULL;
}

static Target target_of(TfoScope *scope, const Request *r, TfoOutput item) {
  const TableUse *use = use_of(r, item);
  if (use) return (Target){.use = *use};
  const Variable *variable = variable_required(scope, item, r->call, "an item of 'variables'");
  if (variable && !dtype_is_floating(variable->spec.dtype))
    scope_invalid(scope, "%s: variable '%s' is %s, but must be floating", r->call, variable->key,
                  tfo_dtype_name(variable->spec.dtype));
  return (Target){.variable = variable};
}

static TfoOutput value_of(const Target *target) {
  return target->variable ? target->variable->handle : target->use.value;
}

/* A target for each item of the list. */
static bool list_targets(TfoScope *scope, Request *r, TfoOutputs items) {
  if (!scope_check_outputs(scope, items, scope_format(scope, "%s: 'variables'", r->call)))
    return false;
  r->targets.data = scope_alloc(scope, items.count + r->uses.count, sizeof(Target));
  Map seen = {0};
  for (size_t i = 0; i < items.count && scope_ok(scope); i++) {
    Target target = target_of(scope, r, items.data[i]);
    if (!scope_ok(scope)) break;
    if (positions_find(&seen, value_of(&target)) >= 0)
      scope_invalid(scope, "%s: variable '%s' is given twice", r->call, target_key(&target));
    scope_check(scope, positions_add(&seen, value_of(&target), i));
    r->targets.data[r->targets.count++] = target;
  }
  map_free(&seen);
  return scope_ok(scope);
}

/* Adds the other uses of the tables that are listed, or with `all` those of every table. */
static void add_uses(Request *r, bool all) {
  Targets listed = r->targets;
  for (const TableUse *use = r->uses.data; use < r->uses.data + r->uses.count; use++) {
    bool is_wanted = all, is_there = false;
    for (size_t i = 0; !all && i < listed.count; i++) {
      is_wanted |= listed.data[i].use.table == use->table;
      is_there |= output_equal(listed.data[i].use.value, use->value);
    }
    if (is_wanted && !is_there) r->targets.data[r->targets.count++] = (Target){.use = *use};
  }
}

/* Moves out the uses in bodies that the scope cannot see into. */
static Targets take_hidden(TfoScope *scope, Targets *targets) {
  Targets hidden = {scope_alloc(scope, targets->count, sizeof(Target)), 0}, all = *targets;
  targets->count = 0;
  for (size_t i = 0; hidden.data && i < all.count; i++) {
    Targets *to = output_fault(scope, value_of(&all.data[i])) ? &hidden : targets;
    to->data[to->count++] = all.data[i];
  }
  return hidden;
}

static bool find_gradients(TfoScope *scope, Request *r, TfoOutput loss) {
  TfoOutputs calls = tables_hidden_in_calls(scope, take_hidden(scope, &r->targets));
  size_t count = r->targets.count;
  TfoOutput *xs = scope_alloc(scope, count + calls.count, sizeof *xs);
  Gradient *gradients = scope_alloc(scope, count + calls.count, sizeof *gradients);
  if (!xs || !gradients) return false;
  for (size_t i = 0; i < count + calls.count; i++)
    xs[i] = i < count ? value_of(&r->targets.data[i]) : calls.data[i - count];
  if (!gradients_sparse(scope, TFO_OUTPUTS(loss), (TfoOutputs){xs, count + calls.count},
                        TFO_NO_OUTPUTS, gradients))
    return false;
  for (size_t i = 0; i < calls.count; i++)
    if (gradients[count + i].values.op)
      return scope_fail(scope, TFO_UNIMPLEMENTED,
                        "%s: the loss depends on a lookup inside '%s', which trains only from a "
                        "step in the same body: look up outside it, or use tfo_stop_gradient",
                        r->call, tfo_op_name(calls.data[i].op));
  for (size_t i = 0; i < count; i++) {
    Target *target = &r->targets.data[i];
    target->gradient = gradients[i];

    /* Rows of a lookup's result are examples, and no rows of the table. */
    if (!target->variable && !target->use.is_whole && gradients[i].values.op)
      target->gradient = (Gradient){.values = gradient_dense(scope, gradients[i], xs[i])};
  }
  return scope_ok(scope);
}

static bool is_reached(Targets targets, const Target *target) {
  if (target->variable) return target->gradient.values.op;
  for (size_t i = 0; i < targets.count; i++)
    if (targets.data[i].use.table == target->use.table && targets.data[i].gradient.values.op)
      return true;
  return false;
}

static void drop_unreached(TfoScope *scope, Request *r, bool needs_each) {
  Targets all = r->targets;
  for (size_t i = 0; needs_each && i < all.count; i++)
    if (!is_reached(all, &all.data[i]))
      scope_invalid(scope, "%s: the loss does not depend on variable '%s'", r->call,
                    target_key(&all.data[i]));
  r->targets.count = 0;
  for (size_t i = 0; i < all.count; i++)
    if (all.data[i].gradient.values.op) all.data[r->targets.count++] = all.data[i];
}

static TfoOp *finish(TfoScope *scope, const Request *r, TfoOutput loss) {
  if (!r->targets.count)
    scope_invalid(scope, "%s: the loss depends on no trainable variable", r->call);
  for (size_t i = 0; i < r->targets.count; i++)
    tables_note_target(scope, &r->targets.data[i], loss.op);
  tables_note_step(scope, r->optimizer);
  return scope_ok(scope) ? step_build(scope, r->optimizer, r->targets, loss, r->rate) : NULL;
}

/* An eager step stays in the caller's scope, whose end frees it. */
static TfoScope *step_scope(TfoScope *scope, const char *name) {
  return tfo_eager_is_on(scope) ? scope : tfo_scope_sub(scope, name);
}

static bool check_loss(TfoScope *scope, TfoOutput loss) {
  if (!scope_check_output(scope, loss, "tfo_optimizer_minimize: the loss")) return false;
  return dtype_is_floating(tfo_output_dtype(loss)) ||
         scope_invalid(scope, "tfo_optimizer_minimize: the loss is %s, but must be floating",
                       tfo_dtype_name(tfo_output_dtype(loss)));
}

OPTIONS_READER(read_options, TfoMinimizeOptions, TFO_MINIMIZE_DEFAULTS, 2, OPTION(variables));

TfoOp *tfo_optimizer_minimize_with(TfoScope *scope, TfoOptimizer *optimizer, TfoOutput loss,
                                   TfoOutput learning_rate, const TfoMinimizeOptions *given) {
  Request r = {.call = "tfo_optimizer_minimize", .optimizer = optimizer, .rate = learning_rate};
  TfoMinimizeOptions options;
  if (!start(scope, &r) || !check_loss(scope, loss) ||
      !scope_check(scope, read_options(given, &options)))
    return NULL;
  bool is_chosen = options.variables.data || options.variables.count;
  if (is_chosen && !options.variables.count)
    scope_invalid(scope, "%s: 'variables' is empty", r.call);
  if (!list_targets(scope, &r, is_chosen ? options.variables : tfo_var_trainable(scope)))
    return NULL;
  add_uses(&r, !is_chosen);
  if (is_chosen) tables_note_loss(scope, TFO_OUTPUTS(loss));

  scope = step_scope(scope, "minimize");
  groups_apply(scope, optimizer, r.rate, &r.targets);
  if (!find_gradients(scope, &r, loss)) return NULL;
  drop_unreached(scope, &r, is_chosen);
  return finish(scope, &r, loss);
}

static TfoSpec spec_of(TfoOutput value) {
  return (TfoSpec){tfo_output_dtype(value), tfo_output_shape(value)};
}

TfoOp *tfo_optimizer_apply(TfoScope *scope, TfoOptimizer *optimizer, TfoOutputs variables,
                           TfoOutputs gradients, TfoOutput learning_rate) {
  Request r = {.call = "tfo_optimizer_apply", .optimizer = optimizer, .rate = learning_rate};
  if (!start(scope, &r) || !list_targets(scope, &r, variables)) return NULL;
  if (!variables.count) scope_invalid(scope, "%s: 'variables' is empty", r.call);
  if (!scope_check_outputs(scope, gradients, "tfo_optimizer_apply: 'gradients'")) return NULL;
  if (gradients.count != variables.count)
    scope_invalid(scope, "%s: there are %zu variables, but %zu gradients", r.call, variables.count,
                  gradients.count);
  for (size_t i = 0; i < variables.count && scope_ok(scope); i++) {
    Target *target = &r.targets.data[i];
    TfoSpec own = target->variable ? target->variable->spec : spec_of(target->use.value);
    TfoSpec given = spec_of(gradients.data[i]);
    if (!spec_fits(own, given))
      scope_invalid(scope, "%s: variable '%s' is %s, but its gradient is %s", r.call,
                    target_key(target), spec_text(own).text, spec_text(given).text);
    target->gradient.values = gradients.data[i];
  }
  scope = step_scope(scope, "apply");
  groups_apply(scope, optimizer, r.rate, &r.targets);
  return finish(scope, &r, FAILED_OUTPUT);
}
