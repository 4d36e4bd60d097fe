/* The passes along a row that softmax and attention share. */
#ifndef NATIVE_KERNELS_ROW_H
#define NATIVE_KERNELS_ROW_H

#include "native/kernels/math.h"

/* A NaN may be passed over, since the exponentials meet it again. */
SPECIALIZED float largest_of_row(const float *row, int64_t count) {
  Vector even = splat(-INFINITY), odd = even;
  int64_t i = 0;
  for (; i + 2 * LANES <= count; i += 2 * LANES) {
    even = at_least(even, load(row + i));
    odd = at_least(odd, load(row + i + LANES));
  }
  for (; i < count; i += LANES)
    even = at_least(even, choose(lanes_below(count - i), load_up_to(row + i, count - i), even));
  return largest_of_lanes(at_least(even, odd));
}

/* Stores exp(x - largest), and returns its sum. `from` may be `to`. */
SPECIALIZED float exponentiate_row(const float *from, float *to, int64_t count, float largest) {
  enum { RUN = 64 * LANES }; /* short sums round less */
  Vector total = splat(0);
  int64_t i = 0, whole = count & -LANES;
  while (i < whole) {
    Vector sum = splat(0);
    for (int64_t end = smaller(i + RUN, whole); i < end; i += LANES) {
      Vector power = exp_of_negative(load(from + i) - largest);
      store(to + i, power);
      sum += power;
    }
    total += sum;
  }
  if (i < count) {
    Vector power = exp_of_negative(load_part(from + i, count - i) - largest);
    store_part(to + i, count - i, power);
    total += choose(lanes_below(count - i), power, splat(0));
  }
  return sum_of_lanes(total);
}

SPECIALIZED void scale_row(float *row, int64_t count, float factor) {
  for (; count >= LANES; count -= LANES, row += LANES) store(row, load(row) * factor);
  if (count) store_part(row, count, load_part(row, count) * factor);
}

#endif
