#include "data/read/file_callback.h"

#include "data/dataset.h"
#include "graph/function.h"
#include "graph/op.h"
#include "tensor/shape.h"

static bool has_op(const TfoFunction *function, bool (*test)(const TfoOp *op)) {
  for (const TfoOp *op = function ? function_first_op(function) : NULL; op; op = op_next(op))
    if (test(op)) return true;
  return false;
}

static bool reads_block(const TfoOp *op) { return op_is(op, "_TfopsReadBlock"); }

static bool is_source(const TfoOp *op) {
  return op_is(op, "ScanDataset") && has_op(tfo_op_attr(op, "f").function, reads_block);
}

/* Arithmetic stays with the pool, whose threads flush denormals, and a resource may be remote. */
static bool needs_engine(const TfoOp *op) {
  for (int i = 0; i < op_output_count(op); i++) {
    TfoDType dtype = tfo_output_dtype(op_output(op, i));
    if (dtype == TFO_RESOURCE || dtype_is_floating(dtype) || dtype_is_complex(dtype)) return true;
  }
  if (*tfo_op_device(op)) return true;
  if (op_has_trait(op, TRAIT_MAKES_DATASET)) return false;
  return op_effect(op) > EFFECT_CHECKS || op_def(op)->has_functions || op_def(op)->has_refs ||
         op_has_trait(op, TRAIT_DATAFLOW | TRAIT_WAITS);
}

void file_callback_tune(TfoFunction *callback) {
  bool is_for_file = has_op(callback, is_source) || has_op(function_parent(callback), is_source);
  if (is_for_file && !has_op(callback, needs_engine)) data_run_on_reader(function_scope(callback));
}
