/* A sharded model's index is JSON: {"weight_map": {"key": "model-00001-of-00002.safetensors"}}. */
#include <jansson.h>
#include <string.h>

#include "base/map.h"
#include "base/path.h"
#include "weights/file.h"

static const char byte_order_mark[] = "\xEF\xBB\xBF";

static size_t mark_size(TfoBytes start) {
  size_t size = strlen(byte_order_mark);
  return start.size >= size && memcmp(start.data, byte_order_mark, size) == 0 ? size : 0;
}

/* A safetensors file may start with a brace too, but its size has zeros. */
bool shard_index_starts(TfoBytes start) {
  const char *text = start.data;
  if (memchr(text, 0, start.size)) return false;
  size_t at = mark_size(start);
  while (at < start.size && strchr(" \t\r\n", text[at])) at++;
  return at < start.size && text[at] == '{';
}

static TfoError *list_shard(TfoWeights *weights, const char *index, const char *name) {
  if (strchr(name, '/'))
    return error_invalid("the shard " QUOTED " is not a file beside the index", name);
  Path path;
  TRY(path_join(path_parent(index).text, name, &path));
  WeightsFile file;
  TRY(weights_file_open(weights, path.text, &file));
  TfoError *error =
      safetensors_starts(file.start) ? safetensors_list(weights, file) : weights_foreign_file(file);
  return error_prefix(error, "%s", name);
}

static TfoError *list_shards(TfoWeights *weights, const char *index, json_t *map, Map *listed) {
  const char *key;
  json_t *shard;
  json_object_foreach(map, key, shard) {
    const char *name = json_string_value(shard);
    if (!name) return error_new(TFO_DATA_LOSS, "the index names no shard for " QUOTED, key);
    if (map_get(listed, name)) continue;
    if (listed->count == WEIGHTS_MAX_SHARDS)
      return error_new(TFO_OUT_OF_RANGE, "its shards are past the limit of %d", WEIGHTS_MAX_SHARDS);
    if (!map_put(listed, name, shard)) return error_no_memory();
    TRY(list_shard(weights, index, name));
  }
  TRY(weights_sort(weights));
  json_object_foreach(map, key, shard) {
    if (!weights_find(weights, key))
      return error_new(TFO_DATA_LOSS, "the shard %s lacks " QUOTED, json_string_value(shard), key);
  }
  return NULL;
}

TfoError *shard_index_list(TfoWeights *weights, WeightsFile file) {
  size_t skipped = mark_size(file.start);
  json_t *index;
  TfoError *error = weights_read_json(file, skipped, file.size - skipped, "the index", &index);
  json_t *map = json_object_get(index, "weight_map");
  if (!error && !json_is_object(map))
    error = error_invalid("this JSON is no index of shards, since it has no weight_map");
  Map listed = {0};
  if (!error) error = list_shards(weights, file.path, map, &listed);
  map_free(&listed);
  json_decref(index);
  return error;
}
