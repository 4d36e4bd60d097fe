/* What sources and steps are built from. */
#ifndef DATA_DATASET_H
#define DATA_DATASET_H

#include <tfops/data.h>
#include <tfops/function.h>

#include "graph/scope.h"

/* Whether the scope is sound and `data` can be used in it. `step` names the caller in the error. */
bool data_check(TfoScope *scope, const TfoData *data, const char *step);

/* A dataset with checked copies of `specs` and no handle yet. NULL after an error. */
TfoData *data_begin(TfoScope *scope, TfoSpecs specs, const char *step);

/* The same from two lists. Where `shapes` is too short, they are unknown. */
TfoData *data_describe(TfoScope *scope, TfoDTypes dtypes, TfoShapes shapes, const char *step);

/* The calls below describe elements too, and keep their components' names and kinds. Each takes a
 * NULL dataset after an error. */

/* Elements like those of `like`, but of these shapes, of which there is one for each component. */
TfoData *data_like(TfoScope *scope, const TfoData *like, TfoShapes shapes);

/* An element that is made of these sound values, which may be the results of a function. */
TfoData *data_describe_values(TfoScope *scope, TfoOutputs values, const char *step);

/* The slices of tensors that are like `whole`, along their first dimension. */
TfoData *data_describe_slices(TfoScope *scope, const TfoData *whole, const char *step);

/* The components of all the datasets, side by side. */
TfoData *data_describe_zip(TfoScope *scope, TfoDatasets parts, const char *step);

/* What is true of the elements of both datasets, which `first` and `second` name in an error. A
 * component that has two names gets none. */
TfoData *data_describe_either(TfoScope *scope, const TfoData *a, const char *first,
                              const TfoData *b, const char *second, const char *step);

/* The windows of a dataset: a dataset for each of its components. */
TfoData *data_describe_windows(TfoScope *scope, const TfoData *input);

/* Names the first components of a dataset that nothing uses yet. Names may repeat, or be NULL.
 * Returns `data`, or NULL after an error. */
TfoData *data_name(TfoScope *scope, TfoData *data, TfoStrings names);

/* The position of the one component with a name, or a negative number after an error. */
int data_locate(TfoScope *scope, const TfoData *data, const char *name, const char *who);

/* Gives new values, one for each component, the names and kinds of those. Returns `values`. */
TfoOutputs data_label(TfoScope *scope, const TfoData *data, TfoOutputs values);

/* tfo_function, with a labelled parameter for each component of `parameters`. */
TfoFunction *data_function(TfoScope *scope, const char *name, const TfoData *parameters,
                           TfoBody build, void *user);

/* Whether some component is known to be a dataset, as a window is. */
bool data_holds_datasets(const TfoData *data);

/* The dataset whose op is `handle` and whose elements are like those of `like`, which comes from
 * data_begin or is the input of a step that keeps them. `input` is NULL for a source.
 *
 *   if (!data_check(s, in, "take")) return NULL;
 *   return data_finish(s, in, in, tfo_take_dataset(s, in->handle, n, in->dtypes, in->shapes)); */
TfoData *data_finish(TfoScope *scope, const TfoData *input, const TfoData *like, TfoOutput handle);

/* Called in a callback whose ops are all ours and no control flow. The engine then runs it as it
 * is, and does not place and optimise it anew for each pass, which costs more than many small
 * files. */
void data_run_as_built(TfoScope *body);

/* The same, and the ops also run one by one on the thread that asks for an element, in any step.
 * They may not be asynchronous. They may block, since they hold up no pool. */
void data_run_on_reader(TfoScope *body);

/* A map whose ops run one by one on the thread that asks, which saves most of the cost of a call.
 * They may not be control flow or asynchronous. */
TfoData *data_map_lightly(TfoScope *scope, const TfoData *input, TfoBody map, void *user);

/* Whether `value` lies in [low, high]. If not, records "<step>: <name> is <value>, but ...". */
bool data_check_range(TfoScope *scope, const char *step, const char *name, int64_t value,
                      int64_t low, int64_t high);

/* An op that fails with `message` and `shown` unless the bool scalar `holds` is true, and for which
 * some op must wait. If that is known now there is no op, and any error is on the scope. */
TfoOp *data_require(TfoScope *scope, TfoOutput holds, const char *message, TfoOutput shown);

/* `value`, which waits for such a check. */
TfoOutput data_checked(TfoScope *scope, TfoOutput value, TfoOutput holds, const char *message,
                       TfoOutput shown);

/* Adds a setting to the lineage: one that shapes the state of the step's iterator. Takes NULL. */
TfoData *data_mark(TfoData *data, int64_t setting);

/* Records that `other` feeds the step too. Takes a NULL `data`. */
TfoData *data_join(TfoData *data, const TfoData *other);

/* A tensor, or a whole element, of zeros, with each unknown size as 0. */
TfoOutput data_zeros(TfoScope *scope, TfoSpec spec);
TfoOutputs data_blank_element(TfoScope *scope, const TfoData *data);

/* A scalar that is zero, false or the empty string. */
TfoOutput data_zero(TfoScope *scope, TfoDType dtype);

#endif
