/* Graphs to and from GraphDef messages. */
#include "graph/graph_def.h"

#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api_experimental.h>
#include <tfops/graph.h>

#include "base/file.h"
#include "base/file_kind.h"
#include "engine/status.h"
#include "graph/call_depth.h"
#include "graph/custom_gradient.h"
#include "graph/graph_file.h"
#include "graph/op.h"
#include "graph/private.h"
#include "graph/scope.h"

TfoError *graph_scope_check(const TfoScope *scope) {
  TRY(scope_status(scope));
  if (scope->graph == &scope->root->graph && scope->graph->engine) return NULL;
  return error_new(TFO_FAILED_PRECONDITION,
                   "a GraphDef needs the scope of a graph, not an eager one or a function's body");
}

static TfoError *import(TfoScope *scope, TfoBytes graph_def, TF_ImportGraphDefOptions *options) {
  TF_ImportGraphDefOptionsSetPrefix(options, scope->prefix);
  /* Tools that prune a graph leave ops colocated with those that they removed. */
  TF_ImportGraphDefOptionsSetValidateColocationConstraints(options, false);
  if (scope->device) TF_ImportGraphDefOptionsSetDefaultDevice(options, scope->device);
  for (size_t i = 0; i < scope->control_inputs.count; i++)
    TF_ImportGraphDefOptionsAddControlDependency(options, scope->control_inputs.data[i]->node);
  TF_Status *status = status_clear();
  TF_GraphImportGraphDef(scope->graph->engine, &(TF_Buffer){graph_def.data, graph_def.size, NULL},
                         options, status);
  return status_error(status);
}

/* Protobuf skips what it does not know, so the engine takes many other files for an empty graph. */
static TfoError *check_graph(TfoScope *scope, const Pb__GraphDef *graph) {
  if (!graph || (!graph->n_node && !graph->has_versions))
    return error_invalid(
        "this is not a binary GraphDef, a .meta file or the text of either: it is cut short, or is "
        "another format");
  TRY(guards_registered()->check_graph_def(graph));
  return call_depth_check_import(scope, graph);
}

/* Leaves `contents` alone unless it is a .meta file or text. */
static TfoError *unwrap(Arena *arena, TfoBytes *contents) {
  TRY(file_kind_error(file_kind(*contents), "this"));
  GraphFile file;
  TRY(graph_file_parse(arena, *contents, &file));
  if (!file.message) return NULL;
  if (file.form == FORM_SAVED_MODEL)
    return error_invalid("this is not a binary GraphDef but a SavedModel: use tfo_model_load");
  ProtobufCBinaryData inner = file.message->graphs[0]->graph_def;
  *contents = (TfoBytes){inner.data, inner.len};
  return NULL;
}

/* Makes `contents` a binary GraphDef that is safe to import. */
static TfoError *check_message(TfoScope *scope, Arena *arena, TfoBytes *contents,
                               CustomGradient **gradients) {
  if (contents->size > MESSAGE_LIMIT) return error_invalid("a GraphDef holds less than 2 GiB");
  if (!contents->data || !contents->size) return error_invalid("the GraphDef is empty");
  Pb__GraphDef *graph = pb__graph_def__unpack(NULL, contents->size, contents->data);
  if (!graph_def_has_ops(graph)) {
    pb__graph_def__free_unpacked(graph, NULL);
    TRY(unwrap(arena, contents));
    graph = pb__graph_def__unpack(NULL, contents->size, contents->data);
  }
  TfoError *error = check_graph(scope, graph);
  if (!error) error = custom_gradients_read(arena, graph, gradients);
  pb__graph_def__free_unpacked(graph, NULL);
  return error;
}

TfoError *graph_load_with(TfoScope *scope, TfoBytes graph_def, TF_ImportGraphDefOptions *options) {
  TRY(graph_scope_check(scope));
  const TfoOp *last = scope->graph->last;
  Arena arena = {0};
  CustomGradient *gradients = NULL;
  TfoError *error = check_message(scope, &arena, &graph_def, &gradients);
  if (!error) error = import(scope, graph_def, options);
  if (!error) error = custom_gradients_note(scope, gradients);
  arena_free(&arena);
  if (error) return error;
  TRY(graph_adopt(scope->graph));
  for (const TfoOp *op = last ? last->next : scope->graph->first; op; op = op->next)
    if (op->def->rules) TRY(guards_registered()->check_imported(op));
  return NULL;
}

TfoError *tfo_graph_load_bytes(TfoScope *scope, TfoBytes graph_def) {
  TF_ImportGraphDefOptions *options = TF_NewImportGraphDefOptions();
  TfoError *error = graph_load_with(scope, graph_def, options);
  TF_DeleteImportGraphDefOptions(options);
  return error;
}

TfoError *tfo_graph_load(TfoScope *scope, const char *path) {
  TRY(graph_scope_check(scope));
  TfoBytes contents;
  if (path) TRY(file_kind_error(file_kind_at(path), path));
  TRY(file_read(path, MESSAGE_LIMIT, &contents));
  TfoError *error = error_prefix(tfo_graph_load_bytes(scope, contents), "%s", path);
  tfo_bytes_free(&contents);
  return error;
}

TfoError *tfo_graph_save_bytes(const TfoScope *scope, TfoBytes *graph_def) {
  if (!graph_def) return error_invalid("the pointer to receive the GraphDef is NULL");
  *graph_def = (TfoBytes){NULL, 0};
  TRY(graph_scope_check(scope));
  TF_Buffer *buffer = TF_NewBuffer();
  TF_Status *status = status_clear();
  TF_GraphToGraphDef(scope->graph->engine, buffer, status);
  if (TF_GetCode(status) == TF_OK) return buffer_take(buffer, graph_def);
  TF_DeleteBuffer(buffer);
  return error_prefix(status_error(status), "cannot serialize the graph (the limit is 2 GiB)");
}

TfoError *tfo_graph_save(const TfoScope *scope, const char *path) {
  TfoBytes graph_def;
  TRY(tfo_graph_save_bytes(scope, &graph_def));
  TfoError *error = file_replace(path, graph_def);
  tfo_bytes_free(&graph_def);
  return error;
}
