/* The functions that Python saved on a model's objects, besides its signatures.
 *
 * A function's name is its path in Python, such as "__call__" or "encoder.embed". The name works
 * wherever a signature's key does, unless a signature has that key:
 *
 *   tfo_model_call(model, "encoder.embed", TFO_ARGUMENTS({"ids", ids}), outputs, &y);
 *
 * A function has a trace for each kind of argument that it was called with. Arguments that are no
 * tensors are fixed in a trace, and follow the name: "__call__(training=True)". One that is left
 * out has its default; in tfo_model_apply, `training` follows the scope. A call takes the first
 * such trace that its inputs fit. Where no inputs are given, as to tfo_model_signature, one trace
 * must remain, or the name must be a key from the lists below.
 *
 * An input's key is its parameter's name, and the parts of a dict or list are "x.key" or "x.0". An
 * output's key is its key in a dict, or else "output_0", "output_1" and so on.
 *
 * The first use of a trace counts as building in the model's scope, though several threads may make
 * their first calls at once. The trace's variables then become the scope's. A frozen model refuses
 * a trace that writes to a variable which no signature writes. */
#ifndef TFOPS_MODEL_FUNCTIONS_H
#define TFOPS_MODEL_FUNCTIONS_H

#include <tfops/listing.h>
#include <tfops/model.h>

TFO_BEGIN_

/* Each trace that can be called, sorted by key. Traces that would share a key end in "#1", "#2" and
 * so on. Methods and the names of tensors are "". The list belongs to the listing or the model, and
 * any thread may ask for it. `graph` is a position, as for tfo_listing_graph. */
TFO_API TFO_MUST_USE TfoError *tfo_listing_functions(const TfoListing *listing, size_t graph,
                                                     TfoListedSignatures *functions);
TFO_API TFO_MUST_USE TfoError *tfo_model_functions(const TfoModel *model,
                                                   TfoListedSignatures *functions);

TFO_END_

#endif
