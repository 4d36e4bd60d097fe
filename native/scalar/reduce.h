/* The reductions that go element by element. Each takes `count` elements, `stride` apart. */
#ifndef NATIVE_SCALAR_REDUCE_H
#define NATIVE_SCALAR_REDUCE_H

#include "native/run.h"
#include "native/scalar/elements.h"

/* As in the engine, a NaN never wins, and nor does an infinity at the losing end. */
static inline int64_t floats_best_position(const float *from, int64_t count, int64_t stride,
                                           float sign) {
  float best = -FLT_MAX;
  int64_t position = 0;
  for (int64_t i = 0; i < count; i++)
    if (sign * from[i * stride] > best) best = sign * from[i * stride], position = i;
  return position;
}

static inline float floats_product(const float *from, int64_t count, int64_t stride) {
  float product = 1;
  for (int64_t i = 0; i < count; i++) product *= from[i * stride];
  return product;
}

static inline int64_t integers_reduced(const ReduceStep *step, const void *input, int64_t first) {
  int64_t kind = step->reduction, result = integer_read(step->type, input, first), position = 0;
  for (int64_t i = 1; i < step->middle; i++) {
    int64_t value = integer_read(step->type, input, first + i * step->inner);
    if (kind == REDUCE_SUM || kind == REDUCE_MEAN)
      result = wrapping_sum(result, value);
    else if (kind == REDUCE_PRODUCT)
      result = wrapping_product(result, value);
    else if (kind == REDUCE_MAX || kind == REDUCE_ARG_MAX ? value > result : value < result)
      result = value, position = i;
  }
  return kind >= REDUCE_ARG_MAX ? position : kind == REDUCE_MEAN ? result / step->middle : result;
}

SEPARATE void reduce_one_by_one(const Task *task) {
  const ReduceStep *step = &task->step->reduce;
  const void *input = task->memory[AT_INPUT];
  void *output = task->memory[AT_OUTPUT];
  bool gives_positions = step->reduction >= REDUCE_ARG_MAX;
  Range share = share_of(step->outer * step->inner, task->part, task->parts);
  for (int64_t i = share.first; i < share.end; i++) {
    int64_t first = i / step->inner * step->middle * step->inner + i % step->inner;
    if (step->type != ELEMENT_FLOAT)
      integer_write(gives_positions ? ELEMENT_INT64 : step->type, output, i,
                    integers_reduced(step, input, first));
    else if (gives_positions)
      ((int64_t *)output)[i] =
          floats_best_position((const float *)input + first, step->middle, step->inner,
                               step->reduction == REDUCE_ARG_MAX ? 1.0F : -1.0F);
    else
      ((float *)output)[i] =
          floats_product((const float *)input + first, step->middle, step->inner);
  }
}

SEPARATE void scan_integers(const Task *task) {
  const ReduceStep *step = &task->step->reduce;
  bool multiplies = step->reduction == REDUCE_PRODUCT;
  Range share = share_of(step->outer * step->inner, task->part, task->parts);
  for (int64_t line = share.first; line < share.end; line++) {
    int64_t first = line / step->inner * step->middle * step->inner + line % step->inner;
    int64_t total = multiplies;
    for (int64_t i = 0; i < step->middle; i++) {
      int64_t at = first + (step->is_reversed ? step->middle - 1 - i : i) * step->inner;
      int64_t value = integer_read(step->type, task->memory[AT_INPUT], at), before = total;
      total = multiplies ? wrapping_product(total, value) : wrapping_sum(total, value);
      integer_write(step->type, task->memory[AT_OUTPUT], at, step->is_exclusive ? before : total);
    }
  }
}

#endif
