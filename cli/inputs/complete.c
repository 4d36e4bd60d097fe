/* Makes up the inputs that are not given, and varies them until the model takes them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../values.h"
#include "inputs.h"
#include "made_up.h"

typedef struct Search {
  Inputs *inputs;
  const Model *model;
  size_t given; /* the arguments after these are made up */
  int64_t batch;
  bool is_over;
  TfoError *refusal; /* the model's first, which is of the most ordinary inputs */
  double seconds;    /* of the slowest call, which has done the work of a first one */
} Search;

static Interval interval_for(const TfoPort *input, double integer) {
  TfoSpec spec = spec_of_output(input->output);
  if (dtype_is_floating(spec.dtype)) return (Interval){0, 1};
  if (spec.dtype == TFO_UINT8) return (Interval){0, integer * (UINT8_MAX + 1)};
  double value = integer;
  if (spec.dtype == TFO_BOOL && spec.shape.rank <= 0) value = 0; /* such as is_training */
  if (ends_with(input->key, ".indices")) value = 0;
  if (ends_with(input->key, ".dense_shape")) value = 1;
  return (Interval){value, value};
}

/* Also under another key for the same tensor. */
static bool has_value(const Inputs *inputs, TfoPorts ports, TfoOutput input) {
  for (const TfoPort *port = ports.data; port < ports.data + ports.count; port++)
    if (port->output.op == input.op && port->output.index == input.index &&
        inputs_find(inputs, port->key))
      return true;
  return false;
}

static bool has_default(const TfoPort *input) {
  return strcmp(tfo_op_type(input->output.op), "PlaceholderWithDefault") == 0;
}

/* The default of a sparse value's shape only declares it, with -1 for an open size. */
static bool is_optional(const TfoPort *input) {
  return has_default(input) && !ends_with(input->key, ".dense_shape");
}

static TfoError *take_declared_sizes(const TfoPort *dense_shape, int64_t batch, TfoTensor *sizes) {
  const TfoOp *source = tfo_op_inputs(dense_shape->output.op).data[0].op;
  if (strcmp(tfo_op_type(source), "Const") != 0) return NULL;
  const TfoTensor *declared = tfo_op_attr(source, "value").tensor;
  size_t count = tfo_tensor_count(sizes);
  if (tfo_tensor_dtype(sizes) != TFO_INT64 || !count || tfo_tensor_count(declared) != count)
    return NULL;
  const int64_t *from = tfo_tensor_data(declared);
  int64_t *to = tfo_tensor_mutable_data(sizes);
  if (!to) return cli_no_memory();
  for (size_t i = 0; i < count; i++) to[i] = from[i] >= 0 ? from[i] : i ? 1 : batch;
  return NULL;
}

/* Replaces the arguments that are made up. */
static TfoError *make_up_rest(Search *search, Invention invention, double integer) {
  Inputs *inputs = search->inputs;
  TfoPorts ports = search->model->signature->inputs;
  while (inputs->count > search->given)
    tfo_tensor_free((TfoTensor *)inputs->arguments[--inputs->count].tensor);
  for (const TfoPort *port = ports.data; port < ports.data + ports.count; port++) {
    if (has_value(inputs, ports, port->output) || is_optional(port)) continue;
    TfoTensor *tensor;
    TRY(cli_prefix(make_up_tensor(&invention, port, interval_for(port, integer), &tensor),
                   "input '%s'", port->key));
    inputs->arguments[inputs->count++] = (TfoArgument){port->key, tensor};
    if (has_default(port)) TRY(take_declared_sizes(port, search->batch, tensor));
  }
  return NULL;
}

static TfoError *timed_call(const Inputs *inputs, const Model *model, double *seconds) {
  TfoTensor **results = results_new(model);
  if (!results) return cli_no_memory();
  double start = seconds_now();
  TfoError *error = model_run(model, inputs_arguments(inputs), results);
  *seconds = seconds_now() - start;
  results_clear(model, results);
  free(results);
  return error;
}

/* Integers stay small, as they may be ids, sizes or the passes of a loop. */
static TfoError *try_numbers(Search *search, TfoBytes text) {
  static const struct {
    double integer;
    bool scalars;
  } attempts[] = {{1, false}, {1, true}, {0, false}, {0, true}};
  for (size_t i = 0; !search->is_over && i < COUNT_OF(attempts); i++) {
    Invention invention = {search->inputs->shapes, search->batch, 1, text, attempts[i].scalars};
    TRY(make_up_rest(search, invention, attempts[i].integer));
    double seconds = 0;
    TfoError *refusal = timed_call(search->inputs, search->model, &seconds);
    search->seconds = fmax(search->seconds, seconds);
    if (search->inputs->count == search->given && refusal) return refusal;
    search->is_over = !refusal;
    if (search->refusal)
      tfo_error_free(refusal);
    else
      search->refusal = refusal;
  }
  return NULL;
}

static bool has_made_up_text(const Search *search) {
  for (size_t i = search->given; i < search->inputs->count; i++)
    if (tfo_tensor_dtype(search->inputs->arguments[i].tensor) == TFO_STRING) return true;
  return false;
}

static TfoError *try_texts(Search *search) {
  for (TextKind kind = 0; kind < TEXT_KINDS; kind++) {
    TfoTensor *text;
    TRY(make_up_text(search->inputs->invocation, kind, &text));
    TfoError *error = try_numbers(search, tfo_tensor_string(text, 0));
    tfo_tensor_free(text);
    if (error || search->is_over || !has_made_up_text(search)) return error;
  }
  return NULL;
}

TfoError *inputs_complete(Inputs *inputs, const Model *model, int64_t batch, double *seconds) {
  Search search = {inputs, model, inputs->count, .batch = batch};
  TfoError *error = try_texts(&search);
  *seconds = search.seconds;
  if (!error && !search.is_over)
    return cli_prefix(search.refusal,
                      "the model refuses made-up inputs, so give --shape or --input");
  tfo_error_free(search.refusal);
  return error;
}
