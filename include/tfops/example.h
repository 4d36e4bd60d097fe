/* tf.train.Example: named lists of int64, float or string values, the usual content of a record.
 * They can be encoded and decoded in C, by any thread, or parsed by ops. */
#ifndef TFOPS_EXAMPLE_H
#define TFOPS_EXAMPLE_H

#include <tfops/data.h>
#include <tfops/ragged.h>
#include <tfops/sparse.h>

TFO_BEGIN_

typedef struct TfoBytesList {
  const TfoBytes *data;
  size_t count;
} TfoBytesList;

#define TFO_BYTES_LIST(...) TFO_LIST_(TfoBytesList, TfoBytes, __VA_ARGS__)

/* Written as {"label", TFO_INT64, .ints = TFO_INTS(3)}. The lists of other dtypes are empty. */
typedef struct TfoFeature {
  const char *name TFO_INIT_();   /* UTF-8 */
  TfoDType dtype TFO_INIT_();     /* TFO_NO_DTYPE for a feature that has no list */
  TfoInts ints TFO_INIT_();       /* TFO_INT64 */
  TfoFloats floats TFO_INIT_();   /* TFO_FLOAT */
  TfoBytesList bytes TFO_INIT_(); /* TFO_STRING; decoded ones have a NUL after their end */
  TfoStrings strings TFO_INIT_(); /* when encoding, C strings in place of `bytes` */
} TfoFeature;                     /* frozen */

typedef struct TfoFeatures {
  const TfoFeature *data;
  size_t count;
} TfoFeatures;

#define TFO_FEATURES(...) TFO_LIST_(TfoFeatures, TfoFeature, __VA_ARGS__)

/* A repeated name is an error. Free the result with tfo_bytes_free. */
TFO_API TFO_MUST_USE TfoError *tfo_example_encode(TfoFeatures features, TfoBytes *serialized);

typedef struct TfoExample TfoExample;

/* The example holds copies of the values. */
TFO_API TFO_MUST_USE TfoError *tfo_example_decode(TfoBytes serialized, TfoExample **example);

/* All features, sorted by name, or one of them; NULL if it is not there. They are the example's. */
TFO_API TfoFeatures tfo_example_features(const TfoExample *example);
TFO_API const TfoFeature *tfo_example_find(const TfoExample *example, const char *name);

TFO_API void tfo_example_free(TfoExample *example);

/* As the `shape` of a feature, makes it ragged: a list of any length, without padding. */
#define TFO_RAGGED_SHAPE TFO_SHAPE(TFO_RAGGED_SIZE_)
#define TFO_RAGGED_SIZE_ INT64_MIN

/* How to parse a feature, as in {"label", TFO_INT64, .shape = TFO_SCALAR}. */
typedef struct TfoFeatureSpec {
  const char *name TFO_INIT_();
  TfoDType dtype TFO_INIT_(); /* TFO_INT64, TFO_FLOAT or TFO_STRING */
  TfoShape shape TFO_INIT_(); /* a first size of -1 takes any length, padded within a batch */
  /* for a missing feature, which is otherwise an error; or the padding */
  TfoOutput fill TFO_INIT_();
  bool sparse TFO_INIT_(); /* a list of any length as a sparse vector, without shape or fill */
} TfoFeatureSpec;          /* frozen */

typedef struct TfoFeatureSpecs {
  const TfoFeatureSpec *data;
  size_t count;
} TfoFeatureSpecs;

#define TFO_FEATURE_SPECS(...) TFO_LIST_(TfoFeatureSpecs, TfoFeatureSpec, __VA_ARGS__)

/* The outputs of a parsing op, by name. It belongs to the scope. */
typedef struct TfoExampleValues TfoExampleValues;

/* Builds an op that parses a string scalar, or a vector, whose size then becomes each value's first
 * dimension. NULL after an error. */
TFO_API TfoExampleValues *tfo_example_parse(TfoScope *scope, TfoOutput serialized,
                                            TfoFeatureSpecs specs);

/* One of the values. A name that was not parsed in that form is an error on the scope. A ragged one
 * has depth 0 for a scalar, and a row for each example of a vector. */
TFO_API TfoOutput tfo_example_dense(const TfoExampleValues *values, const char *name);
TFO_API TfoSparse tfo_example_sparse(const TfoExampleValues *values, const char *name);
TFO_API TfoRagged tfo_example_ragged(const TfoExampleValues *values, const char *name);

/* A step that parses records, or batches of them, into a component for each spec, under its name. A
 * sparse or ragged feature is a TFO_VARIANT component (see data_components.h). */
TFO_API TfoData *tfo_data_examples(TfoScope *scope, const TfoData *records, TfoFeatureSpecs specs);

TFO_END_

#endif
