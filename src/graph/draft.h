/* The one path by which every op is built, and what guards see of it. */
#ifndef GRAPH_DRAFT_H
#define GRAPH_DRAFT_H

#include <tfops/op.h>

#include "graph/scope.h"

/* The most inputs, or outputs, of one op. */
enum { OP_MAX_PORTS = 1 << 22 };

/* An op that is about to be built. */
typedef struct Draft Draft;

/* For guards, which run once the inputs and attrs have passed the general checks. A guard may
 * refuse the op, or build ops that check values at run time and pass them to draft_after. In an
 * eager scope those ops fail at once, which stops the op too. A guard never changes attrs. */

TfoScope *draft_scope(const Draft *draft);
const OpDef *draft_def(const Draft *draft);
static inline const char *draft_type(const Draft *draft) { return draft_def(draft)->type; }

/* Memory that lasts until the op is built. */
Arena *draft_scratch(Draft *draft);

/* Whether the caller or the scope gives the op control inputs. */
bool draft_has_control_inputs(const Draft *draft);

/* Those that the caller gives. */
TfoOps draft_control_inputs(const Draft *draft);

/* The inputs, or one of them, by position in the definition. */
const TfoOutputs *draft_all_inputs(const Draft *draft);
TfoOutputs draft_inputs_at(const Draft *draft, int position);

/* The attrs by their positions in the definition; kind NONE where neither set nor inferred. */
TfoAttrs draft_given_attrs(const Draft *draft);

/* Inputs and attrs by name; an attr that was not set has its default. */
TfoOutput draft_input(const Draft *draft, const char *name);
TfoOutputs draft_inputs(const Draft *draft, const char *name);
TfoAttr draft_attr(const Draft *draft, const char *name);

/* Refuses the op, with "<its name>: <text>". Returns false. */
bool draft_fail(Draft *draft, TfoCode code, const char *format, ...) PRINTF_LIKE(3);
#define draft_invalid(draft, ...) draft_fail(draft, TFO_INVALID_ARGUMENT, __VA_ARGS__)

/* The same for an error that exists already. Returns true if it is NULL. */
bool draft_check(Draft *draft, TfoError *error);

/* Makes the op wait for `check`. */
void draft_after(Draft *draft, TfoOp *check);

/* Builds an op of the same type and attrs on other inputs, laid end to end, without its guard. */
TfoOp *op_clone(TfoScope *scope, const TfoOp *op, TfoOutputs inputs, TfoOps control_inputs);

/* The same with other attrs in place of all of the op's. */
TfoOp *op_clone_with(TfoScope *scope, const TfoOp *op, TfoAttrs attrs, TfoOutputs inputs,
                     TfoOps control_inputs);

#endif
