/* Random numbers that are the same however a batch is split among replicas. */
#ifndef TRAIN_RANDOM_SEED_H
#define TRAIN_RANDOM_SEED_H

#include <tfops/types.h>

/* Floats in [0, 1), from a new seed of tfo_random_seed. If the shape `has_rows`, its first axis
 * runs over the batch, and a replica gets its rows of what one process would draw. If not, all
 * replicas get the same. */
TfoOutput random_uniform_of_batch(TfoScope *scope, TfoOutput shape, bool has_rows);

#endif
