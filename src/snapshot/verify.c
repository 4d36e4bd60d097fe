#include "snapshot/verify.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "snapshot/folder.h"
#include "snapshot/manifest.h"
#include "snapshot/metadata.h"
#include "snapshot/shard_reader.h"

static TfoError *damaged(TfoError *error) {
  return tfo_error_code(error) == TFO_DATA_LOSS ? error_prefix(error, "damaged") : error;
}

/* The engine crashes on a snapshot without shards, and numbers them without gaps. */
static TfoError *check_numbering(const json_t *files) {
  for (size_t i = 0; i == 0 || i + 1 < json_array_size(files); i++) {
    char path[64];
    snprintf(path, sizeof path, RUN_FOLDER "/" SHARD_FORMAT, i);
    const char *found = entry_path(json_array_get(files, i));
    if (!found || strcmp(found, path) != 0) return error_new(TFO_DATA_LOSS, "%s is missing", path);
  }
  return NULL;
}

/* With no fingerprints to go by, a source is stale if it was written after the snapshot began. */
static TfoError *check_older(Paths sources, const Metadata *metadata) {
  for (size_t i = 0; i < sources.count; i++) {
    struct stat info;
    if (stat(sources.data[i], &info) == 0 && info.st_mtime > metadata->created_seconds)
      return error_new(TFO_FAILED_PRECONDITION, "%s is newer", sources.data[i]);
  }
  return NULL;
}

/* A reader that has none of the sources, as when only the snapshot was shipped, takes it as it is.
 */
static TfoError *check_sources(const json_t *known, Paths sources, const Metadata *metadata) {
  if (!sources.count) return NULL;
  if (!json_is_array(known)) return error_prefix(check_older(sources, metadata), "stale");
  json_t *found;
  TRY(inventory_take(AT_FDCWD, sources, known, &found));
  TfoError *error = inventory_compare(known, found, TFO_FAILED_PRECONDITION);
  json_decref(found);
  return error_prefix(error, "stale");
}

static TfoError *check_folder(Verified *verified, const Request *request, const Origin *origin,
                              const json_t *known) {
  const json_t *manifest = verified->manifest;
  Metadata metadata;
  TRY(damaged(metadata_read(verified->folder, request, &metadata)));
  if (!metadata.is_finished)
    return error_new(TFO_DATA_LOSS, "unfinished: " METADATA_FILE " says that it is being written");
  if (!manifest && metadata.is_ours)
    return error_new(TFO_DATA_LOSS, "damaged: " MANIFEST_FILE " is missing");
  if (manifest) TRY(manifest_match(manifest, request));
  TRY(check_sources(json_object_get(manifest, "sources"), origin->sources, &metadata));
  if (!manifest_has_tables(manifest, origin->tables))
    return error_new(TFO_FAILED_PRECONDITION, "stale: a lookup table has changed");
  TRY(damaged(folder_inventory(verified->folder, known, &verified->files)));
  if (manifest)
    TRY(damaged(
        inventory_compare(json_object_get(manifest, "files"), verified->files, TFO_DATA_LOSS)));
  TRY(damaged(check_numbering(verified->files)));
  if (!metadata.fits)
    return error_new(TFO_FAILED_PRECONDITION, METADATA_FILE " has other dtypes or another version");
  return manifest ? NULL : shards_check(verified->folder, verified->files, request);
}

TfoError *snapshot_verify(const char *path, const Request *request, const Origin *origin,
                          const json_t *known, Verified *verified) {
  *verified = (Verified){.folder = -1};
  TRY(folder_hold(path, &verified->folder));
  TfoError *error = damaged(manifest_read(verified->folder, &verified->manifest));
  if (!error) error = check_folder(verified, request, origin, known);
  if (error) verified_release(verified);
  return error;
}

void verified_release(Verified *verified) {
  if (verified->folder >= 0) close(verified->folder);
  json_decref(verified->files);
  json_decref(verified->manifest);
  *verified = (Verified){.folder = -1};
}
