/* Ops that reshape, reorder, join, cut, pad or repeat a tensor. */
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

static void reshape_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = shaped_like(s, b->dy[0], b->x[0]);
}

/* The op's own type undoes it, or is its own adjoint. */
static void self_adjoint_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, tfo_op_type(b->op), b->dy[0], b->x[1]);
}

static TfoOutput inverse_order(TfoScope *s, TfoOutput order) {
  KnownInts known = known_ints(order);
  int64_t inverse[TFO_MAX_RANK] = {0};
  int count = known.count, placed = 0;
  for (; placed < count && known.at[placed] >= -count && known.at[placed] < count; placed++) {
    inverse[(known.at[placed] + count) % count] = placed;
  }
  if (placed == count) return tfo_i32s(s, (TfoInts){inverse, (size_t)count});
  return tfo_invert_permutation(s, from_front(s, order, tfo_size(s, order)));
}

static void transpose_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, tfo_op_type(b->op), b->dy[0], inverse_order(s, b->x[1]));
}

static void roll_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_roll(s, b->dy[0], tfo_neg(s, b->x[1]), b->x[2]);
}

/* The size of each part along an axis, as a vector. */
static TfoOutput part_sizes(TfoScope *s, TfoOutputs parts, TfoOutput axis) {
  int64_t *known = scope_alloc(s, parts.count, sizeof *known);
  TfoOutput *sizes = scope_alloc(s, parts.count, sizeof *sizes);
  if (!known || !sizes) return FAILED_OUTPUT;
  KnownInts known_axis = known_ints(axis);
  size_t unknown = 0;
  for (size_t i = 0; i < parts.count; i++) {
    known[i] = known_axis.count == 1 ? known_dim(parts.data[i], known_axis.at[0]) : -1;
    unknown += known[i] < 0;
  }
  /* SplitV can work out one size. */
  if (unknown <= 1) return tfo_i64s(s, (TfoInts){known, parts.count});
  TfoOutput place = from_front(s, axis, rank_of(s, parts.data[0]));
  for (size_t i = 0; i < parts.count; i++) {
    sizes[i] = tfo_gather(s, shape_as(s, parts.data[i], TFO_INT64), place);
  }
  return tfo_pack(s, ((TfoOutputs){sizes, parts.count}));
}

static void split_among_inputs(TfoScope *s, const Backward *b, size_t first, TfoOutput axis) {
  TfoOutputs parts = {b->x + first, b->input_count - 1};
  TfoOutputs pieces = tfo_split_v(s, b->dy[0], part_sizes(s, parts, axis),
                                  as_dtype(s, axis, TFO_INT32), (int64_t)parts.count);
  for (size_t i = 0; i < pieces.count; i++) b->dx[first + i] = pieces.data[i];
}

static void concat_grad(TfoScope *s, const Backward *b) { split_among_inputs(s, b, 1, b->x[0]); }

static void concat_v2_grad(TfoScope *s, const Backward *b) {
  split_among_inputs(s, b, 0, b->x[b->input_count - 1]);
}

static TfoOutput join_outputs(TfoScope *s, const Backward *b, TfoOutput axis) {
  return end_to_end(s, (TfoOutputs){b->dy, b->output_count}, axis);
}

static void split_grad(TfoScope *s, const Backward *b) { b->dx[1] = join_outputs(s, b, b->x[0]); }
static void split_v_grad(TfoScope *s, const Backward *b) { b->dx[0] = join_outputs(s, b, b->x[2]); }

static void pack_grad(TfoScope *s, const Backward *b) {
  TfoOutputs pieces =
      tfo_unpack(s, b->dy[0], (int64_t)b->input_count, .axis = tfo_op_attr(b->op, "axis").i);
  for (size_t i = 0; i < pieces.count; i++) b->dx[i] = pieces.data[i];
}

static void unpack_grad(TfoScope *s, const Backward *b) {
  b->dx[0] =
      tfo_pack(s, ((TfoOutputs){b->dy, b->output_count}), .axis = tfo_op_attr(b->op, "axis").i);
}

static void slice_grad(TfoScope *s, const Backward *b) {
  TfoOutput before = as_dtype(s, b->x[1], TFO_INT32);
  TfoOutput after = minus(s, minus(s, shape_of(s, b->x[0]), shape_of(s, b->y[0])), before);
  b->dx[0] = tfo_pad(s, b->dy[0], tfo_pack(s, TFO_OUTPUTS(before, after), .axis = 1));
}

static void strided_slice_grad(TfoScope *s, const Backward *b) {
  TfoOutput shape = shape_as(s, b->x[0], tfo_output_dtype(b->x[1]));
  b->dx[0] = sibling(s, b, "StridedSliceGrad", shape, b->x[1], b->x[2], b->x[3], b->dy[0]);
}

static TfoOutput same_slice(TfoScope *s, const Backward *b) {
  return sibling(s, b, "StridedSlice", b->dy[0], b->x[1], b->x[2], b->x[3]);
}

static void strided_slice_grad_grad(TfoScope *s, const Backward *b) { b->dx[4] = same_slice(s, b); }

static void tensor_strided_slice_update_grad(TfoScope *s, const Backward *b) {
  TfoOutput slice = same_slice(s, b);
  b->dx[4] = unbroadcast(s, slice, b->x[4], slice);
  if (!b->wanted[0]) return;
  b->dx[0] = sibling(s, b, "TensorStridedSliceUpdate", b->dy[0], b->x[1], b->x[2], b->x[3],
                     tfo_zeros_like(s, slice));
}

static void pad_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], before = tfo_at(tfo_unpack(s, b->x[1], 2, .axis = 1), 0);
  b->dx[0] = tfo_slice(s, b->dy[0], before, shape_as(s, x, tfo_output_dtype(before)));
  if (b->input_count < 3 || !b->wanted[2]) return;
  TfoOutput border = tfo_pad_v2(s, tfo_zeros_like(s, x), b->x[1], number(s, x, 1));
  b->dx[2] = sum_of_all(s, times(s, b->dy[0], border));
}

static void mirror_pad_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "MirrorPadGrad", b->dy[0], b->x[1]);
}

static void mirror_pad_grad_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "MirrorPad", b->dy[0], b->x[1]);
}

/* Each axis is split into its copies and its own size, and the copies are summed. */
static void tile_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], copies = as_dtype(s, b->x[1], TFO_INT32);
  TfoOutput sizes = flattened(s, tfo_pack(s, TFO_OUTPUTS(copies, shape_of(s, x)), .axis = 1));
  TfoOutput even_axes = scaled(s, 2, counting(s, rank_of(s, x)));
  b->dx[0] = sum_over(s, tfo_reshape(s, b->dy[0], sizes), even_axes, false);
}

static void broadcast_to_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = unbroadcast(s, b->dy[0], b->x[0], b->y[0]);
}

static void fill_grad(TfoScope *s, const Backward *b) { b->dx[1] = sum_of_all(s, b->dy[0]); }

static void depth_to_space_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "SpaceToDepth", b->dy[0]);
}

static void space_to_depth_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "DepthToSpace", b->dy[0]);
}

static void batch_to_space_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "SpaceToBatch", b->dy[0], b->x[1]);
}

static void space_to_batch_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "BatchToSpace", b->dy[0], b->x[1]);
}

static void batch_to_space_nd_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_space_to_batch_nd(s, b->dy[0], b->x[1], b->x[2]);
}

static void space_to_batch_nd_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_batch_to_space_nd(s, b->dy[0], b->x[1], b->x[2]);
}

static void check_numerics_grad(TfoScope *s, const Backward *b) {
  const char *message = scope_format(s, "gradient of: %s", tfo_op_attr(b->op, "message").string);
  TfoOp *check = tfo_op_build(s, tfo_op_type(b->op), TFO_OUTPUT_LISTS({b->dy, 1}),
                              .attrs = TFO_ATTRS({"message", TFO_ATTR_STRING, .string = message}));
  b->dx[0] = (TfoOutput){check, 0};
}

static void prevent_gradient_grad(TfoScope *s, const Backward *b) {
  scope_invalid(s, "a gradient is forbidden here: %s", tfo_op_attr(b->op, "message").string);
}

static void lin_space_grad(TfoScope *s, const Backward *b) {
  TfoOutput dy = b->dy[0], shares = tfo_lin_space(s, number(s, dy, 0), number(s, dy, 1), b->x[2]);
  b->dx[0] = sum_of_all(s, times(s, dy, one_minus(s, shares)));
  b->dx[1] = sum_of_all(s, times(s, dy, shares));
}

const RuleRow layout_rules[] = {
    {"BatchToSpace", batch_to_space_grad},
    {"BatchToSpaceND", batch_to_space_nd_grad},
    {"BroadcastTo", broadcast_to_grad},
    {"CheckNumerics", check_numerics_grad},
    {"CheckNumericsV2", check_numerics_grad},
    {"Concat", concat_grad},
    {"ConcatV2", concat_v2_grad},
    {"ConjugateTranspose", transpose_grad},
    {"Copy", pass_through},
    {"CopyHost", pass_through},
    {"DebugGradientIdentity", pass_through},
    {"DebugGradientRefIdentity", pass_through},
    {"DebugIdentity", pass_through},
    {"DebugIdentityV2", pass_through},
    {"DebugIdentityV3", pass_through},
    {"DeepCopy", pass_through},
    {"DepthToSpace", depth_to_space_grad},
    {"EnsureShape", pass_through},
    {"ExpandDims", reshape_grad},
    {"Fill", fill_grad},
    {"GuaranteeConst", pass_through},
    {"LinSpace", lin_space_grad},
    {"MirrorPad", mirror_pad_grad},
    {"MirrorPadGrad", mirror_pad_grad_grad},
    {"Pack", pack_grad},
    {"Pad", pad_grad},
    {"PadV2", pad_grad},
    {"PlaceholderWithDefault", pass_through},
    {"PreventGradient", prevent_gradient_grad},
    {"Print", pass_through},
    {"RefIdentity", pass_through},
    {"Reshape", reshape_grad},
    {"Reverse", self_adjoint_grad},
    {"ReverseSequence", self_adjoint_grad},
    {"ReverseV2", self_adjoint_grad},
    {"Roll", roll_grad},
    {"Slice", slice_grad},
    {"Snapshot", pass_through},
    {"SpaceToBatch", space_to_batch_grad},
    {"SpaceToBatchND", space_to_batch_nd_grad},
    {"SpaceToDepth", space_to_depth_grad},
    {"Split", split_grad},
    {"SplitV", split_v_grad},
    {"Squeeze", reshape_grad},
    {"StridedSlice", strided_slice_grad},
    {"StridedSliceGrad", strided_slice_grad_grad},
    {"TensorStridedSliceUpdate", tensor_strided_slice_update_grad},
    {"Tile", tile_grad},
    {"Transpose", transpose_grad},
    {"Unpack", unpack_grad},
    {"XlaSharding", pass_through},
    {NULL, NULL},
};
