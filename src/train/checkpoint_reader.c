/* Listing a checkpoint and reading its tensors. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tensorflow/c/c_api_experimental.h>
#include <unistd.h>

#include "base/file_kind.h"
#include "engine/status.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"
#include "train/checkpoint_index.h"
#include "train/held_files.h"

struct TfoCheckpoint {
  TF_CheckpointReader *engine;
  const char *prefix; /* as it was given */
  const char **keys;
  TfoSpec *specs;
  size_t count;
  HeldFiles files;
  Arena arena;
};

/* The engine reports a short file as the end of a sequence, and a lost one as a bad name. */
static TfoError *as_data_loss(TfoError *error, const char *prefix) {
  TfoCode code = tfo_error_code(error);
  bool is_loss = code == TFO_OUT_OF_RANGE || code == TFO_NOT_FOUND || code == TFO_DATA_LOSS ||
                 code == TFO_INTERNAL;
  if (!is_loss || error_names_stand_in(error))
    return error_prefix(error, "checkpoint '%s'", prefix);
  TfoError *loss = error_new(TFO_DATA_LOSS, "checkpoint '%s' is cut short or damaged: %s", prefix,
                             tfo_error_message(error));
  tfo_error_free(error);
  return loss;
}

static TfoError *check_index(const char *prefix, const Place *place) {
  struct stat file;
  Path index = path_format("%s.index", place->prefix.text);
  if (stat(index.text, &file) == 0) {
    if (!S_ISREG(file.st_mode)) return error_invalid("'%s.index' is not a regular file", prefix);
    return access(index.text, R_OK) == 0 ? NULL
                                         : error_from_errno("cannot read '%s.index'", prefix);
  }
  if (errno != ENOENT) return error_from_errno("cannot read '%s.index'", prefix);
  const char *hint = "";
  if (stat(prefix, &file) == 0)
    hint = S_ISDIR(file.st_mode) ? "; for a folder, tfo_checkpoint_latest gives the prefix"
                                 : "; the prefix is a file's name without .index or .data-*";
  return error_new(TFO_NOT_FOUND, "there is no checkpoint '%s': '%s.index' does not exist%s",
                   prefix, prefix, hint);
}

static int compare_keys(const void *a, const void *b) {
  return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static TfoError *read_spec(TfoCheckpoint *checkpoint, const char *key, TfoSpec *spec) {
  /* A key with a NUL in it comes back cut short, and asking about that would abort the engine. */
  if (!TF_CheckpointReaderHasTensor(checkpoint->engine, key) || !*key)
    return error_new(TFO_UNIMPLEMENTED, "a key holds a NUL byte");
  int rank = TF_CheckpointReaderGetVariableNumDims(checkpoint->engine, key);
  int64_t *dims = arena_alloc(&checkpoint->arena, rank, sizeof *dims);
  if (!dims) return error_no_memory();
  TF_Status *status = status_clear();
  TF_CheckpointReaderGetVariableShape(checkpoint->engine, key, dims, rank, status);
  spec->dtype = (TfoDType)TF_CheckpointReaderGetVariableDataType(checkpoint->engine, key);
  spec->shape = (TfoShape){dims, rank};
  return status_error(status);
}

static TfoError *read_index(TfoCheckpoint *checkpoint) {
  TF_Status *status = status_clear();
  checkpoint->engine = TF_NewCheckpointReader(checkpoint->files.prefix, status);
  TRY(status_error(status));
  int size = TF_CheckpointReaderSize(checkpoint->engine);
  checkpoint->keys = arena_alloc(&checkpoint->arena, size, sizeof *checkpoint->keys);
  checkpoint->specs = arena_alloc(&checkpoint->arena, size, sizeof *checkpoint->specs);
  if (!checkpoint->keys || !checkpoint->specs) return error_no_memory();
  for (int i = 0; i < size; i++) {
    const char *key = TF_CheckpointReaderGetVariable(checkpoint->engine, i);
    if (strcmp(key, INTERIM_KEY) != 0) checkpoint->keys[checkpoint->count++] = key;
  }
  qsort(checkpoint->keys, checkpoint->count, sizeof *checkpoint->keys, compare_keys);
  for (size_t i = 0; i < checkpoint->count; i++)
    TRY(read_spec(checkpoint, checkpoint->keys[i], &checkpoint->specs[i]));
  return NULL;
}

/* Takes over the files. */
static TfoError *open_held(const char *prefix, HeldFiles *files, TfoCheckpoint **checkpoint) {
  TfoCheckpoint *opened = calloc(1, sizeof *opened);
  if (!opened) {
    held_files_close(files);
    return error_no_memory();
  }
  opened->files = *files;
  opened->prefix = arena_text(&opened->arena, prefix, strlen(prefix));
  TfoError *error = opened->prefix ? read_index(opened) : error_no_memory();
  if (error)
    tfo_checkpoint_free(opened);
  else
    *checkpoint = opened;
  return error;
}

static bool has_first_format(const char *prefix) {
  return access(path_format("%s.index", prefix).text, F_OK) != 0 &&
         !path_ends_with(prefix, ".index") && file_is_table(prefix);
}

TfoError *tfo_checkpoint_open(const char *prefix, TfoCheckpoint **checkpoint) {
  if (!checkpoint) return error_invalid("tfo_checkpoint_open: 'checkpoint' is NULL");
  *checkpoint = NULL;
  Place place;
  TRY(place_of(prefix, &place));
  bool is_table = has_first_format(prefix);
  if (!is_table) TRY(check_index(prefix, &place));
  HeldFiles files;
  TfoError *error =
      is_table ? held_files_open_table(prefix, &files) : held_files_open(&place, &files);
  return as_data_loss(error ? error : open_held(prefix, &files, checkpoint), prefix);
}

TfoError *checkpoint_open_with(const char *prefix, FileOpener open_file, void *user,
                               TfoCheckpoint **checkpoint) {
  HeldFiles files;
  TfoError *error = held_files_open_with(prefix, open_file, user, &files);
  return as_data_loss(error ? error : open_held(prefix, &files, checkpoint), prefix);
}

void tfo_checkpoint_free(TfoCheckpoint *checkpoint) {
  if (!checkpoint) return;
  if (checkpoint->engine) TF_DeleteCheckpointReader(checkpoint->engine);
  held_files_close(&checkpoint->files);
  arena_free(&checkpoint->arena);
  free(checkpoint);
}

TfoStrings tfo_checkpoint_keys(const TfoCheckpoint *checkpoint) {
  return checkpoint ? (TfoStrings){checkpoint->keys, checkpoint->count} : (TfoStrings){NULL, 0};
}

TfoSpecs tfo_checkpoint_specs(const TfoCheckpoint *checkpoint) {
  return checkpoint ? (TfoSpecs){checkpoint->specs, checkpoint->count} : failed_specs();
}

const TfoSpec *checkpoint_find(const TfoCheckpoint *checkpoint, const char *key) {
  const char **found =
      bsearch(&key, checkpoint->keys, checkpoint->count, sizeof *checkpoint->keys, compare_keys);
  return found ? &checkpoint->specs[found - checkpoint->keys] : NULL;
}

const char *checkpoint_held_prefix(const TfoCheckpoint *checkpoint) {
  return checkpoint->files.prefix;
}

TfoError *tfo_checkpoint_read(TfoCheckpoint *checkpoint, const char *key, TfoTensor **tensor) {
  if (!tensor) return error_invalid("tfo_checkpoint_read: 'tensor' is NULL");
  *tensor = NULL;
  if (!checkpoint || !key)
    return error_invalid("tfo_checkpoint_read: the %s is NULL", key ? "checkpoint" : "key");
  const TfoSpec *spec = checkpoint_find(checkpoint, key);
  if (!spec)
    return error_new(TFO_NOT_FOUND, "checkpoint '%s' has no key '%s'", checkpoint->prefix, key);
  if (!dtype_is_valid(spec->dtype))
    return error_new(TFO_UNIMPLEMENTED, "checkpoint '%s': '%s' has the unknown dtype %d",
                     checkpoint->prefix, key, (int)spec->dtype);
  TF_Status *status = status_clear();
  TF_Tensor *value = TF_CheckpointReaderGetTensor(checkpoint->engine, key, status);
  TRY(as_data_loss(error_prefix(status_error(status), "reading '%s'", key), checkpoint->prefix));
  return tensor_adopt(value, tensor);
}
