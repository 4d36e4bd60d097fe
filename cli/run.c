/* tfops run: calls a model once. */
#include <stdlib.h>

#include "inputs/inputs.h"
#include "outputs.h"

enum { OUTPUT_DIR = AFTER_INPUT_OPTIONS, FROZEN };

static TfoError *call(const Invocation *invocation, const Model *model, TfoArguments arguments) {
  TfoTensor **results = results_new(model);
  TfoError *error = results ? model_run(model, arguments, results) : cli_no_memory();
  if (!error)
    error = outputs_deliver(model, results, option_value(invocation, OUTPUT_DIR), invocation->json);
  results_clear(model, results);
  free(results);
  return error;
}

static TfoError *run_model(const Invocation *invocation) {
  Inputs inputs;
  Model model = {0};
  TfoError *error = inputs_begin(invocation, &inputs);
  ModelRequest request = {inputs.keys, .frozen = option_value(invocation, FROZEN)};
  if (!error) error = model_open(invocation, request, &model);
  if (!error) error = model_warn_of_lost_outputs(invocation, &model);
  if (!error) error = inputs_read(&inputs, &model);
  if (!error) error = call(invocation, &model, inputs_arguments(&inputs));
  inputs_free(&inputs);
  model_close(&model);
  return error;
}

const Command run_command = {
    .name = "run",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Call a model, and print or write its outputs",
    .details = MODEL_FORMS "\n" INPUT_FORMS,
    .options =
        {
            MODEL_OPTIONS,
            INPUT_OPTIONS,
            [OUTPUT_DIR] = {"output-dir", "DIR", "write each output to DIR/NAME.npy", false},
            [FROZEN] = {"frozen", NULL, "run on tfops's own kernels where it has them", false},
        },
    .in_full = (const char *const[]){"output", "shape", NULL},
    .run = run_model,
};
