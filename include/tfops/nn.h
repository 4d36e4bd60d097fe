/* Layers: plain functions on a scope, which owns their variables.
 *
 * Each has the formula, defaults, option names and weights of its namesake in Keras 3, and works in
 * a graph, a function body and an eager scope. A layer with weights takes a name, and makes them as
 * variables such as "<name>/kernel". To use a layer again, call it with that name in a scope from
 * tfo_scope_with_reuse. Channels come last, and their number must be known while building.
 *
 * Weights are double for a double input. Otherwise they are float, and a half or bfloat16 input
 * gets them in its own dtype. Three options are common:
 *
 *   .kernel_initializer  and its like choose the initial values.
 *   .kernel_scale        multiplies those of the kernels. Unset, it is 0.05 for TFO_UNIFORM,
 *                        TFO_NORMAL and TFO_TRUNCATED_NORMAL, as in Keras, and 1 for the rest.
 *   .trainable = false   keeps optimizers from the weights that the call makes.
 *
 * This header has the plainest layers. The others are in nn_*.h. */
#ifndef TFOPS_NN_H
#define TFOPS_NN_H

#include <tfops/var.h>

TFO_BEGIN_

/* Calls with 2 to 6 arguments before their named options. */
#define TFO_NN_2_(call, Type, fields, scope, a, ...) \
  TFO_CALL_(call(TFO_HERE_(scope), a, TFO_OPTIONS_(Type, fields, __VA_ARGS__)))
#define TFO_NN_3_(call, Type, fields, scope, a, b, ...) \
  TFO_CALL_(call(TFO_HERE_(scope), a, b, TFO_OPTIONS_(Type, fields, __VA_ARGS__)))
#define TFO_NN_4_(call, Type, fields, scope, a, b, c, ...) \
  TFO_CALL_(call(TFO_HERE_(scope), a, b, c, TFO_OPTIONS_(Type, fields, __VA_ARGS__)))
#define TFO_NN_5_(call, Type, fields, scope, a, b, c, d, ...) \
  TFO_CALL_(call(TFO_HERE_(scope), a, b, c, d, TFO_OPTIONS_(Type, fields, __VA_ARGS__)))
#define TFO_NN_6_(call, Type, fields, scope, a, b, c, d, e, ...) \
  TFO_CALL_(call(TFO_HERE_(scope), a, b, c, d, e, TFO_OPTIONS_(Type, fields, __VA_ARGS__)))

typedef struct TfoNnDenseOptions {
  int field_count TFO_INIT_(6);
  bool use_bias TFO_INIT_(true);
  TfoInitializer kernel_initializer TFO_INIT_(TFO_GLOROT_UNIFORM);
  TfoInitializer bias_initializer TFO_INIT_(TFO_ZEROS);
  double kernel_scale TFO_INIT_();
  bool trainable TFO_INIT_(true);
} TFO_NAMED_ TfoNnDenseOptions;

#define TFO_NN_DENSE_FIELDS_                                                     \
  (.field_count = 6, .use_bias = true, .kernel_initializer = TFO_GLOROT_UNIFORM, \
   .bias_initializer = TFO_ZEROS, .trainable = true)
#define TFO_NN_DENSE_DEFAULTS TFO_DEFAULTS_(TFO_NN_DENSE_FIELDS_)

/* x kernel + bias, on the last axis of an x of any rank. */
TFO_API TfoOutput tfo_nn_dense_with(TfoScope *scope, const char *name, TfoOutput x, int64_t units,
                                    const TfoNnDenseOptions *options);
#define tfo_nn_dense(...) \
  TFO_NN_4_(tfo_nn_dense_with, TfoNnDenseOptions, TFO_NN_DENSE_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnEmbeddingOptions {
  int field_count TFO_INIT_(6);
  TfoInitializer embeddings_initializer TFO_INIT_(TFO_UNIFORM);
  double embeddings_scale TFO_INIT_(); /* as .kernel_scale */
  TfoDType dtype TFO_INIT_(TFO_FLOAT); /* of the result */
  bool trainable TFO_INIT_(true);

  /* A step changes only the rows that it looked up, at a cost that does not depend on their total.
   * Keras also decays the momentum and the weights of the other rows. */
  bool sparse TFO_INIT_();
} TFO_NAMED_ TfoNnEmbeddingOptions;

#define TFO_NN_EMBEDDING_FIELDS_                                                                   \
  (.field_count = 6, .embeddings_initializer = TFO_UNIFORM, .dtype = TFO_FLOAT, .trainable = true, \
   .sparse = false)
#define TFO_NN_EMBEDDING_DEFAULTS TFO_DEFAULTS_(TFO_NN_EMBEDDING_FIELDS_)

/* The rows of "<name>/embeddings" at integer ids of any shape. An id that is out of range is an
 * error of the run. */
TFO_API TfoOutput tfo_nn_embedding_with(TfoScope *scope, const char *name, TfoOutput ids,
                                        int64_t rows, int64_t width,
                                        const TfoNnEmbeddingOptions *options);
#define tfo_nn_embedding(...) \
  TFO_NN_5_(tfo_nn_embedding_with, TfoNnEmbeddingOptions, TFO_NN_EMBEDDING_FIELDS_, __VA_ARGS__, )

/* x times the transposed table of an embedding that exists: a language model's tied output. */
TFO_API TfoOutput tfo_nn_embedding_logits(TfoScope *scope, const char *name, TfoOutput x);

typedef struct TfoNnDropoutOptions {
  int field_count TFO_INIT_(2);

  /* A size for each axis of x: 1 drops along that axis as a whole, and -1 is the size of x. */
  TfoInts noise_shape TFO_INIT_();
} TFO_NAMED_ TfoNnDropoutOptions;

#define TFO_NN_DROPOUT_FIELDS_ (.field_count = 2, .noise_shape = {0})
#define TFO_NN_DROPOUT_DEFAULTS TFO_DEFAULTS_(TFO_NN_DROPOUT_FIELDS_)

/* In training, zeroes each element with a chance of `rate`, in [0, 1), and scales the rest up. The
 * choice follows from tfo_random_seed. Otherwise this is x. */
TFO_API TfoOutput tfo_nn_dropout_with(TfoScope *scope, TfoOutput x, double rate,
                                      const TfoNnDropoutOptions *options);
#define tfo_nn_dropout(...) \
  TFO_NN_3_(tfo_nn_dropout_with, TfoNnDropoutOptions, TFO_NN_DROPOUT_FIELDS_, __VA_ARGS__, )

/* Makes one axis of all but the first. */
TFO_API TfoOutput tfo_nn_flatten(TfoScope *scope, TfoOutput x);

TFO_END_

#endif
