/* The ops through which a graph drives an epoch. */
#ifndef SNAPSHOT_EPOCH_OPS_H
#define SNAPSHOT_EPOCH_OPS_H

#include "snapshot/epoch.h"
#include "snapshot/source_files.h"

typedef struct Begun {
  TfoOutput epoch;  /* an int64 scalar; the epoch lasts as long as the engine keeps this tensor */
  TfoOutput action; /* an Action, as an int32 scalar */
  TfoOutput uri;    /* the `path` for SnapshotDataset */
} Begun;

/* `hash` is a uint64 scalar, which names the folder if the request does not. */
Begun build_begin(TfoScope *scope, const Request *request, int64_t report, TfoOutput hash,
                  Sources sources);

typedef enum Moment {
  MOMENT_ASKING,    /* before an element is asked for; OUT_OF_RANGE once something has failed */
  MOMENT_DELIVERED, /* after it has come */
  MOMENT_ENDING     /* reports what has failed, or publishes */
} Moment;

/* A bool scalar that is always false. */
TfoOutput build_moment(TfoScope *scope, TfoOutput epoch, Moment moment);

#endif
