/* Our own description of a snapshot, and the names of its files. Errors name files relative to the
 * snapshot's folder. docs/snapshots.md has the formats. */
#ifndef SNAPSHOT_MANIFEST_H
#define SNAPSHOT_MANIFEST_H

#include <jansson.h>

#include "base/arena.h"
#include "base/error.h"
#include "snapshot/request.h"

#define MANIFEST_FILE "manifest.json"
#define METADATA_FILE "snapshot.metadata"

/* The folder of the shards, which for a named snapshot the engine fixes, and a shard's name. */
#define RUN_FOLDER "custom"
#define SHARD_FORMAT "%08zu.snapshot"

/* The manifest in an open folder, or NULL if it has none. Its `files` and `sources` are sound. */
TFO_MUST_USE TfoError *manifest_read(int folder, json_t **manifest);

/* Refuses a snapshot with another compression, or other components, than the request's. */
TFO_MUST_USE TfoError *manifest_match(const json_t *manifest, const Request *request);

/* Whether two lists of digests may be of the same lookup tables. */
bool tables_match(TfoInts a, TfoInts b);

/* The same for a manifest, which may be NULL. True if either side knows of no tables. */
bool manifest_has_tables(const json_t *manifest, TfoInts tables);

/* The "edition" or the "recipe"; 0 for none. */
uint64_t manifest_number(const json_t *manifest, const char *key);

typedef struct Contents {
  const json_t *files;
  const json_t *sources; /* NULL if they are not known */
  TfoInts tables;
  uint64_t edition; /* see Mark */
  uint64_t recipe;
} Contents;

TFO_MUST_USE TfoError *manifest_write(const char *folder, const Request *request,
                                      const Contents *contents);

#endif
