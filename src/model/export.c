/* Checking what is to be exported, and writing its files. */
#include "model/export.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tfops/tensor.h>

#include "core/function.h"
#include "core/session.h"
#include "train/train.h"

/* Protobuf parsers refuse a whole model for one string that is not UTF-8. */
static TfoError *check_text(const char *text, const char *what) {
  if (!text || !*text) return error_invalid("%s is NULL or empty", what);
  json_t *checked = json_string(text);
  json_decref(checked);
  return checked ? NULL : error_invalid("%s is not UTF-8", what);
}

static TfoError *check_value(const Export *export, TfoOutput value, const char *what,
                             const char *key) {
  const char *fault = output_fault(export->source->graph, value);
  if (fault) return error_invalid("%s '%s' %s", what, key, fault);
  if (value.op->graph != export->source->graph)
    return error_invalid("%s '%s' is in the body of a function", what, key);
  if (tfo_output_dtype(value) == TFO_RESOURCE)
    return error_invalid("%s '%s' is a resource handle; use its value", what, key);
  return NULL;
}

static TfoError *check_ports(const Export *export, TfoPorts ports, bool are_inputs) {
  const char *kind = are_inputs ? "input" : "output";
  TRY(list_check(ports, "ports"));
  for (size_t i = 0; i < ports.count; i++) {
    const TfoPort *port = &ports.data[i];
    TRY(check_text(port->key, "the key of a port"));
    TRY(check_value(export, port->output, kind, port->key));
    for (const TfoPort *other = ports.data; other < port; other++) {
      if (strcmp(other->key, port->key) == 0)
        return error_invalid("two %ss have the key '%s'", kind, port->key);
      if (are_inputs && output_equal(other->output, port->output))
        return error_invalid("inputs '%s' and '%s' are one value", other->key, port->key);
    }
  }
  return NULL;
}

static TfoError *check_signatures(const Export *export) {
  TfoSignatures all = export->signatures;
  TRY(list_check(all, "signatures"));
  if (!all.count) return error_invalid("a model needs a signature");
  for (size_t i = 0; i < all.count; i++) {
    const TfoSignature *signature = &all.data[i];
    const char *key = signature->key;
    TRY(check_text(key, "the key of a signature"));
    if (strncmp(key, RESERVED_KEYS, strlen(RESERVED_KEYS)) == 0)
      return error_invalid("the key '%s' is reserved", key);
    for (size_t j = 0; j < i; j++)
      if (strcmp(all.data[j].key, key) == 0)
        return error_invalid("two signatures have the key '%s'", key);
    if (!signature->outputs.count) return error_invalid("%s has no outputs", key);
    TRY(error_prefix(check_ports(export, signature->inputs, true), "%s", key));
    TRY(error_prefix(check_ports(export, signature->outputs, false), "%s", key));
  }
  return NULL;
}

static TfoError *gather_init_ops(Export *export, TfoOps ops) {
  TRY(list_check(ops, "init ops"));
  for (size_t i = 0; i < ops.count; i++) {
    if (!ops.data[i] || ops.data[i]->graph != export->source->graph)
      return error_invalid("init op %zu is NULL, or not in the session's graph", i);
    output_vector_push(export->target, &export->init_ops, (TfoOutput){ops.data[i], 0});
  }
  return scope_status(export->target);
}

static bool name_is_taken(const Export *export, const char *name) {
  for (size_t i = 0; i < export->assets.count; i++)
    if (strcmp(export->asset_names[i], name) == 0) return true;
  return false;
}

static TfoError *add_asset(Export *export, TfoOutput output, const char *path) {
  size_t at = export->assets.count;
  if (outputs_find((TfoOutputs){export->assets.data, at}, output) < at) return NULL;
  struct stat status;
  if (stat(path, &status) != 0) return error_from_errno("the asset %s", path);
  if (!S_ISREG(status.st_mode)) return error_invalid("the asset %s is not a file", path);
  const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path, *name = base;
  TRY(check_text(base, "the name of an asset"));
  for (int number = 1; name && name_is_taken(export, name); number++)
    name = scope_format(export->target, "%d_%s", number, base);
  export->asset_paths[at] = path;
  export->asset_names[at] = name;
  output_vector_push(export->target, &export->assets, output);
  return scope_status(export->target);
}

static TfoError *add_constant_asset(Export *export, TfoOutput output, size_t index) {
  const char *number = scope_format(export->target, "%zu", index);
  if (!number) return scope_status(export->target);
  TRY(check_value(export, output, "asset", number));
  TfoTensor *value = output_constant(output);
  bool sound = value && tfo_tensor_dtype(value) == TFO_STRING && tfo_tensor_shape(value).rank == 0;
  TfoBytes text = sound ? tfo_tensor_string(value, 0) : (TfoBytes){"", 0};
  const char *path = scope_format(export->target, "%.*s", (int)text.size, (const char *)text.data);
  tfo_tensor_free(value);
  if (!sound) return error_invalid("asset %zu is not a constant string scalar", index);
  return path ? add_asset(export, output, path) : scope_status(export->target);
}

static TfoError *gather(Export *export, const TfoExportOptions *options) {
  static const char *const serve[] = {"serve"};
  export->tags = options->tags.count ? options->tags : (TfoStrings){serve, 1};
  TRY(list_check(export->tags, "tags"));
  for (size_t i = 0; i < export->tags.count; i++) TRY(check_text(export->tags.data[i], "a tag"));
  const TfoModel *loaded = model_of(export->source);
  size_t inherited = loaded ? loaded->asset_count : 0, own = options->assets.count;
  TRY(list_check(options->assets, "assets"));
  export->asset_paths = scope_alloc(export->target, inherited + own, sizeof(char *));
  export->asset_names = scope_alloc(export->target, inherited + own, sizeof(char *));
  TRY(scope_status(export->target));
  for (size_t i = 0; i < inherited; i++)
    TRY(add_asset(export, loaded->assets[i].output, loaded->assets[i].path));
  for (size_t i = 0; i < own; i++) TRY(add_constant_asset(export, options->assets.data[i], i));
  if (loaded) TRY(gather_init_ops(export, loaded->init_ops));
  return gather_init_ops(export, options->init_ops);
}

static TfoError *write_state(const char *prefix, void *user) {
  const Export *export = user;
  size_t count = export->keys.count;
  TfoTensor **values = calloc(count, sizeof *values);
  if (!values) return error_no_memory();
  TfoError *error = error_prefix(
      tfo_session_run(export->session, TFO_NO_FEEDS, export->values, TFO_NO_OPS, values),
      "cannot read the variables and tables, which must all be initialised");
  if (!error)
    error = checkpoint_write(prefix, export->keys,
                             (TfoTensors){(const TfoTensor *const *)values, count});
  for (size_t i = 0; i < count; i++) tfo_tensor_free(values[i]);
  free(values);
  return error;
}

static TfoError *fill(const char *folder, void *user) {
  Export *export = user;
  Path assets, copy;
  TRY(path_of(folder, ASSETS_FOLDER, &assets));
  if (export->assets.count && mkdir(assets.text, ACCESSPERMS) != 0)
    return error_from_errno("%s", assets.text);
  for (size_t i = 0; i < export->assets.count; i++) {
    TRY(path_of(assets.text, export->asset_names[i], &copy));
    TRY(path_copy(export->asset_paths[i], copy.text));
  }
  if (export->keys.count) TRY(folder_with_prefix(folder, write_state, export));
  return export_write_messages(export, folder);
}

static TfoError *export_to(Export *export, const char *path, const TfoExportOptions *options) {
  TRY(check_signatures(export));
  TRY(gather(export, options));
  TRY(export_plan(export));
  TRY(export_graph(export));
  TRY(export_state(export));
  return folder_publish(path, fill, export);
}

TfoError *tfo_model_export(TfoSession *session, const char *path, TfoSignatures signatures,
                           const TfoExportOptions *options) {
  static const TfoExportOptions defaults = TFO_EXPORT_DEFAULTS;
  if (!session) return error_invalid("the session is NULL");
  TRY(options_check(options, defaults.field_count, "TfoExportOptions"));
  TRY(scope_status(&session->root->scope));
  Export export = {.session = session,
                   .source = &session->root->scope,
                   .target = tfo_scope_new(),
                   .signatures = signatures};
  TfoError *error = export_to(&export, path, options ? options : &defaults);
  tfo_error_free(tfo_scope_take_error(export.source));
  reach_free(&export.kept);
  reach_free(&export.initializing);
  tfo_scope_free(export.target);
  return error;
}
