/* STEP_BOTTLENECK, by bands of rows.
 *
 * A slice of channels, as wide as a tile, is expanded and at once convolved, while it is in the
 * first cache. Each slice keeps a ring of expanded rows, for those that the next band shares. */
#ifndef NATIVE_KERNELS_BOTTLENECK_H
#define NATIVE_KERNELS_BOTTLENECK_H

#include "native/kernels/multiply.h"
#include "native/kernels/slide.h"

typedef struct Band {
  const Task *task;
  int64_t image;
  Range rows;  /* of the output */
  Range fresh; /* rows of the input that no earlier band has expanded */
  int64_t ring_start, ring_rows;
  float *convolved, *rings;
  int64_t ring_stride; /* floats a channel; 0 where one band is all, and the slices share a ring */
} Band;

/* With no weights for it, this is a copy. */
static inline void expand_slice(const Band *band, Range slice, float *ring) {
  const BottleneckStep *step = &band->task->step->bottleneck;
  int64_t width = step->x.input, image_row = band->image * step->y.input;
  Multiplication m = {.weights = band->task->memory[AT_EXPAND_WEIGHTS],
                      .bias = band->task->memory[AT_EXPAND_BIAS],
                      .input_stride = step->channels,
                      .output_stride = round_up(slice.end - slice.first, PANEL_COLUMNS),
                      .depth = step->channels,
                      .columns = step->wide,
                      .first_column = slice.first,
                      .activation = &step->expand};
  for (int64_t y = band->fresh.first, count; y < band->fresh.end; y += count) {
    int64_t place = y - band->ring_start;
    if (place >= band->ring_rows) place -= band->ring_rows;
    count = smaller(band->fresh.end - y, band->ring_rows - place);
    m.input =
        (const float *)band->task->memory[AT_INPUT] + (image_row + y) * width * m.input_stride;
    m.output = ring + place * width * m.output_stride;
    if (m.weights) multiply(&m, (Range){0, count * width}, slice);
    for (int64_t i = 0; !m.weights && i < count * width; i++)
      copy_run(m.output + i * m.output_stride, m.input + i * m.input_stride + slice.first,
               slice.end - slice.first);
  }
}

static inline void convolve_slice(const Band *band, Range slice, float *to, int64_t to_stride) {
  const BottleneckStep *step = &band->task->step->bottleneck;
  void *const *memory = band->task->memory;
  const float *bias = memory[AT_DEPTHWISE_BIAS];
  Slide slide = {.y = &step->y,
                 .x = &step->x,
                 .weights = (const float *)memory[AT_DEPTHWISE_WEIGHTS] + slice.first,
                 .bias = bias ? bias + slice.first : NULL,
                 .output = to,
                 .weights_stride = step->wide,
                 .output_stride = to_stride,
                 .filters = slice.end - slice.first,
                 .multiplier = 1,
                 .rows = band->rows};
  /* Pixels that are a large power of 2 apart would evict each other, so those are copied. */
  if (memory[AT_EXPAND_WEIGHTS] || step->wide % 128 == 0) {
    /* The taps lie far apart, and may have to come from memory. */
    for (int64_t tap = 0; tap < step->y.taps * step->x.taps; tap++)
      for (int64_t c = 0; c < slide.filters; c += LINE_FLOATS)
        prefetch_far((uintptr_t)(slide.weights + tap * step->wide + c));
    float *ring = band->rings + slice.first * band->ring_stride;
    expand_slice(band, slice, ring);
    slide.input = ring;
    slide.input_stride = round_up(slide.filters, PANEL_COLUMNS);
    slide.ring_start = band->ring_start;
    slide.ring_rows = band->ring_rows;
  } else {
    int64_t image_size = step->y.input * step->x.input * step->wide;
    slide.input = (const float *)memory[AT_INPUT] + band->image * image_size + slice.first;
    slide.input_stride = step->wide;
    slide.ring_rows = step->y.input;
  }
  bool is_unfinished = slide_clamps(&slide, &step->depthwise);
  slide_windows(&slide);
  if (is_unfinished)
    activate_rows(&step->depthwise, to, to, (band->rows.end - band->rows.first) * step->x.output,
                  slide.filters, to_stride);
}

static inline void run_band(const Band *band) {
  const BottleneckStep *step = &band->task->step->bottleneck;
  void *const *memory = band->task->memory;
  int64_t pixel = (band->image * step->y.output + band->rows.first) * step->x.output;
  int64_t pixels = (band->rows.end - band->rows.first) * step->x.output;
  int64_t filters = memory[AT_WEIGHTS] ? step->filters : step->wide;
  const float *residual = memory[AT_RESIDUAL];
  Multiplication m = {.weights = memory[AT_WEIGHTS],
                      .bias = memory[AT_BIAS],
                      .residual = residual ? residual + pixel * filters : NULL,
                      .output = (float *)memory[AT_OUTPUT] + pixel * filters,
                      .input_stride = smaller(round_up(step->wide, LINE_FLOATS), BAND_CHANNELS),
                      .residual_stride = filters,
                      .output_stride = filters,
                      .depth = step->wide,
                      .columns = filters,
                      .activation = &step->project};
  for (int64_t first = 0; first < step->wide; first += BAND_CHANNELS) {
    Range channels = block_at(first, BAND_CHANNELS, step->wide);
    for (int64_t c = first; c < channels.end; c += TILE_COLUMNS) {
      Range slice = block_at(c, TILE_COLUMNS, channels.end);
      if (m.weights)
        convolve_slice(band, slice, band->convolved + (c - first), m.input_stride);
      else
        convolve_slice(band, slice, m.output + c, filters);
    }
    if (m.weights)
      multiply_block(&m, band->convolved, (Range){0, pixels}, channels, (Range){0, filters});
  }
}

static inline void run_bands(const Task *task, int64_t image, Range rows) {
  const BottleneckStep *step = &task->step->bottleneck;
  const WindowAxis *y = &step->y;
  Bands most = bottleneck_bands(step);
  int64_t size = block_size(rows.end - rows.first, most.rows, 1);
  Band band = {.task = task,
               .image = image,
               .ring_rows = most.ring_rows,
               .convolved = task->scratch,
               .rings = (float *)task->scratch + most.rows * step->x.output * BAND_CHANNELS,
               .ring_stride = size < rows.end - rows.first ? most.ring_rows * step->x.input : 0};
  band.ring_start = larger(rows.first * y->stride - y->padding, 0);
  for (int64_t row = rows.first; row < rows.end; row += size) {
    band.rows = block_at(row, size, rows.end);
    int64_t top = larger(row * y->stride - y->padding, 0);
    int64_t end = (band.rows.end - 1) * y->stride - y->padding + window_span(y);
    band.fresh = (Range){larger(top, band.fresh.end), smaller(end, y->input)};
    while (top - band.ring_start >= band.ring_rows) band.ring_start += band.ring_rows;
    run_band(&band);
  }
}

static StepStatus run_bottleneck(const Task *task) {
  const BottleneckStep *step = &task->step->bottleneck;
  int64_t height = step->y.output;
  Range mine = share_of(step->images * height, task->part, task->parts);
  for (int64_t image = mine.first / height; image * height < mine.end; image++) {
    Range rows = {larger(mine.first - image * height, 0),
                  smaller(mine.end - image * height, height)};
    if (rows.first < rows.end) run_bands(task, image, rows);
  }
  return STEP_OK;
}

#endif
