/* An epoch is one reading of a snapshot step from its start: what it decided to do, and the files
 * and locks that it holds. The graph and the engine's file calls know an epoch by its id. */
#ifndef SNAPSHOT_EPOCH_H
#define SNAPSHOT_EPOCH_H

#include <pthread.h>
#include <stdatomic.h>

#include "snapshot/shard_reader.h"
#include "snapshot/verify.h"
#include "snapshot/workshop.h"

typedef enum Action { ACTION_READ, ACTION_WRITE, ACTION_PASS } Action;

/* Tells whether a position in one epoch means the same in another. A 0 is unknown. */
typedef struct Mark {
  uint64_t edition; /* a hash of the origin from which the elements are or were made */
  uint64_t content; /* a hash of the shards that are read */
} Mark;

typedef struct Epoch {
  struct Epoch *next;
  int64_t id;
  size_t references;

  /* Filled in before epoch_begin. */
  Arena arena;
  Request request;
  const char *folder_name;
  Origin origin;
  int64_t report;
  bool is_replayable; /* the same origin gives the same order */
  int64_t read_order; /* 0 is the order of writing; each other order has a number of its own */

  /* Fixed from epoch_begin on, and kept until the engine's threads have ended. */
  Action action;
  const char *path; /* of the snapshot's folder */
  Mark mark;
  TfoBytes metadata;
  Verified verified; /* when reading */
  char **shard_uris;
  size_t shard_count;
  Workshop workshop; /* when writing */
  int draft;
  json_t *fingerprints;

  _Atomic(TfoError *) failure;
  _Atomic int64_t bytes_written;

  /* Used by one reader at a time. */
  ShardReader *reader;
  TfoError *flaw;      /* why what is being written must not be kept */
  int64_t first;       /* the number of the first element that was asked for; -1 before that */
  int64_t undelivered; /* elements asked for that have not come */
  bool has_delivered;
  bool is_drained;
  bool is_broken;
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

/* Keeps what is being written from being published. `flaw` has the code TFO_ABORTED. */
void epoch_spoil(Epoch *epoch, TfoError *flaw);

/* Puts the snapshot's path in front of an error. */
TFO_MUST_USE TfoError *epoch_named(const Epoch *epoch, TfoError *error);

/* Closes the files and ends the locks, which none of the engine's threads may be using. */
void epoch_let_go(Epoch *epoch);

/* Publishes what was written unless anything has failed, and lets the locks go. */
TFO_MUST_USE TfoError *epoch_end(Epoch *epoch);

#endif
