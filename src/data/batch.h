/* The batch steps, for steps that batch groups of elements. */
#ifndef DATA_BATCH_H
#define DATA_BATCH_H

#include <tfops/data_steps.h>

#include "data/count.h"

TfoData *data_batch(TfoScope *scope, const TfoData *input, Count size, bool drop_remainder);

/* Unless `open_size` has failed, it is an int64 scalar to which each size of -1 is padded. */
TfoData *data_padded_batch(TfoScope *scope, const TfoData *input, Count size,
                           TfoDataPaddedBatchOptions options, TfoOutput open_size,
                           const char *step);

#endif
