#include "made_up.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "../sizes.h"
#include "../values.h"
#include "inputs.h"

static double next_fraction(uint64_t *seed) {
  *seed = *seed * 6364136223846793005U + 1442695040888963407U;
  return (double)(*seed >> 44) * 0x1p-20;
}

static TfoError *fill(TfoTensor *tensor, Interval interval, uint64_t *seed) {
  static const char sentence[] = "the quick brown fox jumps over the lazy dog";
  TfoDType dtype = tfo_tensor_dtype(tensor);
  size_t count = tfo_tensor_count(tensor);
  for (size_t i = 0; dtype == TFO_STRING && interval.end > 0 && i < count; i++)
    TRY(tfo_tensor_set_string(tensor, i, (TfoBytes){sentence, strlen(sentence)}));
  if (!dtype_has_numbers(dtype) || !count) return NULL;
  void *elements = tfo_tensor_mutable_data(tensor);
  if (!elements) return cli_no_memory();
  for (size_t i = 0; i < count; i++) {
    double value = interval.least + (interval.end - interval.least) * next_fraction(seed);
    TRY(number_put(dtype, elements, i,
                   (Number){dtype_is_floating(dtype) ? value : floor(value), 0}));
  }
  return NULL;
}

bool has_open_batch(const TfoPort *input) {
  TfoShape shape = tfo_output_shape(input->output);
  return shape.rank < 0 || (shape.rank > 0 && shape.dims[0] < 0);
}

TfoError *make_up_tensor(Invention *invention, const TfoPort *input, Interval interval,
                         TfoTensor **tensor) {
  int64_t dims[TFO_MAX_RANK];
  TfoShape shape = shapes_apply(invention->shapes, input, dims);
  if (shape.rank < 0) shape.rank = 1;
  for (int i = 0; i < shape.rank; i++)
    if (dims[i] < 0) dims[i] = i ? 1 : invention->batch;
  TRY(tfo_tensor_zeros(tfo_output_dtype(input->output), shape, tensor));
  TfoError *error = fill(*tensor, interval, &invention->seed);
  if (error) {
    tfo_tensor_free(*tensor);
    *tensor = NULL;
  }
  return error;
}

/* What is tried in turn. Integers stay small, as they may be ids, sizes or the passes of a loop. An
 * empty string is an Example without features. */
typedef struct Attempt {
  double integer;
  bool has_words;
} Attempt;

static const Attempt attempts[] = {{1, true}, {1, false}, {0, true}, {0, false}};

static Interval interval_for(const TfoPort *input, Attempt attempt) {
  TfoSpec spec = spec_of_output(input->output);
  if (dtype_is_floating(spec.dtype)) return (Interval){0, 1};
  if (spec.dtype == TFO_UINT8) return (Interval){0, attempt.integer * (UINT8_MAX + 1)};
  double value = attempt.integer;
  if (spec.dtype == TFO_STRING) value = attempt.has_words;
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

/* Replaces the arguments after the first `given`. */
static TfoError *make_up_rest(Inputs *inputs, size_t given, TfoPorts ports, int64_t batch,
                              Attempt attempt) {
  while (inputs->count > given)
    tfo_tensor_free((TfoTensor *)inputs->arguments[--inputs->count].tensor);
  Invention invention = {inputs->shapes, batch, .seed = 1};
  for (const TfoPort *port = ports.data; port < ports.data + ports.count; port++) {
    if (has_value(inputs, ports, port->output) || has_default(port)) continue;
    TfoTensor *tensor;
    TRY(cli_prefix(make_up_tensor(&invention, port, interval_for(port, attempt), &tensor),
                   "input '%s'", port->key));
    inputs->arguments[inputs->count++] = (TfoArgument){port->key, tensor};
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

TfoError *make_up_and_call(Inputs *inputs, const Model *model, int64_t batch, double *seconds) {
  size_t given = inputs->count;
  TfoError *refusal = NULL;
  for (size_t i = 0; i < COUNT_OF(attempts); i++) {
    tfo_error_free(refusal);
    TRY(make_up_rest(inputs, given, model->signature->inputs, batch, attempts[i]));
    refusal = timed_call(inputs, model, seconds);
    if (!refusal || inputs->count == given) return refusal;
  }
  return cli_prefix(refusal, "the model refuses made-up inputs, so give --shape or --input");
}
