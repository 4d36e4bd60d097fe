/* Finds arguments for each op of the manifest, and builds it through its macro. */
#ifndef TESTS_OPS_CASES_H
#define TESTS_OPS_CASES_H

#include "calls.h"
#include "generator/api.h"

/* One op in a graph of its own, whose inputs are mostly placeholders. */
typedef struct Case {
  TfoScope *scope; /* holds the error, if the op was not built */
  TfoOp *op;
  json_t *values; /* the attrs that were passed, and those that the inputs imply */
  Arguments arguments;
  Ports results;
  bool needs_fields; /* the engine refuses the op with all its defaults */
  bool unguarded;    /* the op's guard refused these arguments, and was skipped */
} Case;

/* Its ops match builder_calls. */
Api all_ops(void);

/* Whether the engine has the op, and with an `attr` that is not NULL, that attr of it. */
bool engine_has(const ApiOp *op, const char *attr);

/* Whether arguments.json gives a reason why a full case cannot set the attr. */
bool stays_at_default(const ApiOp *op, const char *attr);

/* Without `full` no field is given that the op can do without. With it the op is called "subject",
 * has a control input, and has a value other than the default for each field where the engine
 * accepts one. */
void case_build(Case *built, size_t op_index, bool full);
void case_free(Case *built);

#endif
