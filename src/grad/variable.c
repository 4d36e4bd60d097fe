/* Gradients of ops that hand on a value, or rows of a variable. */
#include "core/shape.h"
#include "grad/pass.h"

static void hand_on(TfoScope *s, const Backward *b) {
  (void)s;
  for (size_t i = 0; i < b->input_count; i++) backward_add(b, i, backward_gradient(b, i));
}

/* A variable whose shape is not fixed may get it in the run that gathers from it. */
static TfoScope *after_gather(TfoScope *s, const Backward *b) {
  bool is_fixed = shape_count(value_spec(s, b->x[0]).shape) >= 0;
  return is_fixed || b->op->graph != s->graph ? s
                                              : tfo_scope_with_control_inputs(s, TFO_OPS(b->op));
}

static TfoOutput part(TfoScope *s, TfoOutput vector, TfoOutput begin, int64_t size) {
  TfoOutput start = tfo_reshape(s, begin, tfo_i32s(s, TFO_INTS(1)));
  return tfo_slice(s, vector, start, tfo_i32s(s, TFO_INTS(size)));
}

/* dy as a list of slices, one for each of `indices`, where each index takes `depth` dimensions. */
static TfoOutput as_slices(TfoScope *s, const Backward *b, TfoOutput indices, int64_t depth) {
  TfoOutput count = tfo_shape(s, indices, .out_type = TFO_INT64);
  TfoOutput slice = part(s, value_shape(s, b->x[0], TFO_INT64), tfo_i32(s, (int32_t)depth), -1);
  TfoOutput shape = tfo_concat_v2(s, TFO_OUTPUTS(count, slice), tfo_i32(s, 0));
  return tfo_reshape(s, backward_dy(b, 0), shape);
}

static TfoOutput flatten(TfoScope *s, TfoOutput x) {
  return tfo_output_shape(x).rank == 1 ? x : tfo_reshape(s, x, tfo_i32s(s, TFO_INTS(-1)));
}

/* With the batch dimensions and the gathered one laid end to end, it is a plain gather. */
static TfoOutput batched_gather_grad(TfoScope *s, const Backward *b, int64_t batch_dims) {
  TfoOutput zero = tfo_i32(s, 0);
  TfoOutput one = tfo_i64(s, 1);
  TfoOutput shape = value_shape(s, b->x[0], TFO_INT64);
  TfoOutput batches = tfo_prod(s, part(s, shape, zero, batch_dims), zero);
  TfoOutput rows = tfo_gather(s, shape, tfo_i64(s, batch_dims));
  TfoOutput sizes = tfo_shape(s, b->x[1], .out_type = TFO_INT64);
  TfoOutput each = tfo_prod(s, part(s, sizes, tfo_i32(s, (int32_t)batch_dims), -1), zero);
  TfoOutput indices =
      tfo_reshape(s, tfo_cast(s, b->x[1], TFO_INT64), tfo_pack(s, TFO_OUTPUTS(batches, each)));
  TfoOutput starts = tfo_mul(s, tfo_range(s, tfo_i64(s, 0), batches, one), rows);
  indices = flatten(s, tfo_add_v2(s, indices, tfo_expand_dims(s, starts, one)));
  TfoOutput slices = as_slices(s, b, indices, batch_dims + 1);
  return tfo_reshape(s, tfo_unsorted_segment_sum(s, slices, indices, tfo_mul(s, batches, rows)),
                     shape);
}

static void resource_gather_grad(TfoScope *s, const Backward *b) {
  s = after_gather(s, b);
  int64_t batch_dims = tfo_op_attr(b->op, "batch_dims").i;
  int rank = tfo_output_shape(b->x[1]).rank;
  if (batch_dims < 0 && rank < 0) {
    scope_invalid(s, "a negative batch_dims needs indices of a known rank");
    return;
  }
  if (batch_dims < 0) batch_dims += rank;
  if (batch_dims > 0) {
    b->dx[0] = batched_gather_grad(s, b, batch_dims);
    return;
  }
  TfoOutput indices = flatten(s, b->x[1]);
  backward_rows(b, 0, rank == 1 ? tfo_identity(s, backward_dy(b, 0)) : as_slices(s, b, indices, 1),
                indices);
}

static void resource_gather_nd_grad(TfoScope *s, const Backward *b) {
  s = after_gather(s, b);
  TfoShape shape = tfo_output_shape(b->x[1]);
  if (shape.rank > 0 && shape.dims[shape.rank - 1] == 1) {
    TfoOutput indices = flatten(s, b->x[1]);
    backward_rows(b, 0, as_slices(s, b, indices, 1), indices);
    return;
  }
  TfoOutput sizes = value_shape(s, b->x[0], tfo_output_dtype(b->x[1]));
  b->dx[0] = tfo_scatter_nd(s, b->x[1], backward_dy(b, 0), sizes);
}

const RuleRow variable_rules[] = {
    {"Identity", hand_on},
    {"IdentityN", hand_on},
    {"ReadVariableOp", hand_on},
    {"ResourceGather", resource_gather_grad},
    {"ResourceGatherNd", resource_gather_nd_grad},
    {NULL, NULL},
};
