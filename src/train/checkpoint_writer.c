/* Writing a checkpoint, so that its prefix names a whole one at every moment.
 *
 * Files are written in a staging folder and renamed, the index last. That is not enough where the
 * old index reads a data file of the very name that the new one needs. But a data file's name holds
 * the number of shards, so the new tensors first go in as two shards (the same file, linked, and a
 * marker), which frees the name. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/atomic_file.h"
#include "base/file.h"
#include "train/held_files.h"

#define INDEX ".index"
#define ONLY_SHARD ".data-00000-of-00001"

typedef struct Writer {
  TfoScope *scope; /* an eager root of its own */
  TfoStrings keys;
  TfoTensors tensors;
  Place place;
  Path linked; /* the other prefix whose index this one's is a link to, or "" */
  Path staging;
} Writer;

static Path staged(const Writer *writer, const char *name, const char *ending) {
  return path_format("%s/%s%s", writer->staging.text, name, ending);
}

static TfoError *stage(const Writer *writer, const char *name, TfoStrings keys, TfoOutputs values) {
  TfoScope *s = writer->scope;
  TfoOutput whole = tfo_fill(s, tfo_i64s(s, TFO_INTS(keys.count)), tfo_str(s, ""));
  tfo_save_v2(s, tfo_str(s, staged(writer, name, "").text), tfo_strs(s, keys), whole, values);
  return scope_status(s);
}

static TfoError *stage_tensors(const Writer *writer, const char *name) {
  size_t count = writer->tensors.count;
  TfoOutput *values = scope_alloc(writer->scope, count, sizeof *values);
  if (!values) return scope_status(writer->scope);
  for (size_t i = 0; i < count; i++)
    values[i] = constant_from_tensor(writer->scope, writer->tensors.data[i]);
  return stage(writer, name, writer->keys, (TfoOutputs){values, count});
}

/* The old file whose permissions a new one gets. */
static Path predecessor(const Writer *writer, const char *ending) {
  const char *prefix = writer->place.prefix.text;
  Path path = path_format("%s%s", prefix, ending);
  if (access(path.text, F_OK) != 0) path = path_format("%s" ONLY_SHARD, prefix);
  return access(path.text, F_OK) == 0 ? path : path_format("%s" INDEX, prefix);
}

/* Once this returns, the file is in place on the disk. A link may lead to another disk. */
static TfoError *publish(const Writer *writer, const char *name, const char *ending) {
  Path from = staged(writer, name, ending), to;
  Path given = path_format("%s%s", writer->place.prefix.text, ending);
  if (atomic_file_is_blocked(given.text))
    return error_new(TFO_FAILED_PRECONDITION, "'%s' is not a regular file", given.text);
  if (!link_follow(given.text, to.text) ||
      !permissions_copy(predecessor(writer, ending).text, from.text))
    return error_from_errno("cannot write '%s'", given.text);
  TRY(path_sync(from.text));
  if (rename(from.text, to.text) != 0)
    TRY(errno == EXDEV ? path_copy(from.text, to.text)
                       : error_from_errno("cannot write '%s'", given.text));
  return path_sync(path_parent(to.text).text);
}

/* Readers of the linked prefix see each new index too, and seek its shards by their own name. */
static TfoError *publish_shard(const Writer *writer, const char *name, const char *ending) {
  TRY(publish(writer, name, ending));
  if (!*writer->linked.text) return NULL;
  Path shard, twin = path_format("%s%s", writer->linked.text, ending);
  Path given = path_format("%s%s", writer->place.prefix.text, ending);
  if (!realpath(given.text, shard.text)) return error_from_errno("%s", given.text);
  if (strcmp(shard.text, twin.text) == 0) return NULL;
  if (link(shard.text, twin.text) != 0) TRY(path_copy(shard.text, twin.text));
  return path_sync(path_parent(twin.text).text);
}

static bool link_twin(const Writer *writer, const char *ending) {
  return link(staged(writer, "new", ending).text, staged(writer, "twin", ending).text) == 0;
}

static TfoError *publish_interim(const Writer *writer) {
  TfoScope *s = writer->scope;
  /* Some file systems have no links. */
  if (!link_twin(writer, ONLY_SHARD) || !link_twin(writer, INDEX))
    TRY(stage_tensors(writer, "twin"));
  TRY(stage(writer, "marker", TFO_STRINGS(INTERIM_KEY), TFO_OUTPUTS(tfo_bool(s, true))));
  Path twin = staged(writer, "twin", ""), marker = staged(writer, "marker", "");
  tfo_merge_v2_checkpoints(s, tfo_strs(s, TFO_STRINGS(twin.text, marker.text)),
                           tfo_str(s, staged(writer, "interim", "").text),
                           .delete_old_dirs = false);
  TRY(scope_status(s));
  TRY(publish_shard(writer, "interim", ".data-00000-of-00002"));
  TRY(publish_shard(writer, "interim", ".data-00001-of-00002"));
  return publish(writer, "interim", INDEX);
}

/* Whether a checkpoint under the prefix reads the data file that the new one replaces. */
static TfoError *shard_name_is_in_use(const Place *place, bool *in_use) {
  *in_use = false;
  if (access(path_format("%s" ONLY_SHARD, place->prefix.text).text, F_OK) != 0) return NULL;
  HeldFiles old;
  TfoError *error = held_files_open(place, &old);
  *in_use = !error && old.shard_count <= 1;
  held_files_close(&old);
  if (tfo_error_code(error) != TFO_NOT_FOUND && tfo_error_code(error) != TFO_DATA_LOSS)
    return error;
  tfo_error_free(error);
  return NULL;
}

static Path linked_prefix(const Place *place) {
  Path index = path_format("%s" INDEX, place->prefix.text), target;
  struct stat info;
  bool is_link = lstat(index.text, &info) == 0 && S_ISLNK(info.st_mode);
  const char *ending =
      is_link && realpath(index.text, target.text) ? strrchr(target.text, '.') : NULL;
  if (!ending || strcmp(ending, INDEX) != 0) return (Path){""};
  return path_format("%.*s", (int)(ending - target.text), target.text);
}

static TfoError *write_files(const Writer *writer) {
  TRY(path_remove(writer->staging.text));
  if (mkdir(writer->staging.text, S_IRWXU) != 0)
    return error_from_errno("cannot make the folder %s", writer->staging.text);
  TRY(stage_tensors(writer, "new"));
  bool in_use;
  TRY(shard_name_is_in_use(&writer->place, &in_use));
  if (in_use) TRY(publish_interim(writer));
  TRY(publish_shard(writer, "new", ONLY_SHARD));
  TRY(publish(writer, "new", INDEX));
  TRY(data_files_remove(&writer->place, ONLY_SHARD));
  if (!*writer->linked.text) return NULL;
  Place linked;
  TRY(place_of(writer->linked.text, &linked));
  return data_files_remove(&linked, ONLY_SHARD);
}

TfoError *checkpoint_check_keys(TfoStrings keys) {
  Map seen = {0};
  TfoError *error = map_reserve(&seen, keys.count) ? NULL : error_no_memory();
  for (size_t i = 0; !error && i < keys.count; i++) {
    const char *key = keys.data[i];
    if (!key || !*key || strcmp(key, INTERIM_KEY) == 0)
      error = error_invalid("key %zu is NULL, empty or reserved", i);
    else if (map_get(&seen, key))
      error = error_invalid("the key '%s' is given twice", key);
    else
      map_put(&seen, key, &seen);
  }
  map_free(&seen);
  return error;
}

TfoError *checkpoint_write(const char *prefix, TfoStrings keys, TfoTensors tensors) {
  Writer writer = {.keys = keys, .tensors = tensors};
  TRY(place_of(prefix, &writer.place));
  if (!keys.count)
    return error_new(TFO_FAILED_PRECONDITION, "checkpoint '%s': there is nothing to save", prefix);
  TRY(checkpoint_check_keys(keys));
  TRY(folder_make(writer.place.folder.text));
  /* The engine would take "link/.." for ".". */
  Path folder;
  if (!realpath(writer.place.folder.text, folder.text))
    return error_from_errno("%s", writer.place.folder.text);
  int lock;
  bool exclusive;
  TRY(folder_lock(folder.text, &lock, &exclusive));
  /* With one staging folder for all, each save clears what a killed one has left. */
  writer.staging =
      path_format("%s/%s.tfops-saving", folder.text, exclusive ? "" : writer.place.base.text);
  writer.linked = linked_prefix(&writer.place);
  writer.scope = eager_new_on_host();
  TfoError *error = write_files(&writer);
  tfo_scope_free(writer.scope);
  tfo_error_free(path_remove(writer.staging.text));
  folder_unlock(lock);
  return error_prefix(error, "cannot save checkpoint '%s'", prefix);
}
