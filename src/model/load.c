/* The engine's own loader runs a model's code before anything can be checked, and takes a missing
 * checkpoint for an empty one, so the steps are taken here: import, check, restore, initialise. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/options.h"
#include "engine/session_config.h"
#include "exec/session.h"
#include "model/memory_files.h"
#include "model/model.h"
#include "model/warm_up_file.h"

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

static const ListedGraph *graph_with_tags(const TfoListing *listing, TfoStrings tags) {
  for (size_t i = 0; i < listing->message->n_graphs; i++) {
    TfoStrings own = listing->graphs[i].shown.tags;
    if (tags_within(tags, own) && tags_within(own, tags)) return &listing->graphs[i];
  }
  return NULL;
}

/* A module of TensorFlow Hub has no tags on the graph that serves. */
static TfoError *choose_graph(TfoModel *model, TfoStrings given) {
  const TfoListing *listing = model->listing;
  size_t count = listing->message->n_graphs;
  static const char *const serve[] = {"serve"};
  TfoStrings tags = given.count ? given : (TfoStrings){serve, 1};
  model->graph = count == 1 && !given.count ? listing->graphs : graph_with_tags(listing, tags);
  if (!model->graph && !given.count) model->graph = graph_with_tags(listing, given);
  if (model->graph) return NULL;
  const char **choices = scope_alloc(model->scope, count, sizeof *choices);
  for (size_t i = 0; choices && i < count; i++) {
    TfoStrings own = tfo_listing_graph(listing, i)->tags;
    choices[i] =
        scope_format(model->scope, "{%s}", keys_text(own.data, own.count, sizeof *own.data).text);
  }
  TRY(scope_status(model->scope));
  return error_new(TFO_NOT_FOUND, "no graph has the tags {%s}; there are: %s",
                   keys_text(tags.data, tags.count, sizeof *tags.data).text,
                   keys_text(choices, count, sizeof *choices).text);
}

TfoError *model_data_loss(TfoError *error, const char *what) {
  TfoError *loss = error_new(TFO_DATA_LOSS, "%s: %s", what, tfo_error_message(error));
  tfo_error_free(error);
  return loss;
}

static TfoError *name_ports(TfoModel *model, const TfoModelOptions *options) {
  TRY(model_name_ports(model, options));
  model->prepared = scope_alloc(model->scope, model->signatures.count, sizeof *model->prepared);
  return scope_status(model->scope);
}

/* Which variables and initializers count follows from the ports. A model with Python's objects says
 * so itself, and its ports are named last, since a saved function needs a whole model. */
static TfoError *set_up(TfoModel *model, const TfoModelOptions *options,
                        const TfoSessionOptions *session, TfoModelFiles files) {
  bool has_objects = model->graph->message->has_object_graph;
  TRY(model_bind_signatures(model));
  TRY(model_bind_assets(model, files));
  model_bind_saver(model);
  if (!has_objects) TRY(name_ports(model, options));
  TRY(model_check_assets(model));
  TRY(model_bind_init_ops(model));
  TRY(model_adopt_variables(model));
  TRY(tfo_session_new(model->scope, session, &model->session));
  session_lend(model->session);
  TRY(model_restore(model, options->checkpoint, files));
  TRY(model_initialize(model));
  return has_objects ? name_ports(model, options) : NULL;
}

static TfoError *warm_up(TfoModel *model, const TfoModelOptions *options, TfoModelFiles files) {
  /* The file's requests are for the model's own signatures, which these options replace. */
  if (options->inputs.count || options->outputs.count) return model_warm_up(model, "");
  const TfoModelFile *in_memory = memory_files_find(files, WARM_UP_FILE);
  Path requests = {0};
  int descriptor = -1;
  if (!model_is_in_memory(model))
    TRY(path_join(model->listing->location.folder.text, WARM_UP_FILE, &requests));
  if (in_memory) {
    TRY(memory_file_open(in_memory, &descriptor));
    requests = path_format("/proc/self/fd/%d", descriptor);
  }
  TfoError *error = model_warm_up(model, requests.text);
  if (in_memory) close(descriptor);
  return error;
}

/* The devices in a model are those of the machine that wrote it, so a local session always places
 * softly, as Python's does when it runs eagerly. */
static TfoError *load(TfoModel *model, const TfoModelOptions *options, TfoModelFiles files) {
  model->scope = tfo_scope_new();
  scope_lend(model->scope);
  TfoModel **slot = model_slot(model->scope);
  if (!slot) return scope_status(model->scope);
  *slot = model;
  TfoSessionOptions session;
  TRY(config_read(options->session, &session));
  bool is_local = !session.target || !*session.target;
  session.soft_placement |= is_local;
  if (options->frozen) TRY(frozen_new(&session, &model->frozen));
  TRY(choose_graph(model, options->tags));
  TRY(model_import(model, options, is_local));
  TRY(set_up(model, options, &session, files));
  return options->warm_up ? warm_up(model, options, files) : NULL;
}

OPTIONS_READER(read_options, TfoModelOptions, TFO_MODEL_DEFAULTS, 3, OPTION(session),
               OPTION(frozen), OPTION(inputs), OPTION(outputs), OPTION(signature),
               OPTION(checkpoint), OPTION(inline_calls), OPTION(warm_up));

static TfoError *check_texts(TfoStrings texts, const char *list, const char *item) {
  TRY(list_check(texts, list));
  for (size_t i = 0; i < texts.count; i++)
    if (!texts.data[i]) return error_invalid("%s is NULL", item);
  return NULL;
}

static TfoError *begin(const TfoModelOptions *given, TfoModelOptions *options, TfoModel **model) {
  if (!model) return error_invalid("the place for the model is NULL");
  *model = NULL;
  TRY(read_options(given, options));
  TRY(check_texts(options->tags, "tags", "a tag"));
  TRY(check_texts(options->inputs, "inputs", "the name of an input"));
  return check_texts(options->outputs, "outputs", "the name of an output");
}

static TfoModel *model_new(void) {
  TfoModel *model = calloc(1, sizeof *model);
  if (model) pthread_mutex_init(&model->lock, NULL);
  return model;
}

/* Gives neither a model nor an error if the folder was replaced meanwhile. Any error may then be
 * due to the mixture. */
static TfoError *try_load(const char *path, const TfoModelOptions *options, TfoModel **model) {
  TfoModel *loaded = model_new();
  if (!loaded) return error_no_memory();
  TfoError *error = tfo_listing_read(path, &loaded->listing);
  if (!error) error = error_prefix(load(loaded, options, TFO_NO_MODEL_FILES), "%s", path);
  bool is_torn = loaded->listing && !location_is_current(&loaded->listing->location);
  if (error || is_torn)
    tfo_model_free(loaded);
  else
    *model = loaded;
  if (!is_torn) return error;
  tfo_error_free(error);
  return NULL;
}

TfoError *tfo_model_load(const char *path, const TfoModelOptions *given, TfoModel **model) {
  TfoModelOptions options;
  TRY(begin(given, &options, model));
  for (int attempt = 0; !*model && attempt < LOAD_ATTEMPTS; attempt++)
    TRY(try_load(path, &options, model));
  return *model ? NULL
                : error_new(TFO_ABORTED, "%s is replaced faster than it can be loaded", path);
}

TfoError *tfo_model_load_bytes(TfoBytes graph, TfoModelFiles files, const TfoModelOptions *given,
                               TfoModel **model) {
  TfoModelOptions options;
  TRY(begin(given, &options, model));
  TRY(memory_files_check(files));
  TfoModel *loaded = model_new();
  if (!loaded) return error_no_memory();
  TfoError *error = listing_from_bytes(graph, &loaded->listing);
  if (!error) error = load(loaded, &options, files);
  if (error)
    tfo_model_free(loaded);
  else
    *model = loaded;
  return error;
}

int64_t tfo_model_version(const TfoModel *model) {
  return model ? model->listing->location.number : -1;
}

void tfo_model_free(TfoModel *model) {
  if (!model || model->other_users-- > 0) return;
  model_free_calls(model);
  frozen_free(model->frozen);
  freezer_free(model->freezer);
  session_free_lent(model->session);
  scope_free_lent(model->scope);
  arena_free(&model->asset_files);
  map_free(&model->effects);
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
