/* Numbers that follow the batch size. */
#ifndef COMPILE_WRITE_QUADRATIC_H
#define COMPILE_WRITE_QUADRATIC_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { DEGREES = 3 };

/* The coefficients of 1, the batch size and its square. */
typedef struct Quadratic {
  int64_t by_degree[DEGREES];
} Quadratic;

/* Finds the polynomial with whole coefficients that has each value at its batch size, if there is
 * one. `count` is 1, or at least DEGREES. */
bool quadratic_fit(const int64_t *batches, const int64_t *values, size_t count, Quadratic *fitted);

/* Wraps round if it overflows. */
int64_t quadratic_at(Quadratic number, int64_t batch);

Quadratic quadratic_sum(Quadratic a, Quadratic b);
int quadratic_degree(Quadratic number);

#endif
