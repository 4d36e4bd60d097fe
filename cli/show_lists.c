/* What `tfops show` writes for each kind of thing, as text and as JSON. */
#include "show.h"

static void print_texts(const char *title, TfoStrings texts) {
  fputs(title, stdout);
  for (size_t i = 0; i < texts.count; i++) {
    fputs(i ? ", " : " ", stdout);
    print_text(texts.data[i], stdout);
  }
  putchar('\n');
}

static void print_entry(const char *title, const char *key, TfoSpec spec) {
  fputs(title, stdout);
  print_text(key, stdout);
  fputs(": ", stdout);
  print_spec(spec, stdout);
  putchar('\n');
}

static void print_listed(const TfoListedGraph *graph) {
  print_texts("tags:", graph->tags);
  if (graph->assets.count) print_texts("assets:", graph->assets);
  if (!graph->signatures.count) puts("no signatures");
  for (size_t i = 0; i < graph->signatures.count; i++) {
    const TfoListedSignature *signature = &graph->signatures.data[i];
    print_texts("signature", (TfoStrings){&signature->key, 1});
    for (size_t j = 0; j < signature->inputs.count; j++)
      print_entry("  input  ", signature->inputs.data[j].key, signature->inputs.data[j].spec);
    for (size_t j = 0; j < signature->outputs.count; j++)
      print_entry("  output ", signature->outputs.data[j].key, signature->outputs.data[j].spec);
  }
}

static json_t *json_ports(TfoListedPorts ports) {
  json_t *object = json_object();
  for (size_t i = 0; i < ports.count; i++)
    object = json_put(
        object, ports.data[i].key,
        json_put(json_spec(ports.data[i].spec), "tensor", json_text(ports.data[i].tensor)));
  return object;
}

static json_t *json_listed(const TfoListedGraph *graph) {
  json_t *signatures = json_object();
  for (size_t i = 0; i < graph->signatures.count; i++) {
    const TfoListedSignature *signature = &graph->signatures.data[i];
    signatures = json_put(
        signatures, signature->key,
        json_pack("{s:o,s:o,s:o}", "method", json_text(signature->method), "inputs",
                  json_ports(signature->inputs), "outputs", json_ports(signature->outputs)));
  }
  return json_pack("{s:o,s:o,s:o}", "tags", json_texts(graph->tags), "assets",
                   json_texts(graph->assets), "signatures", signatures);
}

TfoError *show_model(const TfoListing *listing, bool json) {
  json_t *graphs = json ? json_array() : NULL;
  const TfoListedGraph *graph;
  for (size_t i = 0; (graph = tfo_listing_graph(listing, i)); i++) {
    if (json) {
      graphs = json_push(graphs, json_listed(graph));
    } else {
      if (i) putchar('\n');
      print_listed(graph);
    }
  }
  return json ? json_print(json_pack("{s:s,s:o}", "kind", "saved_model", "graphs", graphs)) : NULL;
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
    outputs = json_push(outputs, json_spec((TfoSpec){tfo_output_dtype(results.data[i]),
                                                     tfo_output_shape(results.data[i])}));
  return json_pack("{s:o,s:o,s:o,s:o,s:o,s:o}", "name", json_text(tfo_op_name(op)), "type",
                   json_text(tfo_op_type(op)), "device", json_text(tfo_op_device(op)), "inputs",
                   inputs, "control_inputs", controls, "outputs", outputs);
}

TfoError *show_graph(const TfoScope *scope, bool json) {
  json_t *ops = json ? json_array() : NULL;
  for (const TfoOp *op = NULL; (op = tfo_scope_next_op(scope, op));) {
    if (json)
      ops = json_push(ops, json_op(op));
    else
      tfo_op_print(op, stdout);
  }
  return json ? json_print(json_pack("{s:s,s:o}", "kind", "graph", "ops", ops)) : NULL;
}

TfoError *show_checkpoint(const char *prefix, bool json) {
  TfoCheckpoint *checkpoint;
  TRY(tfo_checkpoint_open(prefix, &checkpoint));
  TfoStrings keys = tfo_checkpoint_keys(checkpoint);
  TfoSpecs specs = tfo_checkpoint_specs(checkpoint);
  json_t *tensors = json ? json_object() : NULL;
  for (size_t i = 0; i < keys.count; i++) {
    if (json)
      tensors = json_put(tensors, keys.data[i], json_spec(specs.data[i]));
    else
      print_entry("", keys.data[i], specs.data[i]);
  }
  tfo_checkpoint_free(checkpoint);
  return json ? json_print(json_pack("{s:s,s:o}", "kind", "checkpoint", "tensors", tensors)) : NULL;
}
