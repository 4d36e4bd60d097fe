#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compile.h"

int64_t trial_fixed_batch(const Trial *trial) {
  for (size_t i = 0; i < trial->signature->inputs.count; i++)
    if (has_open_batch(&trial->signature->inputs.data[i])) return trial->compiled->options.batch;
  return 1;
}

/* tfo_model_compile has checked the given sizes. */
static TfoError *make_argument(Trial *trial, size_t input, int64_t batch) {
  TfoArgument *argument = &trial->arguments[input];
  tfo_tensor_free((TfoTensor *)argument->tensor);
  TfoTensor *tensor;
  trial->invention.batch = batch;
  TfoError *error = make_up_tensor(&trial->invention, &trial->signature->inputs.data[input],
                                   trial->intervals[input], &tensor);
  argument->tensor = tensor;
  return error;
}

static void free_results(Trial *trial) {
  for (size_t i = 0; trial->results && i < trial->signature->outputs.count; i++) {
    tfo_tensor_free(trial->results[i]);
    trial->results[i] = NULL;
  }
}

TfoError *trial_run(Trial *trial, int64_t batch) {
  const TfoSignature *signature = trial->signature;
  free_results(trial);
  for (size_t i = 0; i < signature->inputs.count; i++) TRY(make_argument(trial, i, batch));
  return tfo_model_call(trial->compiled->model.loaded, signature->key,
                        (TfoArguments){trial->arguments, signature->inputs.count},
                        (TfoStrings){trial->keys, signature->outputs.count}, trial->results);
}

static TfoError *run_smallest(Trial *trial) {
  return trial_run(trial, trial_fixed_batch(trial) ? trial_fixed_batch(trial) : 1);
}

/* With the other inputs as they are. */
static bool accepts(Trial *trial, size_t input, Interval interval) {
  Interval before = trial->intervals[input];
  trial->intervals[input] = interval;
  TfoError *error = run_smallest(trial);
  trial->intervals[input] = before;
  tfo_error_free(error);
  return !error;
}

static Interval only(double value) { return (Interval){value, value}; }

/* An input that is refused when it is large holds ids, and gets nearly all that it takes. Other
 * wide integers are mostly masks, where large values would only magnify the rounding. */
static Interval find_interval(Trial *trial, size_t input) {
  TfoDType dtype = tfo_output_dtype(trial->signature->inputs.data[input].output);
  if (dtype == TFO_BOOL) return (Interval){0, 2};
  double least = accepts(trial, input, only(0)) ? 0 : 1;
  double good = trial->intervals[input].least, bad = tfo_dtype_size(dtype) == 2 ? 0x7FFF : 0x1p24;
  if (tfo_dtype_size(dtype) == 1) bad = dtype == TFO_UINT8 ? UINT8_MAX : INT8_MAX;
  if (accepts(trial, input, only(bad))) {
    if (dtype != TFO_FLOAT) return (Interval){least, bad < 0x1p24 ? bad + 1 : least + 2};
    return accepts(trial, input, only(-1)) ? (Interval){-1, 1} : (Interval){least, least + 1};
  }
  while (bad > good + 1 && bad > good * 1.1) {
    double middle = fmax(good + 1, floor(sqrt(fmax(good, 1) * bad)));
    *(accepts(trial, input, only(middle)) ? &good : &bad) = middle;
  }
  return (Interval){least, dtype == TFO_FLOAT ? fmax(good, 1) : good + 1};
}

/* tfo_model_compile leaves these at their defaults. */
static bool is_switch(TfoOutput input) {
  return strcmp(tfo_op_type(input.op), "PlaceholderWithDefault") == 0 &&
         tfo_output_dtype(input) == TFO_BOOL && tfo_output_shape(input).rank <= 0;
}

static TfoError *find_signature(Trial *trial) {
  const TfoSignature *whole = trial->compiled->model.signature;
  TfoSignature *signature = trial->signature =
      malloc(sizeof *signature + whole->inputs.count * sizeof(TfoPort));
  if (!signature) return cli_no_memory();
  TfoPort *kept = (TfoPort *)(signature + 1);
  *signature = (TfoSignature){whole->key, {kept, 0}, whole->outputs};
  for (const TfoPort *port = whole->inputs.data; port < whole->inputs.data + whole->inputs.count;
       port++)
    if (!is_switch(port->output)) kept[signature->inputs.count++] = *port;
  return NULL;
}

TfoError *trial_start(Trial *trial, const Compiled *compiled) {
  *trial = (Trial){.compiled = compiled, .invention = {compiled->options.shapes, .seed = 1}};
  TRY(find_signature(trial));
  TfoPorts inputs = trial->signature->inputs, outputs = trial->signature->outputs;
  trial->intervals = calloc(inputs.count + 1, sizeof *trial->intervals);
  trial->arguments = calloc(inputs.count + 1, sizeof *trial->arguments);
  trial->keys = calloc(outputs.count + 1, sizeof *trial->keys);
  trial->results = calloc(outputs.count + 1, sizeof *trial->results);
  if (!trial->intervals || !trial->arguments || !trial->keys || !trial->results)
    return cli_no_memory();
  for (size_t i = 0; i < outputs.count; i++) trial->keys[i] = outputs.data[i].key;
  for (size_t i = 0; i < inputs.count; i++) {
    trial->arguments[i].key = inputs.data[i].key;
    trial->intervals[i] = only(1);
  }
  if (!accepts(trial, 0, only(1))) {
    for (size_t i = 0; i < inputs.count; i++) trial->intervals[i] = only(0);
    TRY(cli_prefix(run_smallest(trial), "the engine takes neither ones nor zeros as inputs"));
  }
  for (size_t i = 0; i < inputs.count; i++) trial->intervals[i] = find_interval(trial, i);
  return NULL;
}

void trial_free(Trial *trial) {
  free_results(trial);
  for (size_t i = 0; trial->arguments && i < trial->signature->inputs.count; i++)
    tfo_tensor_free((TfoTensor *)trial->arguments[i].tensor);
  free(trial->signature);
  free(trial->intervals);
  free(trial->arguments);
  free(trial->keys);
  free(trial->results);
}
