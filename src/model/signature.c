/* Finding signatures and their ports by key. */
#include <string.h>

#include "graph/feeds.h"
#include "graph/op.h"
#include "model/model.h"
#include "model/objects/functions.h"
#include "tensor/shape.h"

KeysText keys_text(const void *items, size_t count, size_t size) {
  KeysText keys = {"none"};
  size_t used = 0, room = sizeof keys.text - sizeof "...";
  for (size_t i = 0; i < count && used < room; i++)
    used += snprintf(keys.text + used, room - used, "%s%s", i ? ", " : "",
                     *(const char *const *)((const char *)items + i * size));
  if (used >= room) memcpy(keys.text + room - 1, "...", sizeof "...");
  return keys;
}

TfoOutputs ports_outputs(Arena *arena, TfoPorts ports) {
  TfoOutput *outputs = arena_alloc(arena, ports.count, sizeof *outputs);
  for (size_t i = 0; outputs && i < ports.count; i++) outputs[i] = ports.data[i].output;
  return (TfoOutputs){outputs, outputs ? ports.count : 0};
}

static bool is_part(const char *key, const char *stem, size_t stem_size, int part) {
  return strncmp(key, stem, stem_size) == 0 && strcmp(key + stem_size, sparse_suffixes[part]) == 0;
}

bool ports_find_sparse(TfoPorts ports, size_t index, size_t parts[SPARSE_PARTS]) {
  const char *key = ports.data[index].key, *suffix = strrchr(key, '.');
  if (!suffix || strcmp(suffix, sparse_suffixes[SPARSE_INDICES]) != 0) return false;
  for (int part = 0; part < SPARSE_PARTS; part++) {
    size_t i = 0;
    while (i < ports.count && !is_part(ports.data[i].key, key, suffix - key, part)) i++;
    if (i == ports.count) return false;
    if (part != SPARSE_VALUES && tfo_output_dtype(ports.data[i].output) != TFO_INT64) return false;
    parts[part] = i;
  }
  return true;
}

TfoSignatures tfo_model_signatures(const TfoModel *model) {
  return model ? model->signatures : (TfoSignatures){0};
}

const TfoSignature *model_find_signature(const TfoModel *model, const char *key) {
  TfoSignatures all = model->signatures;
  for (size_t i = 0; key && i < all.count; i++)
    if (strcmp(all.data[i].key, key) == 0) return &all.data[i];
  return key ? NULL : model->usual;
}

static TfoError *no_signature(const TfoModel *model, const char *key) {
  TfoSignatures all = model->signatures;
  if (!all.count && model->listing->form != FORM_SAVED_MODEL)
    return error_new(TFO_NOT_FOUND, "the graph has no signatures; name its inputs and outputs");
  if (!all.count)
    return error_new(TFO_NOT_FOUND,
                     "the model has no signatures; name its inputs and outputs, or pass "
                     "`signatures` to tf.saved_model.save, or "
                     "for a Keras model, " EXPORT_ADVICE);
  return error_new(TFO_NOT_FOUND, "the model has no signature '%s'; it has: %s",
                   key ? key : "serving_default",
                   keys_text(all.data, all.count, sizeof *all.data).text);
}

TfoError *tfo_model_signature(const TfoModel *model, const char *key,
                              const TfoSignature **signature) {
  if (!signature) return error_invalid("the place for the signature is NULL");
  *signature = NULL;
  if (!model) return error_invalid("the model is NULL");
  *signature = model_find_signature(model, key);
  if (!*signature && key) TRY(function_signature(model, key, signature));
  return *signature ? NULL : error_with_functions(model, no_signature(model, key));
}

static TfoError *find_port(const TfoSignature *signature, TfoPorts ports, const char *kind,
                           const char *key, const TfoPort **port) {
  if (!key) return error_invalid("%s: the key of an %s is NULL", signature->key, kind);
  for (*port = ports.data; *port < ports.data + ports.count; ++*port)
    if (strcmp((*port)->key, key) == 0) return NULL;
  return error_new(TFO_NOT_FOUND, "%s has no %s '%s'; it has: %s", signature->key, kind, key,
                   keys_text(ports.data, ports.count, sizeof *ports.data).text);
}

TfoError *signature_input(const TfoSignature *signature, const char *key, const TfoPort **port) {
  return find_port(signature, signature->inputs, "input", key, port);
}

TfoError *signature_output(const TfoSignature *signature, const char *key, const TfoPort **port) {
  return find_port(signature, signature->outputs, "output", key, port);
}

static const char *lost_tensor(TfoListedPorts listed, TfoPorts bound, const char *key) {
  for (size_t i = 0; i < bound.count; i++)
    if (strcmp(bound.data[i].key, key) == 0) return NULL;
  for (size_t i = 0; i < listed.count; i++)
    if (strcmp(listed.data[i].key, key) == 0) return listed.data[i].tensor;
  return NULL;
}

TfoError *model_blame_port(const TfoModel *model, const TfoSignature *signature, const char *key,
                           TfoError *error) {
  if (tfo_error_code(error) != TFO_NOT_FOUND || model->has_named_ports) return error;
  for (size_t i = 0; i < model->signatures.count; i++) {
    if (signature != &model->signatures.data[i]) continue;
    const TfoListedSignature *listed = &model->graph->shown.signatures.data[i];
    const char *tensor = lost_tensor(listed->outputs, signature->outputs, key);
    if (!tensor) tensor = lost_tensor(listed->inputs, signature->inputs, key);
    if (!tensor) break;
    tfo_error_free(error);
    return error_new(TFO_NOT_FOUND,
                     "%s: the key '%s' stands for '%s', but the graph has no such tensor",
                     signature->key, key, tensor);
  }
  return error;
}

/* The default of a sparse value's shape may have unknown sizes, so it does not count. */
bool port_has_default(const TfoPort *port) {
  const char *suffix = strrchr(port->key, '.');
  return op_is(port->output.op, "PlaceholderWithDefault") &&
         !(suffix && strcmp(suffix, sparse_suffixes[SPARSE_SHAPE]) == 0);
}

static TfoError *find_missing(const TfoSignature *signature, TfoOutputs fed, TfoOutputs ends) {
  TfoPorts inputs = signature->inputs;
  Walk needed;
  TfoError *error = walk_until_fed(&needed, fed.count == inputs.count ? TFO_NO_OUTPUTS : ends, fed);
  for (const TfoPort *port = inputs.data; !error && port < inputs.data + inputs.count; port++)
    if (!port_has_default(port) && outputs_find(fed, port->output) == fed.count &&
        walk_reads(&needed, ends, port->output))
      error = error_invalid("%s: input '%s' is missing; the inputs are: %s", signature->key,
                            port->key, keys_text(inputs.data, inputs.count, sizeof *port).text);
  walk_free(&needed);
  return error;
}

TfoError *signature_check_inputs(const TfoSignature *signature, const TfoPort *const *given,
                                 size_t count, TfoOutputs ends) {
  for (size_t i = 0; i < count; i++)
    for (size_t k = 0; k < i; k++)
      if (given[k] == given[i])
        return error_invalid("%s: input '%s' is given twice", signature->key, given[i]->key);
  TfoOutput *fed = calloc(count + 1, sizeof *fed);
  if (!fed) return error_no_memory();
  for (size_t i = 0; i < count; i++) fed[i] = given[i]->output;
  TfoError *error = find_missing(signature, (TfoOutputs){fed, count}, ends);
  free(fed);
  return error;
}

TfoError *signature_mismatch(const TfoSignature *signature, const TfoPort *port, TfoSpec given) {
  return error_invalid("%s: input '%s' is %s%s, but must be %s%s", signature->key, port->key,
                       tfo_dtype_name(given.dtype), shape_text(given.shape).text,
                       tfo_dtype_name(tfo_output_dtype(port->output)),
                       shape_text(tfo_output_shape(port->output)).text);
}

typedef TfoError *(*PortFinder)(const TfoSignature *, const char *, const TfoPort **);

static TfoOutput find_output(TfoModel *model, const char *signature_key, const char *key,
                             PortFinder find) {
  const TfoSignature *signature;
  const TfoPort *port;
  if (model && model->frozen) {
    frozen_failed_scope(model->frozen,
                        find == signature_input ? "tfo_model_input" : "tfo_model_output");
    return FAILED_OUTPUT;
  }
  if (!model || !scope_check(model->scope, tfo_model_signature(model, signature_key, &signature)) ||
      !scope_check(model->scope,
                   model_blame_port(model, signature, key, find(signature, key, &port))))
    return FAILED_OUTPUT;
  return port->output;
}

TfoOutput tfo_model_input(TfoModel *model, const char *signature, const char *key) {
  return find_output(model, signature, key, signature_input);
}

TfoOutput tfo_model_output(TfoModel *model, const char *signature, const char *key) {
  return find_output(model, signature, key, signature_output);
}
