/* The functions of dataset ops, which the engine checks only when it first calls them, if at all.
 */
#include <string.h>

#include "graph/function.h"
#include "guard/dataset.h"
#include "tensor/shape.h"

/* Adds what `takes` stands for to `given`. False if that is not known. */
static bool add_arguments(const Draft *draft, const char *takes, TfoDType *given, size_t *count) {
  for (; *takes; takes++) {
    TfoDTypes more = *takes == 'e'   ? elements_of(draft_inputs_at(draft, 0).data[0]).dtypes
                     : *takes == 's' ? draft_attr(draft, "Tstate").dtypes
                     : *takes == 'k' ? TFO_DTYPES(TFO_INT64)
                     : *takes == 'd' ? TFO_DTYPES(TFO_VARIANT)
                                     : TFO_NO_DTYPES;
    if (!more.count) return false;
    if (given) memcpy(given + *count, more.data, more.count * sizeof *given);
    *count += more.count;
  }
  return true;
}

/* A body that was built for other shapes may have had them folded into it. */
static bool check_element_shapes(Draft *draft, const char *attr, const TfoFunction *function) {
  TfoShapes shapes = elements_of(draft_inputs_at(draft, 0).data[0]).shapes;
  for (size_t i = 0; i < shapes.count && i < function_parameters(function).count; i++) {
    TfoShape declared = tfo_output_shape(function_parameters(function).data[i]);
    if (!shape_is_compatible(declared, shapes.data[i]))
      return draft_invalid(draft, "parameter %zu of '%s' is %s, but the input's component is %s", i,
                           attr, shape_text(declared).text, shape_text(shapes.data[i]).text);
  }
  return true;
}

static bool check_arguments(Draft *draft, const DatasetCall *call, const TfoFunction *function,
                            TfoOutputs captures) {
  if (captures.count < tfo_function_captures(function).count)
    return draft_invalid(draft,
                         "'%s' uses %zu outer values, but %zu are given in %s; pass "
                         "tfo_function_captures",
                         call->attr, tfo_function_captures(function).count, captures.count,
                         call->captures ? call->captures : "this op");
  TfoDTypes parameters = function_parameter_dtypes(function);
  size_t count = 0;
  bool known = add_arguments(draft, call->takes, NULL, &count);
  if (!known) count = parameters.count > captures.count ? parameters.count - captures.count : 0;
  TfoDType *given = scope_alloc(draft_scope(draft), count + captures.count, sizeof *given);
  if (!given) return false;
  if (known) add_arguments(draft, call->takes, given, &(size_t){0});
  for (size_t i = 0; !known && i < count; i++) given[i] = parameters.data[i];
  for (size_t i = 0; i < captures.count; i++) given[count + i] = tfo_output_dtype(captures.data[i]);
  return guard_parameters(draft, call->attr, function,
                          (TfoDTypes){given, count + captures.count}) &&
         (call->takes[0] != 'e' || check_element_shapes(draft, call->attr, function));
}

static bool check_scalar(Draft *draft, const char *attr, const TfoFunction *function,
                         TfoDType dtype, const char *what) {
  TfoDTypes results = tfo_function_result_dtypes(function);
  if (results.count == 1 && results.data[0] == dtype &&
      (!tfo_function_result_shapes(function).count ||
       tfo_function_result_shapes(function).data[0].rank <= 0))
    return true;
  return draft_invalid(draft, "'%s' must return %s", attr, what);
}

/* The function's results from `start` on, as elements. */
static Elements results_from(const TfoFunction *function, size_t start) {
  Elements results = {.dtypes = {tfo_function_result_dtypes(function).data + start,
                                 tfo_function_result_dtypes(function).count - start}};
  if (tfo_function_result_shapes(function).count)
    results.shapes =
        (TfoShapes){tfo_function_result_shapes(function).data + start, results.dtypes.count};
  return results;
}

static bool check_state(Draft *draft, const char *attr, const TfoFunction *function) {
  TfoDTypes state = draft_attr(draft, "Tstate").dtypes,
            results = tfo_function_result_dtypes(function);
  if (results.count <= state.count)
    return draft_invalid(draft, "'%s' must return the new state, and then an element", attr);
  return draft_check(draft, elements_compare((Elements){.dtypes = state}, "the state",
                                             (Elements){.dtypes = {results.data, state.count}},
                                             "the function's results")) &&
         guard_elements(draft, results_from(function, state.count), "the function's results");
}

static bool check_results(Draft *draft, const DatasetCall *call, const TfoFunction *function) {
  const char *attr = call->attr, *source = "the function's results";
  if (call->gives != GIVES_ANYTHING && !tfo_function_result_dtypes(function).count)
    return draft_invalid(draft, "'%s' returns nothing", attr);
  switch (call->gives) {
    case GIVES_ELEMENT: return guard_elements(draft, results_from(function, 0), source);
    case GIVES_DTYPES:
      return guard_elements(draft, (Elements){.dtypes = tfo_function_result_dtypes(function)},
                            source);
    case GIVES_STATE_AND_ELEMENT: return check_state(draft, attr, function);
    case GIVES_BOOL: return check_scalar(draft, attr, function, TFO_BOOL, "one bool scalar");
    case GIVES_KEY: return check_scalar(draft, attr, function, TFO_INT64, "one int64 scalar");
    case GIVES_DATASET:
      return check_scalar(draft, attr, function, TFO_VARIANT, "one dataset") &&
             guard_elements(
                 draft,
                 elements_of(function_results(function).count ? function_results(function).data[0]
                                                              : FAILED_OUTPUT),
                 "the function's dataset");
    default: return true;
  }
}

bool guard_dataset_function(Draft *draft, DatasetCall call, const TfoFunction *function,
                            TfoOutputs captures) {
  return !function || (check_arguments(draft, &call, function, captures) &&
                       check_results(draft, &call, function));
}

bool guard_dataset_call(Draft *draft, DatasetCall call) {
  return guard_dataset_function(
      draft, call, draft_attr(draft, call.attr).function,
      call.captures ? draft_inputs(draft, call.captures) : TFO_NO_OUTPUTS);
}

bool guard_element_function(Draft *draft, const char *attr, const char *captures) {
  return guard_dataset_call(draft, (DatasetCall){attr, captures, "e", GIVES_ANYTHING});
}
