/* What the steps that take several datasets share. */
#ifndef DATA_COMBINE_H
#define DATA_COMBINE_H

#include "data/dataset.h"

/* data_check for each of a list, which must not be empty. */
bool data_check_all(TfoScope *scope, TfoDatasets inputs, const char *step);

TfoOutputs data_handles(TfoScope *scope, TfoDatasets inputs);

/* The dataset of an op that reads all of `inputs`. */
TfoData *data_finish_all(TfoScope *scope, TfoDatasets inputs, const TfoData *like,
                         TfoOutput handle);

/* `first` if a bool scalar is true when the dataset is computed, and otherwise `second`. The two
 * have the same elements. */
TfoData *data_pick(TfoScope *scope, TfoOutput condition, const TfoData *first,
                   const TfoData *second);

/* Whether an op is one of the two that make that choice. Both datasets are steps behind them. */
bool is_part_of_pick(const TfoOp *op);

#endif
