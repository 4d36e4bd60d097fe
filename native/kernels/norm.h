/* STEP_NORM. The mean is taken before the squares, so a large one costs no accuracy. */
#ifndef NATIVE_KERNELS_NORM_H
#define NATIVE_KERNELS_NORM_H

#include "native/kernels/vector.h"
#include "native/run.h"

/* Of x - center, or of its square. */
SPECIALIZED float mean_of_row(bool squares, const float *row, int64_t count, float center) {
  enum { CHAINS = 4, RUN = 64 * CHAINS * LANES }; /* short sums round less */
  Vector total = splat(0);
  int64_t i = 0, whole = count & -(CHAINS * LANES);
  while (i < whole) {
    Vector sums[CHAINS] = {{0}};
    for (int64_t end = smaller(i + RUN, whole); i < end; i += CHAINS * LANES) {
      UNROLLED for (int c = 0; c < CHAINS; c++) {
        Vector x = load(row + i + c * LANES) - center;
        sums[c] = squares ? multiply_add(x, x, sums[c]) : sums[c] + x;
      }
    }
    total += (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }
  for (; i < count; i += LANES) {
    Vector x = choose(lanes_below(count - i), load_up_to(row + i, count - i) - center, splat(0));
    total += squares ? x * x : x;
  }
  return sum_of_lanes(total) / (float)count;
}

SPECIALIZED void normalize_lanes(const float *from, float *to, const float *weights,
                                 const float *bias, int64_t i, int64_t lanes, float mean,
                                 Vector factor) {
  Vector x = (load_up_to(from + i, lanes) - mean) * factor;
  if (weights) x *= load_up_to(weights + i, lanes);
  if (bias) x += load_up_to(bias + i, lanes);
  store_up_to(to + i, lanes, x);
}

/* A few rows take each pass together, so that the CPU overlaps their reductions. */
static StepStatus run_norm(const Task *task) {
  enum { TOGETHER = 4 };
  const NormStep *step = &task->step->norm;
  const float *weights = task->memory[AT_WEIGHTS], *bias = task->memory[AT_BIAS];
  Range mine = share_of(step->rows, task->part, task->parts);
  int64_t count = step->columns;
  for (int64_t first = mine.first; first < mine.end; first += TOGETHER) {
    const float *from = (const float *)task->memory[AT_INPUT] + first * count;
    float *to = (float *)task->memory[AT_OUTPUT] + first * count;
    int64_t rows = smaller(mine.end - first, TOGETHER);
    float means[TOGETHER] = {0}, factors[TOGETHER] = {0};
    for (int64_t r = 0; r < rows && step->is_centered; r++)
      means[r] = mean_of_row(false, from + r * count, count, 0);
    for (int64_t r = 0; r < rows; r++) {
      float variance = mean_of_row(true, from + r * count, count, means[r]);
      factors[r] = 1 / root(splat(variance + word_float(step->epsilon)))[0];
    }
    for (int64_t r = 0; r < rows; r++, from += count, to += count) {
      int64_t i = 0;
      for (; i + LANES <= count; i += LANES)
        normalize_lanes(from, to, weights, bias, i, LANES, means[r], splat(factors[r]));
      if (i < count)
        normalize_lanes(from, to, weights, bias, i, count - i, means[r], splat(factors[r]));
    }
  }
  return STEP_OK;
}

#endif
