/* The entries of an open file, and what the readers of all formats need. */
#include "weights/file.h"

#include <errno.h>
#include <jansson.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/keyed.h"

enum { START_SIZE = 64 };

TfoError *weights_check_count(size_t count) {
  if (count <= WEIGHTS_MAX_TENSORS) return NULL;
  return error_new(TFO_OUT_OF_RANGE, "%zu tensors are past the limit of %d", count,
                   WEIGHTS_MAX_TENSORS);
}

TfoError *weights_add(TfoWeights *weights, WeightsEntry entry) {
  TRY(weights_check_count(weights->entries.count + 1));
  Arena *arena = &weights->arena;
  TfoShape *shape = &entry.spec.shape;
  const char *why = entry.unreadable ? entry.unreadable : "";
  entry.key = arena_text(arena, entry.key, strlen(entry.key));
  entry.unreadable = arena_text(arena, why, strlen(why));
  shape->dims = arena_copy(arena, shape->dims, shape->rank < 0 ? 0 : shape->rank, sizeof(int64_t));
  bool is_copied = entry.key && entry.unreadable && shape->dims;
  return is_copied && vector_push(&weights->entries, entry) ? NULL : error_no_memory();
}

TfoError *weights_sort(TfoWeights *weights) {
  WeightsEntry *entries = weights->entries.data;
  if (entries) qsort(entries, weights->entries.count, sizeof *entries, keyed_compare);
  for (size_t i = 1; entries && i < weights->entries.count; i++)
    if (keyed_compare(&entries[i - 1], &entries[i]) == 0)
      return error_new(TFO_DATA_LOSS, "two tensors have the key " QUOTED, entries[i].key);
  return NULL;
}

const WeightsEntry *weights_find(const TfoWeights *weights, const char *key) {
  if (!weights->entries.count) return NULL;
  return bsearch(&(WeightsEntry){.key = key}, weights->entries.data, weights->entries.count,
                 sizeof(WeightsEntry), keyed_compare);
}

static void close_descriptor(void *descriptor) { close(*(int *)descriptor); }

TfoError *weights_file_open(TfoWeights *weights, const char *path, WeightsFile *file) {
  *file = (WeightsFile){.path = path};
  int *descriptor = arena_alloc(&weights->arena, 1, sizeof *descriptor);
  char *start = arena_alloc(&weights->arena, START_SIZE, 1);
  if (!descriptor || !start) return error_no_memory();
  TRY(file_open_regular(path, descriptor, &file->size));
  file->descriptor = *descriptor;
  if (!arena_defer(&weights->arena, close_descriptor, descriptor)) return error_no_memory();
  file->start = (TfoBytes){start, file->size < START_SIZE ? file->size : START_SIZE};
  return error_prefix(weights_file_read(*descriptor, 0, start, file->start.size), "%s", path);
}

TfoError *weights_file_read(int descriptor, size_t offset, void *data, size_t size) {
  for (size_t done = 0; done < size;) {
    ssize_t step = TEMP_FAILURE_RETRY(
        pread(descriptor, (char *)data + done, size - done, (off_t)(offset + done)));
    if (step < 0) return error_from_errno("cannot read the file");
    if (step == 0) return error_new(TFO_DATA_LOSS, "the file is cut short");
    done += (size_t)step;
  }
  return NULL;
}

static TfoError *parse_object(const char *text, size_t size, const char *what, json_t **object) {
  json_error_t fault;
  *object = json_loadb(text, size, JSON_REJECT_DUPLICATES, &fault);
  if (json_is_object(*object)) return NULL;
  if (*object) return error_new(TFO_DATA_LOSS, "%s is damaged: it is no JSON object", what);
  if (json_error_code(&fault) == json_error_out_of_memory) return error_no_memory();
  return error_new(TFO_DATA_LOSS, "%s is damaged at its byte %d: %s", what, fault.position,
                   fault.text);
}

TfoError *weights_read_json(WeightsFile file, size_t offset, size_t size, const char *what,
                            json_t **object) {
  *object = NULL;
  if (size > WEIGHTS_MAX_JSON)
    return error_new(TFO_OUT_OF_RANGE, "%s has %zu bytes, past the limit of %d", what, size,
                     WEIGHTS_MAX_JSON);
  char *text = malloc(size + 1);
  if (!text) return error_no_memory();
  TfoError *error = weights_file_read(file.descriptor, offset, text, size);
  if (!error) error = parse_object(text, size, what, object);
  free(text);
  return error;
}
