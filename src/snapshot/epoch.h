/* One pass over a snapshot step: what it decided to do, and the files and locks that it holds. The
 * graph and the engine's file calls know a pass by its id. */
#ifndef SNAPSHOT_EPOCH_H
#define SNAPSHOT_EPOCH_H

#include <pthread.h>
#include <stdatomic.h>

#include "snapshot/folder.h"
#include "snapshot/verify.h"

typedef enum Action { ACTION_READ, ACTION_WRITE, ACTION_PASS } Action;

typedef struct Pass {
  struct Pass *next;
  int64_t id;
  size_t references;

  /* Filled in before pass_begin. */
  Arena arena;
  Request request;
  const char *folder_name;
  Paths sources;
  int64_t report;

  /* Fixed from pass_begin on, and kept until the engine's threads have ended. */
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
} Pass;

/* With one reference. NULL when memory runs out. */
Pass *pass_new(void);

/* Takes a reference; NULL if there is no such pass. */
Pass *pass_find(int64_t id);

/* The last reference takes with it a draft that was not published. */
void pass_release(Pass *pass);

/* Checks the snapshot, chooses the action, and takes its locks. */
TFO_MUST_USE TfoError *pass_begin(Pass *pass);

/* Keeps the first error for pass_end. Any thread may call this. */
void pass_fail(Pass *pass, TfoError *error);

/* Publishes what was written unless anything has failed, and lets the locks go. */
TFO_MUST_USE TfoError *pass_end(Pass *pass);

#endif
