/* STEP_REDUCE. A NaN passes into the largest and the smallest, as in the engine. */
#ifndef NATIVE_KERNELS_REDUCE_H
#define NATIVE_KERNELS_REDUCE_H

#include "native/kernels/vector.h"
#include "native/scalar/reduce.h"

/* A sum takes at most FOLD_LENGTH terms in a float, and adds such parts as doubles. */
enum { FOLD_VECTORS = 4, FOLD_WIDTH = FOLD_VECTORS * LANES, FOLD_LENGTH = 64 };

/* The smallest is the largest with the signs turned. */
typedef struct Fold {
  bool adds;
  float sign;
} Fold;

SPECIALIZED Vector fold_start(Fold fold) { return splat(fold.adds ? 0 : -INFINITY); }

SPECIALIZED Vector fold_in(Fold fold, Vector total, Vector value) {
  if (fold.adds) return total + value;
  value *= fold.sign;
  return choose(is_nan(value), value, choose(value > total, value, total));
}

SPECIALIZED double fold_in_one(Fold fold, double total, float value) {
  return fold.adds ? total + value : value > total || isnan(value) ? value : total;
}

SPECIALIZED float fold_result(Fold fold, const ReduceStep *step, double total) {
  return (float)(step->reduction == REDUCE_MEAN ? total / (double)step->middle : total) * fold.sign;
}

SPECIALIZED double fold_lanes(Fold fold, double total, Vector lanes) {
  if (fold.adds) return total + sum_of_lanes(lanes);
  return fold_in_one(fold, total, any_lane(is_nan(lanes)) ? NAN : largest_of_lanes(lanes));
}

SPECIALIZED double fold_row(Fold fold, const float *from, int64_t count) {
  double total = fold.adds ? 0 : -INFINITY;
  int64_t i = 0;
  while (i + LANES <= count) {
    Vector parts[FOLD_VECTORS];
    UNROLLED for (int v = 0; v < FOLD_VECTORS; v++) parts[v] = fold_start(fold);
    int64_t end = smaller(count, i + FOLD_LENGTH * FOLD_WIDTH);
    for (; i + FOLD_WIDTH <= end; i += FOLD_WIDTH) {
      UNROLLED for (int v = 0; v < FOLD_VECTORS; v++) {
        parts[v] = fold_in(fold, parts[v], load(from + i + v * LANES));
      }
    }
    for (; i + LANES <= end; i += LANES) parts[0] = fold_in(fold, parts[0], load(from + i));
    UNROLLED for (int v = 1; v < FOLD_VECTORS; v++) {
      parts[0] = fold_in((Fold){fold.adds, 1}, parts[0], parts[v]);
    }
    total = fold_lanes(fold, total, parts[0]);
  }
  for (; i < count; i++) total = fold_in_one(fold, total, from[i] * fold.sign);
  return total;
}

/* Folds rows into the `totals` of their columns: `vectors` whole vectors, or `width` lanes of one.
 */
SPECIALIZED void fold_columns_as(Fold fold, int vectors, int64_t width, const float *from,
                                 int64_t rows, int64_t stride, double *totals) {
  Vector parts[FOLD_VECTORS];
  UNROLLED for (int v = 0; v < vectors; v++) parts[v] = fold_start(fold);
  for (int64_t row = 0; row < rows; row++) {
    UNROLLED for (int v = 0; v < vectors; v++) {
      const float *at = from + row * stride + v * LANES;
      parts[v] = fold_in(fold, parts[v], vectors > 1 ? load(at) : load_up_to(at, width));
    }
  }
  float lanes[FOLD_WIDTH];
  UNROLLED for (int v = 0; v < vectors; v++) store(lanes + v * LANES, parts[v]);
  for (int i = 0; i < vectors * LANES; i++) totals[i] = fold_in_one(fold, totals[i], lanes[i]);
}

SPECIALIZED void fold_columns(Fold fold, const ReduceStep *step, const float *from, int64_t width,
                              float *to) {
  double totals[FOLD_WIDTH];
  for (int i = 0; i < FOLD_WIDTH; i++) totals[i] = fold.adds ? 0 : -INFINITY;
  for (int64_t row = 0; row < step->middle; row += FOLD_LENGTH) {
    int64_t rows = smaller(FOLD_LENGTH, step->middle - row), stride = step->inner;
    if (width == FOLD_WIDTH)
      fold_columns_as(fold, FOLD_VECTORS, width, from + row * stride, rows, stride, totals);
    else
      for (int64_t i = 0; i < width; i += LANES)
        fold_columns_as(fold, 1, width - i, from + row * stride + i, rows, stride, totals + i);
  }
  for (int64_t i = 0; i < width; i++) to[i] = fold_result(fold, step, totals[i]);
}

SPECIALIZED void fold_floats(Fold fold, const Task *task) {
  const ReduceStep *step = &task->step->reduce;
  const float *input = task->memory[AT_INPUT];
  float *output = task->memory[AT_OUTPUT];
  int64_t blocks = divide_up(step->inner, FOLD_WIDTH);
  Range share = share_of(step->outer * blocks, task->part, task->parts);
  for (int64_t i = share.first; i < share.end; i++) {
    if (step->inner == 1) {
      output[i] = fold_result(fold, step, fold_row(fold, input + i * step->middle, step->middle));
      continue;
    }
    int64_t outer = i / blocks, column = i % blocks * FOLD_WIDTH;
    fold_columns(fold, step, input + outer * step->middle * step->inner + column,
                 smaller(FOLD_WIDTH, step->inner - column), output + outer * step->inner + column);
  }
}

static StepStatus run_reduce(const Task *task) {
  const ReduceStep *step = &task->step->reduce;
  int64_t kind = step->reduction;
  if (step->type != ELEMENT_FLOAT || kind == REDUCE_PRODUCT || kind >= REDUCE_ARG_MAX)
    reduce_one_by_one(task);
  else if (kind == REDUCE_SUM || kind == REDUCE_MEAN)
    fold_floats((Fold){true, 1}, task);
  else
    fold_floats((Fold){false, kind == REDUCE_MAX ? 1.0F : -1.0F}, task);
  return STEP_OK;
}

#endif
