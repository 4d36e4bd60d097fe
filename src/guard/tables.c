#include "guard/guard.h"

#include <string.h>

static const GuardRow *const tables[] = {
    call_guards,     snapshot_guards,         sparse_guards,    tensor_array_guards, dataset_guards,
    variable_guards, sequence_example_guards, embedding_guards, operand_guards,
};

Guard guard_find(const char *type) {
  for (size_t i = 0; i < COUNT_OF(tables); i++)
    for (const GuardRow *row = tables[i]; row->type; row++)
      if (strcmp(row->type, type) == 0) return row->guard;
  return NULL;
}

__attribute__((constructor)) static void register_hook(void) {
  static const Guards guards = {guard_find, guard_graph_def};
  guards_register(&guards);
}
