/* Checking a checkpoint's index. The engine passes over a block whose checksum is wrong, and so
 * takes a damaged index for one with fewer keys. */
#ifndef TRAIN_CHECKPOINT_INDEX_H
#define TRAIN_CHECKPOINT_INDEX_H

#include <tfops/error.h>
#include <tfops/types.h>

/* Gives TFO_DATA_LOSS unless every block is sound. `shard_count` gets the number of data files. It
 * is 0 for a compressed index, which TensorFlow does not write, and which is checked only in part.
 * It is NULL for a checkpoint in TensorFlow's first format, which is one table and has no index. */
TFO_MUST_USE TfoError *index_check(TfoBytes index, int *shard_count);

/* Whether the file ends as either does. */
bool file_is_table(const char *path);

#endif
