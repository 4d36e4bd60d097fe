/* A snapshot's folder. A reader holds it open under a shared lock, which keeps one that has been
 * replaced from being removed. The locks are flock's, so they end with their process. */
#ifndef SNAPSHOT_FOLDER_H
#define SNAPSHOT_FOLDER_H

#include <fcntl.h>

#include "snapshot/inventory.h"
#include "snapshot/request.h"

enum { OPEN_FOLDER = O_RDONLY | O_DIRECTORY | O_CLOEXEC, HOLD_ATTEMPTS = 100 };

/* The sorted names in a folder under `parent`; none if it is not there. */
TFO_MUST_USE TfoError *folder_names(Arena *arena, int parent, const char *name, Paths *names);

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

#endif
