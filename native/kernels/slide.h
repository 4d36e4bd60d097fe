/* Depthwise convolution of some rows and channels of one image. */
#ifndef NATIVE_KERNELS_SLIDE_H
#define NATIVE_KERNELS_SLIDE_H

#include "native/kernels/vector.h"
#include "native/step.h"

enum { MOST_TAPS = 7 };

/* The pointers are at the first channel. The input may be a ring of rows: row y is at place
 * y - ring_start, or `ring_rows` places before that if that is past the ring's end. */
typedef struct Slide {
  const WindowAxis *y, *x;
  const float *input, *weights, *bias;                 /* the last may be NULL */
  float *output;                                       /* at the first of `rows` */
  int64_t input_stride, weights_stride, output_stride; /* from pixel to pixel, or tap to tap */
  int64_t ring_start, ring_rows;
  int64_t filters, multiplier;
  Range rows;
  float lower, upper;
} Slide;

/* Returns whether that leaves more of the activation to do. */
static inline bool slide_clamps(Slide *slide, const Activation *activation) {
  bool clamps = activation && activation->kind == ACTIVATION_CLAMP;
  slide->lower = clamps ? word_float(activation->first) : -INFINITY;
  slide->upper = clamps ? word_float(activation->second) : INFINITY;
  return !clamps && (!activation || activation->kind != ACTIVATION_NONE);
}

/* NULL for a row outside the image. */
static inline const float *input_row(const Slide *s, int64_t y) {
  if (y < 0 || y >= s->y->input) return NULL;
  int64_t place = y - s->ring_start;
  return s->input +
         (place < s->ring_rows ? place : place - s->ring_rows) * s->x->input * s->input_stride;
}

/* The rows that a window is on, and how far each moves from pixel to pixel. */
typedef struct WindowRows {
  const float *inputs[MOST_TAPS];
  int64_t steps[MOST_TAPS];
} WindowRows;

/* A row outside the image stays on one vector of zeros. */
SPECIALIZED void find_row(const Slide *s, int64_t y, int tap, int64_t channel, WindowRows *rows) {
  static const float outside[LANES] = {0};
  const float *row = input_row(s, y * s->y->stride + tap * s->y->dilation - s->y->padding);
  rows->inputs[tap] = row ? row + channel : outside;
  rows->steps[tap] = row ? s->input_stride : 0;
}

SPECIALIZED void add_input(int taps, int stride, int phase, const Vector *weights, WindowRows *rows,
                           int y, Vector *sums) {
  Vector input = load(rows->inputs[y]);
  rows->inputs[y] += rows->steps[y];
  UNROLLED_FOR (x, taps, MOST_TAPS) {
    if (x % stride == phase)
      sums[x / stride] = multiply_add(input, weights[y * taps + x], sums[x / stride]);
  }
}

/* Each input is loaded once, and added to the sums of all the outputs that it belongs to. The last
 * of those is sums[0]. */
SPECIALIZED void slide_row(int taps, int stride, const Slide *s, const Vector *weights, Vector bias,
                           WindowRows *rows, float *to) {
  const int open = (taps + stride - 1) / stride;
  Vector sums[MOST_TAPS], lower = splat(s->lower), upper = splat(s->upper);
  uint64_t width = s->x->input, column = -s->x->padding;
  int64_t count = s->x->output, to_stride = s->output_stride;
  UNROLLED_FOR (i, open, MOST_TAPS) sums[i] = bias;
  for (int64_t x = 1 - open; x < count; x++) {
    UNROLLED_FOR (phase, stride, 2) {
      if (!USUALLY(column++ < width)) continue;
      UNROLLED_FOR (y, taps, MOST_TAPS) add_input(taps, stride, phase, weights, rows, y, sums);
    }
    Vector passed = bias;
    UNROLLED_FOR (i, open, MOST_TAPS) {
      Vector sum = sums[i];
      sums[i] = passed;
      passed = sum;
    }
    if (USUALLY(x >= 0)) store(to + x * to_stride, clamp(passed, lower, upper));
  }
}

SEPARATE void find_rows(const Slide *s, int64_t y, int64_t channel, WindowRows *rows) {
  for (int tap = 0; tap < s->y->taps; tap++) find_row(s, y, tap, channel, rows);
}

/* One vector of channels. Only the weights of 3 x 3 fit in registers, and only its rows are so
 * short in time that finding them must be quick. */
SPECIALIZED void slide_square(int taps, int stride, const Slide *s, int64_t channel) {
  Vector weights[MOST_TAPS * MOST_TAPS];
  const float *from = s->weights + channel;
  if (taps == 3) {
    UNROLLED for (int i = 0; i < 9; i++) weights[i] = load(from + i * s->weights_stride);
  } else {
    for (int i = 0; i < taps * taps; i++) weights[i] = load(from + i * s->weights_stride);
  }
  Vector bias = s->bias ? load(s->bias + channel) : splat(0);
  float *to = s->output + channel;
  for (int64_t y = s->rows.first; y < s->rows.end; y++, to += s->x->output * s->output_stride) {
    WindowRows rows, found;
    if (taps == 3) {
      UNROLLED for (int tap = 0; tap < 3; tap++) find_row(s, y, tap, channel, &rows);
    } else {
      find_rows(s, y, channel, &found);
      rows = found;
    }
    slide_row(taps, stride, s, weights, bias, &rows, to);
  }
}

SEPARATE void slide_3_by_1(const Slide *s, int64_t channel) { slide_square(3, 1, s, channel); }
SEPARATE void slide_3_by_2(const Slide *s, int64_t channel) { slide_square(3, 2, s, channel); }
SEPARATE void slide_5_by_1(const Slide *s, int64_t channel) { slide_square(5, 1, s, channel); }
SEPARATE void slide_5_by_2(const Slide *s, int64_t channel) { slide_square(5, 2, s, channel); }
SEPARATE void slide_7_by_1(const Slide *s, int64_t channel) { slide_square(7, 1, s, channel); }

/* The channels that some filters read, of one pixel. */
SPECIALIZED Vector load_channels(const Slide *s, const float *pixel, int64_t filter,
                                 int64_t lanes) {
  if (s->multiplier == 1) return load_up_to(pixel + filter, lanes);
  float values[LANES] = {0};
  int64_t channel = filter / s->multiplier, used = filter % s->multiplier;
  for (int64_t i = 0; i < smaller(lanes, LANES); i++) {
    values[i] = pixel[channel];
    if (++used == s->multiplier) used = 0, channel++;
  }
  return load(values);
}

/* Any window, for one pixel. */
static inline void convolve_pixel(const Slide *s, int64_t top, int64_t left, float *to) {
  const WindowAxis *x = s->x;
  Range taps = {0, x->taps};
  while (taps.first < taps.end && left + taps.first * x->dilation < 0) taps.first++;
  while (taps.first < taps.end && left + (taps.end - 1) * x->dilation >= x->input) taps.end--;
  for (int64_t f = 0, lanes = s->filters; lanes > 0; f += LANES, lanes -= LANES) {
    Vector sum = s->bias ? load_up_to(s->bias + f, lanes) : splat(0);
    for (int64_t i = 0; i < s->y->taps; i++) {
      const float *row = input_row(s, top + i * s->y->dilation);
      const float *weights = s->weights + i * x->taps * s->weights_stride + f;
      for (int64_t t = taps.first; row && t < taps.end; t++)
        sum = multiply_add(
            load_channels(s, row + (left + t * x->dilation) * s->input_stride, f, lanes),
            load_up_to(weights + t * s->weights_stride, lanes), sum);
    }
    store_up_to(to + f, lanes, clamp(sum, splat(s->lower), splat(s->upper)));
  }
}

typedef void (*Slider)(const Slide *s, int64_t channel);

static inline Slider find_slider(const Slide *s) {
  const WindowAxis *x = s->x;
  if (s->multiplier != 1 || s->filters < LANES || x->taps != s->y->taps || x->dilation != 1 ||
      x->stride > 2 || x->padding < 0)
    return NULL;
  if (x->taps == 3) return x->stride == 1 ? slide_3_by_1 : slide_3_by_2;
  if (x->taps == 5) return x->stride == 1 ? slide_5_by_1 : slide_5_by_2;
  return x->taps == 7 && x->stride == 1 ? slide_7_by_1 : NULL;
}

SEPARATE void slide_windows(const Slide *s) {
  Slider slider = find_slider(s);
  if (slider) {
    /* The last vector may overlap the one before it. */
    for (int64_t c = 0; c < s->filters; c += LANES) slider(s, smaller(c, s->filters - LANES));
    return;
  }
  float *to = s->output;
  for (int64_t y = s->rows.first; y < s->rows.end; y++)
    for (int64_t x = 0; x < s->x->output; x++, to += s->output_stride)
      convolve_pixel(s, y * s->y->stride - s->y->padding, x * s->x->stride - s->x->padding, to);
}

#endif
