/* Hashed ids, which need no fitting and no state. They are int64, from 0 to num_bins - 1, and the
 * same as Keras gives. These calls build ops, in a graph, a function body or an eager scope. */
#ifndef TFOPS_FEATURE_HASH_H
#define TFOPS_FEATURE_HASH_H

#include <tfops/sparse.h>

TFO_BEGIN_

typedef struct TfoFeatureHashOptions {
  int field_count TFO_INIT_(3);
  const char *mask_value TFO_INIT_(); /* the one value that gets id 0; for numbers, as text: "-1" */
  TfoInts salt TFO_INIT_();           /* one or two numbers, which key SipHash; FarmHash without */
} TFO_NAMED_ TfoFeatureHashOptions;

#define TFO_FEATURE_HASH_FIELDS_ (.field_count = 3, .salt = {0})
#define TFO_FEATURE_HASH_DEFAULTS TFO_DEFAULTS_(TFO_FEATURE_HASH_FIELDS_)

/* An id for each string or number, for any shape, as from the Hashing layer. A float counts as its
 * whole part. For a sparse or ragged value, pass its .values. */
TFO_API TfoOutput tfo_feature_hash_with(TfoScope *scope, TfoOutput values, int64_t num_bins,
                                        const TfoFeatureHashOptions *options);
#define tfo_feature_hash(...) TFO_FEATURE_HASH_(__VA_ARGS__, )
#define TFO_FEATURE_HASH_(scope, values, num_bins, ...) \
  TFO_CALL_(tfo_feature_hash_with(                      \
      TFO_HERE_(scope), values, num_bins,               \
      TFO_OPTIONS_(TfoFeatureHashOptions, TFO_FEATURE_HASH_FIELDS_, __VA_ARGS__)))

/* An id for the combination of two or more features at each place, as from the HashedCrossing
 * layer. They are strings or integers, all of one shape, which the result has too. */
TFO_API TfoOutput tfo_feature_cross(TfoScope *scope, TfoOutputs features, int64_t num_bins);

typedef struct TfoSparses {
  const TfoSparse *data;
  size_t count;
} TfoSparses;

#define TFO_SPARSES(...) TFO_LIST_(TfoSparses, TfoSparse, __VA_ARGS__)

/* The same for features that have any number of values in each row, as tf.sparse.cross_hashed does
 * it: a row gets an id for each way to choose one value from every feature. `sparse` are matrices,
 * and each of `dense`, which may be TFO_NO_OUTPUTS, is a matrix or a vector. */
TFO_API TfoSparse tfo_feature_cross_sparse(TfoScope *scope, TfoSparses sparse, TfoOutputs dense,
                                           int64_t num_bins);

TFO_END_

#endif
