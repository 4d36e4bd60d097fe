#include "compile/write/quadratic.h"

/* Newton's divided differences. Division that is not exact shows when the values are checked. */
static Quadratic through_three(const int64_t *x, const int64_t *y) {
  int64_t first = (y[1] - y[0]) / (x[1] - x[0]), second = (y[2] - y[1]) / (x[2] - x[1]);
  int64_t square = (second - first) / (x[2] - x[0]), linear = first - square * (x[0] + x[1]);
  return (Quadratic){{y[0] - x[0] * (linear + x[0] * square), linear, square}};
}

bool quadratic_fit(const int64_t *batches, const int64_t *values, size_t count, Quadratic *fitted) {
  const int64_t limit = INT64_C(1) << 46; /* keeps the fit from overflowing */
  bool is_constant = true, is_small = true;
  for (size_t i = 0; i < count; i++) {
    is_constant &= values[i] == values[0];
    is_small &= i >= DEGREES || (values[i] < limit && values[i] > -limit);
  }
  *fitted = (Quadratic){{values[0]}};
  if (is_constant || !is_small) return is_constant;
  *fitted = through_three(batches, values);
  for (size_t i = 0; i < count; i++)
    if (quadratic_at(*fitted, batches[i]) != values[i]) return false;
  return true;
}

int64_t quadratic_at(Quadratic number, int64_t batch) {
  uint64_t sum = 0;
  for (int i = DEGREES - 1; i >= 0; i--) sum = sum * batch + number.by_degree[i];
  return (int64_t)sum;
}

Quadratic quadratic_sum(Quadratic a, Quadratic b) {
  for (int i = 0; i < DEGREES; i++) a.by_degree[i] += b.by_degree[i];
  return a;
}

int quadratic_degree(Quadratic number) {
  return number.by_degree[2] ? 2 : number.by_degree[1] ? 1 : 0;
}
