/* What the layers above core need of built ops. */
#ifndef GRAPH_OP_H
#define GRAPH_OP_H

#include <tfops/op.h>

#include "graph/private.h"
#include "graph/traits.h"

static inline bool output_is_valid(TfoOutput output) {
  return output.op && output.index >= 0 && output.index < output.op->output_count;
}

static inline bool output_equal(TfoOutput a, TfoOutput b) {
  return a.op == b.op && a.index == b.index;
}

static inline TF_Output output_node(TfoOutput output) {
  return (TF_Output){output.op->node, output.index};
}

/* Whether the op is of this type. False for NULL. */
bool op_is(const TfoOp *op, const char *type);

/* The functions in an attr of any kind. An imported graph may leave some NULL. */
static inline TfoFunctions attr_functions(const TfoAttr *attr) {
  if (attr->kind == TFO_ATTR_FUNCTIONS) return attr->functions;
  return (TfoFunctions){&attr->function, attr->kind == TFO_ATTR_FUNCTION};
}

/* One input or output of the definition, as a list. */
TfoOutputs op_input_list(const TfoOp *op, int position);
TfoOutputs op_output_list(const TfoOp *op, int position);

/* Where what is computed on demand for an op is kept, under the root's lock. */
Arena *op_cache(const TfoOp *op);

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

/* Whether a living session has its own copy of the op, which a change to the node would miss. */
bool op_is_in_session(const TfoOp *op);

/* Makes records for the nodes that reached the engine's graph from outside, as by an import. */
TFO_MUST_USE TfoError *graph_adopt(Graph *graph);

/* Adds a record to its graph's list and name table, in which room is reserved. */
void graph_append(Graph *graph, TfoOp *op);
void graph_free(Graph *graph);

/* Moves the contents of an engine buffer, which it deletes, to bytes for the user to free. */
TFO_MUST_USE TfoError *buffer_take(TF_Buffer *buffer, TfoBytes *bytes);

/* Holding an eager op keeps its values alive. */
void eager_hold(TfoOp *op);
void eager_drop(TfoOp *op);
void eager_release(TfoOp *op);

/* Deletes a root's context, if it has one. */
void eager_close(Root *root);

/* An eager constant in the scope's region. Takes over `value`. */
TfoOutput eager_constant(TfoScope *scope, TFE_TensorHandle *value);

/* A constant of the tensor, in either mode. */
TfoOutput constant_from_tensor(TfoScope *scope, const TfoTensor *tensor);
TfoOutput eager_from_tensor(TfoScope *scope, const TfoTensor *tensor);

#endif
