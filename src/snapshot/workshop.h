/* How a snapshot is replaced while others use it. A writer locks the workshop, a hidden folder
 * beside the snapshot's, builds a draft in there and swaps it with the snapshot. */
#ifndef SNAPSHOT_WORKSHOP_H
#define SNAPSHOT_WORKSHOP_H

#include "snapshot/folder.h"

typedef struct Workshop {
  const char *path;
  int lock; /* -1 when closed */
  const char *draft;
} Workshop;

/* Takes the writers' lock for the folder `name` under `root`; TFO_ABORTED if it is taken. */
TFO_MUST_USE TfoError *workshop_open(Arena *arena, const char *root, const char *name,
                                     Workshop *workshop);

/* Makes the draft, with a folder for shards, and opens it. */
TFO_MUST_USE TfoError *workshop_draft(Arena *arena, Workshop *workshop, uint64_t id, int *folder);

/* Puts the draft at `path`, in one step. */
TFO_MUST_USE TfoError *workshop_publish(Workshop *workshop, const char *root, const char *path);

/* Removes drafts and replaced snapshots that nobody reads, then the workshop if it is empty, and
 * lets the lock go. */
void workshop_close(Workshop *workshop);

/* Does so for each workshop under `root` whose writer has gone, whatever its snapshot's name. */
void workshops_clear(const char *root);

#endif
