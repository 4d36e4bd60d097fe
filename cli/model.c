#include "model.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* With `by_name`, the model gets a signature of the names on the command line. */
static TfoError *load(const Invocation *invocation, ModelRequest request, bool by_name,
                      Model *model) {
  TfoSessionOptions session = TFO_SESSION_DEFAULTS;
  session.soft_placement = true;
  session.intra_op_threads = session.inter_op_threads = request.threads;
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.tags = invocation->values[TAG];
  options.session = &session;
  options.frozen = request.frozen;
  options.checkpoint = option_value(invocation, CHECKPOINT);
  const char *key = option_value(invocation, SIGNATURE);
  if (by_name) {
    options.inputs = request.inputs;
    options.outputs = invocation->values[OUTPUT];
    options.signature = key;
  }
  double start = seconds_now();
  TRY(tfo_model_load(invocation->operands.data[0], &options, &model->loaded));
  TRY(tfo_model_signature(model->loaded, by_name ? NULL : key, &model->signature));
  model->load_seconds = seconds_now() - start;
  return NULL;
}

/* Only a model that is loaded tells whether a bare name is a key. One that is not may name an inner
 * tensor. If it names none, the library's error for a wrong key lists the right ones. */
static TfoError *reload_unless_keys(const Invocation *invocation, ModelRequest request,
                                    Model *model) {
  for (size_t i = 0; i < request.inputs.count; i++) {
    const char *name = request.inputs.data[i];
    if (find_port(model->signature->inputs, name)) continue;
    TfoError *wrong_key = tfo_model_call(model->loaded, model->signature->key,
                                         TFO_ARGUMENTS({name, NULL}), TFO_NO_STRINGS, NULL);
    model_close(model);
    TfoError *error = load(invocation, request, true, model);
    bool names_nothing = tfo_error_code(error) == TFO_NOT_FOUND;
    tfo_error_free(names_nothing ? error : wrong_key);
    return names_nothing ? wrong_key : error;
  }
  return NULL;
}

static bool names_a_tensor(TfoStrings keys) {
  for (size_t i = 0; i < keys.count; i++)
    if (strchr(keys.data[i], ':')) return true;
  return false;
}

static TfoError *list_outputs(TfoStrings asked, Model *model) {
  TfoPorts ports = model->signature->outputs;
  size_t count = asked.count ? asked.count : ports.count;
  const char **keys = calloc(count + 1, sizeof *keys);
  if (!keys) return cli_no_memory();
  for (size_t i = 0; i < count; i++) keys[i] = asked.count ? asked.data[i] : ports.data[i].key;
  model->outputs = (TfoStrings){keys, count};
  return NULL;
}

static TfoError *check_distinct(TfoStrings outputs) {
  for (size_t i = 0; i < outputs.count; i++)
    for (size_t j = 0; j < i; j++)
      if (strcmp(outputs.data[i], outputs.data[j]) == 0)
        return cli_invalid("--output '%s' is given twice", outputs.data[i]);
  return NULL;
}

TfoError *model_open(const Invocation *invocation, ModelRequest request, Model *model) {
  *model = (Model){0};
  TfoStrings outputs = invocation->values[OUTPUT];
  TRY(check_distinct(outputs));
  TRY(cli_load_libraries(invocation->values[LIBRARY]));
  bool by_name = outputs.count || names_a_tensor(request.inputs);
  TRY(load(invocation, request, by_name, model));
  if (!by_name) TRY(reload_unless_keys(invocation, request, model));
  return list_outputs(outputs, model);
}

void model_close(Model *model) {
  tfo_model_free(model->loaded);
  free((void *)model->outputs.data);
  *model = (Model){0};
}

TfoTensor **results_new(const Model *model) {
  return calloc(model->outputs.count + 1, sizeof(TfoTensor *));
}

void results_clear(const Model *model, TfoTensor **results) {
  for (size_t i = 0; results && i < model->outputs.count; i++) {
    tfo_tensor_free(results[i]);
    results[i] = NULL;
  }
}

TfoError *model_run(const Model *model, TfoArguments inputs, TfoTensor **results) {
  results_clear(model, results);
  return tfo_model_call(model->loaded, model->signature->key, inputs, model->outputs, results);
}

static bool has_tags(const TfoListedGraph *graph, TfoStrings tags) {
  size_t found = 0;
  for (size_t i = 0; i < graph->tags.count; i++)
    for (size_t j = 0; j < tags.count; j++) found += !strcmp(graph->tags.data[i], tags.data[j]);
  return found == tags.count && found == graph->tags.count;
}

static const TfoListedGraph *graph_with_tags(const TfoListing *listing, TfoStrings tags) {
  const TfoListedGraph *graph;
  for (size_t i = 0; (graph = tfo_listing_graph(listing, i)); i++)
    if (has_tags(graph, tags)) return graph;
  return NULL;
}

/* As tfo_model_load chooses: the only graph, the one that serves, or the one without tags. */
static const TfoListedGraph *usual_graph(const TfoListing *listing) {
  if (!tfo_listing_graph(listing, 1)) return tfo_listing_graph(listing, 0);
  const TfoListedGraph *serving = graph_with_tags(listing, TFO_STRINGS("serve"));
  return serving ? serving : graph_with_tags(listing, TFO_NO_STRINGS);
}

static const TfoListedGraph *choose_graph(const TfoListing *listing, TfoStrings tags) {
  return tags.count ? graph_with_tags(listing, tags) : usual_graph(listing);
}

TfoError *listing_load_graph(const TfoListing *listing, TfoStrings tags, TfoScope *scope) {
  const TfoListedGraph *graph = choose_graph(listing, tags);
  if (graph) return tfo_graph_load_bytes(scope, graph->graph_def);
  return cli_error(TFO_NOT_FOUND, "no graph has those tags; `tfops show` lists them, for --tag");
}

static void warn_of_unbound(TfoListedPorts listed, TfoPorts bound) {
  for (const TfoListedPort *port = listed.data; port < listed.data + listed.count; port++)
    if (!find_port(bound, port->key))
      fprintf(stderr, "tfops: output '%s' is left out, as the graph has no tensor '%s'\n",
              port->key, port->tensor);
}

TfoError *model_warn_of_lost_outputs(const Invocation *invocation, const Model *model) {
  if (invocation->values[OUTPUT].count) return NULL;
  TfoListing *listing;
  TRY(tfo_listing_read(invocation->operands.data[0], &listing));
  const TfoListedGraph *graph = choose_graph(listing, invocation->values[TAG]);
  for (size_t i = 0; graph && i < graph->signatures.count; i++)
    if (strcmp(graph->signatures.data[i].key, model->signature->key) == 0)
      warn_of_unbound(graph->signatures.data[i].outputs, model->signature->outputs);
  tfo_listing_free(listing);
  return NULL;
}
