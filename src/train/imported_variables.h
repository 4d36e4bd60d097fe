/* Restoring the variables that came with an imported graph, which are no state of the root's.
 *
 * A variable is sought under the key that the graph's own saver has for it, and then under its
 * name. A part of a partitioned variable, "w/part_2", is also cut from the whole, "w". */
#ifndef TRAIN_IMPORTED_VARIABLES_H
#define TRAIN_IMPORTED_VARIABLES_H

#include <tfops/checkpoint.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/vector.h"

/* Start from a zeroed one. */
typedef struct ImportedValues {
  VECTOR(TfoFeed) feeds;
  VECTOR(TfoOp *) assignments;

  /* Those that the checkpoint lacks, apart from any that the graph's saver leaves out too. */
  VECTOR(TfoOp *) missing;

  Map tensors; /* by key */
  Arena arena;
} ImportedValues;

/* Reads and checks the values of the variables whose names have the scope's prefix, which the keys
 * may lack. Those of var.h count only `with_own`. This adds ops to the graph. */
TFO_MUST_USE TfoError *imported_values_read(ImportedValues *values, TfoScope *scope,
                                            TfoCheckpoint *checkpoint, bool with_own);

/* Between two steps. */
TFO_MUST_USE TfoError *imported_values_assign(ImportedValues *values, TfoSession *session);

void imported_values_free(ImportedValues *values);

#endif
