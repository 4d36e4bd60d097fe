/* Reading ops, and building one by name.
 *
 * What these calls return belongs to the op, and lasts as long as it does. Given a NULL op, a
 * failed value or a bad index, they return NULL, zero, a failed value or an unknown shape. */
#ifndef TFOPS_OP_H
#define TFOPS_OP_H

#include <stdio.h>
#include <tfops/attr.h>
#include <tfops/error.h>

TFO_BEGIN_

/* The full name, such as "dense/MatMul_1". An eager op has no name but its type. */
TFO_API const char *tfo_op_name(const TfoOp *op);
TFO_API const char *tfo_op_type(const TfoOp *op);

/* The device that was asked for, "" if none; for an eager op, where its first output is. */
TFO_API const char *tfo_op_device(const TfoOp *op);

/* The outputs that feed the op, with lists laid end to end. */
TFO_API TfoOutputs tfo_op_inputs(const TfoOp *op);
TFO_API TfoOutputs tfo_op_outputs(const TfoOp *op);
TFO_API TfoOps tfo_op_control_inputs(const TfoOp *op);

/* Returns how many ops have this one as a control input, and stores the first `capacity` of them in
 * the order they were built. An eager op has none. Not to be called while another thread builds. */
TFO_API size_t tfo_op_control_outputs(const TfoOp *op, TfoOp **outputs, size_t capacity);

/* The attr's value, set or default. The kind is TFO_ATTR_NONE if the op has no such attr. */
TFO_API TfoAttr tfo_op_attr(const TfoOp *op, const char *name);

/* All attrs: those of the op's type in the registry's order, then any that start with "_". */
TFO_API TfoAttrs tfo_op_attrs(const TfoOp *op);

/* Writes a line such as `y = MatMul(x, w) {transpose_b=true, T=float} -> float[?,1]`. Attrs at
 * their defaults are left out. */
TFO_API void tfo_op_print(const TfoOp *op, FILE *file);

/* The output that feeds an input. */
TFO_API TfoOutput tfo_input_source(TfoInput input);

/* A reference, such as the output of VariableV2, has the dtype of what it refers to. */
TFO_API TfoDType tfo_output_dtype(TfoOutput output);
TFO_API bool tfo_output_is_ref(TfoOutput output);

/* As much of the shape as is known without running the graph. */
TFO_API TfoShape tfo_output_shape(TfoOutput output);

/* Returns how many inputs read the output, and stores the first `capacity` of them in the order
 * they were built. Not to be called while another thread builds. */
TFO_API size_t tfo_output_consumers(TfoOutput output, TfoInput *consumers, size_t capacity);

/* The value of an eager output, or of a graph's output that depends on constants and static shapes
 * alone; any other is TFO_FAILED_PRECONDITION. A failed value gives an error that points to the
 * scope's. */
TFO_API TFO_MUST_USE TfoError *tfo_output_value(TfoOutput output, TfoTensor **value);

/* An item of a list. A bad index gives a failed value and an error on the list's scope; for an
 * empty list, the error comes when the value is used. */
TFO_API TfoOutput tfo_at(TfoOutputs list, size_t index);

/* The op whose builder returned this list, even an empty one; NULL for a failed list. */
TFO_API TfoOp *tfo_outputs_op(TfoOutputs list);

/* The inputs of an op that is built by name: a list for each input in the registry's order, with
 * one item where the input is no list. */
typedef struct TfoOutputLists {
  const TfoOutputs *data;
  size_t count;
} TfoOutputLists;

#define TFO_OUTPUT_LISTS(...) TFO_LIST_(TfoOutputLists, TfoOutputs, __VA_ARGS__)
#define TFO_NO_OUTPUT_LISTS TFO_EMPTY_(TfoOutputLists, TfoOutputs)

typedef struct TfoOpOptions {
  int field_count TFO_INIT_(4);
  TfoAttrs attrs TFO_INIT_(); /* those that cannot be inferred, and any that start with "_" */
  const char *name TFO_INIT_();
  TfoOps control_inputs TFO_INIT_();
} TFO_NAMED_ TfoOpOptions;

#define TFO_OP_FIELDS_ (.field_count = 4, .control_inputs = {0})
#define TFO_OP_DEFAULTS TFO_DEFAULTS_(TFO_OP_FIELDS_)

/* Builds any op that the engine has, with the checks of the typed builders:
 *
 *   tfo_op_build(s, "Cast", TFO_OUTPUT_LISTS(TFO_OUTPUTS(x)),
 *                .attrs = TFO_ATTRS({"DstT", TFO_ATTR_DTYPE, .dtype = TFO_INT32})); */
TFO_API TfoOp *tfo_op_build_with(TfoScope *scope, const char *type, TfoOutputLists inputs,
                                 const TfoOpOptions *options);
#define tfo_op_build(...) TFO_OP_BUILD_(__VA_ARGS__, )
#define TFO_OP_BUILD_(scope, type, inputs, ...)               \
  TFO_CALL_(tfo_op_build_with(TFO_HERE_(scope), type, inputs, \
                              TFO_OPTIONS_(TfoOpOptions, TFO_OP_FIELDS_, __VA_ARGS__)))

TFO_END_

#endif
