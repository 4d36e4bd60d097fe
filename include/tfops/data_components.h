/* The components of an element by name, and those that are sparse, ragged or datasets.
 *
 * A name belongs to a value. The values that a callback is given have the names of their
 * components, and so have those of tfo_data_inputs and tfo_data_pull. A value that is returned from
 * a map, or given to tfo_data_tensors or tfo_data_slices, gives its name to its component. The
 * result of an op has no name. In the same way a value knows whether it is sparse or ragged.
 *
 *   element = tfo_data_set(s, element, "price", tfo_log(s, tfo_data_get(s, element, "price")));
 *   tfo_function_return(s, element);
 *
 * These calls build. They copy names, and the lists that they return are the scope's. A name that
 * no component has is TFO_NOT_FOUND, and one that several have is an error too. */
#ifndef TFOPS_DATA_COMPONENTS_H
#define TFOPS_DATA_COMPONENTS_H

#include <tfops/data.h>
#include <tfops/ragged.h>

TFO_BEGIN_

/* The name of each component, or NULL where it has none. The list is the dataset's. */
TFO_API TfoStrings tfo_data_names(const TfoData *data);

/* The position of a component, as in the tensors of tfo_data_next; -1 unless just one has the name.
 */
TFO_API int tfo_data_find(const TfoData *data, const char *name);

/* The same elements with a new name, or NULL, for each component. */
TFO_API TfoData *tfo_data_with_names(TfoScope *scope, const TfoData *input, TfoStrings names);

/* Elements of these components alone, in this order. */
TFO_API TfoData *tfo_data_select(TfoScope *scope, const TfoData *input, TfoStrings names);

/* A component of an element. The first gives a sparse or ragged one as it is serialized, except
 * that a ragged one of depth 0 is its plain tensor. The last takes a dense one as of depth 0. */
TFO_API TfoOutput tfo_data_get(TfoScope *scope, TfoOutputs element, const char *name);
TFO_API TfoSparse tfo_data_get_sparse(TfoScope *scope, TfoOutputs element, const char *name);
TFO_API TfoRagged tfo_data_get_ragged(TfoScope *scope, TfoOutputs element, const char *name);

/* The element with a value in place of the component of this name, or else added at the end.
 * `element` may be TFO_NO_OUTPUTS. */
TFO_API TfoOutputs tfo_data_set(TfoScope *scope, TfoOutputs element, const char *name,
                                TfoOutput value);
TFO_API TfoOutputs tfo_data_set_sparse(TfoScope *scope, TfoOutputs element, const char *name,
                                       TfoSparse value);
TFO_API TfoOutputs tfo_data_set_ragged(TfoScope *scope, TfoOutputs element, const char *name,
                                       TfoRagged value);

/* The element without a component. */
TFO_API TfoOutputs tfo_data_drop(TfoScope *scope, TfoOutputs element, const char *name);

/* The value under a name, for a list that is written by hand. `value` itself is not renamed. */
TFO_API TfoOutput tfo_data_named(TfoScope *scope, const char *name, TfoOutput value);

/* The dataset that these components hold, such as a window; if there are several, their zip. */
TFO_API TfoData *tfo_data_nested(TfoScope *scope, TfoOutputs components);

TFO_END_

#endif
