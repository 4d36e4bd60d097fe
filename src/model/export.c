/* Checking what is to be exported, and writing its files. */
#include "model/export.h"
#include "base/utf8.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tfops/tensor.h>

#include "base/file.h"
#include "base/options.h"
#include "exec/session.h"
#include "graph/function.h"
#include "graph/op.h"
#include "train/train.h"

/* Protobuf parsers refuse a whole model for one string that is not UTF-8. */
static TfoError *check_text(const char *text, const char *what) {
  if (!text || !*text) return error_invalid("%s is NULL or empty", what);
  return is_utf8(text) ? NULL : error_invalid("%s is not UTF-8", what);
}

static TfoError *check_value(const Export *job, TfoOutput value, const char *what,
                             const char *key) {
  const char *fault = output_fault(job->source, value);
  if (fault) return error_invalid("%s '%s' %s", what, key, fault);
  if (!op_is_in(value.op, job->source))
    return error_invalid("%s '%s' is in the body of a function", what, key);
  if (tfo_output_dtype(value) == TFO_RESOURCE)
    return error_invalid("%s '%s' is a resource handle; use its value", what, key);
  return NULL;
}

/* `keys` and `values` hold the earlier ports. */
static TfoError *check_port(const Export *job, const TfoPort *port, bool is_input, Map *keys,
                            Map *values) {
  const char *kind = is_input ? "input" : "output";
  TRY(check_text(port->key, "the key of a port"));
  TRY(check_value(job, port->output, kind, port->key));
  if (map_get(keys, port->key)) return error_invalid("two %ss have the key '%s'", kind, port->key);
  const TfoPort *other = map_get_at(values, port->output.op, port->output.index).pointer;
  if (is_input && other)
    return error_invalid("inputs '%s' and '%s' are one value", other->key, port->key);
  bool noted = map_put(keys, port->key, (void *)port) &&
               map_put_at(values, port->output.op, port->output.index, (MapValue){(void *)port, 0});
  return noted ? NULL : error_no_memory();
}

static TfoError *check_ports(const Export *job, TfoPorts ports, bool are_inputs) {
  Map keys = {0}, values = {0};
  TfoError *error = list_check(ports, "ports");
  for (size_t i = 0; !error && i < ports.count; i++)
    error = check_port(job, &ports.data[i], are_inputs, &keys, &values);
  map_free(&keys);
  map_free(&values);
  return error;
}

static TfoError *check_signatures(const Export *job) {
  TfoSignatures all = job->signatures;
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
    TRY(error_prefix(check_ports(job, signature->inputs, true), "%s", key));
    TRY(error_prefix(check_ports(job, signature->outputs, false), "%s", key));
  }
  return NULL;
}

static TfoError *check_methods(const Export *job) {
  TfoStrings methods = job->methods;
  TRY(list_check(methods, "methods"));
  if (methods.count && methods.count != job->signatures.count)
    return error_invalid("there are %zu signatures, but %zu methods", job->signatures.count,
                         methods.count);
  for (size_t i = 0; i < methods.count; i++)
    if (methods.data[i]) TRY(check_text(methods.data[i], "a method"));
  return NULL;
}

static TfoError *gather_init_ops(Export *job, TfoOps ops) {
  TRY(list_check(ops, "init ops"));
  for (size_t i = 0; i < ops.count; i++) {
    if (!ops.data[i] || !op_is_in(ops.data[i], job->source))
      return error_invalid("init op %zu is NULL, or not in the session's graph", i);
    output_vector_push(job->target, &job->init_ops, (TfoOutput){ops.data[i], 0});
  }
  return scope_status(job->target);
}

static bool name_is_taken(const Export *job, const char *name) {
  for (size_t i = 0; i < job->assets.count; i++)
    if (strcmp(job->asset_names[i], name) == 0) return true;
  return false;
}

static TfoError *add_asset(Export *job, TfoOutput output, const char *path) {
  size_t at = job->assets.count;
  if (positions_find(&job->asset_positions, output) >= 0) return NULL;
  TRY(positions_add(&job->asset_positions, output, at));
  const char *base = strrchr(path, '/') ? strrchr(path, '/') + 1 : path, *name = base;
  TRY(check_text(base, "the name of an asset"));
  for (int number = 1; name && name_is_taken(job, name); number++)
    name = scope_format(job->target, "%d_%s", number, base);
  job->asset_paths[at] = path;
  job->asset_names[at] = name;
  output_vector_push(job->target, &job->assets, output);
  return scope_status(job->target);
}

static TfoError *add_constant_asset(Export *job, TfoOutput output, size_t index) {
  const char *number = scope_format(job->target, "%zu", index);
  if (!number) return scope_status(job->target);
  TRY(check_value(job, output, "asset", number));
  TfoTensor *value = output_constant(output);
  bool sound = value && tfo_tensor_dtype(value) == TFO_STRING && tfo_tensor_shape(value).rank == 0;
  TfoBytes text = sound ? tfo_tensor_string(value, 0) : (TfoBytes){"", 0};
  const char *path = scope_format(job->target, "%.*s", (int)text.size, (const char *)text.data);
  tfo_tensor_free(value);
  if (!sound) return error_invalid("asset %zu is not a constant string scalar", index);
  if (!path) return scope_status(job->target);
  struct stat status;
  if (stat(path, &status) != 0) return error_from_errno("the asset %s", path);
  if (!S_ISREG(status.st_mode)) return error_invalid("the asset %s is not a file", path);
  return add_asset(job, output, path);
}

static TfoError *gather(Export *job, const TfoExportOptions *options) {
  static const char *const serve[] = {"serve"};
  job->tags = options->tags.count ? options->tags : (TfoStrings){serve, 1};
  TRY(list_check(job->tags, "tags"));
  for (size_t i = 0; i < job->tags.count; i++) TRY(check_text(job->tags.data[i], "a tag"));
  const TfoModel *loaded = model_of(job->source);
  size_t inherited = loaded ? loaded->asset_count : 0, own = options->assets.count;
  TRY(list_check(options->assets, "assets"));
  job->asset_paths = scope_alloc(job->target, inherited + own, sizeof(char *));
  job->asset_names = scope_alloc(job->target, inherited + own, sizeof(char *));
  TRY(scope_status(job->target));
  for (size_t i = 0; i < inherited; i++)
    TRY(add_asset(job, loaded->assets[i].output, loaded->assets[i].path));
  for (size_t i = 0; i < own; i++) TRY(add_constant_asset(job, options->assets.data[i], i));
  if (loaded) TRY(gather_init_ops(job, loaded->init_ops));
  return gather_init_ops(job, options->init_ops);
}

static TfoError *write_state(const char *prefix, void *user) {
  const Export *job = user;
  size_t count = job->keys.count;
  TfoTensor **values = calloc(count, sizeof *values);
  if (!values) return error_no_memory();
  TfoError *error =
      error_prefix(session_fetch_between_steps(job->session, job->values, values),
                   "cannot read the variables and tables, which must all be initialised");
  if (!error)
    error =
        checkpoint_write(prefix, job->keys, (TfoTensors){(const TfoTensor *const *)values, count});
  for (size_t i = 0; i < count; i++) tfo_tensor_free(values[i]);
  free(values);
  return error;
}

static TfoError *copy_asset(const Export *job, size_t index, const char *to) {
  const TfoModel *loaded = model_of(job->source);
  for (size_t i = 0; loaded && i < loaded->asset_count; i++)
    if (output_equal(loaded->assets[i].output, job->assets.data[index]))
      return model_copy_asset(loaded, i, to);
  return path_copy(job->asset_paths[index], to);
}

static TfoError *fill(const char *folder, void *user) {
  Export *job = user;
  Path assets, copy;
  TRY(path_join(folder, ASSETS_FOLDER, &assets));
  if (job->assets.count && mkdir(assets.text, ACCESSPERMS) != 0)
    return error_from_errno("%s", assets.text);
  for (size_t i = 0; i < job->assets.count; i++) {
    TRY(path_join(assets.text, job->asset_names[i], &copy));
    TRY(copy_asset(job, i, copy.text));
  }
  if (job->keys.count) TRY(folder_with_prefix(folder, write_state, job));
  return export_write_messages(job, folder);
}

static TfoError *export_to(Export *job, const char *path, const TfoExportOptions *options) {
  TRY(check_signatures(job));
  TRY(check_methods(job));
  TRY(gather(job, options));
  if (!embedding_export(job->source, &job->embedding)) return scope_status(job->source);
  TRY(export_select(job));
  TRY(export_graph(job));
  TRY(export_state(job));
  TRY(export_init_op(job));
  return folder_publish(path, fill, job);
}

OPTIONS_READER(read_options, TfoExportOptions, TFO_EXPORT_DEFAULTS, 4, OPTION(init_ops),
               OPTION(methods));

TfoError *tfo_model_export(TfoSession *session, const char *path, TfoSignatures signatures,
                           const TfoExportOptions *given) {
  if (!session)
    return error_invalid(
        "the session is NULL; to export what was trained in an eager scope, save a checkpoint and "
        "restore it into a graph");
  TfoExportOptions options;
  TRY(read_options(given, &options));
  TRY(scope_status(session_scope(session)));
  Export job = {.session = session,
                .source = session_scope(session),
                .target = tfo_scope_new(),
                .signatures = signatures,
                .methods = options.methods};
  TfoError *error = export_to(&job, path, &options);
  tfo_error_free(tfo_scope_take_error(job.source));
  map_free(&job.asset_positions);
  map_free(&job.cut_positions);
  map_free(&job.lookup_positions);
  walk_free(&job.kept);
  walk_free(&job.initializing);
  tfo_scope_free(job.target);
  return error;
}
