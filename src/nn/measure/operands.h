/* What losses and metrics share: fitting labels, weights and masks to the predictions.
 *
 * `call` starts each error. After one, each function gives failed values. */
#ifndef NN_MEASURE_OPERANDS_H
#define NN_MEASURE_OPERANDS_H

#include "expr/shapes.h"

/* Checks that a value is sound, and real or bool. */
bool check_real(TfoScope *s, const char *call, TfoOutput value, const char *what);

/* Checks both, and that the predictions have a known rank. */
bool check_labels_and_predictions(TfoScope *s, const char *call, TfoOutput labels,
                                  TfoOutput predictions);

/* Floating predictions as float or double. */
TfoOutput as_scores(TfoScope *s, const char *call, TfoOutput predictions);

/* Refuses what a linear layer has just computed, where probabilities are meant. */
bool check_probabilities(TfoScope *s, const char *call, TfoOutput predictions);

/* The labels in the shape of the predictions, which a last axis of size 1 may be all they lack or
 * have in excess. A scalar stands for all labels. */
TfoOutput labels_like(TfoScope *s, const char *call, TfoOutput labels, TfoOutput predictions);

/* The int64 class of each row of scores. */
TfoOutput classes_for(TfoScope *s, const char *call, TfoOutput labels, TfoOutput scores);

/* Scores of any rank as a matrix with the same last axis. */
TfoOutput score_rows(TfoScope *s, TfoOutput scores);

/* How much each of some values counts. A part whose op is NULL leaves them all alike. */
typedef struct Weighting {
  TfoOutput weights;
  TfoOutput mask; /* bool */
} Weighting;

/* Gives both parts the shape of `values`. */
Weighting weighting_for(TfoScope *s, const char *call, TfoOutput sample_weight, TfoOutput mask,
                        TfoOutput values);

/* Masks the places where `classes` is `ignored`, unless that is INT64_MIN. */
void weighting_ignore(TfoScope *s, Weighting *weighting, TfoOutput classes, int64_t ignored);

/* Floating values times their weights, and zero where they are masked, even if they are NaN. */
TfoOutput apply_weighting(TfoScope *s, Weighting weighting, TfoOutput values);

/* The sum of the weights that are not masked, as a scalar in the dtype of the floating values. */
TfoOutput total_weight(TfoScope *s, Weighting weighting, TfoOutput values);

/* An option, and whether the caller has changed it. */
typedef struct OptionUse {
  const char *name;
  bool is_set;
  unsigned flag;
} OptionUse;

/* Refuses an option that is set, unless its flag is in `taken`. */
bool check_taken(TfoScope *s, const char *call, const OptionUse *uses, size_t count,
                 unsigned taken);

#endif
