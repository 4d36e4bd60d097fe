#include <inttypes.h>
#include <string.h>

#include "tensor/shape.h"
#include "tensor/tensor.h"
#include "weights/safetensors.h"

#define error_damaged(...) error_new(TFO_DATA_LOSS, __VA_ARGS__)

bool safetensors_starts(TfoBytes start) {
  uint64_t size;
  if (start.size <= sizeof size) return false;
  memcpy(&size, start.data, sizeof size);
  char first = ((const char *)start.data)[sizeof size];
  return first == '{' || (size <= WEIGHTS_MAX_JSON && first && strchr(" \t\r\n", first));
}

static bool read_sizes(const json_t *list, size_t limit, int64_t *sizes) {
  if (!json_is_array(list) || json_array_size(list) > limit) return false;
  for (size_t i = 0; i < json_array_size(list); i++) {
    const json_t *item = json_array_get(list, i);
    sizes[i] = json_integer_value(item);
    if (!json_is_integer(item) || sizes[i] < 0) return false;
  }
  return true;
}

static TfoError *check_size(TfoSpec spec, size_t size) {
  TfoError *overflow = shape_check(spec.shape);
  size_t needed = 0;
  bool is_too_large = overflow || __builtin_mul_overflow(shape_count(spec.shape),
                                                         tfo_dtype_size(spec.dtype), &needed);
  tfo_error_free(overflow);
  if (is_too_large)
    return error_damaged("its shape %s has too many elements", shape_text(spec.shape).text);
  if (needed == size || !spec.dtype) return NULL;
  return error_damaged("%s takes %zu bytes, but its offsets span %zu", spec_text(spec).text, needed,
                       size);
}

/* The entry's place is counted from the start of the data, for now. */
static TfoError *add_tensor(TfoWeights *weights, const char *key, const json_t *info, int file) {
  const char *dtype = json_string_value(json_object_get(info, "dtype"));
  const json_t *shape = json_object_get(info, "shape");
  const json_t *offsets = json_object_get(info, "data_offsets");
  int64_t dims[TFO_MAX_RANK], span[2] = {0};
  if (!dtype) return error_damaged("it has no dtype");
  if (!read_sizes(shape, TFO_MAX_RANK, dims))
    return error_damaged("its shape is not a list of at most %d sizes", TFO_MAX_RANK);
  if (json_array_size(offsets) != 2 || !read_sizes(offsets, 2, span) || span[1] < span[0])
    return error_damaged("its data_offsets are not a start and an end");
  TfoSpec spec = {safetensors_dtype_named(dtype), {dims, (int)json_array_size(shape)}};
  TRY(check_size(spec, span[1] - span[0]));
  char why[64];
  snprintf(why, sizeof why, "no tensor has the dtype '%.24s'", dtype);
  return weights_add(weights, (WeightsEntry){key, spec, spec.dtype ? NULL : why, file, span[0],
                                             span[1] - span[0]});
}

/* Among shards, the first value of a key counts. */
static TfoError *add_metadata(TfoWeights *weights, json_t *metadata) {
  if (json_is_null(metadata)) return NULL;
  if (!json_is_object(metadata)) return error_damaged("it is no JSON object");
  const char *key;
  json_t *value;
  json_object_foreach(metadata, key, value) {
    if (!json_is_string(value)) return error_damaged("its " QUOTED " is not a string", key);
    if (!json_object_get(weights->metadata, key) && json_object_set(weights->metadata, key, value))
      return error_no_memory();
  }
  return NULL;
}

static TfoError *add_all(TfoWeights *weights, json_t *header, int file) {
  TRY(weights_check_count(json_object_size(header) - !!json_object_get(header, METADATA_KEY)));
  const char *key;
  json_t *value;
  json_object_foreach(header, key, value) {
    TfoError *error = strcmp(key, METADATA_KEY) == 0 ? add_metadata(weights, value)
                                                     : add_tensor(weights, key, value, file);
    TRY(error_prefix(error, QUOTED " in the header", key));
  }
  return NULL;
}

static int compare_places(const void *a, const void *b) {
  const WeightsEntry *first = a, *second = b;
  if (first->place != second->place) return first->place < second->place ? -1 : 1;
  return (first->size > second->size) - (first->size < second->size);
}

/* Checks that the entries from `first` on cover the data, and makes their places the file's. */
static TfoError *place_entries(TfoWeights *weights, size_t first, size_t start, size_t size) {
  WeightsEntry *entries = weights->entries.data;
  size_t count = weights->entries.count, end = 0;
  if (count > first) qsort(entries + first, count - first, sizeof *entries, compare_places);
  for (size_t i = first; i < count; i++) {
    if (entries[i].place < end)
      return error_damaged("the data of " QUOTED " and " QUOTED " overlap", entries[i - 1].key,
                           entries[i].key);
    if (entries[i].place > end)
      return error_damaged("%zu bytes before " QUOTED " belong to no tensor",
                           entries[i].place - end, entries[i].key);
    end += entries[i].size;
    entries[i].place += start;
  }
  if (end == size) return NULL;
  return error_damaged("the file %s: its tensors take %zu bytes, but %zu follow the header",
                       size < end ? "is cut short" : "is too long", end, size);
}

TfoError *safetensors_list(TfoWeights *weights, WeightsFile file) {
  uint64_t size;
  TRY(weights_file_read(file.descriptor, 0, &size, sizeof size));
  if (size > file.size - sizeof size)
    return error_damaged("the file is cut short: its header takes %" PRIu64
                         " bytes, but %zu follow",
                         size, file.size - sizeof size);
  size_t first = weights->entries.count, start = sizeof size + size;
  json_t *header;
  TfoError *error = weights_read_json(file, sizeof size, size, "the header", &header);
  if (!error) error = add_all(weights, header, file.descriptor);
  json_decref(header);
  return error ? error : place_entries(weights, first, start, file.size - start);
}

TfoError *safetensors_read(const WeightsEntry *entry, TfoTensor **tensor) {
  TfoTensor *made;
  TRY(tensor_reserve(entry->spec.dtype, entry->spec.shape, &made));
  char *bytes = tensor_contents(made);
  TfoError *error = weights_file_read(entry->file, entry->place, bytes, entry->size);
  if (error) {
    tfo_tensor_free(made);
    return error;
  }
  if (entry->spec.dtype == TFO_BOOL)
    for (size_t i = 0; i < entry->size; i++) bytes[i] = (char)(bytes[i] != 0);
  *tensor = made;
  return NULL;
}
