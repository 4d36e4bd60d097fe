/* Importing a model's graph, after the changes that it needs to run here. */
#include <string.h>
#include <tfops/function.h>
#include <tfops/graph.h>

#include "base/file.h"
#include "base/message.h"
#include "graph/op.h"
#include "model/model.h"
#include "rewrite/inline_graph.h"

/* "/job:ps/replica:0/task:1/device:CPU:0" becomes "/device:CPU:0". */
static void drop_task(char *device) {
  static const char *const parts[] = {"/job:", "/replica:", "/task:"};
  for (size_t i = 0; device && i < COUNT_OF(parts); i++) {
    char *part = strstr(device, parts[i]);
    const char *rest = part ? strchrnul(part + 1, '/') : NULL;
    if (part) memmove(part, rest, strlen(rest) + 1);
  }
}

static void drop_tasks(Pb__GraphDef *graph) {
  for (size_t i = 0; i < graph->n_node; i++) drop_task(graph->node[i]->device);
  for (size_t i = 0; graph->library && i < graph->library->n_function; i++) {
    const Pb__FunctionDef *function = graph->library->function[i];
    for (size_t k = 0; k < function->n_node_def; k++) drop_task(function->node_def[k]->device);
  }
}

static bool is_key(const TfoListedGraph *graph, const char *name, bool is_input) {
  for (size_t i = 0; i < graph->signatures.count; i++) {
    const TfoListedSignature *signature = &graph->signatures.data[i];
    TfoListedPorts ports = is_input ? signature->inputs : signature->outputs;
    for (size_t k = 0; k < ports.count; k++)
      if (strcmp(ports.data[k].key, name) == 0) return true;
  }
  return false;
}

/* Without the graph, any name that is no key may lie in a function. */
static bool names_inner_tensor(const TfoListedGraph *listed, const Pb__GraphDef *graph,
                               TfoStrings names, bool are_inputs) {
  for (size_t i = 0; i < names.count; i++) {
    bool is_known = is_key(listed, names.data[i], are_inputs);
    size_t length = strcspn(names.data[i], ":");
    for (size_t k = 0; graph && !is_known && k < graph->n_node; k++)
      is_known =
          !strncmp(graph->node[k]->name, names.data[i], length) && !graph->node[k]->name[length];
    if (!is_known) return true;
  }
  return false;
}

static bool needs_inlining(const TfoModel *model, const TfoModelOptions *options,
                           const Pb__GraphDef *graph) {
  const TfoListedGraph *listed = &model->graph->shown;
  return options->inline_calls || names_inner_tensor(listed, graph, options->inputs, true) ||
         names_inner_tensor(listed, graph, options->outputs, false);
}

/* Which variables a call is bound to shows only in the call itself, so that is kept. */
static TfoError *inline_calls(const TfoModel *model, Arena *arena, Pb__GraphDef *graph) {
  const Pb__MetaGraph *message = model->graph->message;
  const Pb__Saver *saver = message->saver;
  const char *spared[] = {saver ? saver->save_tensor : "", saver ? saver->restore_op : ""};
  return graph_def_inline_calls(arena, graph, (TfoStrings){spared, COUNT_OF(spared)},
                                message->has_object_graph);
}

/* Leaves `changed` empty if the graph needs no change, or cannot be read. */
static TfoError *change_graph(const TfoModel *model, const TfoModelOptions *options, bool is_local,
                              TfoBytes *changed) {
  TfoBytes bytes = model->graph->shown.graph_def;
  bool has_tasks = is_local && (memmem(bytes.data, bytes.size, "/job:", strlen("/job:")) ||
                                memmem(bytes.data, bytes.size, "/task:", strlen("/task:")));
  if (!has_tasks && !needs_inlining(model, options, NULL)) return NULL;
  Arena arena = {0};
  Pb__GraphDef *graph;
  TfoError *error = message_unpack_in(&arena, &pb__graph_def__descriptor, bytes, (void *)&graph);
  bool inlines = graph && graph->library && needs_inlining(model, options, graph);
  if (graph && has_tasks) drop_tasks(graph);
  if (!error && inlines) error = inline_calls(model, &arena, graph);
  if (!error && inlines && pb__graph_def__get_packed_size(graph) > MESSAGE_LIMIT)
    error = error_new(TFO_UNIMPLEMENTED, "with its calls inlined, the graph takes 2 GiB or more");
  if (!error && graph && (has_tasks || inlines))
    error = message_append((TfoBytes){0}, &graph->base, changed);
  arena_free(&arena);
  return error;
}

TfoError *model_import(TfoModel *model, const TfoModelOptions *options, bool is_local) {
  TfoBytes changed = {0};
  TRY(change_graph(model, options, is_local, &changed));
  TfoError *error =
      tfo_graph_load_bytes(model->scope, changed.data ? changed : model->graph->shown.graph_def);
  tfo_bytes_free(&changed);
  if (tfo_error_code(error) != TFO_INVALID_ARGUMENT) return error;
  return model_data_loss(error, "this TensorFlow does not accept the graph");
}

static TfoError *import_inlined(TfoModel *model, Arena *arena, const TfoOp *call, TfoOp **inlined) {
  Pb__GraphDef *graph;
  TRY(message_unpack_in(arena, &pb__graph_def__descriptor, model->graph->shown.graph_def,
                        (void *)&graph));
  TRY(graph_def_inline_function(arena, graph, tfo_function_name(tfo_op_attr(call, "f").function)));
  TfoBytes bytes;
  TRY(message_pack_in(arena, &graph->base, &bytes));
  size_t count = op_input_count(call);
  TfoMapping *inputs = arena_alloc(arena, count, sizeof *inputs);
  if (!inputs) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    inputs[i] = (TfoMapping){arena_format(arena, INLINED_INPUT, i), op_input(call, (int)i)};
    if (!inputs[i].name) return error_no_memory();
  }
  TfoOutput result;
  TRY(tfo_graph_import(tfo_scope_sub(model->scope, "inlined"), bytes, (TfoMappings){inputs, count},
                       TFO_STRINGS(INLINED_CALL), &result));
  *inlined = result.op;
  return NULL;
}

TfoError *model_inline_call(TfoModel *model, const TfoOp *call, TfoOp **inlined) {
  Arena arena = {0};
  TfoError *error = import_inlined(model, &arena, call, inlined);
  arena_free(&arena);
  return error;
}
