/* A snapshot's folder, and how it is replaced while others use it.
 *
 * A writer locks the workshop, a hidden folder beside the snapshot's, builds a draft in there and
 * swaps it with the snapshot. A reader holds the folder open under a shared lock, which keeps a
 * replaced one from being removed. The locks are flock's, so they end with their process. */
#ifndef SNAPSHOT_FOLDER_H
#define SNAPSHOT_FOLDER_H

#include "snapshot/inventory.h"
#include "snapshot/request.h"

/* Opens the folder and takes the readers' lock. */
TFO_MUST_USE TfoError *folder_hold(const char *path, int *folder);

/* Whether a file's name is a shard's. */
bool shard_number(const char *name, size_t *number);

/* The shards that the folder has, in order, and then the metadata if it has that. `known` is as for
 * inventory_take. */
TFO_MUST_USE TfoError *folder_inventory(int folder, const json_t *known, json_t **files);

/* The name of the latest snapshot under `root` whose manifest has this recipe, or NULL. */
const char *folder_with_recipe(Arena *arena, const char *root, uint64_t recipe);

/* TFO_ABORTED if a writer other than tfops may be at work at `path`, and
 * TFO_FAILED_PRECONDITION if anything there is no part of a snapshot. */
TFO_MUST_USE TfoError *folder_check_replaceable(const char *path, const Request *request);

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
