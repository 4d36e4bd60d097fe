/* A convolution as a product: each pixel's window is copied into a row of the input. */
#ifndef NATIVE_KERNELS_WINDOW_H
#define NATIVE_KERNELS_WINDOW_H

#include "native/kernels/multiply.h"

/* The product for one group, whose input is still the images. */
static inline Multiplication group_product(const Task *task, int64_t group) {
  const ConvStep *conv = &task->step->conv;
  const float *bias = task->memory[AT_BIAS], *residual = task->memory[AT_RESIDUAL];
  int64_t channels = conv->channels / conv->groups, filters = conv->filters / conv->groups;
  int64_t depth = conv->y.taps * conv->x.taps * channels;
  return (Multiplication){
      .input = (const float *)task->memory[AT_INPUT] + group * channels,
      .weights = (const float *)task->memory[AT_WEIGHTS] + group * depth * filters,
      .bias = bias ? bias + group * filters : NULL,
      .residual = residual ? residual + group * filters : NULL,
      .output = (float *)task->memory[AT_OUTPUT] + group * filters,
      .input_stride = conv->channels,
      .residual_stride = conv->filters,
      .output_stride = conv->filters,
      .depth = depth,
      .columns = filters,
      .activation = &conv->activation};
}

/* A stretch of a window that is also one in the input. */
typedef struct WindowRun {
  int64_t y, x;   /* of its first tap, from the window's corner */
  int64_t skip;   /* floats from that tap's first channel */
  int64_t length; /* in floats */
} WindowRun;

/* Copies one run for some pixels of a row of the output, the first of which has its run's first tap
 * in column x of `line`. A run that crosses an edge has pixels that touch each other. */
static inline void copy_runs(const ConvStep *conv, const float *line, int64_t x, WindowRun run,
                             int64_t pixels, float *to, int64_t to_stride) {
  int64_t size = line ? conv->x.input * conv->channels : 0, step = conv->x.stride * conv->channels;
  int64_t at = x * conv->channels + run.skip, reach = (run.length + LANES - 1) & -LANES;
  /* The line of a later group starts inside its first pixel, and so ends sooner. */
  int64_t readable = conv->groups > 1 ? size - conv->channels : size;
  for (; pixels > 0; pixels--, at += step, to += to_stride) {
    if (USUALLY(at >= 0 && at + reach <= readable)) {
      /* Two vectors are enough for most first layers. */
      store(to, load(line + at));
      store(to + reach - LANES, load(line + at + reach - LANES));
      for (int64_t i = LANES; i < reach - LANES; i += LANES) store(to + i, load(line + at + i));
      continue;
    }
    for (int64_t i = 0; i < run.length; i += LANES) store(to + i, splat(0));
    int64_t first = larger(at, 0), end = smaller(at + run.length, size);
    if (first < end) copy_run(to + (first - at), line + first, end - first);
  }
}

/* For pixels of one row of the output. It may write a vector past each of its own rows. */
static inline void copy_row_windows(const ConvStep *conv, const float *images, int64_t pixel,
                                    int64_t count, Range depths, float *to, int64_t to_stride) {
  int64_t row = pixel / conv->x.output, channels = conv->channels / conv->groups;
  int64_t top = row % conv->y.output * conv->y.stride - conv->y.padding;
  int64_t left = pixel % conv->x.output * conv->x.stride - conv->x.padding;
  int64_t line_size = conv->x.input * conv->channels;
  const float *image = images + row / conv->y.output * conv->y.input * line_size;
  int64_t taps = conv->groups == 1 && conv->x.dilation == 1 ? conv->x.taps : 1;
  int64_t size = taps * channels, tap = depths.first / size * taps;
  WindowRun run = {tap / conv->x.taps, tap % conv->x.taps, depths.first % size, 0};
  for (int64_t k = depths.first; k < depths.end; k += run.length, run.skip = 0) {
    run.length = smaller(size - run.skip, depths.end - k);
    int64_t y = top + run.y * conv->y.dilation;
    copy_runs(conv, y >= 0 && y < conv->y.input ? image + y * line_size : NULL,
              left + run.x * conv->x.dilation, run, count, to + (k - depths.first), to_stride);
    run.x += taps;
    if (run.x == conv->x.taps) run.x = 0, run.y++;
  }
}

/* Pixels are counted through all images. */
SEPARATE void convolve_windows(const Task *task, int64_t group, Range pixels, Range filters) {
  const ConvStep *conv = &task->step->conv;
  Multiplication m = group_product(task, group);
  Blocking size = blocking_of(pixels.end - pixels.first, m.depth);
  float *windows = task->scratch;
  m.input_stride = round_up(size.depth, LINE_FLOATS) + LINE_FLOATS;
  for (int64_t first = pixels.first; first < pixels.end; first += size.rows)
    for (int64_t k = 0; k < m.depth; k += size.depth) {
      Range rows = block_at(first, size.rows, pixels.end),
            depths = block_at(k, size.depth, m.depth);
      for (int64_t pixel = first, count; pixel < rows.end; pixel += count) {
        count = smaller(conv->x.output - pixel % conv->x.output, rows.end - pixel);
        copy_row_windows(conv, m.input, pixel, count, depths,
                         windows + (pixel - first) * m.input_stride, m.input_stride);
      }
      multiply_block(&m, windows, rows, depths, filters);
    }
}

#endif
