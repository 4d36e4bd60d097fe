/* Holds a step's kernels against results in double precision. */
#ifndef TESTS_NATIVE_TRIAL_H
#define TESTS_NATIVE_TRIAL_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
/* cmocka.h needs the four headers above. */
#include <cmocka.h>

#include "native/base.h"
#include "native/run.h"

/* Every set that this CPU runs, and one with the shape of AVX-512. NULL after the last. */
const KernelSet *tested_set(int index);

typedef struct Trial {
  int seed;
  uint64_t random;
  Step step;
  void *memory[STEP_OPERANDS]; /* each of its exact size, on the heap */
  double *expected;            /* UNWRITTEN, until the test fills it */
  int64_t count;
} Trial;

#define UNWRITTEN 12345.0

Trial trial_of(StepKind kind, int seed);

/* Both ends are included. */
int64_t between(Trial *trial, int64_t low, int64_t high);
bool one_in(Trial *trial, int64_t count);

/* Makes an operand of floats between -scale and scale. */
float *random_operand(Trial *trial, int at, int64_t count, double scale);

/* The same, or now and then NULL. */
float *optional_operand(Trial *trial, int at, int64_t count);

/* The input. For every fourth seed it has a NaN and infinities. */
float *random_input(Trial *trial, int64_t count);

/* Makes the operand packed weights, and returns them unpacked, to be freed. */
float *random_weights(Trial *trial, int at, int64_t groups, int64_t depth, int64_t columns);

Activation random_activation(Trial *trial);
double activate(const Activation *activation, double x);

double *expect(Trial *trial, int64_t count);

/* Every set must give what is expected, with the same bits in one part and in 2 or 3. Frees the
 * trial. */
void trial_check(Trial *trial, double tolerance);

#endif
