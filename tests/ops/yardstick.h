/* What the tests of the five yardstick ops build on. */
#ifndef TESTS_OPS_YARDSTICK_H
#define TESTS_OPS_YARDSTICK_H

#include <tfops/tfops.h>

/* The attrs of a dataset of int64 scalars. */
extern const TfoDTypes number_dtypes;
extern const TfoShapes number_shapes;

/* The dataset start, start + 1, ..., stop - 1. */
TfoOutput numbers(TfoScope *s, TfoOutput start, TfoOutput stop);

/* A function from x to the dataset of the x + 1 numbers from x * step on. It captures `step`. */
TfoFunction *run_of_numbers(TfoScope *s, TfoOutput step);

/* The 2 x 3 matrix with `first` at (0, 1) and 2.5 at (1, 2), serialized as strings or variants. */
TfoOutput serialized_matrix(TfoScope *s, float first, TfoDType form);

#endif
