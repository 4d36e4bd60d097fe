/* STEP_RESAMPLE. */
#ifndef NATIVE_KERNELS_RESAMPLE_H
#define NATIVE_KERNELS_RESAMPLE_H

#include "native/kernels/vector.h"
#include "native/run.h"

SPECIALIZED void resample_between(const float *first, const float *second, float weight, float *to,
                                  int64_t count) {
  for (int64_t i = 0; i < count; i += LANES) {
    Vector a = load_up_to(first + i, count - i), b = load_up_to(second + i, count - i);
    store_up_to(to + i, count - i, multiply_add(b - a, splat(weight), a));
  }
}

SPECIALIZED void resample_sum(const float *from, const int32_t *indices, const float *weights,
                              int64_t taps, float *to, int64_t count) {
  for (int64_t i = 0; i < count; i += LANES) {
    Vector sum = splat(0);
    for (int64_t tap = 0; tap < taps; tap++)
      sum = multiply_add(load_up_to(from + indices[tap] * count + i, count - i),
                         splat(weights[tap]), sum);
    store_up_to(to + i, count - i, sum);
  }
}

static StepStatus run_resample(const Task *task) {
  const ResampleStep step = task->step->resample;
  const int32_t *indices = task->memory[AT_INDICES];
  const float *weights = task->memory[AT_WEIGHTS];
  Range share = share_of(step.outer * step.output, task->part, task->parts);
  int64_t outer = share.first / step.output, at = share.first % step.output;
  for (int64_t row = share.first; row < share.end; row++) {
    const float *from = (const float *)task->memory[AT_INPUT] + outer * step.input * step.inner;
    float *to = (float *)task->memory[AT_OUTPUT] + row * step.inner;
    if (step.is_linear)
      resample_between(from + indices[2 * at] * step.inner, from + indices[2 * at + 1] * step.inner,
                       weights[at], to, step.inner);
    else
      resample_sum(from, indices + at * step.taps, weights + at * step.taps, step.taps, to,
                   step.inner);
    if (++at == step.output) at = 0, outer++;
  }
  return STEP_OK;
}

#endif
