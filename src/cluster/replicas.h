/* What layers need of replicas, beyond the public calls. */
#ifndef CLUSTER_REPLICAS_H
#define CLUSTER_REPLICAS_H

#include <tfops/replicas.h>

/* A replica's place in the batch, as int32 scalars. One that would have no rows gets one that
 * another has too, which counts for nothing in sums and means. */
typedef struct ReplicaRows {
  TfoOutput first;
  TfoOutput count;
  TfoOutput total; /* of the whole batch */
} ReplicaRows;

/* NULL outside tfo_replicate. */
const ReplicaRows *replica_rows(const TfoScope *scope);

#endif
