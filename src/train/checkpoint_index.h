/* Checking a checkpoint's index. The engine passes over a block whose checksum is wrong, and so
 * takes a damaged index for one with fewer keys. */
#ifndef TRAIN_CHECKPOINT_INDEX_H
#define TRAIN_CHECKPOINT_INDEX_H

#include <tfops/error.h>
#include <tfops/types.h>

/* Gives TFO_DATA_LOSS unless every block is sound. `shard_count` gets the number of data files. It
 * is 0 for a compressed index, which TensorFlow does not write, and which is checked only in part.
 */
TFO_MUST_USE TfoError *index_check(TfoBytes index, int *shard_count);

#endif
