/* The engine's own loader runs a model's code before anything can be checked, and takes a missing
 * checkpoint for an empty one, so the steps are taken here: import, check, restore, initialise. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/checkpoint.h>
#include <tfops/graph.h>
#include <unistd.h>

#include "base/options.h"
#include "exec/session.h"
#include "graph/op.h"
#include "model/model.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"
#include "train/train.h"

enum { LOAD_ATTEMPTS = 3 };

static TfoModel **model_slot(TfoScope *scope) {
  return scope_extension(scope, "model", sizeof(TfoModel *), NULL);
}

const TfoModel *model_of(TfoScope *scope) {
  TfoModel **slot = model_slot(scope);
  return slot ? *slot : NULL;
}

static bool tags_within(TfoStrings some, TfoStrings all) {
  for (size_t i = 0; i < some.count; i++) {
    size_t at = 0;
    while (at < all.count && strcmp(all.data[at], some.data[i]) != 0) at++;
    if (at == all.count) return false;
  }
  return true;
}

static TfoError *choose_graph(TfoModel *model, TfoStrings tags) {
  const ListedGraph *graphs = model->listing->graphs;
  size_t count = model->listing->message->n_graphs;
  static const char *const serve[] = {"serve"};
  if (!tags.count) tags = count == 1 ? graphs[0].shown.tags : (TfoStrings){serve, 1};
  TRY(list_check(tags, "tags"));
  for (size_t i = 0; i < tags.count; i++)
    if (!tags.data[i]) return error_invalid("a tag is NULL");
  const char **choices = scope_alloc(model->scope, count, sizeof *choices);
  for (size_t i = 0; choices && i < count; i++) {
    TfoStrings own = graphs[i].shown.tags;
    if (tags_within(tags, own) && tags_within(own, tags)) {
      model->graph = &graphs[i];
      return NULL;
    }
    choices[i] =
        scope_format(model->scope, "{%s}", keys_text(own.data, own.count, sizeof *own.data).text);
  }
  TRY(scope_status(model->scope));
  return error_new(TFO_NOT_FOUND, "no graph has the tags {%s}; there are: %s",
                   keys_text(tags.data, tags.count, sizeof *tags.data).text,
                   keys_text(choices, count, sizeof *choices).text);
}

/* These two leave their error on the scope. */
static TfoOutput find_named(TfoModel *model, const char *name) {
  if (!scope_ok(model->scope)) return FAILED_OUTPUT;
  TfoOutput found = tfo_scope_find(model->scope, name);
  if (tfo_error_code(tfo_scope_error(model->scope)) == TFO_RESOURCE_EXHAUSTED || found.op)
    return found;
  tfo_error_free(tfo_scope_take_error(model->scope));
  scope_fail(model->scope, TFO_DATA_LOSS, MODEL_FILE " is damaged: its graph lacks '%s'", name);
  return FAILED_OUTPUT;
}

static TfoOutput find_tensor(TfoModel *model, const char *name) {
  TfoOutput found = find_named(model, name);
  if (!found.op || output_is_valid(found)) return found;
  scope_fail(model->scope, TFO_DATA_LOSS, MODEL_FILE " is damaged: '%s' is no tensor", name);
  return FAILED_OUTPUT;
}

static TfoPorts bind_ports(TfoModel *model, TfoListedPorts listed) {
  TfoPort *ports = scope_alloc(model->scope, listed.count, sizeof *ports);
  for (size_t i = 0; ports && i < listed.count; i++) {
    ports[i] = (TfoPort){listed.data[i].key, find_tensor(model, listed.data[i].tensor)};
    TfoShape shape = listed.data[i].spec.shape;
    if (scope_check(model->scope, shape_check(shape)) &&
        shape_is_compatible(shape, tfo_output_shape(ports[i].output)))
      output_refine_shape(model->scope, ports[i].output, shape);
  }
  return (TfoPorts){ports, listed.count};
}

static void bind_signatures(TfoModel *model) {
  size_t count = model->graph->shown.signatures.count;
  TfoSignature *signatures = scope_alloc(model->scope, count, sizeof *signatures);
  model->prepared = scope_alloc(model->scope, count, sizeof *model->prepared);
  if (!signatures) return;
  for (size_t i = 0; i < count; i++) {
    const TfoListedSignature *listed = &model->graph->shown.signatures.data[i];
    signatures[i].key = listed->key;
    signatures[i].inputs = bind_ports(model, listed->inputs);
    signatures[i].outputs = bind_ports(model, listed->outputs);
    if (count == 1 || strcmp(listed->key, "serving_default") == 0) model->usual = &signatures[i];
  }
  model->signatures = (TfoSignatures){signatures, count};
}

static void bind_assets(TfoModel *model) {
  TfoStrings names = model->graph->shown.assets;
  model->assets = scope_alloc(model->scope, names.count, sizeof *model->assets);
  for (size_t i = 0; scope_ok(model->scope) && i < names.count; i++) {
    Asset *asset = &model->assets[model->asset_count++];
    asset->output = find_tensor(model, model->graph->asset_tensors[i]);
    asset->path = scope_format(model->scope, "%s/" ASSETS_FOLDER "/%s", model->listing->folder.text,
                               names.data[i]);
    if (asset->path && access(asset->path, F_OK) != 0)
      scope_fail(model->scope, TFO_DATA_LOSS, ASSETS_FOLDER "/%s is missing", names.data[i]);
  }
}

/* Where models of each age name what runs after the restore; the first that is there counts. */
static TfoStrings init_op_names(const Pb__MetaGraph *graph) {
  for (size_t i = 0; i < graph->n_signatures; i++) {
    const Pb__Signature *signature = graph->signatures[i]->value;
    if (strcmp(graph->signatures[i]->key, INIT_OP_KEY) != 0 || !signature->n_outputs) continue;
    const Pb__TensorInfo *info = signature->outputs[0]->value;
    if (info && info->name) return (TfoStrings){(const char *const *)&info->name, 1};
  }
  static const char *const keys[] = {"saved_model_main_op", "legacy_init_op", "table_initializer"};
  for (size_t i = 0; i < COUNT_OF(keys); i++) {
    const Pb__Collection *found = collection_find(graph, keys[i]);
    if (found && found->nodes)
      return (TfoStrings){(const char *const *)found->nodes->value, found->nodes->n_value};
  }
  return (TfoStrings){0};
}

static void bind_ops(TfoModel *model) {
  TfoStrings names = init_op_names(model->graph->message);
  TfoOp **ops = scope_alloc(model->scope, names.count, sizeof *ops);
  for (size_t i = 0; ops && i < names.count; i++) ops[i] = find_named(model, names.data[i]).op;
  model->init_ops = (TfoOps){ops, names.count};
  const Pb__Saver *saver = model->graph->message->saver;
  if (!saver || !*saver->restore_op) return;
  model->prefix = find_tensor(model, saver->filename_tensor);
  model->save = find_tensor(model, saver->save_tensor);
  model->restore = find_named(model, saver->restore_op).op;
}

static TfoError *add_feed(Arena *arena, TfoOutput output, const char *text, TfoFeed *feed) {
  TfoTensor *tensor;
  TRY(tfo_tensor_new(TFO_STRING, TFO_SCALAR, &text, &tensor));
  *feed = (TfoFeed){output, tensor};
  return arena_defer(arena, tensor_release, tensor) ? NULL : error_no_memory();
}

/* Runs ops with the paths of the assets, and of the variables unless `prefix` is NULL. */
static TfoError *run_with_paths(TfoModel *model, const char *prefix, TfoOps targets) {
  bool by_descriptor = false;
  if (!session_is_remote(model->session)) TRY(model_reads_assets_late(model, &by_descriptor));
  Arena arena = {0};
  size_t count = model->asset_count;
  TfoFeed *feeds = arena_alloc(&arena, count + 1, sizeof *feeds);
  TfoError *error = feeds ? NULL : error_no_memory();
  for (size_t i = 0; !error && i < count; i++) {
    const Asset *asset = &model->assets[i];
    const char *path = by_descriptor && asset->held ? asset->held : asset->path;
    error = add_feed(&arena, asset->output, path, &feeds[i]);
  }
  if (!error && prefix) error = add_feed(&arena, model->prefix, prefix, &feeds[count++]);
  if (!error)
    error =
        tfo_session_run(model->session, (TfoFeeds){feeds, count}, TFO_NO_OUTPUTS, targets, NULL);
  arena_free(&arena);
  return error;
}

static TfoError *as_data_loss(TfoError *error, const char *what) {
  TfoError *loss = error_new(TFO_DATA_LOSS, "%s: %s", what, tfo_error_message(error));
  tfo_error_free(error);
  return loss;
}

static TfoError *restore_from(const char *prefix, void *user) {
  TfoModel *model = user;
  TfoCheckpoint *checkpoint;
  TRY(tfo_checkpoint_open(prefix, &checkpoint));
  /* A saver may do more with the prefix than RestoreV2 does, so it gets the path where it can. */
  if (strpbrk(prefix, "*?[\\")) prefix = checkpoint_held_prefix(checkpoint);
  TfoError *error = run_with_paths(model, prefix, TFO_OPS(model->restore));
  tfo_checkpoint_free(checkpoint);

  /* The engine reports a lost file or key as a bad name. */
  TfoCode code = tfo_error_code(error);
  bool is_loss = (code == TFO_DATA_LOSS || code == TFO_NOT_FOUND) &&
                 strstr(tfo_error_message(error), "RestoreV2");
  return is_loss ? as_data_loss(error, "the checkpoint is cut short or incomplete") : error;
}

static TfoError *restore(TfoModel *model) {
  const char *folder = model->listing->folder.text;
  if (!model->restore || !path_has(folder, VARIABLES_PREFIX ".index")) return NULL;
  return error_prefix(folder_with_prefix(folder, restore_from, model),
                      "cannot restore the variables");
}

static TfoError *import(TfoModel *model) {
  TfoError *error = tfo_graph_load_bytes(model->scope, model->graph->shown.graph_def);
  if (tfo_error_code(error) != TFO_INVALID_ARGUMENT) return error;
  return as_data_loss(error, MODEL_FILE " is damaged, or needs a later TensorFlow");
}

static TfoError *load(TfoModel *model, const TfoModelOptions *options) {
  model->scope = tfo_scope_new();
  scope_lend(model->scope);
  TfoModel **slot = model_slot(model->scope);
  if (!slot) return scope_status(model->scope);
  *slot = model;
  if (options->frozen) TRY(frozen_new(options->session, &model->frozen));
  TRY(choose_graph(model, options->tags));
  TRY(import(model));
  bind_signatures(model);
  bind_assets(model);
  bind_ops(model);
  TRY(scope_status(model->scope));
  TRY(model_hold_assets(model));
  TRY(model_adopt_variables(model));
  TRY(tfo_session_new(model->scope, options->session, &model->session));
  session_lend(model->session);
  TRY(restore(model));
  if (model->init_ops.count)
    TRY(error_prefix(run_with_paths(model, NULL, model->init_ops), "cannot initialise the model"));
  return options->warm_up ? model_warm_up(model) : NULL;
}

OPTIONS_READER(read_options, TfoModelOptions, TFO_MODEL_DEFAULTS, 3, OPTION(session),
               OPTION(frozen), OPTION(inputs), OPTION(outputs), OPTION(signature),
               OPTION(checkpoint), OPTION(inline_calls), OPTION(warm_up));

/* Gives neither a model nor an error if the folder was replaced meanwhile. Any error may then be
 * due to the mixture. */
static TfoError *try_load(const char *path, const TfoModelOptions *options, TfoModel **model) {
  TfoModel *loaded = calloc(1, sizeof *loaded);
  if (!loaded) return error_no_memory();
  pthread_mutex_init(&loaded->lock, NULL);
  TfoError *error = tfo_listing_read(path, &loaded->listing);
  if (!error) error = error_prefix(load(loaded, options), "%s", path);
  const TfoListing *listing = loaded->listing;
  bool is_torn = listing && !folder_has_version(listing->folder.text, listing->version);
  if (error || is_torn)
    tfo_model_free(loaded);
  else
    *model = loaded;
  if (!is_torn) return error;
  tfo_error_free(error);
  return NULL;
}

TfoError *tfo_model_load(const char *path, const TfoModelOptions *given, TfoModel **model) {
  if (!model) return error_invalid("the place for the model is NULL");
  *model = NULL;
  TfoModelOptions options;
  TRY(read_options(given, &options));
  for (int attempt = 0; !*model && attempt < LOAD_ATTEMPTS; attempt++)
    TRY(try_load(path, &options, model));
  return *model ? NULL
                : error_new(TFO_ABORTED, "%s is replaced faster than it can be loaded", path);
}

void tfo_model_free(TfoModel *model) {
  if (!model || model->other_users-- > 0) return;
  model_free_calls(model);
  frozen_free(model->frozen);
  freezer_free(model->freezer);
  session_free_lent(model->session);
  scope_free_lent(model->scope);
  arena_free(&model->asset_files);
  tfo_listing_free(model->listing);
  pthread_mutex_destroy(&model->lock);
  free(model);
}

TfoScope *tfo_model_scope(TfoModel *model) {
  if (model && model->frozen) return frozen_failed_scope(model->frozen, "tfo_model_scope");
  return model ? model->scope : NULL;
}

TfoSession *tfo_model_session(TfoModel *model) {
  if (!model || !model->frozen) return model ? model->session : NULL;
  frozen_failed_scope(model->frozen, "tfo_model_session");
  return NULL;
}
