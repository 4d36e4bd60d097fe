/* Embedding tables on the TPU embedding ops, which tfops runs on the CPU.
 *
 * A root has one embedding, which holds all its tables. Like variables, the tables are filled by
 * tfo_var_initialize (at once in an eager scope), trained by tfo_optimizer_minimize, kept in
 * checkpoints with their optimizer state, and exported by tfo_model_export. Each session has its
 * own, and frees them. */
#ifndef TFOPS_EMBEDDING_H
#define TFOPS_EMBEDDING_H

#include <tfops/optimizer.h>
#include <tfops/sparse.h>

TFO_BEGIN_

typedef struct TfoEmbedding TfoEmbedding;

/* How the rows e of an example's ids, with weights w, become one. No ids, or a divisor of zero,
 * give zeros. */
typedef enum TfoEmbeddingCombiner {
  TFO_EMBEDDING_SUM,  /* sum(w e) */
  TFO_EMBEDDING_MEAN, /* sum(w e) / sum(w) */
  TFO_EMBEDDING_SQRTN /* sum(w e) / sqrt(sum(w w)) */
} TfoEmbeddingCombiner;

/* A table's update rule, which runs on the rows that were looked up. With the fields that each
 * takes, and their defaults. */
typedef enum TfoEmbeddingOptimizer {
  TFO_EMBEDDING_SGD,
  TFO_EMBEDDING_MOMENTUM,         /* momentum 0.9, nesterov */
  TFO_EMBEDDING_ADAGRAD,          /* initial_accumulator 0.1 */
  TFO_EMBEDDING_ADAGRAD_MOMENTUM, /* as both of those, and epsilon 1e-7 */
  TFO_EMBEDDING_PROXIMAL_ADAGRAD, /* initial_accumulator 0.1, l1 0, l2 0 */
  TFO_EMBEDDING_ADADELTA,         /* rho 0.95, epsilon 1e-7 */
  TFO_EMBEDDING_RMSPROP,          /* rho 0.9, momentum 0, epsilon 1e-7 */
  TFO_EMBEDDING_CENTERED_RMSPROP, /* the same */
  TFO_EMBEDDING_ADAM,             /* beta1 0.9, beta2 0.999, epsilon 1e-7; no bias correction */
  TFO_EMBEDDING_FTRL              /* as proximal Adagrad, and learning_rate_power -0.5 */
} TfoEmbeddingOptimizer;

/* Start from TFO_EMBEDDING_TABLE_DEFAULTS, and set at least name, rows and width. */
typedef struct TfoEmbeddingTable {
  int field_count TFO_INIT_(22);
  const char *name TFO_INIT_(); /* its key in checkpoints, under the scope's name as a variable's */
  int64_t rows TFO_INIT_();
  int width TFO_INIT_();
  TfoEmbeddingCombiner combiner TFO_INIT_();

  /* float[rows, width]. If omitted, normal values of deviation 1 / sqrt(width), drawn again if
   * beyond twice that, which follow from `seed` and the table's name. */
  TfoOutput initial TFO_INIT_();
  int64_t seed TFO_INIT_();

  /* The table follows its own rule, whichever optimizer minimize is given, at the rate that
   * minimize is given times `learning_rate_scale`. A scale of 0 keeps it fixed. A field that the
   * rule does not take is an error. */
  TfoEmbeddingOptimizer optimizer TFO_INIT_();
  double learning_rate_scale TFO_INIT_(1);
  double momentum TFO_INIT_(TFO_UNSET_);
  double beta1 TFO_INIT_(TFO_UNSET_);
  double beta2 TFO_INIT_(TFO_UNSET_);
  double rho TFO_INIT_(TFO_UNSET_);
  double epsilon TFO_INIT_(TFO_UNSET_);
  double initial_accumulator TFO_INIT_(TFO_UNSET_);
  double learning_rate_power TFO_INIT_(TFO_UNSET_);
  double l1 TFO_INIT_(TFO_UNSET_);
  double l2 TFO_INIT_(TFO_UNSET_);
  double weight_decay TFO_INIT_(); /* any rule: first w -= rate * weight_decay * w */
  double clip_value TFO_INIT_();   /* limits each element of a row's gradient; 0 is no limit */
  double clip_weight TFO_INIT_();  /* limits each element of an updated row; 0 is no limit */
  bool nesterov TFO_INIT_();
} TfoEmbeddingTable;

#define TFO_EMBEDDING_TABLE_DEFAULTS                                                  \
  TFO_DEFAULTS_((.field_count = 22, .learning_rate_scale = 1, .momentum = TFO_UNSET_, \
                 .beta1 = TFO_UNSET_, .beta2 = TFO_UNSET_, .rho = TFO_UNSET_,         \
                 .epsilon = TFO_UNSET_, .initial_accumulator = TFO_UNSET_,            \
                 .learning_rate_power = TFO_UNSET_, .l1 = TFO_UNSET_, .l2 = TFO_UNSET_))

/* One input of the model. Features that point to the same struct share a table. */
typedef struct TfoEmbeddingFeature {
  const TfoEmbeddingTable *table TFO_INIT_();

  /* If above 0, ids are not combined: the one at [example, p] gives position p of the result, ids
   * past this length are dropped, and positions without an id are zeros. */
  int sequence_length TFO_INIT_();
} TfoEmbeddingFeature; /* frozen */

typedef struct TfoEmbeddingFeatures {
  const TfoEmbeddingFeature *data;
  size_t count;
} TfoEmbeddingFeatures;

#define TFO_EMBEDDING_FEATURES(...) \
  TFO_LIST_(TfoEmbeddingFeatures, TfoEmbeddingFeature, __VA_ARGS__)

/* Makes the root's embedding, for batches of at most `batch_size` examples. It copies the structs,
 * and belongs to the root. NULL after an error.
 *
 *   TfoEmbedding *e = tfo_embedding_new(s, 256, TFO_EMBEDDING_FEATURES({.table = &words})); */
TFO_API TfoEmbedding *tfo_embedding_new(TfoScope *scope, int batch_size,
                                        TfoEmbeddingFeatures features);

/* A batch of one feature. */
typedef struct TfoEmbeddingInput {
  TfoSparse ids TFO_INIT_();     /* int32 or int64 rows of the table, of shape [examples, any] */
  TfoOutput weights TFO_INIT_(); /* float, one for each of ids.values; ones if omitted */
} TfoEmbeddingInput;             /* frozen */

typedef struct TfoEmbeddingInputs {
  const TfoEmbeddingInput *data;
  size_t count;
} TfoEmbeddingInputs;

#define TFO_EMBEDDING_INPUTS(...) TFO_LIST_(TfoEmbeddingInputs, TfoEmbeddingInput, __VA_ARGS__)
#define TFO_EMBEDDING_NO_INPUT \
  {                            \
    .weights = { NULL, 0 }     \
  }

/* Looks up an input for each feature, and returns for each float[examples, width], or for a
 * sequence float[examples, sequence_length, width]. An id outside its table is an error when the
 * lookup runs. A sequence takes no weights, and weights get no gradient.
 *
 * TFO_EMBEDDING_NO_INPUT leaves its feature out, and gives a failed value. The list may also end
 * early.
 *
 * There may be any number of lookups, which any number of threads may run at once. A loss that is
 * minimized may depend on any that are outside function bodies, or in the body of the step. A row
 * is then updated once, with the sum of its gradients. */
TFO_API TfoOutputs tfo_embedding_lookup(TfoScope *scope, TfoEmbedding *embedding,
                                        TfoEmbeddingInputs inputs);

/* The lookup of one feature alone, by its position in the list of features. `ids` is as for
 * tfo_sparse_from_ids: an id for each example, or a row of ids that negative ones pad. */
TFO_API TfoOutput tfo_embedding_gather(TfoScope *scope, TfoEmbedding *embedding, size_t feature,
                                       TfoOutput ids);

/* A copy of a whole table, float[rows, width], by the `name` in its struct. A loss may depend on
 * it, as with tied weights, at the cost of a step that touches every row. */
TFO_API TfoOutput tfo_embedding_read(TfoScope *scope, TfoEmbedding *embedding, const char *name);

TFO_END_

#endif
