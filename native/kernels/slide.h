/* Depthwise convolution of some rows and channels of one image. */
#ifndef NATIVE_KERNELS_SLIDE_H
#define NATIVE_KERNELS_SLIDE_H

#include "native/kernels/vector.h"
#include "native/step.h"

enum { MOST_TAPS = 7, ANY_PIXELS = 7 };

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

/* One vector of filters, and the channels that it reads. */
typedef struct Lanes {
  int64_t filter, filters, channel, channels; /* the first, and how many there are from it on */
  Integers picks;                             /* each filter's channel, from the first */
} Lanes;

/* Any window, for ANY_PIXELS outputs of a row from `first` on. Those past its end are dropped. */
SPECIALIZED void convolve_pixels(bool is_plain, const Slide *s, const Lanes *lanes, int64_t y,
                                 int64_t first, float *to) {
  const WindowAxis *x = s->x;
  Vector sums[ANY_PIXELS], ends[ANY_PIXELS];
  Vector bias = s->bias ? load_up_to(s->bias + lanes->filter, lanes->filters) : splat(0);
  UNROLLED for (int p = 0; p < ANY_PIXELS; p++) sums[p] = bias;
  for (int64_t i = 0; i < s->y->taps; i++) {
    const float *row = input_row(s, y * s->y->stride + i * s->y->dilation - s->y->padding);
    for (int64_t t = 0; row && t < x->taps; t++) {
      Vector weight = load_up_to(s->weights + (i * x->taps + t) * s->weights_stride + lanes->filter,
                                 lanes->filters);
      int64_t column = first * x->stride + t * x->dilation - x->padding;
      int64_t at = column * s->input_stride + lanes->channel;
      UNROLLED for (int p = 0; p < ANY_PIXELS;
                    p++, column += x->stride, at += x->stride * s->input_stride) {
        if (!USUALLY((uint64_t)column < (uint64_t)x->input)) continue;
        Vector input = is_plain ? load(row + at)
                                : pick_lanes(load_up_to(row + at, lanes->channels), lanes->picks);
        sums[p] = multiply_add(input, weight, sums[p]);
      }
    }
  }
  UNROLLED for (int p = 0; p < ANY_PIXELS; p++) ends[p] = sums[p];
  for (int64_t p = 0; p < smaller(x->output - first, ANY_PIXELS); p++)
    store_up_to(to + (first + p) * s->output_stride, lanes->filters,
                clamp(ends[p], splat(s->lower), splat(s->upper)));
}

SEPARATE void slide_any(const Slide *s, int64_t filter) {
  Lanes lanes = {filter, s->filters - filter, filter / s->multiplier, 0, {0}};
  lanes.channels = s->filters / s->multiplier - lanes.channel;
  for (int64_t i = 0, used = filter % s->multiplier, pick = 0; i < LANES; i++) {
    lanes.picks[i] = (int32_t)pick;
    if (++used == s->multiplier) used = 0, pick++;
  }
  float *to = s->output + filter;
  for (int64_t y = s->rows.first; y < s->rows.end; y++, to += s->x->output * s->output_stride)
    for (int64_t x = 0; x < s->x->output; x += ANY_PIXELS) {
      if (s->multiplier == 1 && lanes.channels >= LANES)
        convolve_pixels(true, s, &lanes, y, x, to);
      else
        convolve_pixels(false, s, &lanes, y, x, to);
    }
}

typedef void (*Slider)(const Slide *s, int64_t channel);

static inline Slider find_slider(const Slide *s) {
  const WindowAxis *x = s->x;
  if (s->multiplier != 1 || x->taps != s->y->taps || x->dilation != 1 || x->stride > 2 ||
      x->padding < 0 || s->filters < LANES)
    return slide_any;
  if (x->taps == 3) return x->stride == 1 ? slide_3_by_1 : slide_3_by_2;
  if (x->taps == 5) return x->stride == 1 ? slide_5_by_1 : slide_5_by_2;
  return x->taps == 7 && x->stride == 1 ? slide_7_by_1 : slide_any;
}

/* The last vector may overlap the one before it. */
SEPARATE void slide_windows(const Slide *s) {
  Slider slider = find_slider(s);
  for (int64_t f = 0; f < s->filters; f += LANES)
    slider(s, larger(smaller(f, s->filters - LANES), 0));
}

#endif
