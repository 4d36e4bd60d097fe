/* The one path by which every op is built, and what guards see of it. */
#ifndef GRAPH_DRAFT_H
#define GRAPH_DRAFT_H

#include <tfops/op.h>

#include "graph/scope.h"

/* The most inputs, or outputs, of one op. */
enum { OP_MAX_PORTS = 1 << 22 };

/* An op that is about to be built. It points into the caller's arguments. */
typedef struct Draft {
  TfoScope *scope;
  const OpDef *def;
  const char *name; /* as given, or NULL */
  TfoOps control_inputs;
  TfoOps checks;        /* added by the guard */
  TfoAttrs extra_attrs; /* checked, with names that start with "_" */
  int input_count;      /* with lists laid end to end */
  int output_count;
  Arena scratch;                   /* freed when the draft is finished */
  TfoOutputs inputs[DEF_MAX_ARGS]; /* by position in `def` */
  TfoAttr attrs[DEF_MAX_ATTRS];    /* likewise; kind NONE where neither set nor inferred */
} Draft;

/* Starts a draft with no inputs or attrs. */
void draft_begin(Draft *draft, TfoScope *scope, const OpDef *def);

/* Checks the draft, infers attrs, runs the guard, and builds or runs the op. */
TfoOp *draft_finish(Draft *draft);

/* For guards, which run once the inputs and attrs have passed the general checks. A guard may
 * refuse the op, or build ops that check values at run time and pass them to draft_after; it never
 * changes inputs or attrs. In an eager scope those ops fail at once, which stops the op too. */

const OpDef *draft_def(const Draft *draft);
static inline const char *draft_type(const Draft *draft) { return draft_def(draft)->type; }

/* Whether the caller or the scope gives the op control inputs. */
bool draft_has_control_inputs(const Draft *draft);

/* An input by its position in the definition. */
TfoOutputs draft_inputs_at(const Draft *draft, int position);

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

/* The steps of draft_finish. */
bool draft_resolve(Draft *draft);
TfoOp *draft_add_node(Draft *draft);
TfoOp *draft_execute(Draft *draft);

/* Calls `set` for each attr that the engine has to be told, until one gives an error. */
typedef TfoError *(*AttrSetter)(void *target, const TfoAttr *attr);
TFO_MUST_USE TfoError *draft_set_attrs(const Draft *draft, AttrSetter set, void *target);

/* The bytes that a record needs after its struct; pointing a record whose definition and counts
 * are set at them; and all of that from a resolved draft. */
size_t record_tail_size(const OpDef *def, int input_count, int output_count, size_t control_count);
void record_lay_out(TfoOp *op, void *tail);
void record_fill(TfoOp *op, void *tail, const Draft *draft);

/* The number of values of a resolved draft's output. */
int64_t draft_output_length(const Draft *draft, const ArgDef *output);

/* Builds an op of the same type and attrs on other inputs, laid end to end, without its guard. */
TfoOp *op_clone(TfoScope *scope, const TfoOp *op, TfoOutputs inputs, TfoOps control_inputs);

/* The same with other attrs in place of all of the op's. */
TfoOp *op_clone_with(TfoScope *scope, const TfoOp *op, TfoAttrs attrs, TfoOutputs inputs,
                     TfoOps control_inputs);

#endif
