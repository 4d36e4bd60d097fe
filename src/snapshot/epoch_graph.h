/* The ops of the snapshot step. */
#ifndef SNAPSHOT_EPOCH_GRAPH_H
#define SNAPSHOT_EPOCH_GRAPH_H

#include <tfops/ops.h>

#include "data/dataset.h"
#include "graph/op.h"
#include "snapshot/request.h"

typedef struct Step {
  const TfoData *input;
  Request request;
  TfoSnapshotDatasetAttrs attrs;
  TfoStrings more_sources;
  int64_t report;
} Step;

/* The handle of the step's dataset. */
TfoOutput build_epochs(TfoScope *scope, const Step *step);

#endif
