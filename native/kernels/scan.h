/* STEP_SCAN. Floats accumulate one after the other, in the engine's order. */
#ifndef NATIVE_KERNELS_SCAN_H
#define NATIVE_KERNELS_SCAN_H

#include "native/kernels/vector.h"
#include "native/scalar/reduce.h"

SPECIALIZED void scan_columns(const ReduceStep *step, const float *from, float *to, int64_t width) {
  bool multiplies = step->reduction == REDUCE_PRODUCT;
  Vector total = splat(multiplies);
  for (int64_t i = 0; i < step->middle; i++) {
    int64_t at = (step->is_reversed ? step->middle - 1 - i : i) * step->inner;
    Vector value = load_up_to(from + at, width), before = total;
    total = multiplies ? total * value : total + value;
    store_up_to(to + at, width, step->is_exclusive ? before : total);
  }
}

static StepStatus run_scan(const Task *task) {
  const ReduceStep *step = &task->step->reduce;
  if (step->type != ELEMENT_FLOAT) {
    scan_integers(task);
    return STEP_OK;
  }
  int64_t blocks = divide_up(step->inner, LANES);
  Range share = share_of(step->outer * blocks, task->part, task->parts);
  for (int64_t i = share.first; i < share.end; i++) {
    int64_t column = i % blocks * LANES, first = i / blocks * step->middle * step->inner + column;
    scan_columns(step, (const float *)task->memory[AT_INPUT] + first,
                 (float *)task->memory[AT_OUTPUT] + first, step->inner - column);
  }
  return STEP_OK;
}

#endif
