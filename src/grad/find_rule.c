/* Finding the rule for an op: the user's, its graph's, or the built-in one. */
#include <stdlib.h>
#include <string.h>

#include "grad/edge_care.h"
#include "grad/reverse_pass.h"

const RuleRow *const structure_tables[] = {
    variable_rules, call_rules, loop_rules, list_rules, tensor_array_rules, NULL,
};

static const RuleRow *find_row(const RuleRow *const *tables, const char *type) {
  for (; *tables; tables++)
    for (const RuleRow *row = *tables; row->type; row++)
      if (strcmp(row->type, type) == 0) return row;
  return NULL;
}

const RuleRow *rule_find(const char *type) {
  const RuleRow *row = find_row(structure_tables, type);
  return row ? row : find_row(rule_tables, type);
}

/* A root's rules by op type: the user's, and the built-in ones that it has looked up. */
typedef struct Registry {
  Map rules;
  Arena arena;
} Registry;

static void release_registry(void *state) {
  Registry *registry = state;
  map_free(&registry->rules);
  arena_free(&registry->arena);
}

static Registry *registry_of(TfoScope *scope) {
  return scope_extension(scope, "gradient rules", sizeof(Registry), release_registry);
}

static const Rule *remember(TfoScope *scope, Registry *registry, const char *type, Rule rule) {
  Rule *kept = arena_copy(&registry->arena, &rule, 1, sizeof rule);
  const char *key = arena_text(&registry->arena, type, strlen(type));
  if (kept && key && map_put(&registry->rules, key, kept)) return kept;
  scope_check(scope, error_no_memory());
  return NULL;
}

const Rule *rule_for_op(TfoScope *scope, const TfoOp *op) {
  Registry *registry = registry_of(scope);
  if (!registry) return NULL;
  const char *type = tfo_op_type(op);
  const Rule *known = map_get(&registry->rules, type);
  const Rule *custom = known && known->is_users ? NULL : custom_rule_for(scope, op);
  if (custom || known) return custom ? custom : known;
  const RuleRow *row = rule_find(type);
  if (!row) return scope_find_function(scope, type) ? &direct_call_rule : NULL;
  bool is_structure = find_row(structure_tables, type);
  return remember(scope, registry, type,
                  (Rule){row->rule, NULL, is_structure, care_for_type(type), false});
}

void tfo_gradients_set_rule(TfoScope *scope, const char *op_type, TfoGradientRule rule,
                            void *user) {
  if (!scope_ok(scope)) return;
  if (!op_type) {
    scope_invalid(scope, "tfo_gradients_set_rule: the op type is NULL");
    return;
  }
  const OpDef *def;
  if (!scope_check(scope, error_prefix(def_find(op_type, &def), "tfo_gradients_set_rule"))) return;
  Registry *registry = registry_of(scope);
  if (registry) remember(scope, registry, op_type, (Rule){rule, user, .is_users = true});
}
