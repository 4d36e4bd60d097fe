/* Convolutions, pooling and patches. Steps take NHWC, so NCHW is a view on the way in and out. */
#include "compile/ops/window.h"

#include "compile/term/constant.h"
#include "compile/term/product.h"

static bool is_channels_first(const Lowering *op) { return op_attr_is(op, "data_format", "NCHW"); }

static Sizes as_nhwc(const Lowering *op, Sizes sizes) {
  if (sizes.rank != 4) terms_refuse(op->terms, "an input does not have four axes");
  return is_channels_first(op) ? SIZES(sizes.at[0], sizes.at[2], sizes.at[3], sizes.at[1]) : sizes;
}

static Term *images_in(const Lowering *op, Term *x) {
  as_nhwc(op, x->sizes);
  return is_channels_first(op) ? term_move_axis(op->terms, x, 1, 3) : x;
}

static Term *images_out(const Lowering *op, Term *y) {
  return is_channels_first(op) ? term_move_axis(op->terms, y, 3, 1) : y;
}

/* The two spatial numbers of a list of four, whose others must be 1. An absent list is all ones. */
static Sizes spatial(const Lowering *op, TfoInts list) {
  if (list.count == 0) return SIZES(1, 1);
  const int64_t *given = op_exactly(op, list, 4);
  Sizes all = as_nhwc(op, SIZES(given[0], given[1], given[2], given[3]));
  if (all.at[0] != 1 || all.at[3] != 1)
    terms_refuse(op->terms, "its window moves across the batch or the channels");
  if (all.at[1] < 1 || all.at[2] < 1 || all.at[1] > INT32_MAX || all.at[2] > INT32_MAX)
    terms_refuse(op->terms, "a size of its window is out of range");
  return SIZES(all.at[1], all.at[2]);
}

WindowAxis window_axis(const Lowering *op, WindowAxis axis, int which) {
  int64_t span = (axis.taps - 1) * axis.dilation + 1, padding = 0;
  if (op_attr_is(op, "padding", "SAME")) {
    padding = ((axis.input + axis.stride - 1) / axis.stride - 1) * axis.stride + span - axis.input;
    if (padding < 0) padding = 0;
    axis.padding = padding / 2;
  } else if (op_attr_is(op, "padding", "EXPLICIT")) {
    const int64_t *pair = op_exactly(op, op_attr(op, "explicit_paddings").ints, 8) +
                          2 * (which + (is_channels_first(op) ? 2 : 1));
    if (pair[0] < 0 || pair[1] < 0 || pair[0] > INT32_MAX || pair[1] > INT32_MAX)
      terms_refuse(op->terms, "its padding is negative or too large");
    axis.padding = pair[0];
    padding = pair[0] + pair[1];
  }
  if (axis.input + padding < span) terms_refuse(op->terms, "its window is larger than its input");
  axis.output = (axis.input + padding - span) / axis.stride + 1;
  return axis;
}

/* How a window of taps[2] moves over NHWC images. */
static Window window_over(const Lowering *op, Sizes images, const int64_t *taps, TfoInts strides,
                          const char *dilations) {
  Sizes stride = spatial(op, strides), dilation = spatial(op, op_attr(op, dilations).ints);
  WindowAxis axes[2];
  for (int i = 0; i < 2; i++) {
    axes[i] = (WindowAxis){.input = images.at[1 + i],
                           .taps = taps[i],
                           .stride = stride.at[i],
                           .dilation = dilation.at[i]};
    axes[i] = window_axis(op, axes[i], i);
  }
  return (Window){axes[0], axes[1]};
}

/* If the images were only padded with zeros, makes that the window's own padding, and gives them as
 * they were before. */
static Term *unpadded(Term *x, Window *window) {
  if (x->kind != TERM_PAD || x->args[1]->value != 0) return x;
  Sizes before = x->args[0]->sizes;
  if (before.at[0] != x->sizes.at[0] || before.at[3] != x->sizes.at[3]) return x;
  window->y.input = before.at[1];
  window->x.input = before.at[2];
  window->y.padding += x->view->start[1];
  window->x.padding += x->view->start[2];
  return x->args[0];
}

/* The layout of step.h, for weights[depth, filters] that are not known until the plan runs. */
static Term *packed_at_run_time(Terms *terms, Term *weights, int64_t groups) {
  int64_t columns = sizes_last(weights->sizes) / groups;
  int64_t depth = term_count(weights) / (groups * columns);
  int64_t panels = columns / PANEL_COLUMNS, rest = columns % PANEL_COLUMNS;
  weights = term_reshape(terms, weights, SIZES(depth, groups, columns));
  Term *whole = term_slice(terms, weights, 2, 0, columns - rest, 1);
  whole = term_reshape(terms, whole, SIZES(depth, groups, panels, PANEL_COLUMNS));
  Term *last = term_slice(terms, weights, 2, columns - rest, rest, 1);
  Term *parts[] = {
      term_reshape(terms, term_move_axis(terms, whole, 0, 2),
                   SIZES(groups, depth * (columns - rest))),
      term_reshape(terms, term_move_axis(terms, last, 0, 1), SIZES(groups, depth * rest))};
  return term_concat(terms, parts, 2, 1);
}

Term *conv_step(const Lowering *op, StepKind kind, Term *x, Term *weights, ConvStep conv) {
  ConstantElements elements;
  if (kind != STEP_DEPTHWISE && !term_elements(weights, &elements))
    weights = packed_at_run_time(op->terms, weights, conv.groups);
  conv.images = x->sizes.at[0];
  conv.channels = x->sizes.at[3];
  Sizes sizes = SIZES(conv.images, conv.y.output, conv.x.output, conv.filters);
  Term *term = term_step(op->terms, kind, sizes, x);
  term->args[AT_WEIGHTS] = weights;
  term->step->step.conv = conv;
  return images_out(op, term);
}

static bool is_pointwise(WindowAxis axis) {
  return axis.taps == 1 && axis.padding == 0 && axis.output == axis.input && axis.stride == 1;
}

/* The variant tells a depthwise op, whose filter is [y, x, channels, multiplier]. */
static Term *convolution(const Lowering *op) {
  Term *x = images_in(op, op->x[0]), *weights = op->x[1];
  Sizes filter = weights->sizes;
  int64_t channels = x->sizes.at[3];
  if (filter.rank != 4 || channels % filter.at[2] != 0 || (op->variant && channels != filter.at[2]))
    terms_refuse(op->terms, "its sizes do not agree");
  ConvStep conv = {.filters = op->variant ? channels * filter.at[3] : filter.at[3],
                   .groups = op->variant ? channels : channels / filter.at[2]};
  if (conv.filters % conv.groups != 0) terms_refuse(op->terms, "its sizes do not agree");

  Window window = window_over(op, x->sizes, filter.at, op_attr(op, "strides").ints, "dilations");
  x = unpadded(x, &window);
  if (conv.groups == 1 && is_pointwise(window.y) && is_pointwise(window.x)) {
    weights = term_reshape(op->terms, weights, SIZES(channels, conv.filters));
    return images_out(op, term_dense(op->terms, x, weights));
  }
  conv.y = window.y;
  conv.x = window.x;
  bool is_depthwise = conv.groups == channels && channels > 1;
  return conv_step(op, is_depthwise ? STEP_DEPTHWISE : STEP_CONV, x, weights, conv);
}

WindowAxis window_backwards(const Lowering *op, WindowAxis axis, int64_t given) {
  if (axis.output != given) terms_refuse(op->terms, "its sizes do not agree");
  axis.output = axis.input;
  axis.input = given;
  return axis;
}

/* The op is the gradient of a convolution from its result to its input. */
static Term *transposed_convolution(const Lowering *op) {
  Term *x = images_in(op, op->x[2]), *weights = op->x[1];
  Sizes sizes = as_nhwc(op, op_output_sizes(op, 0)), filter = weights->sizes;
  if (filter.rank != 4 || filter.at[2] != sizes.at[3] || filter.at[3] != x->sizes.at[3])
    terms_refuse(op->terms, "it has groups, or its sizes do not agree");
  Window window = window_over(op, sizes, filter.at, op_attr(op, "strides").ints, "dilations");
  ConvStep conv = {.filters = sizes.at[3],
                   .groups = 1,
                   .y = window_backwards(op, window.y, x->sizes.at[1]),
                   .x = window_backwards(op, window.x, x->sizes.at[2])};
  return conv_step(op, STEP_TRANSPOSED_CONV, x, term_move_axis(op->terms, weights, 3, 2), conv);
}

Term *pool_step(Terms *terms, Term *x, Window window, bool is_mean, bool pads_zeros) {
  Sizes sizes = SIZES(x->sizes.at[0], window.y.output, window.x.output, x->sizes.at[3]);
  Term *term = term_step(terms, STEP_POOL, sizes, x);
  term->step->step.pool =
      (PoolStep){sizes.at[0], sizes.at[3], is_mean, pads_zeros, window.y, window.x};
  return term;
}

/* The variant tells a mean. MaxPoolV2 has inputs where the others have attrs. */
static Term *pool(const Lowering *op) {
  bool has_attrs = op->node->input_count == 1;
  Term *x = images_in(op, op->x[0]);
  Sizes taps = spatial(op, has_attrs ? op_attr(op, "ksize").ints : op_ints(op, 1));
  TfoInts strides = has_attrs ? op_attr(op, "strides").ints : op_ints(op, 2);
  Window window = window_over(op, x->sizes, taps.at, strides, "dilations");
  Term *source = op_attr_is(op, "padding", "VALID") ? unpadded(x, &window) : x;
  return images_out(op, pool_step(op->terms, source, window, op->variant, source != x));
}

/* The sum of squares over neighbouring channels is a pooling, of an image whose width they are. */
static Term *local_response_norm(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = images_in(op, op->x[0]);
  int64_t channels = x->sizes.at[3], radius = op_attr(op, "depth_radius").i;
  if (radius < 0) terms_refuse(terms, "its radius is negative");
  if (radius > channels) radius = channels;
  Term *squares = term_multiply(terms, x, x);
  squares = term_reshape(terms, squares, SIZES(term_count(x) / channels, 1, channels, 1));
  Window window = {{1, 1, 1, 1, 1, 0}, {channels, channels, 2 * radius + 1, 1, 1, radius}};
  Term *mean = term_reshape(terms, pool_step(terms, squares, window, true, true), x->sizes);
  Term *alpha = term_float(terms, (double)op_attr(op, "alpha").f * (double)window.x.taps);
  Term *base =
      term_add(terms, term_multiply(terms, mean, alpha), term_float(terms, op_attr(op, "bias").f));
  return term_multiply(
      terms, x, term_binary(terms, MAP_POWER, base, term_float(terms, -op_attr(op, "beta").f)));
}

/* One view, in which the patches and their taps both move along the padded image's axes. */
static Term *patches(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = images_in(op, op->x[0]);
  Sizes taps = spatial(op, op_attr(op, "ksizes").ints);
  Window window = window_over(op, x->sizes, taps.at, op_attr(op, "strides").ints, "rates");
  const WindowAxis axes[] = {window.y, window.x};
  int64_t before[TERM_RANK] = {0}, after[TERM_RANK] = {0};
  for (int i = 0; i < 2; i++) {
    int64_t end = (axes[i].output - 1) * axes[i].stride + (axes[i].taps - 1) * axes[i].dilation + 1;
    before[i + 1] = axes[i].padding;
    if (end > axes[i].padding + axes[i].input) after[i + 1] = end - axes[i].padding - axes[i].input;
  }
  x = term_pad(terms, x, before, after, term_number(terms, x->type, 0));
  View view = {
      .axis = {0, 1, 2, 1, 2, 3},
      .step = {1, window.y.stride, window.x.stride, window.y.dilation, window.x.dilation, 1}};
  Sizes sizes = SIZES(x->sizes.at[0], window.y.output, window.x.output, taps.at[0], taps.at[1],
                      x->sizes.at[3]);
  return term_reshape(terms, term_view(terms, x, &view, sizes), op_output_sizes(op, 0));
}

const OpRow window_rows[] = {
    {"Conv2D", "xx", TAKES_FLOATS, convolution, false},
    {"DepthwiseConv2dNative", "xx", TAKES_FLOATS, convolution, true},
    {"Conv2DBackpropInput", "vxx", TAKES_FLOATS, transposed_convolution, 0},
    {"MaxPool", "x", TAKES_FLOATS, pool, false},
    {"MaxPoolV2", "xvv", TAKES_FLOATS, pool, false},
    {"AvgPool", "x", TAKES_FLOATS, pool, true},
    {"LRN", "x", TAKES_FLOATS, local_response_norm, 0},
    {"ExtractImagePatches", "x", TAKES_ANY, patches, 0},
    {0},
};
