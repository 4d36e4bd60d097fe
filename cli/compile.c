/* tfops compile: writes a signature of a model as C. */
#include "compile.h"

#include <stdlib.h>

#include "sizes.h"

enum { NAME = AFTER_MODEL_OPTIONS, OUTPUT_DIR, SHAPE, BATCH, HALF, SEPARATE_WEIGHTS, CHECK };

static TfoError *read_options(const Invocation *invocation, TfoCompileOptions *options) {
  options->half_weights = option_value(invocation, HALF);
  options->separate_weights = option_value(invocation, SEPARATE_WEIGHTS);
  TRY(count_read("batch", option_value(invocation, BATCH), INT64_MAX, &options->batch));
  return shapes_read(invocation->values[SHAPE], &options->shapes);
}

static TfoError *report(const Compiled *compiled, const double *largest_error, bool json) {
  static const char *const endings[] = {"h", "c", "weights"};
  json_t *files = json_array();
  for (size_t i = 0; i < (compiled->options.separate_weights ? 3U : 2U); i++) {
    char *path;
    if (asprintf(&path, "%s/%s.%s", compiled->folder, compiled->name, endings[i]) < 0) {
      json_decref(files);
      return cli_no_memory();
    }
    files = json_push(files, json_text(path));
    if (!json) {
      fputs("wrote ", stdout);
      print_text(path, stdout);
      putchar('\n');
    }
    free(path);
  }
  json_t *result = json_put(json_object(), "files", files);
  if (largest_error) result = json_put(result, "largest_error", json_real(*largest_error));
  if (json) return json_print(result);
  json_decref(result);
  if (largest_error) printf("it equals the engine: the largest error is %.2g\n", *largest_error);
  return NULL;
}

static TfoError *load_and_compile(const Invocation *invocation, Compiled *compiled) {
  TRY(read_options(invocation, &compiled->options));
  Model *model = &compiled->model;
  TRY(model_open(invocation, (ModelRequest){.inputs = invocation->values[INPUT]}, model));
  compiled->options.signature = model->signature->key;
  TRY(tfo_model_compile(model->loaded, compiled->folder, compiled->name, &compiled->options));
  double largest_error;
  bool checks = option_value(invocation, CHECK);
  if (checks) TRY(cli_prefix(check_compiled(compiled, &largest_error), "the check failed"));
  return report(compiled, checks ? &largest_error : NULL, invocation->json);
}

static TfoError *compile_model(const Invocation *invocation) {
  const char *name = option_value(invocation, NAME), *folder = option_value(invocation, OUTPUT_DIR);
  Compiled compiled = {{0}, folder ? folder : ".", name ? name : "net", TFO_COMPILE_DEFAULTS};
  TfoError *error = load_and_compile(invocation, &compiled);
  model_close(&compiled.model);
  shapes_free(compiled.options.shapes);
  return error;
}

const Command compile_command = {
    .name = "compile",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Write a model as C that needs only libc and libm",
    .details = MODEL_FORMS
    "\nWrites DIR/NAME.h, which describes the calls, and DIR/NAME.c. Build them with\n"
    "`cc -std=c11 -O2 main.c NAME.c -lm`. An open first size is the batch size of each run.",
    .options =
        {
            MODEL_OPTIONS,
            [INPUT] = NAMED_INPUT_OPTION,
            [NAME] = {"name", "NAME", "of the files and their functions; by default net", false},
            [OUTPUT_DIR] = {"output-dir", "DIR", "by default the current folder", false},
            [SHAPE] = {"shape", "KEY=SIZES",
                       "an input's sizes after the first, such as x=224,224,3", true},
            [BATCH] = {"batch", "SIZE", "fix the batch size", false},
            [HALF] = {"half", NULL, "store the weights as 16-bit floats", false},
            [SEPARATE_WEIGHTS] = {"separate-weights", NULL, "put the weights in DIR/NAME.weights",
                                  false},
            [CHECK] = {"check", NULL, "build the result with $CC, and compare it with the engine",
                       false},
        },
    .in_full = (const char *const[]){"output", "checkpoint", NULL},
    .run = compile_model,
};
