/* Quantiles of a stream, in memory that grows with the logarithm of its length.
 *
 * A number on level k stands for 2^k of the stream's. A full level is sorted, and passes every
 * other number up. Each level that has done so can misplace a quantile by 1 / QUANTILES_EXACT of
 * the stream, so 10^9 numbers are placed to within 0.03%. A zeroed Quantiles is empty. */
#ifndef FEATURES_FIT_QUANTILES_H
#define FEATURES_FIT_QUANTILES_H

#include <stdint.h>

#include "base/error.h"
#include "base/vector.h"

enum { QUANTILES_EXACT = 1 << 16, QUANTILES_LEVELS = 48 };

typedef struct QuantileLevel {
  VECTOR(float) numbers;
  bool keeps_odd; /* alternates, so that the errors tend to cancel */
} QuantileLevel;

typedef struct Quantiles {
  QuantileLevel levels[QUANTILES_LEVELS];
} Quantiles;

/* The number is finite. */
TFO_MUST_USE TfoError *quantiles_add(Quantiles *quantiles, float number);

/* The bins - 1 quantiles at 1 / bins, 2 / bins and so on. The k-th smallest of n numbers is the
 * quantile at k / n, and those between are interpolated. An empty stream is an error. */
TFO_MUST_USE TfoError *quantiles_split(const Quantiles *quantiles, int64_t bins, float *edges);

void quantiles_free(Quantiles *quantiles);

#endif
