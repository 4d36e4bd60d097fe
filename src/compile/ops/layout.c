/* Ops that reshape, reorder, cut, join, pad or repeat a tensor, and those that tell its shape. */
#include "compile/ops/op.h"

static Term *reshape(const Lowering *op) {
  return term_reshape(op->terms, op->x[0], op_output_sizes(op, 0));
}

static Term *broadcast(const Lowering *op) {
  return term_broadcast(op->terms, op->x[0], op_output_sizes(op, 0));
}

static Term *fill(const Lowering *op) {
  if (term_count(op->x[1]) != 1) terms_refuse(op->terms, "its value is no scalar");
  Term *value = term_reshape(op->terms, op->x[1], (Sizes){0});
  return term_broadcast(op->terms, value, op_output_sizes(op, 0));
}

static Term *fill_like(const Lowering *op) {
  Term *value = term_number(op->terms, op_output_type(op, 0), op->variant);
  return term_broadcast(op->terms, value, op_output_sizes(op, 0));
}

static Term *transpose(const Lowering *op) {
  return term_transpose(op->terms, op->x[0], op_axes(op, 1));
}

static Term *slice(const Lowering *op) {
  int rank = op->x[0]->sizes.rank;
  View view = view_of_all(rank);
  memcpy(view.start, op_exactly(op, op_ints(op, 1), rank), rank * sizeof(int64_t));
  return term_view(op->terms, op->x[0], &view, op_output_sizes(op, 0));
}

/* A bound of a Python slice, as the first position to read or the first not to read. */
static int64_t slice_bound(int64_t bound, int64_t size, int64_t step) {
  if (bound < 0) bound += size;
  int64_t lowest = step > 0 ? 0 : -1, highest = step > 0 ? size : size - 1;
  return bound < lowest ? lowest : bound > highest ? highest : bound;
}

/* Only the starts and steps are worked out here: the sizes are the engine's. */
static Term *strided_slice(const Lowering *op) {
  Sizes from = op->x[0]->sizes, sizes = op_output_sizes(op, 0);
  TfoInts begins = op_ints(op, 1);
  const int64_t *steps = op_exactly(op, op_ints(op, 3), begins.count);
  int64_t is_open = op_attr(op, "begin_mask").i, is_ellipsis = op_attr(op, "ellipsis_mask").i;
  int64_t is_new = op_attr(op, "new_axis_mask").i, is_item = op_attr(op, "shrink_axis_mask").i;
  if (begins.count > 32) terms_refuse(op->terms, "it has more than 32 indices");
  int skipped = from.rank;
  for (size_t i = 0; i < begins.count; i++) skipped -= !((is_new | is_ellipsis) >> i & 1);

  View view = view_of_all(sizes.rank);
  int axis = 0, source = 0;
  for (size_t i = 0; i < begins.count; i++) {
    int takes = is_ellipsis >> i & 1 ? skipped : is_new >> i & 1 ? 0 : 1;
    int gives = is_ellipsis >> i & 1 ? skipped : is_new >> i & 1 ? 1 : !(is_item >> i & 1);
    if (takes < 0 || source + takes > from.rank || axis + gives > sizes.rank || steps[i] == 0)
      terms_refuse(op->terms, "its indices do not fit its input");
    int64_t begin = begins.data[i], size = takes ? from.at[source] : 0;
    if (is_ellipsis >> i & 1) {
      for (int k = 0; k < skipped; k++) view.axis[axis + k] = source + k;
    } else if (!takes) {
      view.axis[axis] = REPEATED;
    } else if (!gives) {
      view.start[source] = begin < 0 ? begin + size : begin;
    } else {
      if (is_open >> i & 1) begin = steps[i] > 0 ? 0 : size;
      view.start[source] = slice_bound(begin, size, steps[i]);
      view.axis[axis] = source;
      view.step[axis] = steps[i];
    }
    axis += gives;
    source += takes;
  }
  if (sizes.rank - axis != from.rank - source)
    terms_refuse(op->terms, "its indices do not fit its input");
  while (axis < sizes.rank) view.axis[axis++] = source++;
  return term_view(op->terms, op->x[0], &view, sizes);
}

/* The variant is the position of the input to split. The axis is the first or the last input. */
static Term *split(const Lowering *op) {
  Term *x = op->x[op->variant];
  int axis = terms_axis(op->terms, op_int(op, op->variant ? 0 : 2), x->sizes.rank);
  int64_t start = 0;
  for (int i = 0; i < op->node->output_count; i++) {
    int64_t count = op_output_sizes(op, i).at[axis];
    op->y[i] = term_slice(op->terms, x, axis, start, count, 1);
    start += count;
  }
  if (start != x->sizes.at[axis]) terms_refuse(op->terms, "its sizes do not agree");
  return op->y[0];
}

static Term *unpack(const Lowering *op) {
  int axis = terms_axis(op->terms, op_attr(op, "axis").i, op->x[0]->sizes.rank);
  for (int i = 0; i < op->node->output_count; i++)
    op->y[i] = term_item(op->terms, op->x[0], axis, i);
  return op->y[0];
}

static Term *pack(const Lowering *op) {
  int axis = terms_axis(op->terms, op_attr(op, "axis").i, op->x[0]->sizes.rank + 1);
  Sizes sizes = sizes_with(op->terms, op->x[0]->sizes, axis, 1);
  for (int i = 0; i < op->node->input_count; i++)
    op->x[i] = term_reshape(op->terms, op->x[i], sizes);
  return term_concat(op->terms, op->x, op->node->input_count, axis);
}

/* The variant is the position of the first part. */
static Term *concat(const Lowering *op) {
  int count = op->node->input_count - 1;
  Term **parts = op->x + op->variant;
  int axis = terms_axis(op->terms, op_int(op, op->variant ? 0 : count), parts[0]->sizes.rank);
  return term_concat(op->terms, parts, count, axis);
}

static Term *reverse(const Lowering *op) {
  Term *x = op->x[0];
  Sizes axes = op_axes(op, 1);
  for (int i = 0; i < axes.rank; i++) {
    int axis = terms_axis(op->terms, axes.at[i], x->sizes.rank);
    x = term_slice(op->terms, x, axis, x->sizes.at[axis] - 1, x->sizes.at[axis], -1);
  }
  return x;
}

static Term *roll(const Lowering *op) {
  Term *x = op->x[0];
  Sizes axes = op_axes(op, 2);
  const int64_t *shifts = op_exactly(op, op_ints(op, 1), axes.rank);
  for (int i = 0; i < axes.rank; i++) {
    int axis = terms_axis(op->terms, axes.at[i], x->sizes.rank);
    int64_t size = x->sizes.at[axis], shift = (shifts[i] % size + size) % size;
    Term *parts[] = {term_slice(op->terms, x, axis, size - shift, shift, 1),
                     term_slice(op->terms, x, axis, 0, size - shift, 1)};
    x = term_concat(op->terms, parts, 2, axis);
  }
  return x;
}

static Term *tile(const Lowering *op) {
  Sizes from = op->x[0]->sizes, sizes = {0};
  const int64_t *times = op_exactly(op, op_ints(op, 1), from.rank);
  View view = view_of_all(TERM_RANK);
  for (int axis = 0; axis < from.rank; axis++) {
    if (times[axis] != 1) {
      sizes = sizes_with(op->terms, sizes, sizes.rank, times[axis]);
      view.axis[sizes.rank - 1] = REPEATED;
    }
    if (from.at[axis] != 1) {
      sizes = sizes_with(op->terms, sizes, sizes.rank, from.at[axis]);
      view.axis[sizes.rank - 1] = axis;
    }
  }
  Term *repeated = term_view(op->terms, op->x[0], &view, sizes);
  return term_reshape(op->terms, repeated, op_output_sizes(op, 0));
}

/* Pads with any scalar: where that is not known, the padding is a choice at each position. */
static Term *pad(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = op->x[0], *zero = term_number(terms, x->type, 0);
  const int64_t *pairs = op_exactly(op, op_ints(op, 1), 2 * x->sizes.rank);
  int64_t before[TERM_RANK] = {0}, after[TERM_RANK] = {0};
  for (int axis = 0; axis < x->sizes.rank; axis++) {
    before[axis] = pairs[2 * axis];
    after[axis] = pairs[2 * axis + 1];
  }
  Term *filling = op->node->input_count > 2 ? op->x[2] : zero;
  if (filling->kind == TERM_FILLED) return term_pad(terms, x, before, after, filling);
  Term *inside = term_broadcast(terms, term_number(terms, ELEMENT_BOOL, 1), x->sizes);
  inside = term_pad(terms, inside, before, after, term_number(terms, ELEMENT_BOOL, 0));
  return term_select(terms, inside, term_pad(terms, x, before, after, zero), filling);
}

static Term *mirror_pad(const Lowering *op) {
  Term *x = op->x[0];
  const int64_t *pairs = op_exactly(op, op_ints(op, 1), 2 * x->sizes.rank);
  int edge = op_attr_is(op, "mode", "REFLECT"); /* which is then not repeated */
  for (int axis = 0; axis < x->sizes.rank; axis++) {
    int64_t before = pairs[2 * axis], after = pairs[2 * axis + 1], size = x->sizes.at[axis];
    Term *parts[] = {term_slice(op->terms, x, axis, before - 1 + edge, before, -1), x,
                     term_slice(op->terms, x, axis, size - 1 - edge, after, -1)};
    x = term_concat(op->terms, parts, 3, axis);
  }
  return x;
}

/* A shape gets here only if it follows the batch size, so each size is a number of its own. */
static Term *shapes(const Lowering *op) {
  for (int i = 0; i < op->node->output_count; i++) {
    Sizes sizes = lowering_sizes(op->terms, op->node->inputs[i]);
    if (sizes.rank == 0) continue;
    Term *parts[TERM_RANK];
    for (int axis = 0; axis < sizes.rank; axis++) {
      parts[axis] = term_integer(op->terms, op_output_type(op, i), sizes.at[axis]);
      parts[axis] = term_reshape(op->terms, parts[axis], SIZES(1));
    }
    op->y[i] = term_concat(op->terms, parts, sizes.rank, 0);
  }
  return op->y[0];
}

static Term *size(const Lowering *op) {
  Sizes sizes = lowering_sizes(op->terms, op->node->inputs[0]);
  return term_integer(op->terms, op_output_type(op, 0), sizes_count(sizes));
}

const OpRow layout_rows[] = {
    {"Identity", "x", TAKES_ANY, reshape, 0},
    {"Snapshot", "x", TAKES_ANY, reshape, 0},
    {"StopGradient", "x", TAKES_ANY, reshape, 0},
    {"EnsureShape", "x", TAKES_ANY, reshape, 0},
    {"Reshape", "xv", TAKES_ANY, reshape, 0},
    {"Squeeze", "x", TAKES_ANY, reshape, 0},
    {"ExpandDims", "xv", TAKES_ANY, reshape, 0},
    {"BroadcastTo", "xv", TAKES_ANY, broadcast, 0},
    {"Fill", "vx", TAKES_ANY, fill, 0},
    {"ZerosLike", "-", TAKES_ANY, fill_like, 0},
    {"OnesLike", "-", TAKES_ANY, fill_like, 1},
    {"Transpose", "xv", TAKES_ANY, transpose, 0},
    {"ConjugateTranspose", "xv", TAKES_ANY, transpose, 0},
    {"Slice", "xvv", TAKES_ANY, slice, 0},
    {"StridedSlice", "xvvv", TAKES_ANY, strided_slice, 0},
    {"Split", "vx", TAKES_ANY, split, 1},
    {"SplitV", "xvv", TAKES_ANY, split, 0},
    {"Unpack", "x", TAKES_ANY, unpack, 0},
    {"Pack", "x*", TAKES_ANY, pack, 0},
    {"Concat", "vx*", TAKES_ANY, concat, 1},
    {"ConcatV2", "x*v", TAKES_ANY, concat, 0},
    {"ReverseV2", "xv", TAKES_ANY, reverse, 0},
    {"Roll", "xvv", TAKES_ANY, roll, 0},
    {"Tile", "xv", TAKES_ANY, tile, 0},
    {"Pad", "xv", TAKES_ANY, pad, 0},
    {"PadV2", "xvx", TAKES_ANY, pad, 0},
    {"MirrorPad", "xv", TAKES_ANY, mirror_pad, 0},
    {"Shape", "-", TAKES_ANY, shapes, 0},
    {"ShapeN", "-", TAKES_ANY, shapes, 0},
    {"Size", "-", TAKES_ANY, size, 0},
    {0},
};
