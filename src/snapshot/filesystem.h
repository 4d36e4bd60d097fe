/* The file system through which SnapshotDataset sees one epoch, as "tfops://<id>".
 *
 * The engine hangs after a failed write or read, so here none fails: the epoch keeps the error, and
 * reports it at its end. A reader sees only the shards that were verified, as they were then, and a
 * writer's shards go to the draft. The engine's other files are made up or thrown away. */
#ifndef SNAPSHOT_FILESYSTEM_H
#define SNAPSHOT_FILESYSTEM_H

#include "snapshot/epoch.h"

#define PASS_SCHEME "tfops"

/* Registers the scheme the first time. Any thread may call this. */
void filesystem_register(void);

/* Comes after epoch_begin, and before the engine sees the epoch. */
TFO_MUST_USE TfoError *filesystem_list_shards(Epoch *epoch);

#endif
