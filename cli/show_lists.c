/* What `tfops show` writes for each kind of thing, as text and as JSON. */
#include <inttypes.h>

#include "show.h"

static void print_texts(const char *title, TfoStrings texts) {
  fputs(title, stdout);
  for (size_t i = 0; i < texts.count; i++) {
    fputs(i ? ", " : " ", stdout);
    print_text(texts.data[i], stdout);
  }
  putchar('\n');
}

static void print_signatures(const char *title, TfoListedSignatures signatures) {
  for (size_t i = 0; i < signatures.count; i++) {
    const TfoListedSignature *signature = &signatures.data[i];
    print_texts(title, (TfoStrings){&signature->key, 1});
    for (size_t j = 0; j < signature->inputs.count; j++)
      print_entry("  input  ", signature->inputs.data[j].key, signature->inputs.data[j].spec);
    for (size_t j = 0; j < signature->outputs.count; j++)
      print_entry("  output ", signature->outputs.data[j].key, signature->outputs.data[j].spec);
  }
}

/* `functions` is NULL if they are not to be listed. */
static void print_listed(const TfoListedGraph *graph, const TfoListedSignatures *functions) {
  print_texts("tags:", graph->tags);
  if (graph->assets.count) print_texts("assets:", graph->assets);
  if (!graph->signatures.count) puts("no signatures");
  print_signatures("signature", graph->signatures);
  if (functions) print_signatures("function", *functions);
}

static json_t *json_ports(TfoListedPorts ports) {
  json_t *object = json_object();
  for (size_t i = 0; i < ports.count; i++)
    object = json_put(
        object, ports.data[i].key,
        json_put(json_spec(ports.data[i].spec), "tensor", json_text(ports.data[i].tensor)));
  return object;
}

static json_t *json_signatures(TfoListedSignatures signatures) {
  json_t *object = json_object();
  for (size_t i = 0; i < signatures.count; i++) {
    const TfoListedSignature *signature = &signatures.data[i];
    object = json_put(
        object, signature->key,
        json_pack("{s:o,s:o,s:o}", "method", json_text(signature->method), "inputs",
                  json_ports(signature->inputs), "outputs", json_ports(signature->outputs)));
  }
  return object;
}

static json_t *json_listed(const TfoListedGraph *graph, const TfoListedSignatures *functions) {
  json_t *object =
      json_pack("{s:o,s:o,s:o}", "tags", json_texts(graph->tags), "assets",
                json_texts(graph->assets), "signatures", json_signatures(graph->signatures));
  return functions ? json_put(object, "functions", json_signatures(*functions)) : object;
}

/* Prints each graph, or adds it to *graphs if that is not NULL. Where a graph has no signatures,
 * its functions are the only way to call it. */
static TfoError *list_graphs(const TfoListing *listing, bool with_functions, json_t **graphs) {
  const TfoListedGraph *graph;
  for (size_t i = 0; (graph = tfo_listing_graph(listing, i)); i++) {
    TfoListedSignatures found = {0};
    if (with_functions || !graph->signatures.count) TRY(tfo_listing_functions(listing, i, &found));
    const TfoListedSignatures *functions = with_functions || found.count ? &found : NULL;
    if (graphs) {
      *graphs = json_push(*graphs, json_listed(graph, functions));
    } else {
      if (i) putchar('\n');
      print_listed(graph, functions);
    }
  }
  return NULL;
}

TfoError *show_model(const TfoListing *listing, int64_t version, bool with_functions, bool json) {
  if (!json && version >= 0) printf("version: %" PRId64 "\n", version);
  if (!json) return list_graphs(listing, with_functions, NULL);
  json_t *graphs = json_array();
  TfoError *error = list_graphs(listing, with_functions, &graphs);
  json_t *result = json_pack("{s:s,s:o}", "kind", "saved_model", "graphs", graphs);
  if (version >= 0) result = json_put(result, "version", json_integer(version));
  if (!error) return json_print(result);
  json_decref(result);
  return error;
}

static json_t *json_op(const TfoOp *op) {
  json_t *inputs = json_array(), *controls = json_array(), *outputs = json_array();
  TfoOutputs sources = tfo_op_inputs(op), results = tfo_op_outputs(op);
  TfoOps waited = tfo_op_control_inputs(op);
  for (size_t i = 0; i < sources.count; i++)
    inputs = json_push(
        inputs, json_sprintf("%s:%d", tfo_op_name(sources.data[i].op), sources.data[i].index));
  for (size_t i = 0; i < waited.count; i++)
    controls = json_push(controls, json_text(tfo_op_name(waited.data[i])));
  for (size_t i = 0; i < results.count; i++)
    outputs = json_push(outputs, json_spec(spec_of_output(results.data[i])));
  return json_pack("{s:o,s:o,s:o,s:o,s:o,s:o}", "name", json_text(tfo_op_name(op)), "type",
                   json_text(tfo_op_type(op)), "device", json_text(tfo_op_device(op)), "inputs",
                   inputs, "control_inputs", controls, "outputs", outputs);
}

/* Each value's spec, under the name that `tfops run` gives it. */
static json_t *json_values(TfoOutputs values) {
  json_t *object = json_object();
  for (const TfoOutput *value = values.data; value < values.data + values.count; value++) {
    json_t *name = value->index ? json_sprintf("%s:%d", tfo_op_name(value->op), value->index)
                                : json_text(tfo_op_name(value->op));
    object = json_put(object, json_string_value(name), json_spec(spec_of_output(*value)));
    json_decref(name);
  }
  return object;
}

static void print_values(const char *title, TfoOutputs values) {
  for (const TfoOutput *value = values.data; value < values.data + values.count; value++) {
    fputs(title, stdout);
    print_text(tfo_op_name(value->op), stdout);
    if (value->index) printf(":%d", value->index);
    print_entry("", "", spec_of_output(*value));
  }
}

TfoError *show_graph(TfoScope *scope, bool suggests, bool json) {
  TfoOutputs inputs = suggests ? tfo_graph_likely_inputs(scope) : (TfoOutputs){0};
  TfoOutputs outputs = suggests ? tfo_graph_likely_outputs(scope) : (TfoOutputs){0};
  TRY(tfo_scope_take_error(scope));
  if (!json) {
    for (const TfoOp *op = NULL; (op = tfo_scope_next_op(scope, op));) tfo_op_print(op, stdout);
    if (inputs.count || outputs.count) putchar('\n');
    print_values("likely input  ", inputs);
    print_values("likely output ", outputs);
    return NULL;
  }
  json_t *ops = json_array();
  for (const TfoOp *op = NULL; (op = tfo_scope_next_op(scope, op));)
    ops = json_push(ops, json_op(op));
  json_t *result = json_pack("{s:s,s:o}", "kind", "graph", "ops", ops);
  if (suggests) result = json_put(result, "likely_inputs", json_values(inputs));
  if (suggests) result = json_put(result, "likely_outputs", json_values(outputs));
  return json_print(result);
}

static TfoError *show_tensors(const char *kind, TfoStrings keys, TfoSpecs specs, bool json) {
  json_t *tensors = json ? json_object() : NULL;
  for (size_t i = 0; i < keys.count; i++) {
    if (json)
      tensors = json_put(tensors, keys.data[i], json_spec(specs.data[i]));
    else
      print_entry("", keys.data[i], specs.data[i]);
  }
  return json ? json_print(json_pack("{s:s,s:o}", "kind", kind, "tensors", tensors)) : NULL;
}

TfoError *show_checkpoint(const char *prefix, bool json) {
  TfoCheckpoint *checkpoint;
  TRY(tfo_checkpoint_open(prefix, &checkpoint));
  TfoError *error = show_tensors("checkpoint", tfo_checkpoint_keys(checkpoint),
                                 tfo_checkpoint_specs(checkpoint), json);
  tfo_checkpoint_free(checkpoint);
  return error;
}

TfoError *show_weights(const char *path, bool json) {
  TfoWeights *file;
  TRY(tfo_weights_open(path, &file));
  TfoError *error = show_tensors("weights", tfo_weights_keys(file), tfo_weights_specs(file), json);
  tfo_weights_free(file);
  return error;
}
