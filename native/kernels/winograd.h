/* 3 x 3 convolutions in Winograd's form F(4 x 4, 3 x 3).
 *
 * A patch of 6 x 6 inputs and the taps are evaluated as polynomials at 6 points each way, where the
 * convolution is 36 matrix products. Their results are interpolated to 4 x 4 outputs. The points
 * are 0, +-a, +-b and infinity, with a^2 = 1 / 2 and b^2 = 2, which round less than integers do. */
#ifndef NATIVE_KERNELS_WINOGRAD_H
#define NATIVE_KERNELS_WINOGRAD_H

#include "native/kernels/window.h"

#define POINT_A 0.707106781F
#define POINT_B 1.41421356F

enum { WINOGRAD_WIDTH = TILE_PANELS > 1 ? WINOGRAD_FILTERS : PANEL_COLUMNS };

SPECIALIZED Vector plus_times(Vector sum, float factor, Vector value) {
  return multiply_add(splat(factor), value, sum);
}

SPECIALIZED void evaluate_taps(Vector g0, Vector g1, Vector g2, Vector *at) {
  Vector even_a = plus_times(g0, 0.5F, g2), even_b = plus_times(g0, 2, g2);
  at[0] = g0;
  at[1] = plus_times(even_a, POINT_A, g1);
  at[2] = plus_times(even_a, -POINT_A, g1);
  at[3] = plus_times(even_b, POINT_B, g1);
  at[4] = plus_times(even_b, -POINT_B, g1);
  at[5] = g2;
}

/* The factors for point p are the coefficients of x (x^2 - a^2) (x^2 - b^2) / (x - p). */
SPECIALIZED void evaluate_inputs(const Vector *d, Vector *at) {
  Vector even_a = plus_times(d[4], -2, d[2]), odd_a = plus_times(d[3], -2, d[1]);
  Vector even_b = plus_times(d[4], -0.5F, d[2]), odd_b = plus_times(d[3], -0.5F, d[1]);
  at[0] = plus_times(d[0] + d[4], -2.5F, d[2]);
  at[1] = plus_times(even_a, POINT_A, odd_a);
  at[2] = plus_times(even_a, -POINT_A, odd_a);
  at[3] = plus_times(even_b, POINT_B, odd_b);
  at[4] = plus_times(even_b, -POINT_B, odd_b);
  at[5] = plus_times(d[1] + d[5], -2.5F, d[3]);
}

/* Output i sums p^i times the product at p, over Lagrange's denominator: -3 / 2 at a, 6 at b. */
SPECIALIZED void interpolate(const Vector *at, Vector *y) {
  const float a = -2.0F / 3, b = 1.0F / 6;
  Vector sum_a = at[1] + at[2], gap_a = at[1] - at[2], sum_b = at[3] + at[4], gap_b = at[3] - at[4];
  y[0] = plus_times(plus_times(at[0], a, sum_a), b, sum_b);
  y[1] = plus_times(gap_a * (a * POINT_A), b * POINT_B, gap_b);
  y[2] = plus_times(sum_a * (a / 2), b * 2, sum_b);
  y[3] = plus_times(plus_times(at[5], a * POINT_A / 2, gap_a), b * POINT_B * 2, gap_b);
}

/* A block of patches on its way. Each array has a matrix for every point, a plane apart. */
typedef struct Winograd {
  const Task *task;
  Range patches;
  float *inputs;   /* [patches, WINOGRAD_CHANNELS], for each block of channels */
  float *weights;  /* packed [WINOGRAD_CHANNELS, WINOGRAD_WIDTH] */
  float *products; /* [patches, WINOGRAD_WIDTH] */
  int64_t input_plane, product_plane;
} Winograd;

enum { WEIGHT_PLANE = WINOGRAD_CHANNELS * WINOGRAD_WIDTH + LINE_FLOATS };

/* Where a patch's first output is. */
typedef struct Corner {
  int64_t image, y, x;
} Corner;

static inline Corner corner_of(const ConvStep *conv, int64_t patch) {
  int64_t across = (conv->x.output + 3) / 4, down = (conv->y.output + 3) / 4;
  return (Corner){patch / across / down, patch / across % down * 4, patch % across * 4};
}

static inline void next_corner(const ConvStep *conv, Corner *corner) {
  if ((corner->x += 4) < conv->x.output) return;
  corner->x = 0;
  if ((corner->y += 4) < conv->y.output) return;
  corner->y = 0;
  corner->image++;
}

/* One vector of channels of a patch. An input that is NULL lies outside. */
SEPARATE void transform_patch(const float *const *inputs, int64_t channel, int64_t lanes, float *to,
                              int64_t plane) {
  Vector rows[6][6], line[6], at[6];
  for (int y = 0; y < 6; y++) {
    UNROLLED for (int x = 0; x < 6; x++) {
      const float *input = inputs[y * 6 + x];
      line[x] = input ? load_up_to(input + channel, lanes) : splat(0);
    }
    evaluate_inputs(line, at);
    UNROLLED for (int x = 0; x < 6; x++) rows[x][y] = at[x];
  }
  for (int x = 0; x < 6; x++) {
    evaluate_inputs(rows[x], at);
    UNROLLED for (int y = 0; y < 6; y++, to += plane) store(to, at[y]);
  }
}

static inline void transform_inputs(const Winograd *w) {
  const ConvStep *conv = &w->task->step->conv;
  const float *images = w->task->memory[AT_INPUT], *inputs[WINOGRAD_POINTS];
  Corner corner = corner_of(conv, w->patches.first);
  for (int64_t i = 0; i < w->patches.end - w->patches.first; i++, next_corner(conv, &corner)) {
    for (int64_t r = 0, y = corner.y - conv->y.padding; r < 6; r++, y++)
      for (int64_t c = 0, x = corner.x - conv->x.padding; c < 6; c++, x++) {
        bool is_inside = y >= 0 && y < conv->y.input && x >= 0 && x < conv->x.input;
        int64_t pixel = (corner.image * conv->y.input + y) * conv->x.input + x;
        inputs[r * 6 + c] = is_inside ? images + pixel * conv->channels : NULL;
      }
    for (int64_t c = 0; c < conv->channels; c += LANES) {
      float *block = w->inputs + c / WINOGRAD_CHANNELS * WINOGRAD_POINTS * w->input_plane;
      transform_patch(inputs, c, conv->channels - c,
                      block + i * WINOGRAD_CHANNELS + c % WINOGRAD_CHANNELS, w->input_plane);
    }
  }
}

/* One vector of filters, for one channel. Point (y, x) has plane 6 * x + y, as for the inputs. */
SPECIALIZED void transform_taps(const float *from, int64_t tap_stride, float *to) {
  Vector rows[3][6], at[6];
  UNROLLED for (int y = 0; y < 3; y++, from += 3 * tap_stride) {
    evaluate_taps(load(from), load(from + tap_stride), load(from + 2 * tap_stride), rows[y]);
  }
  UNROLLED for (int x = 0; x < 6; x++) {
    evaluate_taps(rows[0][x], rows[1][x], rows[2][x], at);
    UNROLLED for (int y = 0; y < 6; y++) store(to + (6 * x + y) * WEIGHT_PLANE, at[y]);
  }
}

SEPARATE void transform_floats(const float *from, int64_t tap_stride, int64_t count, float *to) {
  for (int64_t i = 0; i < count; i += LANES) transform_taps(from + i, tap_stride, to + i);
}

/* Some channels of one panel, which has `width` filters. */
static inline void transform_panel(const float *panel, int64_t channels, Range block, int64_t width,
                                   float *to) {
  if (width == PANEL_COLUMNS) {
    transform_floats(panel + block.first * width, channels * width,
                     (block.end - block.first) * width, to);
    return;
  }
  float padded[9][PANEL_COLUMNS] = {{0}};
  for (int64_t c = block.first; c < block.end; c++, to += PANEL_COLUMNS) {
    for (int tap = 0; tap < 9; tap++)
      copy_run(padded[tap], panel + (tap * channels + c) * width, width);
    transform_floats(padded[0], PANEL_COLUMNS, PANEL_COLUMNS, to);
  }
}

/* Adds a block of channels to the products at all points. The weights that are transformed next are
 * prefetched meanwhile: each point takes a quarter of one tap's. */
static inline void multiply_points(const Winograd *w, Range channels, Range filters) {
  const ConvStep *conv = &w->task->step->conv;
  const float *weights = w->task->memory[AT_WEIGHTS];
  int64_t panel_size = 9 * conv->channels * PANEL_COLUMNS, panels = 0;
  for (int64_t f = filters.first; f < filters.end; f += PANEL_COLUMNS, panels++)
    transform_panel(weights + f * 9 * conv->channels, conv->channels, channels,
                    smaller(filters.end - f, PANEL_COLUMNS),
                    w->weights + panels * WINOGRAD_CHANNELS * PANEL_COLUMNS);
  int64_t next = channels.end < conv->channels
                     ? filters.first * 9 * conv->channels + channels.end * PANEL_COLUMNS
                     : filters.end * 9 * conv->channels;
  Tiling tiling = tiling_of(w->patches.end - w->patches.first);
  Strip strip = {.input_stride = WINOGRAD_CHANNELS,
                 .start_stride = channels.first ? WINOGRAD_WIDTH : 0,
                 .output_stride = WINOGRAD_WIDTH,
                 .depth = channels.end - channels.first,
                 .weights_stride = WINOGRAD_CHANNELS * PANEL_COLUMNS,
                 .ahead_step = ahead_pace(&tiling, 1, PANEL_COLUMNS * panels)};
  int64_t plane = channels.first / WINOGRAD_CHANNELS * WINOGRAD_POINTS;
  for (int64_t point = 0; point < WINOGRAD_POINTS; point++) {
    int64_t quarter = point % 4 * panels;
    int64_t ahead = next + point / 4 * conv->channels * PANEL_COLUMNS + quarter / 4 * panel_size +
                    quarter % 4 * WINOGRAD_CHANNELS * PANEL_COLUMNS / 4;
    strip.input = w->inputs + (plane + point) * w->input_plane;
    strip.weights = w->weights + point * WEIGHT_PLANE;
    strip.output = w->products + point * w->product_plane;
    strip.start = channels.first ? strip.output : zero_floats;
    multiply_strip(&strip, panels, &tiling, (uintptr_t)weights + ahead * sizeof(float), 1);
  }
}

/* The outputs of one patch, from its first filter on. */
typedef struct PatchOutput {
  const float *bias, *residual;
  float *output;
  int64_t rows, columns, row_stride, pixel_stride;
  float lower, upper;
} PatchOutput;

/* One vector of filters. Returns zeros if all its sums are finite, and otherwise some NaN. */
SPECIALIZED Vector finish_patch(const PatchOutput *p, const float *products, int64_t plane,
                                int64_t filter, int64_t lanes) {
  Vector rows[4][6], at[6], line[4], check = splat(0);
  for (int x = 0; x < 6; x++) {
    UNROLLED for (int y = 0; y < 6; y++, products += plane) at[y] = load(products);
    interpolate(at, line);
    UNROLLED for (int y = 0; y < 4; y++) rows[y][x] = line[y];
  }
  Vector bias = p->bias ? load_up_to(p->bias + filter, lanes) : splat(0);
  for (int64_t y = 0; y < p->rows; y++) {
    interpolate(rows[y], line);
    check = plus_times(check, 0, (line[0] + line[1]) + (line[2] + line[3]));
    UNROLLED for (int x = 0; x < 4; x++) {
      if (x >= p->columns) continue;
      int64_t offset = y * p->row_stride + x * p->pixel_stride + filter;
      Vector sum = line[x] + bias;
      if (p->residual) sum += load_up_to(p->residual + offset, lanes);
      store_up_to(p->output + offset, lanes, clamp(sum, splat(p->lower), splat(p->upper)));
    }
  }
  return check;
}

/* The transforms smear a NaN or an infinity over a patch, which is then computed directly. */
SEPARATE void finish_panel(const Winograd *w, const float *products, Corner corner, Range filters) {
  const ConvStep *conv = &w->task->step->conv;
  const float *bias = w->task->memory[AT_BIAS], *residual = w->task->memory[AT_RESIDUAL];
  int64_t pixel = (corner.image * conv->y.output + corner.y) * conv->x.output + corner.x;
  int64_t offset = pixel * conv->filters + filters.first, width = filters.end - filters.first;
  bool clamps = conv->activation.kind == ACTIVATION_CLAMP;
  PatchOutput p = {.bias = bias ? bias + filters.first : NULL,
                   .residual = residual ? residual + offset : NULL,
                   .output = (float *)w->task->memory[AT_OUTPUT] + offset,
                   .rows = smaller(conv->y.output - corner.y, 4),
                   .columns = smaller(conv->x.output - corner.x, 4),
                   .row_stride = conv->x.output * conv->filters,
                   .pixel_stride = conv->filters,
                   .lower = clamps ? word_float(conv->activation.first) : -INFINITY,
                   .upper = clamps ? word_float(conv->activation.second) : INFINITY};
  Vector check = splat(0);
  for (int64_t i = 0; i < width; i += LANES)
    check += finish_patch(&p, products + i, w->product_plane, i, width - i);
  bool is_finite = sum_of_lanes(check) == 0;
  if (is_finite && conv->activation.kind <= ACTIVATION_CLAMP) return;
  for (int64_t y = 0; y < p.rows; y++, pixel += conv->x.output, p.output += p.row_stride) {
    if (is_finite)
      activate_rows(&conv->activation, p.output, p.output, p.columns, width, conv->filters);
    else
      convolve_windows(w->task, 0, (Range){pixel, pixel + p.columns}, filters);
  }
}

static inline void convolve_patches(const Winograd *w, Range filters) {
  const ConvStep *conv = &w->task->step->conv;
  for (int64_t c = 0; c < conv->channels; c += WINOGRAD_CHANNELS)
    multiply_points(w, block_at(c, WINOGRAD_CHANNELS, conv->channels), filters);
  Corner corner = corner_of(conv, w->patches.first);
  for (int64_t i = 0; i < w->patches.end - w->patches.first; i++, next_corner(conv, &corner))
    for (int64_t f = filters.first; f < filters.end; f += PANEL_COLUMNS)
      finish_panel(w, w->products + i * WINOGRAD_WIDTH + (f - filters.first), corner,
                   block_at(f, PANEL_COLUMNS, filters.end));
}

SEPARATE void convolve_winograd(const Task *task) {
  const ConvStep *conv = &task->step->conv;
  int64_t count = conv->images * divide_up(conv->y.output, 4) * divide_up(conv->x.output, 4);
  Share share = share_of_matrix(count, conv->filters, 4, task->part, task->parts);
  if (is_empty(share)) return;
  int64_t size = block_size(share.rows.end - share.rows.first, winograd_patches(conv), 1);
  Winograd w = {.task = task,
                .weights = (float *)task->scratch + WINDOW_FLOATS,
                .input_plane = winograd_plane(size, WINOGRAD_CHANNELS),
                .product_plane = winograd_plane(size, WINOGRAD_WIDTH)};
  w.products = w.weights + WINOGRAD_POINTS * WEIGHT_PLANE;
  w.inputs = w.products + WINOGRAD_POINTS * w.product_plane;
  for (int64_t first = share.rows.first; first < share.rows.end; first += size) {
    w.patches = block_at(first, size, share.rows.end);
    transform_inputs(&w);
    for (int64_t f = share.columns.first; f < share.columns.end; f += WINOGRAD_WIDTH)
      convolve_patches(&w, block_at(f, WINOGRAD_WIDTH, share.columns.end));
  }
}

#endif
