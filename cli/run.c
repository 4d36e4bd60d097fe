/* tfops run: calls a signature of a SavedModel. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "values.h"

enum { SIGNATURE, INPUT, OUTPUT_DIR, TAG, LIBRARY, FROZEN };

typedef struct Run {
  TfoModel *model;
  const TfoSignature *signature;
  TfoArgument *arguments;
  size_t argument_count;
  const char **keys; /* of the outputs */
  TfoTensor **results;
} Run;

static bool ends_with(const char *text, const char *end) {
  size_t size = strlen(text), end_size = strlen(end);
  return size >= end_size && strcasecmp(text + size - end_size, end) == 0;
}

static TfoError *read_npy(const char *path, TfoDType dtype, TfoTensor **tensor) {
  TfoTensor *stored;
  TRY(tfo_npy_load(path, &stored));
  TfoError *error = cli_prefix(tensor_convert(stored, dtype, tensor), "%s", path);
  tfo_tensor_free(stored);
  return error;
}

enum { JSON_FLAGS = JSON_DECODE_ANY | JSON_ALLOW_NUL };

static TfoError *parse_json_file(const char *path, json_t **json) {
  FILE *file = fopen(path, "rb");
  if (!file) return cli_error(TFO_NOT_FOUND, "%s: %s", path, strerror(errno));
  static const char mark[] = "\xef\xbb\xbf";
  char start[sizeof mark] = "";
  if (!fgets(start, sizeof start, file) || strcmp(start, mark) != 0) fseek(file, 0, SEEK_SET);
  json_error_t fault;
  *json = json_loadf(file, JSON_FLAGS, &fault);
  fclose(file);
  if (*json) return NULL;
  return cli_error(TFO_INVALID_ARGUMENT, "%s is not JSON in UTF-8: line %d: %s", path, fault.line,
                   fault.text);
}

static TfoError *read_value(const char *text, TfoSpec spec, TfoTensor **tensor) {
  json_error_t fault;
  json_t *json = json_loads(text, JSON_FLAGS, &fault);
  if (!json && ends_with(text, ".json")) TRY(parse_json_file(text, &json));
  if (!json && (ends_with(text, ".npy") || access(text, F_OK) == 0))
    return read_npy(text, spec.dtype, tensor);
  if (!json)
    return cli_error(TFO_INVALID_ARGUMENT, "'%.60s' is neither a file nor JSON (%s)%s", text,
                     fault.text,
                     spec.dtype == TFO_STRING ? "; a string needs double quotes around it" : "");
  TfoError *error = tensor_from_json(json, spec, tensor);
  json_decref(json);
  return error;
}

/* The library's error for a call with a wrong key lists the right ones. */
static TfoError *find_input(const Run *run, const char *key, TfoOutput *input) {
  TfoPorts ports = run->signature->inputs;
  for (size_t i = 0; i < ports.count; i++)
    if (strcmp(ports.data[i].key, key) == 0) {
      *input = ports.data[i].output;
      return NULL;
    }
  return tfo_model_call(run->model, run->signature->key, TFO_ARGUMENTS({key, NULL}),
                        (TfoStrings){NULL, 0}, NULL);
}

static TfoError *read_argument(Run *run, const char *text) {
  const char *equals = strchr(text, '=');
  if (!equals) return cli_error(TFO_INVALID_ARGUMENT, "--input takes KEY=VALUE, not '%s'", text);
  TfoArgument *argument = &run->arguments[run->argument_count++];
  argument->key = strndup(text, equals - text);
  if (!argument->key) return cli_no_memory();
  TfoOutput input = {NULL, 0};
  TRY(find_input(run, argument->key, &input));
  TfoTensor *tensor = NULL;
  TfoError *error =
      read_value(equals + 1, (TfoSpec){tfo_output_dtype(input), tfo_output_shape(input)}, &tensor);
  argument->tensor = tensor;
  return cli_prefix(error, "input '%s'", argument->key);
}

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

/* Writes or prints one output, or adds it to *report if that is not NULL. */
static TfoError *deliver(const char *key, const TfoTensor *result, const char *folder,
                         json_t **report) {
  TfoSpec spec = {tfo_tensor_dtype(result), tfo_tensor_shape(result)};
  char *path = folder ? output_path(folder, key) : NULL;
  TfoError *error = !folder ? NULL : path ? write_npy(result, path) : cli_no_memory();
  if (!error && report) {
    *report =
        json_put(*report, key,
                 path ? json_put(json_spec(spec), "file", json_text(path)) : json_tensor(result));
  } else if (!error) {
    print_text(key, stdout);
    fputs(": ", stdout);
    if (path) {
      print_spec(spec, stdout);
      fputs(" in ", stdout);
      print_text(path, stdout);
      putchar('\n');
    } else {
      tfo_tensor_print(result, stdout);
    }
  }
  free(path);
  return error;
}

static TfoError *deliver_all(const Run *run, const char *folder, bool json) {
  if (folder) TRY(cli_make_folder(folder));
  json_t *report = json_object();
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < run->signature->outputs.count; i++)
    error = deliver(run->keys[i], run->results[i], folder, json ? &report : NULL);
  if (!error && json)
    return json_print(
        json_pack("{s:o,s:o}", "signature", json_text(run->signature->key), "outputs", report));
  json_decref(report);
  return error;
}

static TfoError *call(Run *run, const Invocation *invocation) {
  TRY(cli_load_libraries(invocation->values[LIBRARY]));
  TfoSessionOptions session = TFO_SESSION_DEFAULTS;
  session.soft_placement = true;
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.tags = invocation->values[TAG];
  options.session = &session;
  options.frozen = option_value(invocation, FROZEN) != NULL;
  TRY(tfo_model_load(invocation->operands.data[0], &options, &run->model));
  TRY(tfo_model_signature(run->model, option_value(invocation, SIGNATURE), &run->signature));
  TfoStrings inputs = invocation->values[INPUT];
  TfoPorts outputs = run->signature->outputs;
  run->arguments = calloc(inputs.count + 1, sizeof *run->arguments);
  run->keys = calloc(outputs.count + 1, sizeof *run->keys);
  run->results = calloc(outputs.count + 1, sizeof *run->results);
  if (!run->arguments || !run->keys || !run->results) return cli_no_memory();
  for (size_t i = 0; i < inputs.count; i++) TRY(read_argument(run, inputs.data[i]));
  for (size_t i = 0; i < outputs.count; i++) run->keys[i] = outputs.data[i].key;
  TRY(tfo_model_call(run->model, run->signature->key, (TfoArguments){run->arguments, inputs.count},
                     (TfoStrings){run->keys, outputs.count}, run->results));
  return deliver_all(run, option_value(invocation, OUTPUT_DIR), invocation->json);
}

static TfoError *run_model(const Invocation *invocation) {
  Run run = {0};
  TfoError *error = call(&run, invocation);
  for (size_t i = 0; i < run.argument_count; i++) {
    free((char *)run.arguments[i].key);
    tfo_tensor_free((TfoTensor *)run.arguments[i].tensor);
  }
  for (size_t i = 0; run.results && i < run.signature->outputs.count; i++)
    tfo_tensor_free(run.results[i]);
  free(run.arguments);
  free(run.keys);
  free(run.results);
  tfo_model_free(run.model);
  return error;
}

const Command run_command = {
    .name = "run",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Call a signature of a SavedModel",
    .details =
        "An input's VALUE is a .npy file, a .json file, or JSON such as [[1, 2]] or \"text\".\n"
        "Numbers are converted to the input's dtype; one that is out of its range is an error.\n"
        "`tfops show MODEL` lists the keys.",
    .options =
        {
            [SIGNATURE] = {"signature", "KEY", "by default serving_default, or the only one",
                           false},
            [INPUT] = {"input", "KEY=VALUE", "an input; repeat for each", true},
            [OUTPUT_DIR] = {"output-dir", "DIR", "write each output to DIR/KEY.npy", false},
            [TAG] = {"tag", "TAG", "a tag of the graph to load; repeat for each", true},
            [LIBRARY] = {"library", "FILE", "load custom ops first; may be repeated", true},
            [FROZEN] = {"frozen", NULL, "run on tfops's own kernels where it has them", false},
        },
    .run = run_model,
};
