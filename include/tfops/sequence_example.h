/* tf.train.SequenceExample: a context, which is like an Example, and named lists that have a
 * feature for each step of a sequence. The calls are those of example.h, for both parts. */
#ifndef TFOPS_SEQUENCE_EXAMPLE_H
#define TFOPS_SEQUENCE_EXAMPLE_H

#include <tfops/example.h>

TFO_BEGIN_

/* In encoding, the names of the steps are ignored. Decoded ones have the list's. */
typedef struct TfoFeatureList {
  const char *name TFO_INIT_(); /* UTF-8 */
  TfoFeatures steps TFO_INIT_();
} TfoFeatureList; /* frozen */

typedef struct TfoFeatureLists {
  const TfoFeatureList *data;
  size_t count;
} TfoFeatureLists;

#define TFO_FEATURE_LISTS(...) TFO_LIST_(TfoFeatureLists, TfoFeatureList, __VA_ARGS__)
#define TFO_NO_FEATURES TFO_EMPTY_(TfoFeatures, TfoFeature)
#define TFO_NO_FEATURE_SPECS TFO_EMPTY_(TfoFeatureSpecs, TfoFeatureSpec)

/* A name that is repeated within either part is an error. Free the result with tfo_bytes_free. */
TFO_API TFO_MUST_USE TfoError *tfo_sequence_example_encode(TfoFeatures context,
                                                           TfoFeatureLists lists,
                                                           TfoBytes *serialized);

/* The example's features are the context. Free it with tfo_example_free. */
TFO_API TFO_MUST_USE TfoError *tfo_sequence_example_decode(TfoBytes serialized,
                                                           TfoExample **example);

/* All lists, sorted by name, or one of them; NULL if it is not there. They are the example's. */
TFO_API TfoFeatureLists tfo_example_lists(const TfoExample *example);
TFO_API const TfoFeatureList *tfo_example_find_list(const TfoExample *example, const char *name);

/* For tfo_example_dense and its like. Both belong to the scope, and are NULL after an error. */
typedef struct TfoSequenceExampleValues {
  TfoExampleValues *context;
  TfoExampleValues *lists;
} TfoSequenceExampleValues; /* frozen */

/* As tfo_example_parse, but no shape has a size of -1, and one of the two parts may be empty.
 *
 * A list's spec describes one step, and its value has one more dimension, for the steps. In a batch
 * a dense list is padded to the longest, with zeros or with its `fill`, which is a scalar. Without
 * a fill it is an error if such a list is missing; with one, it then has no steps. */
TFO_API TfoSequenceExampleValues tfo_sequence_example_parse(TfoScope *scope, TfoOutput serialized,
                                                            TfoFeatureSpecs context,
                                                            TfoFeatureSpecs lists);

/* The steps of a dense list without its padding: an int64 scalar, or a vector for a batch. */
TFO_API TfoOutput tfo_example_length(const TfoExampleValues *lists, const char *name);

/* As tfo_data_examples. The components are the context, the lists, and then "<name>_length" for
 * each dense list. */
TFO_API TfoData *tfo_data_sequence_examples(TfoScope *scope, const TfoData *records,
                                            TfoFeatureSpecs context, TfoFeatureSpecs lists);

TFO_END_

#endif
