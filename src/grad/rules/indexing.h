/* Adjoints of picking elements, which several families of rules share. */
#ifndef GRAD_RULES_INDEXING_H
#define GRAD_RULES_INDEXING_H

#include "grad/rules/common.h"

/* The adjoint of GatherV2, for params of the given shape. `axis` and `batch_dims` are int32 scalars
 * that count from the front. */
TfoOutput ungather(TfoScope *s, TfoOutput gradient, TfoOutput shape, TfoOutput indices,
                   TfoOutput axis, TfoOutput batch_dims);

/* Adds each element of `values` to the element of a tensor like x that `places` names (see
 * places_of). A negative place is dropped. */
TfoOutput sum_into_places(TfoScope *s, TfoOutput values, TfoOutput places, TfoOutput x);

/* The elements of `values` at which `scores` is first largest along an axis, which is dropped. */
TfoOutput at_first_maxima(TfoScope *s, TfoOutput values, TfoOutput scores, int axis);

#endif
