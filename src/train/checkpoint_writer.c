/* Writing a checkpoint, so that its prefix names a whole one at every moment.
 *
 * Files are written in a staging folder and renamed, the index last. That is not enough where the
 * old index reads a data file of the very name that the new one needs. But a data file's name holds
 * the number of shards, so the new tensors first go in as two shards (the same file, linked, and a
 * marker), which frees the name. */
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "train/checkpoint_files.h"

#define ONLY_SHARD ".data-00000-of-00001"

typedef struct Writer {
  TfoScope *scope; /* an eager root of its own */
  TfoStrings keys;
  TfoTensors tensors;
  Place place;
  Path staging;
  int folder;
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

/* Once this returns, the file is in place on the disk. */
static TfoError *publish(const Writer *writer, const char *name, const char *ending) {
  Path from = staged(writer, name, ending);
  Path to = path_format("%s%s", writer->place.prefix.text, ending);
  int file = open(from.text, O_RDONLY | O_CLOEXEC);
  bool done = file >= 0 && fsync(file) == 0 && rename(from.text, to.text) == 0 &&
              (fsync(writer->folder) == 0 || errno == EINVAL);
  TfoError *error = done ? NULL : error_from_errno("cannot write '%s'", to.text);
  if (file >= 0) close(file);
  return error;
}

static bool link_twin(const Writer *writer, const char *ending) {
  return link(staged(writer, "new", ending).text, staged(writer, "twin", ending).text) == 0;
}

static TfoError *publish_interim(const Writer *writer) {
  TfoScope *s = writer->scope;
  /* Some file systems have no links. */
  if (!link_twin(writer, ONLY_SHARD) || !link_twin(writer, ".index"))
    TRY(stage_tensors(writer, "twin"));
  TRY(stage(writer, "marker", TFO_STRINGS(INTERIM_KEY), TFO_OUTPUTS(tfo_bool(s, true))));
  Path twin = staged(writer, "twin", ""), marker = staged(writer, "marker", "");
  tfo_merge_v2_checkpoints(s, tfo_strs(s, TFO_STRINGS(twin.text, marker.text)),
                           tfo_str(s, staged(writer, "interim", "").text),
                           .delete_old_dirs = false);
  TRY(scope_status(s));
  TRY(publish(writer, "interim", ".data-00000-of-00002"));
  TRY(publish(writer, "interim", ".data-00001-of-00002"));
  return publish(writer, "interim", ".index");
}

/* Whether a checkpoint under the prefix reads the data file that the new one replaces. */
static TfoError *shard_name_is_in_use(const Place *place, bool *in_use) {
  *in_use = false;
  if (access(path_format("%s" ONLY_SHARD, place->prefix.text).text, F_OK) != 0) return NULL;
  TfoCheckpoint *old;
  TfoError *error = tfo_checkpoint_open(place->prefix.text, &old);
  *in_use = old && !checkpoint_is_interim(old);
  tfo_checkpoint_free(old);
  if (tfo_error_code(error) != TFO_NOT_FOUND && tfo_error_code(error) != TFO_DATA_LOSS)
    return error;
  tfo_error_free(error);
  return NULL;
}

static TfoError *write_files(const Writer *writer) {
  TRY(path_remove(writer->staging.text));
  TRY(folder_make(writer->staging.text));
  TRY(stage_tensors(writer, "new"));
  bool in_use;
  TRY(shard_name_is_in_use(&writer->place, &in_use));
  if (in_use) TRY(publish_interim(writer));
  TRY(publish(writer, "new", ONLY_SHARD));
  TRY(publish(writer, "new", ".index"));
  return data_files_remove(&writer->place, ONLY_SHARD);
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
  const char *folder = writer.place.folder.text;
  TRY(folder_make(folder));
  bool exclusive;
  TRY(folder_lock(folder, &writer.folder, &exclusive));
  /* With one staging folder for all, each save clears what a killed one has left. */
  writer.staging = exclusive ? path_format("%s/.tfops-saving", folder)
                             : path_format("%s.tfops-saving", writer.place.prefix.text);
  writer.scope = tfo_eager_new(NULL);
  TfoError *error = write_files(&writer);
  tfo_scope_free(writer.scope);
  tfo_error_free(path_remove(writer.staging.text));
  close(writer.folder);
  return error_prefix(error, "cannot save checkpoint '%s'", prefix);
}
