/* Steps that carry a state, and values that are computed from a whole dataset. */
#include <tfops/constant.h>
#include <tfops/data_folds.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "data/callback.h"
#include "data/passes.h"
#include "data/private.h"

void tfo_data_scan_return(TfoScope *body, TfoOutputs state, TfoOutputs element) {
  if (scope_check_outputs(body, state, "tfo_data_scan_return: state") &&
      scope_check_outputs(body, element, "tfo_data_scan_return: element"))
    tfo_function_return(body, scope_join(body, state, element));
}

TfoData *tfo_data_scan(TfoScope *s, const TfoData *in, TfoOutputs initial, TfoDataFold build,
                       void *user) {
  s = scope_on_host(s);
  Fold fold = fold_elements(s, in, initial, build, user, false, "scan");
  if (fold.function && !fold.element.count)
    scope_invalid(s, "scan: the callback gave no element to tfo_data_scan_return");
  const TfoData *like = data_describe_values(s, fold.element, "scan");
  if (!like) return NULL;
  TfoOutput handle =
      tfo_scan_dataset(s, in->handle, initial, tfo_function_captures(fold.function), fold.function,
                       like->dtypes, like->shapes, .preserve_cardinality = true);
  return fold_mark(data_finish(s, in, like, handle), fold);
}

TfoOutputs tfo_data_reduce(TfoScope *s, const TfoData *in, TfoOutputs initial, TfoDataFold build,
                           void *user) {
  s = scope_on_host(s);
  Fold fold = fold_elements(s, in, initial, build, user, false, "reduce");
  if (!fold_check_reduces(s, fold, "reduce")) return failed_outputs();
  TfoOutput count = tfo_data_cardinality(s, in);
  TfoOutput ends = tfo_not_equal(s, count, tfo_i64(s, TFO_DATA_INFINITE));
  TfoOutput finite =
      data_checked(s, data_finalize(s, in), ends, "reduce: the dataset has no end", count);
  TfoOutputs state = tfo_reduce_dataset(s, finite, initial, tfo_function_captures(fold.function),
                                        fold.function, fold.state->dtypes, fold.state->shapes);
  return data_label(s, fold.state, state);
}

OPTIONS_READER(read_enumerate_options, TfoDataEnumerateOptions, TFO_DATA_ENUMERATE_DEFAULTS, 3,
               OPTION(name));

TfoData *tfo_data_enumerate_with(TfoScope *s, const TfoData *in,
                                 const TfoDataEnumerateOptions *options) {
  TfoDataEnumerateOptions o;
  if (!data_check(s, in, "enumerate") || !scope_check(s, read_enumerate_options(options, &o)) ||
      !data_check_range(s, "enumerate", "start", o.start, INT64_MIN / 2, INT64_MAX / 2))
    return NULL;
  /* To the engine a range that stops at INT64_MAX is endless, so the zip has the input's count. */
  const TfoData *like = data_name(s, data_begin(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), "enumerate"),
                                  TFO_STRINGS(o.name));
  if (!like) return NULL;
  TfoOutput numbers = tfo_range_dataset(s, tfo_i64(s, o.start), tfo_i64(s, INT64_MAX),
                                        tfo_i64(s, 1), like->dtypes, like->shapes);
  return tfo_data_zip(s, data_mark(data_finish(s, NULL, like, numbers), o.start), in);
}

TfoOutput tfo_data_cardinality(TfoScope *s, const TfoData *data) {
  if (!data_check(s, data, "cardinality")) return FAILED_OUTPUT;
  return tfo_dataset_cardinality(scope_on_host(s), data_as_released(s, data));
}
