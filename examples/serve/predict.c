#include "predict.h"

#include <stdlib.h>
#include <string.h>

#include "json_read.h"
#include "json_write.h"
#include "refusal.h"

typedef struct Prediction {
  json_t *request;
  const TfoSignature *signature;
  bool by_rows;
  bool is_flat;    /* an input came without its last axis */
  json_t *columns; /* the value of each input, by its key */
  TfoArgument *inputs;
  size_t input_count;
  const char **output_keys;
  TfoTensor **results;
  size_t result_count;
} Prediction;

static void prediction_free(Prediction *p) {
  for (size_t i = 0; i < p->input_count; i++) tfo_tensor_free((TfoTensor *)p->inputs[i].tensor);
  for (size_t i = 0; i < p->result_count; i++) tfo_tensor_free(p->results[i]);
  free(p->inputs);
  free(p->output_keys);
  free(p->results);
  json_decref(p->columns);
  json_decref(p->request);
}

static TfoError *choose_signature(Prediction *p, const TfoModel *model) {
  const json_t *name = json_object_get(p->request, "signature_name");
  if (name && !json_is_string(name)) return bad_request("'signature_name' must be a string");
  bool is_named = json_string_length(name) > 0;
  const char *key = is_named ? json_string_value(name) : "serving_default";
  TfoSignatures all = tfo_model_signatures(model);
  for (p->signature = all.data; p->signature < all.data + all.count; p->signature++)
    if (strcmp(p->signature->key, key) == 0 || (!is_named && all.count == 1)) return NULL;
  return bad_request("the model has no signature '%s'; its metadata lists those that it has", key);
}

static bool names_inputs(const json_t *value) { return json_is_object(value) && !is_base64(value); }

static TfoError *take_only_column(Prediction *p, json_t *value) {
  TfoPorts ports = p->signature->inputs;
  if (ports.count != 1)
    return bad_request("%s has %zu inputs, so they must be named, in an object", p->signature->key,
                       ports.count);
  return json_object_set(p->columns, ports.data[0].key, value) ? out_of_memory() : NULL;
}

static TfoError *columns_from_rows(Prediction *p, json_t *rows) {
  json_t *first = json_array_get(rows, 0), *row, *value;
  if (!first) return bad_request("'instances' must be a list that is not empty");
  if (!names_inputs(first)) return take_only_column(p, rows);
  const char *key;
  size_t i;
  json_object_foreach(first, key, value) json_object_set_new(p->columns, key, json_array());
  json_array_foreach(rows, i, row) {
    bool is_alike = json_is_object(row) && json_object_size(row) == json_object_size(first);
    json_object_foreach(row, key, value) is_alike &=
        json_array_append(json_object_get(p->columns, key), value) == 0;
    if (!is_alike) return bad_request("instance %zu has other keys than the first", i);
  }
  return NULL;
}

static TfoError *find_columns(Prediction *p) {
  json_t *rows = json_object_get(p->request, "instances");
  json_t *inputs = json_object_get(p->request, "inputs");
  if (!rows == !inputs) return bad_request("the body must have either 'instances' or 'inputs'");
  p->by_rows = rows != NULL;
  p->columns = names_inputs(inputs) ? json_incref(inputs) : json_object();
  if (rows) return columns_from_rows(p, rows);
  return names_inputs(inputs) ? NULL : take_only_column(p, inputs);
}

static TfoError *read_inputs(Prediction *p) {
  TfoPorts ports = p->signature->inputs;
  p->inputs = calloc(ports.count + 1, sizeof *p->inputs);
  if (!p->inputs) return out_of_memory();
  for (const TfoPort *port = ports.data; port < ports.data + ports.count; port++) {
    const json_t *column = json_object_get(p->columns, port->key);
    if (!column) continue; /* the model says whether it can do without */
    TfoTensor *tensor = NULL;
    TfoError *error = read_tensor(column, port, &tensor, &p->is_flat);
    p->inputs[p->input_count++] = (TfoArgument){port->key, tensor};
    if (error) return error;
    json_object_del(p->columns, port->key);
  }
  const char *unknown = json_object_iter_key(json_object_iter(p->columns));
  return unknown ? bad_request("%s has no input '%s'", p->signature->key, unknown) : NULL;
}

static TfoError *call(Prediction *p, TfoModel *model, const TfoCallOptions *options) {
  TfoPorts ports = p->signature->outputs;
  p->output_keys = calloc(ports.count + 1, sizeof *p->output_keys);
  p->results = calloc(ports.count + 1, sizeof(TfoTensor *));
  if (!p->output_keys || !p->results) return out_of_memory();
  for (size_t i = 0; i < ports.count; i++) p->output_keys[i] = ports.data[i].key;
  p->result_count = ports.count;
  return tfo_model_call_with(model, p->signature->key, (TfoArguments){p->inputs, p->input_count},
                             (TfoStrings){p->output_keys, ports.count}, options, p->results);
}

/* TensorFlow Serving feeds [1, 2] as it is to an input of [?,1]. A model that works element by
 * element then answers without that axis too, and its clients count on that. */
static Result result_at(const Prediction *p, size_t index) {
  TfoShape shape = tfo_tensor_shape(p->results[index]);
  if (p->is_flat && shape.rank > (p->by_rows ? 1 : 0) && shape.dims[shape.rank - 1] == 1)
    shape.rank--;
  return (Result){p->output_keys[index], p->results[index], shape};
}

/* One row of the results, or with a NULL row the whole of them. A single result has no name. */
static TfoError *write_results(const Prediction *p, const size_t *row, FILE *out) {
  bool is_named = p->result_count != 1;
  if (is_named) fputc('{', out);
  for (size_t i = 0; i < p->result_count; i++) {
    Result result = result_at(p, i);
    if (i) fputs(", ", out);
    if (is_named) {
      write_value(text_value(result.key), out);
      fputs(": ", out);
    }
    TRY(row ? write_row(&result, *row, out) : write_whole(&result, out));
  }
  if (is_named) fputc('}', out);
  return NULL;
}

static TfoError *write_rows(const Prediction *p, FILE *out) {
  size_t count = 0;
  for (size_t i = 0; i < p->result_count; i++) {
    TfoShape shape = tfo_tensor_shape(p->results[i]);
    if (!shape.rank || (i && (size_t)shape.dims[0] != count))
      return bad_request("output '%s' does not have a row for each instance; use 'inputs'",
                         p->output_keys[i]);
    count = (size_t)shape.dims[0];
  }
  fputc('[', out);
  for (size_t row = 0; row < count; row++) {
    if (row) fputs(", ", out);
    TRY(write_results(p, &row, out));
  }
  fputc(']', out);
  return NULL;
}

static TfoError *answer(Prediction *p, TfoModel *model, const TfoCallOptions *options, FILE *out) {
  if (!json_is_object(p->request)) return bad_request("the body must be a JSON object");
  TRY(choose_signature(p, model));
  TRY(find_columns(p));
  TRY(read_inputs(p));
  TRY(call(p, model, options));
  fprintf(out, "{\"%s\": ", p->by_rows ? "predictions" : "outputs");
  TRY(p->by_rows ? write_rows(p, out) : write_results(p, NULL, out));
  fputc('}', out);
  return NULL;
}

TfoError *predict(TfoModel *model, const TfoCallOptions *options, TfoBytes body, FILE *out) {
  Prediction prediction = {0};
  TfoError *error = parse_body(body, &prediction.request);
  if (!error) error = answer(&prediction, model, options, out);
  prediction_free(&prediction);
  return error;
}
