#include <string.h>

#include "tensor/tensor.h"
#include "weights/safetensors.h"

enum { ALIGNMENT = 8 };

typedef struct Item {
  const char *key;
  const TfoTensor *tensor;
} Item;

static size_t element_size(const Item *item) {
  return tfo_dtype_size(tfo_tensor_dtype(item->tensor));
}

static size_t data_size(const Item *item) {
  return tfo_tensor_count(item->tensor) * element_size(item);
}

/* With the widest elements first, every tensor is aligned for a reader that maps the file. */
static int compare_items(const void *a, const void *b) {
  const Item *first = a, *second = b;
  int order = (int)element_size(second) - (int)element_size(first);
  return order ? order : strcmp(first->key, second->key);
}

static TfoError *describe_metadata(json_t *header, const TfoWeightsOptions *options) {
  TfoStrings keys = options->metadata_keys;
  if (!keys.count) return NULL;
  json_t *metadata = json_object();
  if (json_object_set_new(header, METADATA_KEY, metadata)) return error_no_memory();
  for (size_t i = 0; i < keys.count; i++)
    if (json_object_set_new(metadata, keys.data[i], json_string(options->metadata_values.data[i])))
      return error_no_memory();
  return NULL;
}

static TfoError *describe_tensor(json_t *header, const Item *item, size_t start) {
  TfoSpec spec = tensor_spec(item->tensor);
  const char *dtype = safetensors_dtype_name(spec.dtype);
  if (!dtype)
    return error_new(TFO_UNIMPLEMENTED, "'%s': safetensors has no dtype for %s", item->key,
                     tfo_dtype_name(spec.dtype));
  if (strcmp(item->key, METADATA_KEY) == 0)
    return error_invalid("safetensors keeps the key '" METADATA_KEY "' for itself");
  size_t end = start + data_size(item);
  json_t *info = json_pack("{s:s, s:[], s:[II]}", "dtype", dtype, "shape", "data_offsets",
                           (json_int_t)start, (json_int_t)end);
  if (json_object_set_new(header, item->key, info)) return error_no_memory();
  for (int i = 0; i < spec.shape.rank; i++)
    if (json_array_append_new(json_object_get(info, "shape"), json_integer(spec.shape.dims[i])))
      return error_no_memory();
  return NULL;
}

static TfoError *write_header(FILE *stream, const json_t *header) {
  char *text = json_dumps(header, JSON_COMPACT);
  if (!text) return error_no_memory();
  uint64_t size = (strlen(text) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
  if (size <= WEIGHTS_MAX_JSON) {
    fwrite(&size, sizeof size, 1, stream);
    fprintf(stream, "%-*s", (int)size, text);
  }
  free(text);
  if (size <= WEIGHTS_MAX_JSON) return NULL;
  return error_new(TFO_OUT_OF_RANGE, "the header has %zu bytes, past the limit of %d", (size_t)size,
                   WEIGHTS_MAX_JSON);
}

/* A write that fails stays on the stream, for the caller to find. */
static TfoError *write_items(FILE *stream, const WeightsContents *contents, Item *items,
                             json_t *header) {
  size_t count = contents->keys.count;
  for (size_t i = 0; i < count; i++)
    items[i] = (Item){contents->keys.data[i], contents->tensors.data[i]};
  qsort(items, count, sizeof *items, compare_items);
  TRY(describe_metadata(header, contents->options));
  for (size_t i = 0, start = 0; i < count; start += data_size(&items[i++]))
    TRY(describe_tensor(header, &items[i], start));
  TRY(write_header(stream, header));
  for (size_t i = 0; i < count && !ferror(stream); i++)
    if (data_size(&items[i]))
      fwrite(tensor_contents(items[i].tensor), 1, data_size(&items[i]), stream);
  return NULL;
}

TfoError *safetensors_write(FILE *stream, void *user) {
  const WeightsContents *contents = user;
  if (contents->options->compress) return error_invalid("safetensors cannot be compressed");
  Item *items = calloc(contents->keys.count, sizeof *items);
  json_t *header = json_object();
  TfoError *error =
      items && header ? write_items(stream, contents, items, header) : error_no_memory();
  json_decref(header);
  free(items);
  return error;
}
