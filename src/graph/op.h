/* What the layers above this one need of built ops. */
#ifndef GRAPH_OP_H
#define GRAPH_OP_H

#include <tensorflow/c/c_api.h>
#include <tfops/op.h>

#include "graph/op_def.h"
#include "graph/output_list.h"
#include "graph/traits.h"

bool output_is_valid(TfoOutput output);
TF_Output output_node(TfoOutput output);

static inline bool output_equal(TfoOutput a, TfoOutput b) {
  return a.op == b.op && a.index == b.index;
}

/* Whether the op is of this type. False for NULL. */
bool op_is(const TfoOp *op, const char *type);

/* The functions in an attr of any kind. An imported graph may leave some NULL. */
static inline TfoFunctions attr_functions(const TfoAttr *attr) {
  if (attr->kind == TFO_ATTR_FUNCTIONS) return attr->functions;
  return (TfoFunctions){&attr->function, attr->kind == TFO_ATTR_FUNCTION};
}

/* Each of these takes an op that is not NULL, and an index that is in range. */
const OpDef *op_def(const TfoOp *op);
int op_input_count(const TfoOp *op);
int op_output_count(const TfoOp *op);
int op_control_count(const TfoOp *op);
TfoOutput op_input(const TfoOp *op, int index);
TfoOp *op_control(const TfoOp *op, int index);
static inline TfoOutput op_output(const TfoOp *op, int index) {
  return (TfoOutput){(TfoOp *)op, index};
}

/* Ids rise in building order. Inputs have lower ones, but for imported cycles and tapes. */
uint64_t op_id(const TfoOp *op);

/* The op that was built next in the same graph, body or eager scope, or NULL. */
TfoOp *op_next(const TfoOp *op);
Effect op_effect(const TfoOp *op);

/* Whether the op, or anything that it needs, has EFFECT_WRITES. */
bool op_needs_write(const TfoOp *op);

/* Whether an op with EFFECT_WRITES came later in the op's body or eager root. */
bool op_precedes_write(const TfoOp *op);

/* NULL for an eager op. */
TF_Operation *op_node(const TfoOp *op);
static inline bool op_is_eager(const TfoOp *op) { return !op_node(op); }

/* The function whose body holds the op, or NULL. */
TfoFunction *op_function(const TfoOp *op);

/* The scope of that body, or else the root's. */
TfoScope *op_scope(const TfoOp *op);

/* Whether the op is in the graph, body or eager root that the scope builds in. */
bool op_is_in(const TfoOp *op, const TfoScope *scope);

/* Changes an op that has lists and is in a graph: it gets `attrs`, which must include its
 * functions, `more` at the end of its last input, and the outputs that follow from those. */
bool op_extend(TfoScope *scope, TfoOp *op, TfoAttrs attrs, TfoOutputs more);

/* One input or output of the definition, as a list. */
TfoOutputs op_input_list(const TfoOp *op, int position);
TfoOutputs op_output_list(const TfoOp *op, int position);

/* Makes op->attrs hold every attr. Any thread may call this. */
TFO_MUST_USE TfoError *op_complete_attrs(const TfoOp *op);

/* The value if it is known now, which the caller frees, or NULL. It sees through captures. */
TfoTensor *output_constant(TfoOutput output);

/* Adds to what is known of a graph output's shape; a conflict is an error on the scope. Does
 * nothing to an eager value. */
bool output_refine_shape(TfoScope *scope, TfoOutput output, TfoShape shape);

/* Gives a resource or variant output in a graph what is known of the contents of another, such as a
 * variable's dtype and shape. */
bool output_copy_handle_data(TfoScope *scope, TfoOutput from, TfoOutput to);

/* The dtype and shape of the variable behind a handle; TFO_NO_DTYPE if they are not known. */
TfoSpec output_handle_spec(TfoScope *scope, TfoOutput handle);

/* Holding an eager op keeps its values alive. */
void eager_hold(TfoOp *op);
void eager_drop(TfoOp *op);

/* Keeps an eager value readable for as long as `holder` is, whichever scope is freed first. Does
 * nothing unless both are eager. */
void eager_hold_with(TfoScope *scope, TfoOutput value, TfoOutput holder);

/* Whether the attr is a shared_name that was made up for a resource that had none. */
bool attr_is_made_name(const TfoAttr *attr);

/* A constant of the tensor, in either mode. */
TfoOutput constant_from_tensor(TfoScope *scope, const TfoTensor *tensor);

#endif
