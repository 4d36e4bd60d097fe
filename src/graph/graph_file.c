#include "graph/graph_file.h"

#include <string.h>

#include "base/message.h"

#define OP_TYPE_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_>.-/"

bool graph_def_has_ops(const Pb__GraphDef *graph) {
  if (!graph || !graph->n_node) return false;
  const char *type = graph->node[0]->op;
  return *graph->node[0]->name && *type && !type[strspn(type, OP_TYPE_CHARACTERS)];
}

bool graph_file_is_text(TfoBytes contents) {
  enum { ENOUGH = 4096 }; /* a binary graph has a control character after its first name */
  const unsigned char *bytes = contents.data;
  for (size_t i = 0; i < contents.size && i < ENOUGH; i++)
    if (bytes[i] < '\t' || (bytes[i] > '\r' && bytes[i] < ' ')) return false;
  return contents.size > 0;
}

static TfoError *holds_ops(TfoBytes graph_def, bool *does) {
  Arena trial = {0};
  const Pb__GraphDef *graph;
  TfoError *error = message_unpack_in(&trial, &pb__graph_def__descriptor, graph_def, &graph);
  *does = graph_def_has_ops(graph);
  arena_free(&trial);
  return error;
}

static TfoError *wrap(Arena *arena, const Pb__MetaGraph *graph, GraphForm form, GraphFile *file) {
  Pb__MetaGraph *kept = arena_copy(arena, graph, 1, sizeof *graph);
  Pb__SavedModel model = PB__SAVED_MODEL__INIT;
  model.graphs = arena_copy(arena, (void *)&kept, 1, sizeof(Pb__MetaGraph *));
  model.n_graphs = 1;
  *file = (GraphFile){form, arena_copy(arena, &model, 1, sizeof model), form == FORM_GRAPH_DEF};
  return kept && model.graphs && file->message ? NULL : error_no_memory();
}

static TfoError *try_graph_def(Arena *arena, TfoBytes contents, GraphFile *file) {
  bool fits;
  TRY(holds_ops(contents, &fits));
  Pb__MetaGraph graph = PB__META_GRAPH__INIT;
  graph.has_graph_def = true;
  graph.graph_def = (ProtobufCBinaryData){contents.size, (uint8_t *)contents.data};
  return fits ? wrap(arena, &graph, FORM_GRAPH_DEF, file) : NULL;
}

static TfoError *try_meta_graph(Arena *arena, TfoBytes contents, GraphFile *file) {
  const Pb__MetaGraph *graph;
  TRY(message_unpack_in(arena, &pb__meta_graph__descriptor, contents, &graph));
  bool fits = false;
  if (graph) TRY(holds_ops((TfoBytes){graph->graph_def.data, graph->graph_def.len}, &fits));
  return fits ? wrap(arena, graph, FORM_META_GRAPH, file) : NULL;
}

static TfoError *try_saved_model(Arena *arena, TfoBytes contents, GraphFile *file) {
  Pb__SavedModel *model;
  TRY(message_unpack_in(arena, &pb__saved_model__descriptor, contents, &model));
  if (model && model->n_graphs && model->graphs[0]->graph_def.len)
    *file = (GraphFile){FORM_SAVED_MODEL, model, false};
  return NULL;
}

/* A SavedModel begins with a number, which the first two attempts refuse at once. */
TfoError *graph_file_parse(Arena *arena, TfoBytes contents, GraphFile *file) {
  *file = (GraphFile){0};
  if (graph_file_is_text(contents)) return graph_text_parse(arena, contents, file);
  TRY(try_graph_def(arena, contents, file));
  if (!file->message) TRY(try_meta_graph(arena, contents, file));
  return file->message ? NULL : try_saved_model(arena, contents, file);
}
