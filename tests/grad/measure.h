/* The gradient of a case in one form, by finite differences and by the rules. */
#ifndef TESTS_GRAD_MEASURE_H
#define TESTS_GRAD_MEASURE_H

#include "grad/trial.h"

enum { MAX_PARTS = 1024 };

/* The gradients for all inputs, end to end. */
typedef struct Gradient {
  double parts[MAX_PARTS];
  size_t count;
} Gradient;

/* Where eager forms are built. The program sets it. */
extern TfoScope *eager_root;

TfoError *run_forward(const Case *source, Form form);
TfoError *finite_differences(const Case *source, Form form, Gradient *gradient);
TfoError *by_rules(const Case *source, Form form, Gradient *gradient, size_t *output_count);

/* The tolerance is a share of the largest expected part. */
TfoError *compare(const Gradient *actual, const Gradient *expected, double tolerance);
double tolerance_of(const Case *source, Form form);

#endif
