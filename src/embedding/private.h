/* The inside of an embedding. */
#ifndef EMBEDDING_PRIVATE_H
#define EMBEDDING_PRIVATE_H

#include <tfops/constant.h>
#include <tfops/eager.h>
#include <tfops/embedding.h>
#include <tfops/ops.h>

#include "graph/op.h"
#include "graph/scope.h"

typedef struct EmbeddingTable {
  TfoEmbeddingTable spec; /* with its defaults, and its own copy of the name */
  const char *key;
  TfoEmbedding *embedding;

  /* For exported models, once there is one. */
  TfoOutput stock_handle;
  TfoOutput stock_value;
} EmbeddingTable;

/* One call of tfo_embedding_lookup, or of tfo_embedding_read. */
typedef struct Lookup {
  struct Lookup *next;
  TfoEmbedding *embedding;
  const EmbeddingTable *whole; /* the table of a read, which has no inputs */
  size_t count;                /* of each list */
  TfoEmbeddingInput *inputs;
  TfoOutput *results;
  TfoOutput *replacements; /* for exported models, or NULL */
} Lookup;

struct TfoEmbedding {
  TfoScope *root;
  int batch_size;
  EmbeddingTable *tables;
  size_t table_count;
  size_t feature_count;

  /* As the ops take them. */
  TfoBytes config;
  int64_t *table_ids;        /* for each feature */
  int64_t *sequence_lengths; /* likewise */
  const char **combiners;    /* for each table */

  /* In a graph. */
  TfoOutput is_initialized;
  TfoOp *initializer;
  TfoOp *shutdown;

  Lookup *lookups; /* the latest first */
};

/* The root's embedding, or NULL. */
TfoEmbedding *embedding_of(TfoScope *scope);

/* `call` names the caller in the error. */
bool embedding_check(TfoScope *scope, const TfoEmbedding *embedding, const char *call);

/* Fills in `config`, and checks it as the kernels will. */
bool embedding_write_config(TfoScope *scope, TfoEmbedding *embedding);

/* Adds the tables to the root's state, and builds what fills them; an eager scope fills them now.
 */
bool embedding_add_state(TfoScope *scope, TfoEmbedding *embedding);

/* The weights of a table. */
TfoOutput embedding_retrieve(TfoScope *scope, const EmbeddingTable *table);

/* Lets minimize train the tables. */
bool embedding_add_trainee(TfoScope *scope, TfoEmbedding *embedding);

/* A feature's result for `examples` examples has this shape, which points into `dims`. */
TfoShape embedding_result_shape(const TfoEmbedding *embedding, size_t feature, int64_t examples,
                                int64_t dims[3]);

/* How many examples an input has, as int64[1]. */
TfoOutput embedding_examples(TfoScope *scope, TfoEmbeddingInput input);

/* The shape of an input's result, as an int64 vector. */
TfoOutput embedding_result_sizes(TfoScope *scope, const TfoEmbedding *embedding, size_t feature,
                                 TfoEmbeddingInput input);

#endif
