/* STEP_SOFTMAX. */
#ifndef NATIVE_KERNELS_SOFTMAX_H
#define NATIVE_KERNELS_SOFTMAX_H

#include "native/kernels/row.h"
#include "native/run.h"

static StepStatus run_softmax(const Task *task) {
  const SoftmaxStep *step = &task->step->softmax;
  Range rows = share_of(step->rows, task->part, task->parts);
  int64_t count = step->columns;
  for (int64_t row = rows.first; row < rows.end; row++) {
    const float *from = (const float *)task->memory[AT_INPUT] + row * count;
    float *to = (float *)task->memory[AT_OUTPUT] + row * count;
    float largest = largest_of_row(from, count);
    float sum = exponentiate_row(from, to, count, largest);
    if (!step->is_log) {
      scale_row(to, count, 1 / sum);
      continue;
    }
    Vector logarithm = vector_log(splat(sum));
    for (int64_t i = 0; i < count; i += LANES)
      store_up_to(to + i, count - i, load_up_to(from + i, count - i) - largest - logarithm);
  }
  return STEP_OK;
}

#endif
