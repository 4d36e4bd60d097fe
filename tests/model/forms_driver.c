/* forms_driver CASES.json
 *
 * Loads and calls each case's model, and prints a JSON list with a report for each. A case has
 * `path`, any of the options of a load by their names, `files` to load from memory by their names
 * and paths, `save` for a path to save to, and `calls`. A call has `signature`, and `feeds` and
 * `fetches`, which give a .npy file for each key. */
#include <jansson.h>
#include <stdlib.h>

#include "sample.h"

enum { MOST = 32 };

static const char *text_of(const json_t *object, const char *key) {
  return json_string_value(json_object_get(object, key));
}

static TfoStrings texts_of(const json_t *object, const char *key, const char *room[MOST]) {
  const json_t *list = json_object_get(object, key);
  assert_true(json_array_size(list) <= MOST);
  for (size_t i = 0; i < json_array_size(list); i++)
    room[i] = json_string_value(json_array_get(list, i));
  return (TfoStrings){room, json_array_size(list)};
}

static TfoError *load_from_memory(const char *path, json_t *paths, const TfoModelOptions *options,
                                  TfoModel **model) {
  TfoModelFile files[MOST];
  TfoBytes graph;
  graph.data = read_whole(path, &graph.size);
  size_t count = 0;
  const char *name;
  const json_t *source;
  json_object_foreach(paths, name, source) {
    files[count].name = name;
    files[count].contents.data = read_whole(json_string_value(source), &files[count].contents.size);
    count++;
  }
  TfoError *error = tfo_model_load_bytes(graph, (TfoModelFiles){files, count}, options, model);
  tfo_bytes_free(&graph);
  while (count--) tfo_bytes_free(&files[count].contents);
  return error;
}

static TfoError *load(const json_t *test, TfoModel **model) {
  const char *tags[MOST], *inputs[MOST], *outputs[MOST], *path = text_of(test, "path");
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.tags = texts_of(test, "tags", tags);
  options.inputs = texts_of(test, "inputs", inputs);
  options.outputs = texts_of(test, "outputs", outputs);
  options.signature = text_of(test, "signature");
  options.checkpoint = text_of(test, "checkpoint");
  options.frozen = json_is_true(json_object_get(test, "frozen"));
  options.inline_calls = json_is_true(json_object_get(test, "inline_calls"));
  json_t *files = json_object_get(test, "files");
  return files ? load_from_memory(path, files, &options, model)
               : tfo_model_load(path, &options, model);
}

static TfoError *call(TfoModel *model, const json_t *request) {
  TfoArgument inputs[MOST];
  TfoTensor *given[MOST], *results[MOST];
  const char *key, *keys[MOST];
  size_t input_count = 0, output_count = 0;
  const json_t *file;
  json_t *fetches = json_object_get(request, "fetches");
  json_object_foreach(json_object_get(request, "feeds"), key, file) {
    assert_ok(tfo_npy_load(json_string_value(file), &given[input_count]));
    inputs[input_count] = (TfoArgument){key, given[input_count]};
    input_count++;
  }
  json_object_foreach(fetches, key, file) keys[output_count++] = key;
  TfoError *error =
      tfo_model_call(model, text_of(request, "signature"), (TfoArguments){inputs, input_count},
                     (TfoStrings){keys, output_count}, results);
  for (size_t i = 0; !error && i < output_count; i++) {
    assert_ok(tfo_npy_save(results[i], text_of(fetches, keys[i])));
    tfo_tensor_free(results[i]);
  }
  while (input_count--) tfo_tensor_free(given[input_count]);
  return error;
}

static json_t *keys_of(TfoPorts ports) {
  json_t *keys = json_array();
  for (size_t i = 0; i < ports.count; i++)
    json_array_append_new(keys, json_string(ports.data[i].key));
  return keys;
}

static json_t *try_case(const json_t *test) {
  TfoModel *model;
  TfoError *error = load(test, &model);
  const json_t *calls = json_object_get(test, "calls");
  for (size_t i = 0; !error && i < json_array_size(calls); i++)
    error = call(model, json_array_get(calls, i));
  if (!error && text_of(test, "save")) error = tfo_model_save(model, text_of(test, "save"));
  TfoSignatures all = tfo_model_signatures(model);
  TfoSignature first = all.count ? all.data[0] : (TfoSignature){0};
  json_t *report = json_pack(
      "{s:s?,s:o,s:o,s:i}", "error", error ? tfo_error_message(error) : NULL, "inputs",
      keys_of(first.inputs), "outputs", keys_of(first.outputs), "variables",
      (int)(model && tfo_model_session(model) ? tfo_var_all(tfo_model_scope(model)).count : 0));
  tfo_error_free(error);
  tfo_model_free(model);
  return report;
}

int main(int argc, char **argv) {
  json_t *cases = argc == 2 ? json_load_file(argv[1], 0, NULL) : NULL;
  if (!cases) return 2;
  json_t *reports = json_array();
  for (size_t i = 0; i < json_array_size(cases); i++)
    json_array_append_new(reports, try_case(json_array_get(cases, i)));
  json_dumpf(reports, stdout, 0);
  json_decref(reports);
  json_decref(cases);
  return 0;
}
