/* Inputs from .npy, .npz and safetensors files. */
#include <string.h>

#include "reader.h"

enum { MOST_KEYS_SHOWN = 20 };

/* Takes `stored` over. */
static TfoError *convert(TfoTensor *stored, const char *path, const Wanted *wanted,
                         TfoTensor **tensor) {
  TfoError *error = cli_prefix(tensor_convert(stored, wanted->spec.dtype, tensor), "%s", path);
  tfo_tensor_free(stored);
  return error;
}

TfoError *read_npy(const char *path, const char *part, const Wanted *wanted, TfoTensor **tensor) {
  (void)part;
  TfoTensor *stored;
  TRY(tfo_npy_load(path, &stored));
  return convert(stored, path, wanted, tensor);
}

bool is_npy(TfoBytes contents) { return starts_with(contents, "\x93NUMPY"); }

TfoError *read_npy_bytes(Files files, const Wanted *wanted, TfoTensor **tensor) {
  TfoTensor *stored;
  TRY(cli_prefix(tfo_npy_load_bytes(files.contents[0], &stored), "%s", files.paths.data[0]));
  return convert(stored, files.paths.data[0], wanted, tensor);
}

/* The array that has the input's key, or else the only one; or NULL. */
static const char *choose_array(TfoStrings keys, const Wanted *wanted) {
  for (size_t i = 0; i < keys.count; i++)
    if (strcmp(keys.data[i], wanted->key) == 0) return keys.data[i];
  return keys.count == 1 && !wanted->by_key ? keys.data[0] : NULL;
}

static TfoError *ask_for_name(const char *path, TfoStrings keys) {
  if (!keys.count) return cli_invalid("%s holds no arrays", path);
  char list[512] = "";
  for (size_t i = 0, used = 0; i < keys.count && i < MOST_KEYS_SHOWN && used < sizeof list; i++)
    used += snprintf(list + used, sizeof list - used, "%s%s", i ? ", " : "", keys.data[i]);
  return cli_invalid("choose one of %zu arrays, as in %s:%s; they are %s%s", keys.count, path,
                     keys.data[0], list, keys.count > MOST_KEYS_SHOWN ? ", ..." : "");
}

TfoError *read_named_array(const char *path, const char *part, const Wanted *wanted,
                           TfoTensor **tensor) {
  TfoWeights *file;
  TRY(tfo_weights_open(path, &file));
  const char *name = part ? part : choose_array(tfo_weights_keys(file), wanted);
  TfoTensor *stored = NULL;
  TfoError *error = NULL;
  if (name)
    error = tfo_weights_read(file, name, &stored);
  else if (!wanted->by_key)
    error = ask_for_name(path, tfo_weights_keys(file));
  tfo_weights_free(file);
  return stored ? convert(stored, path, wanted, tensor) : error;
}
