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

/* Checks output_types and output_shapes against the elements of the op's first input. */
bool guard_same_elements(Draft *draft);

/* Checks that the function in `attr` takes an element of the op's first input, and then the input
 * list named `captures`. */
bool guard_element_function(Draft *draft, const char *attr, const char *captures);

#endif
