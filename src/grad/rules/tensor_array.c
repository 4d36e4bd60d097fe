/* Gradients of TensorArray ops. The engine keeps a second array of gradients, which sums what is
 * written to it: a read's gradient writes there, and a write's gradient reads. The gradient of a
 * flow value carries no number, only the order of those ops. */
#include <inttypes.h>

#include "expr/arithmetic.h"
#include "flow/flow.h"
#include "grad/reverse_pass.h"
#include "graph/op.h"

/* Builds an op of the same version as the forward one, and gives its first output. */
static TfoOutput array_op(TfoScope *s, const Backward *b, const char *verb, TfoOutputs inputs,
                          TfoAttrs attrs) {
  TfoOutputs lists[4];
  for (size_t i = 0; i < inputs.count; i++) lists[i] = (TfoOutputs){inputs.data + i, 1};
  const char *type = scope_format(s, "TensorArray%s%s", verb, strchrnul(tfo_op_type(b->op), 'V'));
  TfoOp *op = tfo_op_build(scope_unguarded(s), type, ((TfoOutputLists){lists, inputs.count}),
                           .attrs = attrs);
  return (TfoOutput){op, 0};
}

/* What tells a pass's arrays of gradients from another's. */
static const char *source_of(TfoScope *s, const Backward *b) {
  return scope_format(s, "gradients_%" PRIu64, backward_serial(b));
}

/* The array of gradients takes its size and shapes from the forward array when it is first used,
 * and stops it from growing, so it waits for the ys. */
static TfoOutput gradient_array(TfoScope *s, const Backward *b, TfoOutput flow) {
  TfoOutputs ys = backward_ys(b);
  TfoOp **after = scope_alloc(s, ys.count + 1, sizeof(TfoOp *));
  size_t count = 0;
  for (size_t i = 0; after && i <= ys.count; i++) {
    TfoOp *op = i < ys.count ? ys.data[i].op : backward_dy(b, 0).op;
    if (op && op_is_in(op, s)) after[count++] = op;
  }
  const char *source = source_of(s, b);
  /* An array of gradients cannot have one of its own, so the first array has another. */
  TfoOutput handle = b->x[0];
  if (op_is(handle.op, "TensorArrayGradV3")) {
    source = scope_format(s, "%s/%s", source, tfo_op_attr(handle.op, "source").string);
    handle = op_input(handle.op, 0);
  }
  TfoOutput array =
      array_op(tfo_scope_with_control_inputs(s, (TfoOps){after, count}), b, "Grad",
               TFO_OUTPUTS(handle, flow), TFO_ATTRS({"source", TFO_ATTR_STRING, .string = source}));
  if (tfo_output_dtype(array) == TFO_RESOURCE) backward_note_array(b, array);
  return array;
}

void tensor_arrays_note_inputs(TfoScope *scope, const Backward *b) {
  for (size_t i = 0; i < b->input_count; i++) {
    if (tfo_output_dtype(b->x[i]) != TFO_RESOURCE) continue;
    TfoOp *maker = flow_source(function_origin(flow_source(b->x[i]))).op;
    if (!op_is(maker, "TensorArrayV3")) continue;
    TfoTensorArrayGradV3Outputs made = tfo_tensor_array_grad_v3(
        scope_unguarded(scope), b->x[i], tfo_f32(scope, 0), source_of(scope, b));
    backward_note_array(b, made.grad_handle);
  }
}

/* The gradient of an op that reads: `verb` writes `first` and `second`. The flow is the last input
 * of every op. */
static void write_back(TfoScope *s, const Backward *b, const char *verb, TfoOutput first,
                       TfoOutput second) {
  size_t last = b->input_count - 1;
  TfoOutput handle = gradient_array(s, b, b->x[last]);
  TfoOutput flow = tfo_stop_gradient(s, b->x[last]);
  b->dx[last] = array_op(s, b, verb, TFO_OUTPUTS(handle, first, second, flow), TFO_NO_ATTRS);
}

static void read_grad(TfoScope *s, const Backward *b) {
  write_back(s, b, "Write", b->x[1], backward_dy(b, 0));
}

static void gather_grad(TfoScope *s, const Backward *b) {
  TfoOutput indices = b->x[1], rows = backward_dy(b, 0);
  if (is_narrow(rows)) { /* the array would sum repeats in that dtype */
    TfoUniqueOutputs unique = tfo_unique(s, indices);
    rows = sum_by_segment(s, rows, unique.idx, tfo_size(s, unique.y));
    indices = unique.y;
  }
  write_back(s, b, "Scatter", indices, rows);
}

static void concat_grad(TfoScope *s, const Backward *b) {
  write_back(s, b, "Split", backward_dy(b, 0), b->y[1]);
}

/* The gradient of an op that writes its input `value`: `verb` reads it. A split has no indices. */
static void read_back(TfoScope *s, const Backward *b, const char *verb, size_t value,
                      TfoAttr shape) {
  TfoOutput flow = b->dx[3] = backward_dy(b, 0);
  if (!b->wanted[value]) return;
  TfoOutput handle = gradient_array(s, b, flow);
  TfoAttr attrs[] = {{"dtype", TFO_ATTR_DTYPE, .dtype = tfo_output_dtype(b->x[value])}, shape};
  TfoOutputs inputs = value == 1 ? TFO_OUTPUTS(handle, flow) : TFO_OUTPUTS(handle, b->x[1], flow);
  b->dx[value] = array_op(s, b, verb, inputs, (TfoAttrs){attrs, shape.name ? 2 : 1});
}

/* Only an attr can tell an array with no elements what shape its rows have. */
static TfoAttr row_shape(const char *name, TfoOutput rows) {
  TfoShape all = tfo_output_shape(rows);
  TfoShape row = all.rank > 0 ? (TfoShape){all.dims + 1, all.rank - 1} : TFO_UNKNOWN_SHAPE;
  return (TfoAttr){name, TFO_ATTR_SHAPE, .shape = row};
}

static void write_grad(TfoScope *s, const Backward *b) { read_back(s, b, "Read", 2, (TfoAttr){0}); }

static void scatter_grad(TfoScope *s, const Backward *b) {
  read_back(s, b, "Gather", 2, row_shape("element_shape", b->x[2]));
}

static void split_grad(TfoScope *s, const Backward *b) {
  read_back(s, b, "Concat", 1, row_shape("element_shape_except0", b->x[1]));
}

const RuleRow tensor_array_rules[] = {
    {"TensorArrayConcat", concat_grad},
    {"TensorArrayConcatV2", concat_grad},
    {"TensorArrayConcatV3", concat_grad},
    {"TensorArrayGather", gather_grad},
    {"TensorArrayGatherV2", gather_grad},
    {"TensorArrayGatherV3", gather_grad},
    {"TensorArrayRead", read_grad},
    {"TensorArrayReadV2", read_grad},
    {"TensorArrayReadV3", read_grad},
    {"TensorArrayScatter", scatter_grad},
    {"TensorArrayScatterV2", scatter_grad},
    {"TensorArrayScatterV3", scatter_grad},
    {"TensorArraySplit", split_grad},
    {"TensorArraySplitV2", split_grad},
    {"TensorArraySplitV3", split_grad},
    {"TensorArrayWrite", write_grad},
    {"TensorArrayWriteV2", write_grad},
    {"TensorArrayWriteV3", write_grad},
    {NULL, NULL},
};
