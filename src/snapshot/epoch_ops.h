/* The ops through which a graph drives an epoch.
 *
 * The elements come in chunks, from a scan whose number counts them. That number and the epoch's
 * Mark are all that a position holds of the step, whatever the epoch's action was. */
#ifndef SNAPSHOT_EPOCH_OPS_H
#define SNAPSHOT_EPOCH_OPS_H

#include "snapshot/epoch.h"

/* What Epoch and its Origin have under the same names. Values are as identity.h, table_digest.h and
 * source_files.h describe them; `names`, `patterns` and `seeds` are vectors. */
typedef struct Beginning {
  const Request *request;
  int64_t report;
  bool is_replayable, lists_files;
  int64_t read_order; /* or ORDER_UNFIXED */
  TfoOutput hash, recipe, names, patterns, tables, seeds;
} Beginning;

#define ORDER_UNFIXED INT64_MIN

typedef struct Begun {
  TfoOutput epoch;  /* its id; the epoch lasts as long as the engine keeps this tensor */
  TfoOutput action; /* an Action, as an int32 scalar */
  TfoOutput uri;    /* the `path` for SnapshotDataset */
  TfoOutput mark;   /* its id and its Mark */
} Begun;

/* A failure to choose an action is kept for build_resume. */
Begun build_begin(TfoScope *scope, const Beginning *beginning);

/* Refuses a mark, which may come from a position, that does not fit the epoch. A draft is not kept
 * if `recipe` is no longer the epoch's. */
void build_resume(TfoScope *scope, TfoOutput epoch, TfoOutput mark, TfoOutput recipe);

/* The next count, a chunk from the shards, and whether it has any elements. */
TfoOutputs build_read(TfoScope *scope, TfoOutput epoch, TfoOutput count, TfoDTypes dtypes);

/* These two stand before and after the taking of one element from elsewhere. No op sees an
 * element's error, but one that was asked for and never came shows that there was one. The second
 * gives the next count. */
void build_ask(TfoScope *scope, TfoOutput epoch, TfoOutput count);
TfoOutput build_deliver(TfoScope *scope, TfoOutput epoch, TfoOutput count, TfoOutput present);

/* The count at the first asking, which is above 0 after a restore. */
TfoOutput build_first(TfoScope *scope, TfoOutput epoch);

/* Publishes, and gives false. It fails, each time, if the epoch has not given all its elements. */
TfoOutput build_end(TfoScope *scope, TfoOutput epoch, TfoOutput tables);

#endif
