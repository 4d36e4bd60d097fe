/* An epoch is one reading of a snapshot step from its start: what it decided to do, and the files
 * and locks that it holds. The graph and the engine's file calls know an epoch by its id. */
#ifndef SNAPSHOT_EPOCH_H
#define SNAPSHOT_EPOCH_H

#include <pthread.h>
#include <stdatomic.h>

#include "snapshot/folder.h"
#include "snapshot/verify.h"

typedef enum Action { ACTION_READ, ACTION_WRITE, ACTION_PASS } Action;

typedef struct Epoch {
  struct Epoch *next;
  int64_t id;
  size_t references;

  /* Filled in before epoch_begin. */
  Arena arena;
  Request request;
  const char *folder_name;
  Paths sources;
  int64_t report;

  /* Fixed from epoch_begin on, and kept until the engine's threads have ended. */
  Action action;
  const char *path; /* of the snapshot's folder */
  TfoBytes metadata;
  Verified verified; /* when reading */
  char **shard_uris;
  size_t shard_count;
  Workshop workshop; /* when writing */
  int draft;
  json_t *fingerprints;

  _Atomic(TfoError *) failure;
  _Atomic int64_t bytes_written;
  int64_t undelivered; /* elements asked for that have not come */
  bool ended;
} Epoch;

/* With one reference. NULL when memory runs out. */
Epoch *epoch_new(void);

/* Takes a reference; NULL if there is no such epoch. */
Epoch *epoch_find(int64_t id);

/* The last reference takes with it a draft that was not published. */
void epoch_release(Epoch *epoch);

/* Checks the snapshot, chooses the action, and takes its locks. */
TFO_MUST_USE TfoError *epoch_begin(Epoch *epoch);

/* Keeps the first error for epoch_end. Any thread may call this. */
void epoch_fail(Epoch *epoch, TfoError *error);

/* Publishes what was written unless anything has failed, and lets the locks go. */
TFO_MUST_USE TfoError *epoch_end(Epoch *epoch);

#endif
