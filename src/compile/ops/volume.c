/* Convolutions and pooling in three dimensions. The depth joins the batch, and the steps of two
 * dimensions do the rest. */
#include "compile/ops/window.h"

enum { DEPTH = 1, CHANNELS = 4, VOLUME_RANK = 5 };

typedef struct Box {
  WindowAxis depth;
  Window plane;
} Box;

/* An attr's number for an axis. An absent list is all ones. */
static int64_t entry(const Lowering *op, const char *attr, int axis) {
  TfoInts list = op_attr(op, attr).ints;
  if (list.count == 0) return 1;
  const int64_t *all = op_exactly(op, list, VOLUME_RANK);
  if (all[0] != 1 || all[CHANNELS] != 1)
    terms_refuse(op->terms, "its window moves across the batch or the channels");
  if (all[axis] < 1 || all[axis] > INT32_MAX)
    terms_refuse(op->terms, "a size of its window is out of range");
  return all[axis];
}

/* A pool has no filter, and its attr gives the taps. */
static Box box_over(const Lowering *op, Sizes volumes, const Term *filter) {
  if (op_attr_is(op, "data_format", "NCDHW")) terms_refuse(op->terms, "its channels come first");
  if (volumes.rank != VOLUME_RANK || (filter && filter->sizes.rank != VOLUME_RANK))
    terms_refuse(op->terms, "an input does not have five axes");
  WindowAxis axes[3];
  for (int i = 0; i < 3; i++) {
    axes[i] = (WindowAxis){.input = volumes.at[1 + i],
                           .taps = filter ? filter->sizes.at[i] : entry(op, "ksize", 1 + i),
                           .stride = entry(op, "strides", 1 + i),
                           .dilation = entry(op, "dilations", 1 + i)};
    axes[i] = window_axis(op, axes[i], i);
  }
  return (Box){axes[0], {axes[1], axes[2]}};
}

static Term *padded(Terms *terms, Term *x, int axis, int64_t first, int64_t last) {
  int64_t before[TERM_RANK] = {0}, after[TERM_RANK] = {0};
  before[axis] = first;
  after[axis] = last > 0 ? last : 0;
  return term_pad(terms, x, before, after, term_float(terms, 0));
}

/* An image for each depth of the result, whose channels are those of all its taps. */
static Term *stacked_taps(Terms *terms, Term *x, WindowAxis depth) {
  int64_t end = (depth.output - 1) * depth.stride + (depth.taps - 1) * depth.dilation + 1;
  x = padded(terms, x, DEPTH, depth.padding, end - depth.padding - x->sizes.at[DEPTH]);
  const int64_t *at = x->sizes.at;
  View view = {.axis = {0, DEPTH, 2, 3, DEPTH, CHANNELS},
               .step = {1, depth.stride, 1, 1, depth.dilation, 1}};
  x = term_view(terms, x, &view,
                SIZES(at[0], depth.output, at[2], at[3], depth.taps, at[CHANNELS]));
  return term_reshape(terms, x,
                      SIZES(at[0] * depth.output, at[2], at[3], depth.taps * at[CHANNELS]));
}

/* `weights` is [depth, y, x, channels, filters]. */
static Term *convolve_stacked(const Lowering *op, StepKind kind, Term *x, Term *weights, Box box) {
  Terms *terms = op->terms;
  const int64_t *at = weights->sizes.at;
  if (at[3] != x->sizes.at[CHANNELS]) terms_refuse(terms, "its sizes do not agree");
  ConvStep conv = {.filters = at[4], .groups = 1, .y = box.plane.y, .x = box.plane.x};
  weights = term_reshape(terms, term_move_axis(terms, weights, 0, 2),
                         SIZES(at[1], at[2], at[0] * at[3], at[4]));
  Term *y = conv_step(op, kind, stacked_taps(terms, x, box.depth), weights, conv);
  return term_reshape(
      terms, y,
      SIZES(x->sizes.at[0], box.depth.output, conv.y.output, conv.x.output, conv.filters));
}

static Term *convolution(const Lowering *op) {
  return convolve_stacked(op, STEP_CONV, op->x[0], op->x[1],
                          box_over(op, op->x[0]->sizes, op->x[1]));
}

/* In depth this is a plain convolution, of x with zeros between its planes, by the taps reversed.
 */
static Term *transposed_convolution(const Lowering *op) {
  Terms *terms = op->terms;
  Term *weights = op->x[1], *x = op->x[2];
  Box box = box_over(op, op_output_sizes(op, 0), weights);
  Sizes sizes = x->sizes;
  if (sizes.rank != VOLUME_RANK) terms_refuse(terms, "an input does not have five axes");
  WindowAxis depth = window_backwards(op, box.depth, sizes.at[DEPTH]);
  box.plane.y = window_backwards(op, box.plane.y, sizes.at[2]);
  box.plane.x = window_backwards(op, box.plane.x, sizes.at[3]);

  x = term_reshape(terms, x, sizes_with(terms, sizes, DEPTH + 1, 1));
  sizes.at[DEPTH] *= depth.stride;
  x = term_reshape(terms, padded(terms, x, DEPTH + 1, 0, depth.stride - 1), sizes);
  box.depth = depth;
  box.depth.stride = 1;
  box.depth.padding = (depth.taps - 1) * depth.dilation - depth.padding;
  weights = term_slice(terms, weights, 0, depth.taps - 1, depth.taps, -1);
  return convolve_stacked(op, STEP_TRANSPOSED_CONV, x, term_move_axis(terms, weights, 4, 3), box);
}

/* First each plane, and then the depth. The variant tells a mean. */
static Term *pool(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = op->x[0];
  Box box = box_over(op, x->sizes, NULL);
  const int64_t *at = x->sizes.at;
  int64_t height = box.plane.y.output, width = box.plane.x.output, places = height * width;
  x = term_reshape(terms, x, SIZES(at[0] * at[DEPTH], at[2], at[3], at[CHANNELS]));
  x = pool_step(terms, x, box.plane, op->variant, false);
  x = term_reshape(terms, x, SIZES(at[0], at[DEPTH], places, at[CHANNELS]));
  x = pool_step(terms, x, (Window){box.depth, {places, places, 1, 1, 1, 0}}, op->variant, false);
  return term_reshape(terms, x, SIZES(at[0], box.depth.output, height, width, at[CHANNELS]));
}

const OpRow volume_rows[] = {
    {"Conv3D", "xx", TAKES_FLOATS, convolution, 0},
    {"Conv3DBackpropInputV2", "vxx", TAKES_FLOATS, transposed_convolution, 0},
    {"MaxPool3D", "x", TAKES_FLOATS, pool, false},
    {"AvgPool3D", "x", TAKES_FLOATS, pool, true},
    {0},
};
