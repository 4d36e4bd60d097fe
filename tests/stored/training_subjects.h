/* Training whose checkpoints a release has written, so none of it may change. */
#ifndef TESTS_STORED_TRAINING_SUBJECTS_H
#define TESTS_STORED_TRAINING_SUBJECTS_H

#include "support/support.h"

/* Steps through the five words of words_in_lines. The loss is 3 w, so each step of Adam takes its
 * rate, 0.5, from w, which starts at 0. The metric "length" is the mean length of the words. */
TfoTrainer *words_trainer(TfoScope *scope);

/* A variable "w<kind>", from [1, 2], for each kind of optimizer. Each optimizer accumulates two
 * steps and keeps averages. In an eager scope, a call of optimizers_step takes a step of each. */
enum { KIND_COUNT = TFO_LAMB + 1, STEPS_BEFORE = 3 };
typedef struct Optimizers {
  TfoOutput weights[KIND_COUNT];
  TfoOptimizer *each[KIND_COUNT];
} Optimizers;
Optimizers optimizers_new(TfoScope *scope);
void optimizers_step(TfoScope *scope, const Optimizers *optimizers);

#endif
