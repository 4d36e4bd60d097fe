#include "outputs.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "values.h"

/* A key may hold '/', which must not lead out of the folder. NULL when memory runs out. */
static char *output_path(const char *folder, const char *key) {
  char *path = malloc(strlen(folder) + 3 * strlen(key) + sizeof "/.npy");
  if (!path) return NULL;
  char *end = path + sprintf(path, "%s/", folder);
  for (; *key; key++) end += sprintf(end, *key == '/' || *key == '%' ? "%%%02X" : "%c", *key);
  memcpy(end, ".npy", sizeof ".npy");
  return path;
}

/* NumPy has no bfloat16, and a float holds one exactly. */
static TfoError *write_npy(const TfoTensor *result, const char *path) {
  if (tfo_tensor_dtype(result) != TFO_BFLOAT16) return tfo_npy_save(result, path);
  TfoTensor *wide;
  TRY(tensor_convert(result, TFO_FLOAT, &wide));
  TfoError *error = tfo_npy_save(wide, path);
  tfo_tensor_free(wide);
  return error;
}

static bool is_same_file(const char *a, const char *b) {
  struct stat first, second;
  return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

/* Distinct keys have distinct paths, but a file system may ignore letter case. */
static TfoError *write_files(TfoStrings keys, TfoTensor *const *results, const char *folder,
                             char **paths) {
  TRY(cli_make_folder(folder));
  for (size_t i = 0; i < keys.count; i++) {
    paths[i] = output_path(folder, keys.data[i]);
    if (!paths[i]) return cli_no_memory();
    for (size_t j = 0; j < i; j++)
      if (strcasecmp(paths[j], paths[i]) == 0 && is_same_file(paths[j], paths[i]))
        return cli_error(TFO_ALREADY_EXISTS, "outputs '%s' and '%s' would share the file %s",
                         keys.data[j], keys.data[i], paths[j]);
    TRY(write_npy(results[i], paths[i]));
  }
  return NULL;
}

static void print_output(const char *key, const TfoTensor *result, const char *path) {
  print_text(key, stdout);
  fputs(": ", stdout);
  if (!path) {
    tfo_tensor_print(result, stdout);
    return;
  }
  print_spec(spec_of_tensor(result), stdout);
  fputs(" in ", stdout);
  print_text(path, stdout);
  putchar('\n');
}

static json_t *json_outputs(TfoStrings keys, TfoTensor *const *results, char *const *paths) {
  json_t *outputs = json_object();
  for (size_t i = 0; i < keys.count; i++)
    outputs = json_put(
        outputs, keys.data[i],
        paths[i] ? json_put(json_spec(spec_of_tensor(results[i])), "file", json_text(paths[i]))
                 : json_tensor(results[i]));
  return outputs;
}

TfoError *outputs_deliver(const Model *model, TfoTensor *const *results, const char *folder,
                          bool json) {
  TfoStrings keys = model->outputs;
  char **paths = calloc(keys.count + 1, sizeof *paths);
  if (!paths) return cli_no_memory();
  TfoError *error = folder ? write_files(keys, results, folder, paths) : NULL;
  if (!error && json)
    error = json_print(json_pack("{s:o,s:o}", "signature", json_text(model->signature->key),
                                 "outputs", json_outputs(keys, results, paths)));
  for (size_t i = 0; !error && !json && i < keys.count; i++)
    print_output(keys.data[i], results[i], paths[i]);
  for (size_t i = 0; i < keys.count; i++) free(paths[i]);
  free(paths);
  return error;
}
