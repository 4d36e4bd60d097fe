/* The end of a convolution whose sums are already in its output. */
#ifndef NATIVE_KERNELS_FINISH_H
#define NATIVE_KERNELS_FINISH_H

#include "native/kernels/activate.h"
#include "native/run.h"

/* Adds the residual to these rows of the output, counted through all images, and activates them. */
static inline void finish_rows(const Task *task, Range rows) {
  const ConvStep *conv = &task->step->conv;
  int64_t size = conv->x.output * conv->filters, count = (rows.end - rows.first) * size;
  float *output = (float *)task->memory[AT_OUTPUT] + rows.first * size;
  const float *residual = task->memory[AT_RESIDUAL];
  for (int64_t i = 0; residual && i < count; i += LANES) {
    Vector added = load_up_to(residual + rows.first * size + i, count - i);
    store_up_to(output + i, count - i, load_up_to(output + i, count - i) + added);
  }
  if (conv->activation.kind != ACTIVATION_NONE)
    activate_rows(&conv->activation, output, output, 1, count, 0);
}

#endif
