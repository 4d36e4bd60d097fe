/* The engine works out the shapes of embedding activations by indexing the config's tables with
 * each feature's table_id, unchecked. What only the CPU kernels lack is left to them, since the
 * graph may be meant for a TPU. */
#include <string.h>

#include "embedding.pb-c.h"
#include "guard/guard.h"

#define RECV "RecvTPUEmbeddingActivations"

static TfoError *check_config(const void *data, size_t size) {
  Pb__EmbeddingConfig *config = pb__embedding_config__unpack(NULL, size, data);
  if (!config) return error_invalid("config is not a serialized TPUEmbeddingConfiguration");
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < config->n_feature_descriptor; i++) {
    int32_t table = config->feature_descriptor[i]->table_id;
    if (table < 0 || (size_t)table >= config->n_table_descriptor)
      error = error_invalid("config: feature %zu has table_id %d, but there are %zu tables", i,
                            table, config->n_table_descriptor);
  }
  pb__embedding_config__free_unpacked(config, NULL);
  return error;
}

static void guard_recv(TfoScope *scope, Draft *draft) {
  (void)scope;
  TfoBytes config = draft_attr(draft, "config").bytes;
  draft_check(draft, check_config(config.data, config.size));
}

const GuardRow embedding_guards[] = {
    {RECV, guard_recv},
    {"Xla" RECV, guard_recv},
    {NULL, NULL},
};

static TfoError *check_nodes(Pb__NodeDef *const *nodes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    const Pb__NodeDef *node = nodes[i];
    for (size_t j = 0; strstr(node->op, RECV) && j < node->n_attr; j++) {
      const Pb__AttrValue *value = node->attr[j]->value;
      if (value && strcmp(node->attr[j]->key, "config") == 0)
        TRY(error_prefix(check_config(value->s.data, value->s.len), "%s", node->name));
    }
  }
  return NULL;
}

TfoError *guard_graph_def(TfoBytes graph_def) {
  if (!memmem(graph_def.data, graph_def.size, RECV, strlen(RECV))) return NULL;
  Pb__GraphDef *graph = pb__graph_def__unpack(NULL, graph_def.size, graph_def.data);
  if (!graph) return error_invalid("the GraphDef is damaged");
  TfoError *error = check_nodes(graph->node, graph->n_node);
  for (size_t i = 0; !error && graph->library && i < graph->library->n_function; i++)
    error =
        check_nodes(graph->library->function[i]->node_def, graph->library->function[i]->n_node_def);
  pb__graph_def__free_unpacked(graph, NULL);
  return error;
}
