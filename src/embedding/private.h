/* The inside of an embedding. */
#ifndef EMBEDDING_PRIVATE_H
#define EMBEDDING_PRIVATE_H

#include <tfops/constant.h>
#include <tfops/eager.h>
#include <tfops/embedding.h>
#include <tfops/ops.h>

#include "graph/op.h"
#include "graph/scope.h"
#include "train/tables.h"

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
  TfoOutput *results;      /* a failed value for a feature that is left out */
  TfoOutput *replacements; /* for exported models, or NULL */
} Lookup;

struct TfoEmbedding {
  TfoScope *root;
  int batch_size;
  EmbeddingTable *tables;
  TrainedTable *trained; /* for each table */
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

/* Lets steps train the tables. */
bool embedding_add_training(TfoScope *scope, TfoEmbedding *embedding);

/* For an Enqueue op and the Recv or Send op that takes its batch. */
TfoScope *paired_scope(TfoScope *scope);

/* A sub-scope, unless that would own eager values. */
TfoScope *named_scope(TfoScope *scope, const char *name);

/* An input without indices has an id for each example, and one without values has no ids. */
typedef struct Batch {
  size_t count; /* of each list */
  TfoEmbeddingInput *inputs;
  int64_t *table_ids;
  int64_t *sequence_lengths;
} Batch;

TfoOp *embedding_enqueue(TfoScope *scope, const TfoEmbedding *embedding, Batch batch,
                         const char *mode);

/* A feature's result in stock ops, from the table's row for each id. */
TfoOutput embedding_combine(TfoScope *scope, const TfoEmbedding *embedding, size_t feature,
                            TfoEmbeddingInput input, TfoOutput rows);

/* A feature's result for `examples` examples has this shape, which points into `dims`. */
TfoShape embedding_result_shape(const TfoEmbedding *embedding, size_t feature, int64_t examples,
                                int64_t dims[3]);

/* How many examples an input has, as int64[1]. */
TfoOutput embedding_examples(TfoScope *scope, TfoEmbeddingInput input);

/* The shape of an input's result, as an int64 vector. */
TfoOutput embedding_result_sizes(TfoScope *scope, const TfoEmbedding *embedding, size_t feature,
                                 TfoEmbeddingInput input);

#endif
