#include "guard/guard.h"

#include <string.h>

#include "guard/rule.h"

const RuleRow *const guard_rule_tables[] = {array_rule_rows,  dataset_rule_rows, network_rule_rows,
                                            sparse_rule_rows, state_rule_rows,   NULL};

static const GuardRow *const tables[] = {
    call_guards,     snapshot_guards,  sparse_guards,      tensor_array_guards, dataset_guards,
    variable_guards, embedding_guards, tensor_list_guards, calibration_guards,
};

Guard guard_find(const char *type) {
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    for (const GuardRow *row = tables[i]; row->type; row++)
      if (strcmp(row->type, type) == 0) return row->guard;
  return NULL;
}

bool guard_exists(const char *type) {
  const OpDef *def = NULL;
  tfo_error_free(def_find(type, &def));
  return def && (def->guard || def->rules);
}

__attribute__((constructor)) static void register_hook(void) {
  static const Guards guards = {guard_find, guard_find_rules, guard_rules, guard_imported,
                                guard_graph_def};
  guards_register(&guards);
}
