/* STEP_TRANSPOSED_CONV: for each tap, a row of the input is one product, which adds to every
 * stride-th pixel of a row of the output. */
#ifndef NATIVE_KERNELS_TRANSPOSED_CONV_H
#define NATIVE_KERNELS_TRANSPOSED_CONV_H

#include "native/kernels/finish.h"
#include "native/kernels/multiply.h"

/* Output rows are counted through all images. */
static inline void add_tap(const Task *task, int64_t row, int64_t tap_y, int64_t tap_x) {
  const ConvStep *conv = &task->step->conv;
  const WindowAxis *y = &conv->y, *x = &conv->x;
  int64_t reach = row % y->output + y->padding - tap_y * y->dilation;
  if (reach < 0 || reach % y->stride || reach / y->stride >= y->input) return;
  int64_t shift = tap_x * x->dilation - x->padding;
  int64_t first = divide_up(larger(-shift, 0), x->stride);
  int64_t count = smaller(divide_up(larger(x->output - shift, 0), x->stride), x->input) - first;
  if (count <= 0) return;
  int64_t from = (row / y->output * y->input + reach / y->stride) * x->input + first;
  int64_t to = row * x->output + first * x->stride + shift;
  const float *input = (const float *)task->memory[AT_INPUT] + from * conv->channels;
  Multiplication m = {.weights = task->memory[AT_WEIGHTS],
                      .output = (float *)task->memory[AT_OUTPUT] + to * conv->filters,
                      .input_stride = conv->channels,
                      .output_stride = x->stride * conv->filters,
                      .depth = y->taps * x->taps * conv->channels,
                      .columns = conv->filters,
                      .accumulates = true};
  int64_t start = (tap_y * x->taps + tap_x) * conv->channels;
  Blocking size = blocking_of(count, conv->channels);
  for (int64_t i = 0; i < count; i += size.rows)
    for (int64_t k = 0; k < conv->channels; k += size.depth)
      multiply_block(&m, input + i * conv->channels + k, block_at(i, size.rows, count),
                     block_at(start + k, size.depth, start + conv->channels),
                     (Range){0, conv->filters});
}

static inline void start_with_bias(const Task *task, Range rows) {
  const ConvStep *conv = &task->step->conv;
  float *output = task->memory[AT_OUTPUT];
  const float *bias = task->memory[AT_BIAS];
  for (int64_t pixel = rows.first * conv->x.output; pixel < rows.end * conv->x.output; pixel++)
    for (int64_t i = 0, left = conv->filters; left > 0; i += LANES, left -= LANES)
      store_up_to(output + pixel * conv->filters + i, left,
                  bias ? load_up_to(bias + i, left) : splat(0));
}

static StepStatus run_transposed_conv(const Task *task) {
  const ConvStep *conv = &task->step->conv;
  Range mine = share_of(conv->images * conv->y.output, task->part, task->parts);
  int64_t size = larger(BLOCK_FLOATS / (conv->x.output * conv->filters), 1);
  for (int64_t first = mine.first; first < mine.end; first += size) {
    Range rows = block_at(first, size, mine.end);
    start_with_bias(task, rows);
    for (int64_t tap_y = 0; tap_y < conv->y.taps; tap_y++)
      for (int64_t tap_x = 0; tap_x < conv->x.taps; tap_x++)
        for (int64_t row = rows.first; row < rows.end; row++) add_tap(task, row, tap_y, tap_x);
    finish_rows(task, rows);
  }
  return STEP_OK;
}

#endif
