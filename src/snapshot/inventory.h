/* An inventory is a JSON array of {path, size, crc32c}, sorted by path: the form in which a
 * manifest lists a snapshot's own files and its sources. An entry may also have a `stamp`. */
#ifndef SNAPSHOT_INVENTORY_H
#define SNAPSHOT_INVENTORY_H

#include <jansson.h>
#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/path.h"
#include "base/vector.h"

/* Paths in an arena. A zeroed list is empty. */
typedef VECTOR(const char *) Paths;

TFO_MUST_USE TfoError *paths_add(Arena *arena, Paths *paths, const char *text, size_t size);

/* Sorts them, and drops repeats. */
void paths_sort(Paths *paths);

/* Text that changes when a file is written to. With `strict`, also when its time is set back. */
typedef struct Stamp {
  char text[96];
} Stamp;
Stamp stamp_of(const struct stat *info, bool strict);

/* Reads a regular file, relative to the open folder, and appends its entry with a loose stamp. */
TFO_MUST_USE TfoError *inventory_add(json_t *inventory, int folder, const char *path);

/* The entries of source files. One whose strict stamp is as in `known`, which may be NULL, is not
 * read again. */
TFO_MUST_USE TfoError *inventory_of_sources(Paths paths, const json_t *known, json_t **inventory);

/* Whether the value has the form of an inventory. */
bool inventory_is_sound(const json_t *inventory);

/* Names the first file that is missing, new or changed, in an error with `code`. */
TFO_MUST_USE TfoError *inventory_compare(const json_t *expected, const json_t *found, TfoCode code);

const char *entry_path(const json_t *entry);
int64_t entry_size(const json_t *entry);

#endif
