/* Writing tensors in the format that a path asks for. */
#include <string.h>
#include <strings.h>

#include "base/file.h"
#include "base/map.h"
#include "base/options.h"
#include "base/utf8.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"
#include "weights/convert.h"
#include "weights/file.h"

OPTIONS_READER(read_options, TfoWeightsOptions, TFO_WEIGHTS_DEFAULTS, 13, OPTION(metadata_values));

TfoError *weights_read_options(const TfoWeightsOptions *given, TfoWeightsOptions *options) {
  return read_options(given, options);
}

static FileFiller writer_for(const char *path) {
  const char *ending = strrchr(path, '.');
  if (ending && strcasecmp(ending, ".npz") == 0) return npz_write;
  return ending && strcasecmp(ending, ".safetensors") == 0 ? safetensors_write : NULL;
}

static TfoError *check_texts(TfoStrings texts, const char *what) {
  if (texts.count && !texts.data) return error_invalid("the list of %s is NULL", what);
  for (size_t i = 0; i < texts.count; i++)
    if (!is_utf8(texts.data[i]))
      return error_invalid("item %zu of the %s is %s", i, what,
                           texts.data[i] ? "not UTF-8" : "NULL");
  return NULL;
}

static TfoError *check_keys(TfoStrings keys, const char *what) {
  TRY(check_texts(keys, what));
  Map seen = {0};
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < keys.count; i++)
    if (map_get(&seen, keys.data[i]))
      error = error_invalid("'%s' is among the %s twice", keys.data[i], what);
    else if (!map_put(&seen, keys.data[i], &seen))
      error = error_no_memory();
  map_free(&seen);
  return error;
}

static TfoError *check_contents(const WeightsContents *contents) {
  const TfoWeightsOptions *options = contents->options;
  TfoTensors tensors = contents->tensors;
  if (!tensors.count || !tensors.data) return error_invalid("there are no tensors");
  TRY(weights_check_count(tensors.count));
  if (contents->keys.count != tensors.count)
    return error_invalid("there are %zu tensors, but %zu keys", tensors.count,
                         contents->keys.count);
  for (size_t i = 0; i < tensors.count; i++)
    if (!tensors.data[i]) return error_invalid("item %zu of the tensors is NULL", i);
  if (options->metadata_keys.count != options->metadata_values.count)
    return error_invalid("there are %zu metadata values, but %zu keys for them",
                         options->metadata_values.count, options->metadata_keys.count);
  if (options->dtype && !dtype_is_floating(options->dtype))
    return error_invalid("'dtype' is %s, not half, bfloat16, float or double",
                         tfo_dtype_name(options->dtype));
  TRY(check_keys(contents->keys, "keys"));
  TRY(check_keys(options->metadata_keys, "metadata keys"));
  return check_texts(options->metadata_values, "metadata values");
}

static TfoError *convert_floats(Arena *arena, Converter *converter, WeightsContents *contents) {
  TfoDType dtype = contents->options->dtype;
  size_t count = contents->tensors.count;
  const TfoTensor **tensors = arena_copy(arena, contents->tensors.data, count, sizeof *tensors);
  if (!tensors) return error_no_memory();
  contents->tensors.data = tensors;
  for (size_t i = 0; i < count; i++) {
    if (!dtype_is_floating(tfo_tensor_dtype(tensors[i]))) continue;
    TfoTensor *converted;
    TRY(error_prefix(converter_cast(converter, tensors[i], dtype, &converted), "'%s'",
                     contents->keys.data[i]));
    if (!arena_defer(arena, tensor_release, converted)) return error_no_memory();
    tensors[i] = converted;
  }
  return NULL;
}

TfoError *tfo_weights_write_with(const char *path, TfoStrings keys, TfoTensors tensors,
                                 const TfoWeightsOptions *given) {
  if (!path) return error_invalid("the path is NULL");
  FileFiller writer = writer_for(path);
  if (!writer)
    return error_invalid("cannot write %s: the name must end in .npz or .safetensors", path);
  TfoWeightsOptions options;
  TRY(read_options(given, &options));
  WeightsContents contents = {keys, tensors, &options};
  Arena arena = {0};
  Converter converter = {0};
  TfoError *error = check_contents(&contents);
  if (!error && options.dtype) error = convert_floats(&arena, &converter, &contents);
  error = error ? error_prefix(error, "cannot write %s", path)
                : file_replace_by(path, writer, &contents);
  arena_free(&arena);
  converter_free(&converter);
  return error;
}
