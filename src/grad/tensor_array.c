/* Gradients of TensorArray ops. The engine keeps a second array of gradients, which sums what is
 * written to it: a read's gradient writes there, and a write's gradient reads. The gradient of a
 * flow value carries no number, only the order of those ops. */
#include <inttypes.h>

#include "flow/flow.h"
#include "grad/pass.h"

/* The array of gradients takes its size and shapes from the forward array when it is first used,
 * and stops it from growing, so it waits for the ys. */
static TfoTensorArrayGradV3Outputs gradient_array(TfoScope *s, const Backward *b, TfoOutput flow) {
  TfoOutputs ys = backward_ys(b);
  TfoOp **after = scope_alloc(s, ys.count + 1, sizeof(TfoOp *));
  size_t count = 0;
  for (size_t i = 0; after && i <= ys.count; i++) {
    TfoOp *op = i < ys.count ? ys.data[i].op : backward_dy(b, 0).op;
    if (op && op->graph == s->graph) after[count++] = op;
  }
  const char *source = scope_format(s, "gradients_%" PRIu64, backward_serial(b));
  /* An array of gradients cannot have one of its own, so the first array has another. */
  TfoOutput handle = b->x[0];
  if (op_is(handle.op, "TensorArrayGradV3")) {
    source = scope_format(s, "%s/%s", source, tfo_op_attr(handle.op, "source").string);
    handle = handle.op->inputs[0];
  }
  return tfo_tensor_array_grad_v3(s, handle, flow, source,
                                  .control_inputs = ((TfoOps){after, count}));
}

static void read_grad(TfoScope *s, const Backward *b) {
  TfoTensorArrayGradV3Outputs array = gradient_array(s, b, b->x[2]);
  b->dx[2] =
      tfo_tensor_array_write_v3(s, array.grad_handle, b->x[1], backward_dy(b, 0), array.flow_out);
}

static void gather_grad(TfoScope *s, const Backward *b) {
  TfoTensorArrayGradV3Outputs array = gradient_array(s, b, b->x[2]);
  b->dx[2] =
      tfo_tensor_array_scatter_v3(s, array.grad_handle, b->x[1], backward_dy(b, 0), array.flow_out);
}

static void concat_grad(TfoScope *s, const Backward *b) {
  TfoTensorArrayGradV3Outputs array = gradient_array(s, b, b->x[1]);
  b->dx[1] = tfo_tensor_array_split_v3(scope_unguarded(s), array.grad_handle, backward_dy(b, 0),
                                       b->y[1], array.flow_out);
}

/* Passes the flow, a write's last input, on; and gives the handle to read the gradient from. */
static TfoOutput begin_write_grad(TfoScope *s, const Backward *b) {
  b->dx[3] = backward_dy(b, 0);
  return gradient_array(s, b, b->dx[3]).grad_handle;
}

static TfoDType written_dtype(const Backward *b) { return tfo_op_attr(b->op, "T").dtype; }

static void write_grad(TfoScope *s, const Backward *b) {
  TfoOutput handle = begin_write_grad(s, b);
  if (b->wanted[2])
    b->dx[2] =
        tfo_tensor_array_read_v3(scope_unguarded(s), handle, b->x[1], b->dx[3], written_dtype(b));
}

static void scatter_grad(TfoScope *s, const Backward *b) {
  TfoOutput handle = begin_write_grad(s, b);
  TfoShape rows = tfo_output_shape(b->x[2]);
  TfoShape row = rows.rank > 0 ? (TfoShape){rows.dims + 1, rows.rank - 1} : TFO_UNKNOWN_SHAPE;
  if (b->wanted[2])
    b->dx[2] = tfo_tensor_array_gather_v3(scope_unguarded(s), handle, b->x[1], b->dx[3],
                                          written_dtype(b), .element_shape = row);
}

static void split_grad(TfoScope *s, const Backward *b) {
  TfoOutput handle = begin_write_grad(s, b);
  if (b->wanted[1])
    b->dx[1] =
        tfo_tensor_array_concat_v3(scope_unguarded(s), handle, b->dx[3], written_dtype(b)).value;
}

const RuleRow tensor_array_rules[] = {
    {"TensorArrayConcatV3", concat_grad},
    {"TensorArrayGatherV3", gather_grad},
    {"TensorArrayReadV3", read_grad},
    {"TensorArrayScatterV3", scatter_grad},
    {"TensorArraySplitV3", split_grad},
    {"TensorArrayWriteV3", write_grad},
    {NULL, NULL},
};
