/* What is known of a function. */
#include "graph/function.h"
#include "graph/private.h"
#include "graph/scope.h"
#include "tensor/shape.h"

TfoScope *function_root(const TfoFunction *function) { return &function->root->scope; }
bool function_is_finished(const TfoFunction *function) { return function->engine; }
Effect function_effect(const TfoFunction *function) { return function->effect; }
TfoScope *function_scope(const TfoFunction *function) { return function->scope; }
TfoOp *function_first_op(const TfoFunction *function) { return function->body.first; }
TfoOutputs function_results(const TfoFunction *function) { return function->results; }
TfoOp *function_last_write(const TfoFunction *function) { return function->last_write; }

TfoDTypes function_parameter_dtypes(const TfoFunction *function) {
  return function->parameter_dtypes;
}

TfoOutputs function_parameters(const TfoFunction *function) {
  return outputs_of(function->parameters);
}

TfoOutputs function_stand_ins(const TfoFunction *function) {
  return outputs_of(function->stand_ins);
}

const char *tfo_function_name(const TfoFunction *function) {
  return function ? function->name : NULL;
}

TfoOutputs tfo_function_captures(const TfoFunction *function) {
  return function ? outputs_of(function->captures) : failed_outputs();
}

TfoDTypes tfo_function_result_dtypes(const TfoFunction *function) {
  return function ? function->result_dtypes : failed_dtypes();
}

TfoShapes tfo_function_result_shapes(const TfoFunction *function) {
  return function ? function->result_shapes : failed_shapes();
}

TfoFunction *function_parent(const TfoFunction *function) {
  return function->body.parent ? function->body.parent->function : NULL;
}

TfoDTypes tfo_function_parameter_dtypes(const TfoFunction *function) {
  return function ? function->parameter_dtypes : failed_dtypes();
}
