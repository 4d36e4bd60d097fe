/* What the parsers of Example and SequenceExample share: specs going in, and values coming out. */
#ifndef DATA_EXAMPLE_VALUES_H
#define DATA_EXAMPLE_VALUES_H

#include <tfops/sequence_example.h>

#include "data/private.h"

typedef enum ExamplePart { PART_FEATURES, PART_CONTEXT, PART_LISTS } ExamplePart;

typedef struct ExampleValue {
  const char *name;
  Kind kind;
  size_t place; /* among those of its kind */

  /* The parser sets those of its kind. */
  TfoOutput dense;
  TfoOutput length; /* of a dense list */
  TfoSparse sparse;
  TfoRagged ragged;
} ExampleValue;

/* The features of one kind, as the ops take them. It points into the specs. */
typedef struct FeatureGroup {
  TfoStrings keys;
  TfoDTypes dtypes;
  TfoDTypes split_dtypes;
  TfoShapes shapes;
} FeatureGroup;

struct TfoExampleValues {
  TfoScope *scope;
  ExampleValue *values; /* one for each spec */
  size_t count;
  int rank; /* of the serialized examples */
  FeatureGroup dense, sparse, ragged;
};

/* Checks the arguments of the call `who`, and sorts the specs by kind. NULL after an error. */
TfoExampleValues *example_values_new(TfoScope *scope, const char *who, TfoOutput serialized,
                                     TfoFeatureSpecs specs, ExamplePart part);

/* For the dense ones among the specs, what an op gives a missing feature. */
TfoOutputs example_defaults(const TfoExampleValues *values, TfoFeatureSpecs specs);

/* A value in the form that it has in a dataset. */
TfoOutput example_component(const TfoExampleValues *values, size_t index);

/* Whether the step `who` can parse these records. */
bool example_check_records(TfoScope *scope, const TfoData *records, const char *who);

#endif
