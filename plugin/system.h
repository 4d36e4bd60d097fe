/* What one Configure op sets up: the tables, their queues and their threads. Any thread may call
 * these. A call that fails leaves the tables as they were. */
#ifndef PLUGIN_SYSTEM_H
#define PLUGIN_SYSTEM_H

#include <stdatomic.h>

#include "math/compute.h"
#include "queue.h"

/* Which shards of a table have been loaded, until all have. */
typedef struct Loading {
  bool complete;
  bool *shards;
  size_t shard_count;
  size_t loaded;
} Loading;

typedef struct System {
  atomic_size_t references;
  ProtobufCBinaryData bytes; /* that `config` was parsed from */
  Config config;
  Machine machine;
  Queues queues;

  pthread_rwlock_t lock; /* guards the tables' planes, and all below */
  Loading *loading;
  struct Step *deferred; /* with pipelining, the update that follows the next lookup */
} System;

/* With one reference. NULL after a fault. */
System *system_new(ProtobufCBinaryData config, int threads, Fault *fault);
void system_release(System *system);

bool system_check_loaded(System *system, Fault *fault);

/* Fills a buffer for each of the config's outputs. */
void system_lookup(System *system, const Batch *batch, float *const *outputs);

/* Takes a gradient for each of the config's outputs, and a learning rate for each table. */
bool system_update(System *system, const Batch *batch, const float *const *gradients,
                   const float *rates, Fault *fault);

/* A part of a table, as Load and Retrieve name it. */
typedef struct Shard {
  size_t table;
  size_t index;
  size_t count;
} Shard;

size_t system_shard_rows(const System *system, Shard shard);

/* Each moves a buffer for each of the table's planes. */
bool system_load(System *system, Shard shard, float *const *planes, Fault *fault);
bool system_retrieve(System *system, Shard shard, float *const *planes, Fault *fault);

#endif
