/* What keeps a pass over a dataset whole and repeatable, for code that builds or reads datasets. */
#ifndef DATA_PASSES_H
#define DATA_PASSES_H

#include "data/chain.h"
#include "data/step_list.h"

/* Both seeds of a step that was given none. It follows from the scope's seed, if there is one.
 * Otherwise it is drawn when the dataset is made, and a saved position holds it; but in a
 * function's body it is 0, which leaves the drawing to the engine. */
TfoOutput data_drawn_seed(TfoScope *scope);
bool is_drawn_seed(TfoOutput value);

/* The same elements, for a step whose op would go on if it were asked again after its end. Steps
 * that work in parallel do ask. Takes NULL. */
TfoData *data_latch(TfoScope *scope, TfoData *data);
bool is_latch(const TfoOp *op);

/* The handle for an op that reads the dataset, such as MakeIterator or ReduceDataset. It reads
 * ahead, never ends early for having been cancelled, and is freed without a wait. */
TfoOutput data_finalize(TfoScope *scope, const TfoData *data);
TfoOutput chain_finalize(TfoScope *scope, Chain input);

/* Two parts of that: the maps that tf.data would run in parallel are, and there is no autotuner.
 * `steps` are those of the user that `input` is made of, or NULL for none. */
Chain chain_parallelize(TfoScope *scope, Chain input);
TfoOutput chain_untuned(TfoScope *scope, Chain input, const StepList *steps);

/* The handle of the same steps without latches, and with the engine's bare caches, which know
 * their cardinality. */
TfoOutput data_as_released(TfoScope *scope, const TfoData *data);

#endif
