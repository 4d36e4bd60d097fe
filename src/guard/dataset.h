/* What guards of dataset ops share. Each check returns false once it has refused the draft. */
#ifndef GUARD_DATASET_H
#define GUARD_DATASET_H

#include "guard/guard.h"

typedef struct Elements {
  TfoDTypes dtypes; /* empty if nothing is known */
  TfoShapes shapes;
} Elements;

/* What the op that made a dataset or an iterator declares of its elements. */
Elements elements_of(TfoOutput handle);

/* An error if two descriptions, which the names stand for, cannot be of the same elements. */
TFO_MUST_USE TfoError *elements_compare(Elements a, const char *a_name, Elements b,
                                        const char *b_name);

/* Checks output_types and output_shapes against the elements that `source` gives. */
bool guard_elements(Draft *draft, Elements actual, const char *source);

/* The same for the elements of the op's first input. */
bool guard_same_elements(Draft *draft);

/* Checks that the function in `attr` takes an element of the op's first input, and then the input
 * list named `captures`. */
bool guard_element_function(Draft *draft, const char *attr, const char *captures);

/* What a function must return. Elements and datasets are checked against output_types and
 * output_shapes. */
typedef enum Gives {
  GIVES_ANYTHING,
  GIVES_ELEMENT,
  GIVES_DTYPES, /* those of an element, in other shapes */
  GIVES_STATE_AND_ELEMENT,
  GIVES_BOOL,
  GIVES_KEY, /* an int64 scalar */
  GIVES_DATASET
} Gives;

/* How an op calls the function in `attr`. `takes` has a letter for each group of arguments before
 * the captures: e an element of the first input, s the state, k a key, d a dataset, ? anything. */
typedef struct DatasetCall {
  const char *attr;
  const char *captures; /* the input that holds them, or NULL */
  const char *takes;
  Gives gives;
} DatasetCall;

bool guard_dataset_call(Draft *draft, DatasetCall call);

/* The same for one function of a list, and its share of the captures. */
bool guard_dataset_function(Draft *draft, DatasetCall call, const TfoFunction *function,
                            TfoOutputs captures);

#endif
