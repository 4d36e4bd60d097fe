/* Changing how a sparse or ragged component is held, for steps that see only tensors.
 *
 * One value can be held whole, as a single item, or as a tensor of items with one for each row. A
 * map gives the first, and a batch step the second. */
#ifndef DATA_REPACK_H
#define DATA_REPACK_H

#include "data/dataset.h"

/* Each gives its argument back if no component needs a change. Any error is on the scope. */

/* With each sparse or ragged value held by rows, so that the first dimension can be split. */
TfoOutputs values_by_rows(TfoScope *scope, TfoOutputs components, const char *step);
const TfoData *data_by_rows(TfoScope *scope, const TfoData *input, const char *step);

/* With each ragged value held whole, so that any two are alike as tensors. */
const TfoData *data_ragged_whole(TfoScope *scope, const TfoData *input);

/* The same for all the datasets, but only if they hold some ragged component in different ways. */
TfoDatasets data_ragged_alike(TfoScope *scope, TfoDatasets inputs);

/* With each ragged value held whole, and each sparse variant whose tensor might need padding. */
const TfoData *data_paddable(TfoScope *scope, const TfoData *input);

/* With each ragged value held whole, and each dense value of a known rank and an unknown size made
 * ragged. */
const TfoData *data_made_ragged(TfoScope *scope, const TfoData *input);

#endif
