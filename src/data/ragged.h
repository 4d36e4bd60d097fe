/* What this layer needs of ragged values, beyond the public calls. Only ragged_checked checks. */
#ifndef DATA_RAGGED_H
#define DATA_RAGGED_H

#include <tfops/ragged.h>

#include "graph/scope.h"

TfoRagged ragged_failed(void);

/* A value with a copy of the list, or the failed one if the scope has failed. */
TfoRagged ragged_of(TfoScope *scope, TfoOutput values, TfoOutputs splits);

/* The same value, whose parts wait for the check of its splits. `who` starts an error's message. */
TfoRagged ragged_checked(TfoScope *scope, TfoRagged ragged, const char *who);

/* An int32 or int64 vector as an int64 one; anything else is an error that names `what`. */
TfoOutput ragged_index_vector(TfoScope *scope, TfoOutput vector, const char *who, const char *what);

TfoOutput splits_of_lengths(TfoScope *scope, TfoOutput lengths);

/* The splits of `rows` rows, from the row of each value, in rising order. */
TfoOutput splits_of_row_ids(TfoScope *scope, TfoOutput ids, TfoOutput rows);

/* The `depth` vectors that divide a tensor's first depth + 1 dimensions into rows of one length. */
TfoOutputs splits_of_dimensions(TfoScope *scope, TfoOutput dense, int depth);

/* A tensor of a known rank above `depth` as a ragged value of that depth. */
TfoRagged ragged_of_dense(TfoScope *scope, TfoOutput dense, int depth);

/* A labelled variant: a scalar, or with `by_rows` a vector, for which the depth must not be 0. */
TfoOutput ragged_encode(TfoScope *scope, TfoRagged ragged, bool by_rows);

/* The size of an axis as an int64 scalar. */
TfoOutput size_along(TfoScope *scope, TfoOutput x, int axis);

#endif
