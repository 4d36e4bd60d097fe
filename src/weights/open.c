/* Opening a file of any format, and reading single tensors. */
#include <jansson.h>
#include <string.h>
#include <sys/stat.h>

#include "base/path.h"
#include "weights/file.h"

static bool npz_starts(TfoBytes start) {
  return start.size >= 4 && (!memcmp(start.data, "PK\3\4", 4) || !memcmp(start.data, "PK\5\6", 4));
}

static TfoError *list_file(TfoWeights *weights, WeightsFile file) {
  if (npz_starts(file.start)) return npz_list(weights, file);
  if (shard_index_starts(file.start)) return shard_index_list(weights, file);
  if (safetensors_starts(file.start)) return safetensors_list(weights, file);
  return weights_foreign_file(file);
}

/* The last of these is looked for only to tell the user what it is. */
static TfoError *choose_file(TfoWeights *weights, const char *path) {
  static const char *const names[] = {"model.safetensors", "model.safetensors.index.json",
                                      "pytorch_model.bin"};
  struct stat info;
  if (stat(path, &info) != 0 || !S_ISDIR(info.st_mode)) {
    weights->path = arena_text(&weights->arena, path, strlen(path));
    return weights->path ? NULL : error_no_memory();
  }
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    if (!path_has(path, names[i])) continue;
    weights->path = path_join_in(&weights->arena, path, names[i]);
    return weights->path ? NULL : error_no_memory();
  }
  return error_new(TFO_NOT_FOUND, "%s is a folder that has neither %s nor %s", path, names[0],
                   names[1]);
}

static TfoError *make_lists(TfoWeights *weights) {
  size_t count = weights->entries.count;
  weights->keys = arena_alloc(&weights->arena, count, sizeof *weights->keys);
  weights->specs = arena_alloc(&weights->arena, count, sizeof *weights->specs);
  if (!weights->keys || !weights->specs) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    weights->keys[i] = weights->entries.data[i].key;
    weights->specs[i] = weights->entries.data[i].spec;
  }
  const char *key;
  json_t *value;
  json_object_foreach(weights->metadata, key, value) {
    if (!vector_push(&weights->metadata_keys, key)) return error_no_memory();
  }
  return NULL;
}

static TfoError *open_path(TfoWeights *weights, const char *path) {
  if (!(weights->metadata = json_object())) return error_no_memory();
  TRY(choose_file(weights, path));
  WeightsFile file;
  TRY(weights_file_open(weights, weights->path, &file));
  TfoError *error = list_file(weights, file);
  if (!error) error = weights_sort(weights);
  return error ? error_prefix(error, "%s", weights->path) : make_lists(weights);
}

TfoError *tfo_weights_open(const char *path, TfoWeights **result) {
  if (!result) return error_invalid("the place for the weights is NULL");
  *result = NULL;
  if (!path) return error_invalid("the path is NULL");
  TfoWeights *weights = calloc(1, sizeof *weights);
  TfoError *error = weights ? open_path(weights, path) : error_no_memory();
  if (error)
    tfo_weights_free(weights);
  else
    *result = weights;
  return error;
}

void tfo_weights_free(TfoWeights *weights) {
  if (!weights) return;
  vector_free(&weights->entries);
  vector_free(&weights->metadata_keys);
  json_decref(weights->metadata);
  arena_free(&weights->arena);
  free(weights);
}

TfoStrings tfo_weights_keys(const TfoWeights *weights) {
  return weights ? (TfoStrings){weights->keys, weights->entries.count} : (TfoStrings){0};
}

TfoSpecs tfo_weights_specs(const TfoWeights *weights) {
  return weights ? (TfoSpecs){weights->specs, weights->entries.count} : (TfoSpecs){0};
}

TfoError *tfo_weights_read(TfoWeights *weights, const char *key, TfoTensor **tensor) {
  if (tensor) *tensor = NULL;
  if (!weights || !key || !tensor) return error_invalid("tfo_weights_read: an argument is NULL");
  const WeightsEntry *entry = weights_find(weights, key);
  if (!entry) return error_new(TFO_NOT_FOUND, "%s has no key '%s'", weights->path, key);
  TfoError *error = !entry->spec.dtype ? error_new(TFO_UNIMPLEMENTED, "%s", entry->unreadable)
                    : weights->archive ? npz_read(weights, entry, tensor)
                                       : safetensors_read(entry, tensor);
  return error_prefix(error, "%s: " QUOTED, weights->path, key);
}

TfoStrings tfo_weights_metadata_keys(const TfoWeights *weights) {
  if (!weights) return (TfoStrings){0};
  return (TfoStrings){weights->metadata_keys.data, weights->metadata_keys.count};
}

const char *tfo_weights_metadata(const TfoWeights *weights, const char *key) {
  return weights && key ? json_string_value(json_object_get(weights->metadata, key)) : NULL;
}
