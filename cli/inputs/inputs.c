/* Gives each --input to the input that it is for. */
#include "inputs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../sizes.h"
#include "reader.h"

/* The VALUE of KEY=VALUE, or NULL if the text is all a value. */
static const char *after_key(const char *text) {
  const char *equals = strchr(text, '=');
  if (!equals || access(text, F_OK) == 0 || is_json(text)) return NULL;
  return equals + 1;
}

static bool has_key(const char *text, const char *key) {
  size_t size = strlen(key);
  return strncmp(text, key, size) == 0 && after_key(text) == text + size + 1;
}

static bool has_any_key(const char *text, TfoStrings keys) {
  for (size_t i = 0; i < keys.count; i++)
    if (has_key(text, keys.data[i])) return true;
  return false;
}

TfoError *inputs_begin(const Invocation *invocation, Inputs *inputs) {
  TfoStrings texts = invocation->values[INPUT];
  char **keys = calloc(texts.count + 1, sizeof *keys);
  *inputs = (Inputs){.invocation = invocation, .keys = {(const char *const *)keys, 0}};
  if (!keys) return cli_no_memory();
  for (size_t i = 0; i < texts.count; i++) {
    const char *text = texts.data[i], *value = after_key(text);
    if (!value || has_any_key(text, inputs->keys)) continue;
    char *key = keys[inputs->keys.count++] = strndup(text, value - 1 - text);
    if (!key) return cli_no_memory();
  }
  return shapes_read(invocation->values[SHAPE], &inputs->shapes);
}

const TfoTensor *inputs_find(const Inputs *inputs, const char *key) {
  for (size_t i = 0; i < inputs->count; i++)
    if (strcmp(inputs->arguments[i].key, key) == 0) return inputs->arguments[i].tensor;
  return NULL;
}

/* Reads the texts into the input. `by_key` takes the part of a value that the input's key names. */
static TfoError *fill(Inputs *inputs, const TfoPort *port, TfoStrings texts, bool by_key) {
  if (inputs_find(inputs, port->key)) return cli_invalid("input '%s' is given twice", port->key);
  int64_t dims[TFO_MAX_RANK];
  Wanted wanted = {
      .invocation = inputs->invocation,
      .key = port->key,
      .spec = {tfo_output_dtype(port->output), shapes_apply(inputs->shapes, port, dims)},
      .by_key = by_key,
  };
  TfoTensor *tensor;
  TRY(cli_prefix(read_value(texts, &wanted, &tensor), "input '%s'", port->key));
  if (tensor) inputs->arguments[inputs->count++] = (TfoArgument){port->key, tensor};
  return NULL;
}

/* `room` is for the values that have the key, or with a NULL key for those that have none. */
static TfoStrings values_of(const Inputs *inputs, const char *key, const char **room) {
  TfoStrings texts = inputs->invocation->values[INPUT], values = {room, 0};
  for (size_t i = 0; i < texts.count; i++) {
    const char *text = texts.data[i];
    if (key ? has_key(text, key) : !after_key(text))
      room[values.count++] = key ? text + strlen(key) + 1 : text;
  }
  return values;
}

/* An input that has a key of its own on the command line keeps that value. */
static TfoError *fill_by_keys(Inputs *inputs, TfoPorts ports, const char *text) {
  size_t before = inputs->count;
  for (size_t i = 0; i < ports.count; i++)
    if (!inputs_find(inputs, ports.data[i].key))
      TRY(fill(inputs, &ports.data[i], (TfoStrings){&text, 1}, true));
  if (inputs->count > before) return NULL;
  return cli_invalid("--input takes KEY=VALUE, not '%.60s', which names no input that is left",
                     text);
}

static TfoError *fill_without_keys(Inputs *inputs, TfoPorts ports, TfoStrings texts) {
  if (ports.count == 1 && texts.count) return fill(inputs, ports.data, texts, false);
  for (size_t i = 0; i < texts.count; i++) TRY(fill_by_keys(inputs, ports, texts.data[i]));
  return NULL;
}

/* Of two keys for one tensor, such as x and x:0, the library would feed the last. */
static TfoError *check_twins(const Inputs *inputs, TfoPorts ports) {
  for (const TfoPort *a = ports.data; a < ports.data + ports.count; a++)
    for (const TfoPort *b = ports.data; b < a; b++) {
      if (a->output.op != b->output.op || a->output.index != b->output.index) continue;
      const TfoTensor *first = inputs_find(inputs, b->key), *second = inputs_find(inputs, a->key);
      if (first && second && !tensors_equal(first, second))
        return cli_invalid("inputs '%s' and '%s' are one tensor, but have different values", b->key,
                           a->key);
    }
  return NULL;
}

TfoError *inputs_read(Inputs *inputs, const Model *model) {
  TfoPorts ports = model->signature->inputs;
  TRY(shapes_check(inputs->shapes, ports));
  inputs->arguments = calloc(ports.count + 1, sizeof *inputs->arguments);
  const char **room = calloc(inputs->invocation->values[INPUT].count + 1, sizeof *room);
  TfoError *error = inputs->arguments && room ? NULL : cli_no_memory();
  for (size_t i = 0; !error && i < inputs->keys.count; i++) {
    const char *key = inputs->keys.data[i];
    error = fill(inputs, find_port(ports, key), values_of(inputs, key, room), false);
  }
  if (!error) error = fill_without_keys(inputs, ports, values_of(inputs, NULL, room));
  free(room);
  return error ? error : check_twins(inputs, ports);
}

void inputs_free(Inputs *inputs) {
  for (size_t i = 0; i < inputs->keys.count; i++) free((void *)inputs->keys.data[i]);
  for (size_t i = 0; i < inputs->count; i++)
    tfo_tensor_free((TfoTensor *)inputs->arguments[i].tensor);
  free((void *)inputs->keys.data);
  free(inputs->arguments);
  shapes_free(inputs->shapes);
}
