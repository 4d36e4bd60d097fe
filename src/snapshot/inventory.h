/* An inventory is a JSON array of {path, size, crc32c}, sorted by path: the form in which a
 * manifest lists a snapshot's own files and its sources. An entry may also have a `stamp`, which
 * any change of the file changes. Outside a manifest it has `written`, which only a write does. */
#ifndef SNAPSHOT_INVENTORY_H
#define SNAPSHOT_INVENTORY_H

#include <jansson.h>
#include <sys/stat.h>
#include <tfops/types.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/path.h"
#include "base/vector.h"

/* Paths in an arena. A zeroed list is empty. */
typedef VECTOR(const char *) Paths;

TFO_MUST_USE TfoError *paths_add(Arena *arena, Paths *paths, const char *text, size_t size);

/* Sorts them, and drops repeats. */
void paths_sort(Paths *paths);

/* Reads regular files, whose sorted paths are relative to the open folder. One that has the `stamp`
 * that it has in `known`, which may be NULL, is not read again. */
TFO_MUST_USE TfoError *inventory_take(int folder, Paths paths, const json_t *known,
                                      json_t **inventory);

/* These refuse a file that has been written to since this process took its entry: an open one with
 * TFO_DATA_LOSS, and any of the sources in an inventory with TFO_ABORTED. */
TFO_MUST_USE TfoError *entry_check_unwritten(const json_t *entry, int file);
TFO_MUST_USE TfoError *inventory_check_unwritten(Paths paths, const json_t *before);

/* A hash of the contents of the first `count` files. */
uint32_t inventory_digest(const json_t *inventory, size_t count);

/* Whether the value has the form of an inventory. */
bool inventory_is_sound(const json_t *inventory);

/* Names the first file that is missing, new or changed, in an error with `code`. */
TFO_MUST_USE TfoError *inventory_compare(const json_t *expected, const json_t *found, TfoCode code);

const char *entry_path(const json_t *entry);
int64_t entry_size(const json_t *entry);

#endif
