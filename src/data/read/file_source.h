/* A source that reads files is a scan that reads a block at a time, and an unbatch of the blocks.
 * A batch that follows it, or follows its take, is made by the same kernel. */
#ifndef DATA_READ_FILE_SOURCE_H
#define DATA_READ_FILE_SOURCE_H

#include "data/dataset.h"
#include "data/read/settings.h"

/* `files` is the user's string scalar or vector. `step` names the caller in errors. */
TfoData *file_source(TfoScope *scope, TfoOutput files, const ReadSettings *settings,
                     const char *step);

/* Each takes a step that was just built on `input`, or NULL, and returns the dataset to use for it.
 * Its elements, errors and lineage are the step's. */
TfoData *source_fold_take(TfoScope *scope, const TfoData *input, TfoData *taken, int64_t count);
TfoData *source_fold_batch(TfoScope *scope, const TfoData *input, TfoData *batches, int64_t size,
                           bool drop_remainder);

#endif
