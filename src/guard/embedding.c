/* The engine works out the shapes of embedding activations by indexing the config's tables with
 * each feature's table_id, unchecked. What only the CPU kernels lack is left to them, since the
 * graph may be meant for a TPU. */
#include "embedding.pb-c.h"
#include "guard/guard.h"

TfoError *guard_embedding_config(const void *data, size_t size) {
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
  draft_check(draft, guard_embedding_config(config.data, config.size));
}

const GuardRow embedding_guards[] = {
    {"RecvTPUEmbeddingActivations", guard_recv},
    {"XlaRecvTPUEmbeddingActivations", guard_recv},
    {NULL, NULL},
};
