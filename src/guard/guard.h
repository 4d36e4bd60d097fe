/* Guards: checks that a builder runs for one op type, where the engine would crash, hang, fail late
 * or be silently wrong. Most are rows of rules: see rule.h. The rest are functions, and
 * graph/draft.h has what those may call. */
#ifndef GUARD_GUARD_H
#define GUARD_GUARD_H

#include "graph/draft.h"

typedef struct GuardRow {
  const char *type;
  Guard guard;
} GuardRow;

/* Each table ends with a NULL type. An op type has one row in all. */
extern const GuardRow call_guards[];
extern const GuardRow tensor_list_guards[];
extern const GuardRow snapshot_guards[];
extern const GuardRow sparse_guards[];
extern const GuardRow tensor_array_guards[];
extern const GuardRow variable_guards[];
extern const GuardRow dataset_guards[];
extern const GuardRow embedding_guards[];
extern const GuardRow calibration_guards[];

/* These are what the graph layer calls, as its Guards. */
Guard guard_find(const char *type);
TFO_MUST_USE TfoError *guard_find_rules(Arena *arena, OpDef *def);
void guard_rules(TfoScope *scope, Draft *draft);
TFO_MUST_USE TfoError *guard_imported(const TfoOp *op);
TFO_MUST_USE TfoError *guard_graph_def(const Pb__GraphDef *graph);

/* Whether an op type has rules or a function. */
bool guard_exists(const char *type);

/* The value that another hands on, through captures and Identity ops. */
TfoOutput guard_source(TfoOutput value);

/* An Assert with EFFECT_CHECKS, in a scope from scope_for_checks. Some op must wait for it. */
TfoOp *guard_assert(TfoScope *checks, TfoOutput holds, TfoOutputs shown);

/* Checks that the function in an attr takes `given`, laid end to end. */
bool guard_parameters(Draft *draft, const char *attr, const TfoFunction *function, TfoDTypes given);

/* Checks that it returns `expected`, which `source` names. */
bool guard_results(Draft *draft, const char *attr, const TfoFunction *function, TfoDTypes expected,
                   const char *source);

/* Refuses a serialized TPUEmbeddingConfiguration that would crash the engine. */
TFO_MUST_USE TfoError *guard_embedding_config(const void *data, size_t size);

#endif
