/* Models and data for the tests of trainers. */
#ifndef TESTS_TRAINER_MODELS_H
#define TESTS_TRAINER_MODELS_H

#include "support/support.h"

/* The numbers 0 to count - 1, as floats, in batches. */
TfoData *numbers(TfoScope *s, int64_t count, int64_t batch);

/* One scalar w, from 0. The loss is the mean of (x - w)^2 / 2, so a step of SGD at rate r moves w
 * by r towards the batch's mean. The metric "x" is the mean of x, and the output "y" is x + w. */
void centre_model(TfoScope *s, TfoOutputs batch, void *user);

/* A trainer of that model, with SGD. */
TfoTrainer *centre_trainer(TfoScope *s, const TfoData *data, float rate);

/* Seeded points of four features and a class of three, some of which are -1 and do not count. */
TfoData *points(TfoScope *s, int64_t count);

/* A classifier of those with all that has state or looks at a whole batch: batch norm, dropout, a
 * gathered table, a masked loss and a penalty. */
void rich_model(TfoScope *s, TfoOutputs batch, void *user);

/* An element of a variable. */
double value_of(TfoScope *s, TfoTrainer *trainer, const char *name);

/* The elements of all variables, end to end. */
typedef struct Weights {
  double at[1024];
  size_t count;
} Weights;
Weights weights_of(TfoScope *s, TfoTrainer *trainer);

#define assert_near(actual, expected, tolerance) check_near(actual, expected, tolerance, WHERE)
void check_near(double actual, double expected, double tolerance, const char *file, int line);

#endif
