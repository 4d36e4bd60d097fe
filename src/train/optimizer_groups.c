/* Settings that hold for some variables, which are chosen by name. */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/options.h"
#include "train/optimizer.h"

/* Whether the pattern matches one or more whole parts of the key, in a row. */
static bool name_matches(const char *pattern, const char *key) {
  if (strcmp(pattern, key) == 0) return true;
  for (const char *part = key; part; part = strchr(part, '/'), part += part != NULL)
    if (fnmatch(pattern, part, FNM_PATHNAME | FNM_LEADING_DIR) == 0) return true;
  return false;
}

static bool any_matches(TfoStrings names, const char *key) {
  for (size_t i = 0; i < names.count; i++)
    if (name_matches(names.data[i], key)) return true;
  return false;
}

TfoStrings names_kept(TfoScope *scope, TfoStrings names, const char *what) {
  if (names.count && !names.data) scope_invalid(scope, "%s is NULL", what);
  TfoScope *root = scope_root(scope);
  const char **copies = scope_alloc(root, names.count, sizeof *copies);
  for (size_t i = 0; names.data && i < names.count && scope_ok(scope); i++) {
    if (names.data[i])
      copies[i] = scope_format(root, "%s", names.data[i]);
    else
      scope_invalid(scope, "%s[%zu] is NULL", what, i);
  }
  return (TfoStrings){copies, scope_ok(scope) ? names.count : 0};
}

static bool matches_something(const Registry *registry, const char *pattern) {
  for (const State *state = registry->first; state; state = state->next) {
    const char *key = state->source.keys.data[0];
    if (!is_optimizer_state(key) && name_matches(pattern, key)) return true;
  }
  return false;
}

/* A misspelt name would otherwise go unnoticed. */
static bool check_names(TfoScope *scope, const TfoOptimizer *optimizer, TfoStrings names,
                        const char *what) {
  const Registry *registry = registry_of(scope);
  for (size_t i = 0; registry && i < names.count; i++)
    if (!matches_something(registry, names.data[i]))
      return scope_fail(scope, TFO_NOT_FOUND,
                        "optimizer '%s': '%s' in %s matches no variable: give whole parts of a "
                        "name, such as \"bias\", \"encoder/block*\" or \"*norm*\"",
                        optimizer->options.name, names.data[i], what);
  return scope_ok(scope);
}

static TfoOutput value_of_rate(TfoScope *scope, TfoOutput rate) {
  if (variable_of(rate)) rate = tfo_var_read(scope, rate);
  return rate_checked(scope, rate, "tfo_optimizer_group");
}

static bool check_group(TfoScope *scope, const TfoOptimizer *optimizer, TfoStrings names,
                        const TfoOptimizerGroupOptions *options) {
  double scale = options->learning_rate_scale, decay = options->weight_decay;
  if (!names.count) scope_invalid(scope, "tfo_optimizer_group: there are no names");
  if (!isfinite(scale) || scale < 0 || !isfinite(decay) || (decay < 0 && decay != TFO_UNSET_))
    scope_invalid(scope,
                  "tfo_optimizer_group: 'learning_rate_scale' and 'weight_decay' must be finite "
                  "and at least 0");
  if (optimizer->has_step && !scope_root_is_eager(scope))
    scope_fail(scope, TFO_FAILED_PRECONDITION,
               "tfo_optimizer_group: the optimizer's step is built already: make groups first");
  if (options->learning_rate.op &&
      scope_check_output(scope, options->learning_rate, "tfo_optimizer_group: 'learning_rate'"))
    value_of_rate(scope, options->learning_rate);
  return scope_ok(scope);
}

static void drop_rate(void *op) { eager_drop(op); }

OPTIONS_READER(read_options, TfoOptimizerGroupOptions, TFO_OPTIMIZER_GROUP_DEFAULTS, 4,
               OPTION(weight_decay));

void tfo_optimizer_group_with(TfoScope *scope, TfoOptimizer *optimizer, TfoStrings names,
                              const TfoOptimizerGroupOptions *options) {
  Group group = {0};
  if (!optimizer_check(scope, optimizer, "tfo_optimizer_group") ||
      !scope_check(scope, read_options(options, &group.options)) ||
      !check_group(scope, optimizer, names, &group.options))
    return;
  group.earlier = optimizer->groups;
  group.names = names_kept(scope, names, "tfo_optimizer_group: names");
  TfoOp *rate = group.options.learning_rate.op;
  if (rate && op_is_eager(rate)) {
    eager_hold(rate);
    scope_defer(optimizer->root, drop_rate, rate);
  }
  Group *kept = scope_copy(optimizer->root, &group, 1, sizeof group);
  if (kept) optimizer->groups = kept;
}

/* False if the target is not to move. */
static bool settle(TfoScope *scope, const TfoOptimizer *optimizer, TfoOutput rate, Target *target) {
  const char *key = target_key(target);
  const Group *group = optimizer->groups;
  while (group && !any_matches(group->names, key)) group = group->earlier;
  TfoOptimizerGroupOptions own = TFO_OPTIMIZER_GROUP_DEFAULTS;
  if (group) own = group->options;
  if (own.learning_rate_scale == 0 || (!target->variable && target->use.table->is_fixed))
    return false;

  if (own.learning_rate.op) rate = value_of_rate(scope, own.learning_rate);
  target->rate = own.learning_rate_scale == 1 ? rate : scaled(scope, own.learning_rate_scale, rate);
  target->weight_decay =
      own.weight_decay == TFO_UNSET_ ? optimizer->options.weight_decay : own.weight_decay;
  if (any_matches(optimizer->options.exclude_from_weight_decay, key)) target->weight_decay = 0;
  return true;
}

void groups_apply(TfoScope *scope, TfoOptimizer *optimizer, TfoOutput rate, Targets *targets) {
  if (!optimizer->has_step)
    check_names(scope, optimizer, optimizer->options.exclude_from_weight_decay,
                "'exclude_from_weight_decay'");
  for (Group *group = optimizer->groups; group; group = group->earlier)
    if (!group->is_checked)
      group->is_checked = check_names(scope, optimizer, group->names, "a group");
  size_t kept = 0;
  for (size_t i = 0; i < targets->count && scope_ok(scope); i++) {
    if (settle(scope, optimizer, rate, &targets->data[i]))
      targets->data[kept++] = targets->data[i];
    else
      tables_note_target(scope, &targets->data[i], true);
  }
  targets->count = kept;
}
