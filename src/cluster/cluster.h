/* Checking the description of a cluster. */
#ifndef CLUSTER_CLUSTER_H
#define CLUSTER_CLUSTER_H

#include <tfops/cluster.h>

#include "base/arena.h"
#include "base/error.h"

enum { MAX_HOST_LENGTH = 255, MAX_JOB_NAME_LENGTH = 200 };

typedef struct Address {
  char host[MAX_HOST_LENGTH + 1]; /* without brackets */
  char port[6];
} Address;

bool address_parse(const char *text, Address *address);

TFO_MUST_USE TfoError *cluster_check(TfoCluster cluster);

/* Checks the cluster, and finds the address of one of its tasks. */
TFO_MUST_USE TfoError *cluster_find(TfoCluster cluster, const char *job, int task,
                                    const char **address);

/* Checks the cluster, and copies it with its texts. */
TFO_MUST_USE TfoError *cluster_copy(Arena *arena, TfoCluster cluster, TfoCluster *copy);

/* tfo_cluster_scope, for a task that is known to exist. */
TfoScope *task_scope(TfoScope *scope, const char *job, int task);

#endif
