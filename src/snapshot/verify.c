#include "snapshot/verify.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "snapshot/folder.h"
#include "snapshot/manifest.h"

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
  TRY(inventory_of_sources(sources, known, &found));
  TfoError *error = inventory_compare(known, found, TFO_FAILED_PRECONDITION);
  json_decref(found);
  return error_prefix(error, "stale");
}

static TfoError *check_shards(const Verified *verified, const Request *request) {
  for (size_t i = 0; i + 1 < json_array_size(verified->files); i++)
    TRY(shard_check(verified->folder, entry_path(json_array_get(verified->files, i)), request));
  return NULL;
}

static TfoError *check_folder(Verified *verified, const json_t *manifest, const Request *request,
                              Paths sources) {
  Metadata metadata;
  TRY(damaged(metadata_read(verified->folder, request, &metadata)));
  if (!metadata.is_finished)
    return error_new(TFO_DATA_LOSS, "unfinished: " METADATA_FILE " says that it is being written");
  if (!manifest && metadata.is_ours)
    return error_new(TFO_DATA_LOSS, "damaged: " MANIFEST_FILE " is missing");
  if (manifest) TRY(manifest_match(manifest, request));
  TRY(check_sources(json_object_get(manifest, "sources"), sources, &metadata));
  TRY(damaged(folder_inventory(verified->folder, &verified->files)));
  if (manifest)
    TRY(damaged(
        inventory_compare(json_object_get(manifest, "files"), verified->files, TFO_DATA_LOSS)));
  TRY(damaged(check_numbering(verified->files)));
  if (!metadata.fits)
    return error_new(TFO_FAILED_PRECONDITION, METADATA_FILE " has other dtypes or another version");
  return manifest ? NULL : check_shards(verified, request);
}

TfoError *snapshot_verify(const char *path, const Request *request, Paths sources,
                          Verified *verified) {
  *verified = (Verified){.folder = -1};
  TRY(folder_hold(path, &verified->folder));
  json_t *manifest;
  TfoError *error = damaged(manifest_read(verified->folder, &manifest));
  verified->has_manifest = manifest;
  if (!error) error = check_folder(verified, manifest, request, sources);
  json_decref(manifest);
  if (error) verified_release(verified);
  return error;
}

void verified_release(Verified *verified) {
  if (verified->folder >= 0) close(verified->folder);
  json_decref(verified->files);
  *verified = (Verified){.folder = -1};
}
