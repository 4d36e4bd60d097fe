/* What keeps a pass over a dataset whole and repeatable, for code that builds or reads datasets. */
#ifndef DATA_PASSES_H
#define DATA_PASSES_H

#include "data/dataset.h"

/* Both seeds of a step that was given none. It is drawn when the dataset is made, and a saved
 * position holds it. In a function's body it is 0, which leaves the drawing to the engine. */
TfoOutput data_drawn_seed(TfoScope *scope);

/* The handle for an op that reads the dataset itself, such as ReduceDataset. */
TfoOutput data_finalize(TfoScope *scope, const TfoData *data);

/* The handle of the same steps with the engine's bare caches, which know their cardinality. */
TfoOutput data_as_released(TfoScope *scope, const TfoData *data);

#endif
