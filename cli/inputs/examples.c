/* Inputs that are Examples or SequenceExamples, from JSON objects. The manual gives the forms. */
#include <stdlib.h>
#include <string.h>

#include "reader.h"

/* Memory that lasts until one Example is encoded. */
typedef struct Block {
  struct Block *next;
  TfoTensor *tensor;
  max_align_t items[];
} Block;

typedef struct Encoder {
  TfoScope *scope; /* eager */
  json_t *parsed;  /* the features that the model parses */
  Block *blocks;
} Encoder;

/* Takes `tensor` over, unless memory runs out and the result is NULL. */
static void *allocate(Encoder *encoder, size_t count, size_t size, TfoTensor *tensor) {
  Block *block = calloc(1, sizeof *block + count * size);
  if (!block) return NULL;
  block->next = encoder->blocks;
  block->tensor = tensor;
  encoder->blocks = block;
  return block->items;
}

static void free_blocks(Encoder *encoder) {
  for (Block *block; (block = encoder->blocks); free(block)) {
    encoder->blocks = block->next;
    tfo_tensor_free(block->tensor);
  }
}

static TfoOutput text_constant(Encoder *encoder, const json_t *text) {
  return bytes_constant(encoder->scope,
                        (TfoBytes){json_string_value(text), json_string_length(text)});
}

/* The value of a string scalar, which lasts as the blocks do. */
static TfoError *take_string(Encoder *encoder, TfoOutput value, TfoBytes *bytes) {
  TRY(tfo_scope_take_error(encoder->scope));
  TfoTensor *tensor;
  TRY(tfo_output_value(value, &tensor));
  *bytes = tfo_tensor_string(tensor, 0);
  if (allocate(encoder, 0, 0, tensor)) return NULL;
  tfo_tensor_free(tensor);
  return cli_no_memory();
}

/* The engine decodes only the alphabet for URLs. */
static TfoError *decode_base64(Encoder *encoder, const json_t *text, json_t **decoded) {
  TfoScope *s = encoder->scope;
  TfoOutput safe = tfo_static_regex_replace(s, text_constant(encoder, text), "[+]", "-");
  safe = tfo_static_regex_replace(s, safe, "/", "_");
  TfoBytes bytes;
  TRY(cli_prefix(take_string(encoder, tfo_decode_base64(s, safe), &bytes), "b64"));
  *decoded = json_stringn_nocheck(bytes.size ? bytes.data : "", bytes.size);
  return NULL;
}

/* Appends a value, or the values in nested arrays, with {"b64": ...} as its bytes. */
static TfoError *flatten(Encoder *encoder, json_t *json, json_t *values) {
  for (size_t i = 0; i < json_array_size(json); i++)
    TRY(flatten(encoder, json_array_get(json, i), values));
  if (json_is_array(json)) return NULL;
  json_t *text = json_object_get(json, "b64"), *value = NULL;
  if (json_is_string(text))
    TRY(decode_base64(encoder, text, &value));
  else if (json_is_object(json) || json_is_null(json))
    return cli_invalid("its values are numbers, strings or {\"b64\": \"...\"}");
  else
    value = json_incref(json);
  return json_array_append_new(values, value) == 0 ? NULL : cli_no_memory();
}

static TfoDType dtype_by_spelling(const json_t *json) {
  if (json_is_string(json) || json_is_object(json)) return TFO_STRING;
  if (!json_is_array(json)) return json_is_real(json) ? TFO_FLOAT : TFO_INT64;
  TfoDType dtype = TFO_NO_DTYPE;
  for (size_t i = 0; i < json_array_size(json); i++) {
    TfoDType inner = dtype_by_spelling(json_array_get(json, i));
    if (inner && (!dtype || dtype == TFO_INT64)) dtype = inner;
  }
  return dtype;
}

static TfoDType dtype_of(const Encoder *encoder, const char *name, const json_t *json) {
  TfoDType parsed = parsed_feature(json_object_get(encoder->parsed, name)).dtype;
  return parsed ? parsed : dtype_by_spelling(json);
}

/* `feature` has its name and dtype. */
static TfoError *fill_feature(Encoder *encoder, json_t *json, TfoFeature *feature) {
  if (!feature->dtype) return NULL;
  json_t *values = json_array();
  TfoTensor *tensor = NULL;
  TfoError *error = values ? flatten(encoder, json, values) : cli_no_memory();
  if (!error) error = tensor_from_json(values, (TfoSpec){feature->dtype, TFO_SCALAR}, &tensor);
  json_decref(values);
  TRY(error);
  size_t count = tfo_tensor_count(tensor), texts = feature->dtype == TFO_STRING ? count : 0;
  TfoBytes *strings = allocate(encoder, texts, sizeof *strings, tensor);
  if (!strings) {
    tfo_tensor_free(tensor);
    return cli_no_memory();
  }
  for (size_t i = 0; i < texts; i++) strings[i] = tfo_tensor_string(tensor, i);
  if (texts) feature->bytes = (TfoBytesList){strings, count};
  if (feature->dtype == TFO_INT64) feature->ints = (TfoInts){tfo_tensor_data(tensor), count};
  if (feature->dtype == TFO_FLOAT) feature->floats = (TfoFloats){tfo_tensor_data(tensor), count};
  return NULL;
}

/* A member that is null is a missing feature. */
static TfoError *read_features(Encoder *encoder, json_t *object, TfoFeatures *features) {
  TfoFeature *items = allocate(encoder, json_object_size(object), sizeof *items, NULL);
  if (!items) return cli_no_memory();
  *features = (TfoFeatures){items, 0};
  const char *name;
  json_t *json;
  json_object_foreach(object, name, json) {
    if (json_is_null(json)) continue;
    TfoFeature *feature = &items[features->count++];
    *feature = (TfoFeature){name, .dtype = dtype_of(encoder, name, json)};
    TRY(cli_prefix(fill_feature(encoder, json, feature), "feature '%s'", name));
  }
  return NULL;
}

static TfoError *read_list(Encoder *encoder, const char *name, json_t *json, TfoFeatureList *list) {
  if (!json_is_array(json)) return cli_invalid("it is not an array of steps");
  TfoFeature *steps = allocate(encoder, json_array_size(json), sizeof *steps, NULL);
  if (!steps) return cli_no_memory();
  *list = (TfoFeatureList){name, {steps, json_array_size(json)}};
  TfoDType dtype = dtype_of(encoder, name, json);
  for (size_t i = 0; i < list->steps.count; i++) {
    steps[i] = (TfoFeature){name, .dtype = dtype};
    TRY(cli_prefix(fill_feature(encoder, json_array_get(json, i), &steps[i]), "step %zu", i));
  }
  return NULL;
}

static TfoError *encode_sequence(Encoder *encoder, json_t *object, TfoBytes *serialized) {
  json_t *context = json_object_get(object, "context");
  json_t *lists = json_object_get(object, "feature_lists"), *json;
  if (json_object_size(object) != 1U + json_is_object(context))
    return cli_invalid("a SequenceExample has only the objects \"context\" and \"feature_lists\"");
  TfoFeatures features;
  TRY(read_features(encoder, context, &features));
  TfoFeatureList *items = allocate(encoder, json_object_size(lists), sizeof *items, NULL);
  if (!items) return cli_no_memory();
  size_t count = 0;
  const char *name;
  json_object_foreach(lists, name, json) {
    TRY(cli_prefix(read_list(encoder, name, json, &items[count++]), "feature list '%s'", name));
  }
  return tfo_sequence_example_encode(features, (TfoFeatureLists){items, count}, serialized);
}

/* The JSON that protobuf writes for an Example, which the engine reads. */
static TfoError *put_message(Encoder *encoder, const json_t *object, TfoTensor *all, size_t at) {
  char *text = json_dumps(object, JSON_COMPACT);
  if (!text) return cli_no_memory();
  TfoOutput binary = tfo_decode_json_example(encoder->scope, tfo_str(encoder->scope, text));
  free(text);
  TfoBytes serialized;
  TRY(take_string(encoder, binary, &serialized));
  return tfo_tensor_set_string(all, at, serialized);
}

static TfoError *put_example(Encoder *encoder, json_t *object, TfoTensor *all, size_t at) {
  if (!json_is_object(object)) return cli_invalid("it is not an object");
  if (json_object_get(json_object_get(object, "features"), "feature"))
    return put_message(encoder, object, all, at);
  TfoBytes serialized;
  if (json_is_object(json_object_get(object, "feature_lists"))) {
    TRY(encode_sequence(encoder, object, &serialized));
  } else {
    TfoFeatures features;
    TRY(read_features(encoder, object, &features));
    TRY(tfo_example_encode(features, &serialized));
  }
  TfoError *error = tfo_tensor_set_string(all, at, serialized);
  tfo_bytes_free(&serialized);
  return error;
}

/* `shared` is NULL, or has features for every Example that lacks them. */
static TfoError *put_examples(Encoder *encoder, json_t *list, json_t *shared, TfoTensor *all) {
  for (size_t i = 0; i < tfo_tensor_count(all); i++) {
    json_t *object = json_is_array(list) ? json_array_get(list, i) : list;
    if (shared && json_is_object(object) && json_object_update_missing(object, shared) != 0)
      return cli_no_memory();
    TfoError *error = put_example(encoder, object, all, i);
    free_blocks(encoder);
    TRY(cli_prefix(error, "Example %zu", i));
  }
  return NULL;
}

bool holds_examples(const json_t *json) {
  return json_is_object(json) || json_is_object(json_array_get(json, 0));
}

/* The body of a classify or regress request to TensorFlow Serving. */
static bool is_request(const json_t *json) {
  const json_t *first = json_array_get(json_object_get(json, "examples"), 0);
  return json_is_object(first) && !json_object_get(first, "b64");
}

TfoError *read_examples(json_t *json, const Wanted *wanted, TfoTensor **tensor) {
  json_t *list = is_request(json) ? json_object_get(json, "examples") : json;
  json_t *shared = is_request(json) ? json_object_get(json, "context") : NULL;
  if (shared && !json_is_object(shared)) return cli_invalid("\"context\" is not an object");
  int64_t count = json_is_array(list) ? (int64_t)json_array_size(list) : 1;
  TfoTensor *all;
  TRY(tfo_tensor_zeros(TFO_STRING, TFO_SHAPE(count), &all));
  Encoder encoder = {.scope = tfo_eager_new(NULL)};
  TfoScope *s = encoder.scope;
  TfoError *error = find_parsed_features(wanted->invocation, &encoder.parsed);
  tfo_scope_fail(s, error ? error : put_examples(&encoder, list, shared, all));
  TfoOutput rows = strings_as_rows(s, tfo_const(s, all, TFO_STRING), count, wanted);
  json_decref(encoder.parsed);
  tfo_tensor_free(all);
  return finish_value(s, rows, TFO_STRING, tensor);
}
