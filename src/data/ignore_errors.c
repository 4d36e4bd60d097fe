/* The step is a zip of its input with a counter, whose op has the zip's errors judged. The engine's
 * errors do not say what a map was given, so the maps before it are built again, on an input that
 * notes each element's strings. */
#include <string.h>
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "data/error_log.h"
#include "data/ignore_errors_ops.h"
#include "data/private.h"
#include "graph/draft.h"
#include "graph/op.h"

enum { MOST_MAPS = 16 };

static TfoData *counter(TfoScope *s) { return tfo_data_range(s, 0, INT64_MAX, 1); }

static void drop_first(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  data_run_as_built(s);
  tfo_function_return(s, (TfoOutputs){element.data + 1, element.count - 1});
}

static bool is_text(TfoDType dtype, TfoShape shape) { return dtype == TFO_STRING && !shape.rank; }

static void label(TfoScope *s, TfoOutputs element, void *token) {
  OutputVector inputs = {0};
  output_vector_push(s, &inputs, *(TfoOutput *)token);
  for (size_t i = 0; i < element.count; i++) {
    TfoOutput value = element.data[i];
    if (!i || is_text(tfo_output_dtype(value), tfo_output_shape(value)))
      output_vector_push(s, &inputs, value);
  }
  kernel_build(s, &label_kernel, (TfoOutputs){inputs.data, inputs.count}, TFO_NO_ATTRS);
  drop_first(s, element, NULL);
}

static void watch(TfoScope *s, TfoOutputs number, void *token) {
  data_run_as_built(s);
  TfoOutputs inputs = TFO_OUTPUTS(*(TfoOutput *)token, number.data[0]);
  tfo_function_return(s, kernel_build(s, &watch_kernel, inputs, TFO_NO_ATTRS));
}

/* Whether each element of the op's input becomes one element or one error, in order. */
static bool keeps_numbers(TfoScope *s, const TfoOp *op) {
  if (!op_is_in(op, s) || !op_input_count(op)) return false;
  if (op_is(op, "ParallelMapDatasetV2"))
    return strcmp(tfo_op_attr(op, "deterministic").string, "false") != 0;
  return op_is(op, "MapDataset") || op_is(op, "PrefetchDataset");
}

static bool has_text(const TfoData *data) {
  for (size_t i = 0; data && i < data->specs.count; i++)
    if (is_text(data->dtypes.data[i], data->shapes.data[i])) return true;
  return false;
}

static TfoOutput with_input(TfoScope *s, const TfoOp *step, TfoOutput input) {
  size_t count = op_input_count(step);
  TfoOutput *inputs = scope_alloc(s, count, sizeof *inputs);
  if (!inputs) return FAILED_OUTPUT;
  for (size_t i = 0; i < count; i++) inputs[i] = i ? op_input(step, (int)i) : input;
  return op_output(op_clone(s, step, (TfoOutputs){inputs, count}, TFO_NO_OPS), 0);
}

static const TfoData *with_labels(TfoScope *s, const TfoData *in, TfoOutput token) {
  const TfoOp *maps[MOST_MAPS], *op = in->handle.op;
  const TfoData *first = NULL;
  size_t depth = 0;
  for (size_t i = 0; i < MOST_MAPS && keeps_numbers(s, op); i++, op = op_input(op, 0).op) {
    maps[i] = op;
    const TfoData *given = component_of(s, op_input(op, 0)).form.elements;
    if (has_text(given)) first = given, depth = i + 1;
  }
  if (!first) return in;
  TfoOutput handle =
      tfo_data_handle(data_map_lightly(s, tfo_data_zip(s, counter(s), first), label, &token));
  while (depth) handle = with_input(s, maps[--depth], handle);
  return data_finish(s, in, in, handle);
}

OPTIONS_READER(read_options, TfoDataIgnoreErrorsOptions, TFO_DATA_IGNORE_ERRORS_DEFAULTS, 3,
               OPTION(most_in_a_row));

TfoData *tfo_data_ignore_errors_with(TfoScope *s, const TfoData *in,
                                     const TfoDataIgnoreErrorsOptions *options) {
  const char *step = "ignore_errors";
  s = scope_on_host(s);
  TfoDataIgnoreErrorsOptions o;
  if (!data_check(s, in, step) || !scope_check(s, read_options(options, &o)) ||
      !data_check_range(s, step, "most_in_a_row", o.most_in_a_row, 1, INT64_MAX))
    return NULL;
  TfoOutput numbers = tfo_i64s(s, TFO_INTS(error_log_number(o.log), o.most_in_a_row));
  TfoOutput token =
      tfo_at(kernel_build(s, &ignoring_kernel, TFO_OUTPUTS(numbers), TFO_NO_ATTRS), 0);
  const TfoData *watcher = data_map_lightly(s, counter(s), watch, &token);
  const TfoData *watched = tfo_data_zip(s, watcher, with_labels(s, in, token));
  if (!watched) return NULL;

  /* A map that does not promise to keep the cardinality hides the zip's. */
  TfoFunction *f = tfo_function(s, step, watched->specs, drop_first, NULL);
  return data_finish(s, watched, in,
                     tfo_map_dataset(s, watched->handle, TFO_NO_OUTPUTS, f, in->dtypes, in->shapes,
                                     .use_inter_op_parallelism = false, .force_synchronous = true));
}
