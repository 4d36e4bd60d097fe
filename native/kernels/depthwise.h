/* STEP_DEPTHWISE. */
#ifndef NATIVE_KERNELS_DEPTHWISE_H
#define NATIVE_KERNELS_DEPTHWISE_H

#include "native/blocks.h"
#include "native/kernels/finish.h"
#include "native/kernels/slide.h"

static StepStatus run_depthwise(const Task *task) {
  const ConvStep *conv = &task->step->conv;
  Slide slide = {.y = &conv->y,
                 .x = &conv->x,
                 .weights = task->memory[AT_WEIGHTS],
                 .bias = task->memory[AT_BIAS],
                 .input_stride = conv->channels,
                 .weights_stride = conv->filters,
                 .output_stride = conv->filters,
                 .ring_rows = conv->y.input,
                 .filters = conv->filters,
                 .multiplier = conv->filters / conv->channels};
  bool is_unfinished = slide_clamps(&slide, task->memory[AT_RESIDUAL] ? NULL : &conv->activation);
  Range mine = share_of(conv->images * conv->y.output, task->part, task->parts);
  int64_t image_size = conv->y.input * conv->x.input * conv->channels;
  /* Each vector of channels passes over a few rows, which stay in cache for the next. */
  int64_t size = larger(32 / conv->x.output, 1);
  for (int64_t row = mine.first, count; row < mine.end; row += count) {
    int64_t y = row % conv->y.output;
    count = smaller(smaller(size, conv->y.output - y), mine.end - row);
    slide.rows = (Range){y, y + count};
    slide.input = (const float *)task->memory[AT_INPUT] + row / conv->y.output * image_size;
    slide.output = (float *)task->memory[AT_OUTPUT] + row * conv->x.output * conv->filters;
    slide_windows(&slide);
    if (is_unfinished) finish_rows(task, (Range){row, row + count});
  }
  return STEP_OK;
}

#endif
