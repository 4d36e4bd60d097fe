/* tfops compile: writes a signature of a SavedModel as C. */
#include "compile.h"

#include <stdlib.h>

#include "sizes.h"

enum { NAME, OUTPUT_DIR, SIGNATURE, SHAPE, BATCH, HALF, SEPARATE_WEIGHTS, CHECK, TAG, LIBRARY };

static TfoError *read_options(const Invocation *invocation, TfoCompileOptions *options) {
  options->signature = option_value(invocation, SIGNATURE);
  options->half_weights = option_value(invocation, HALF);
  options->separate_weights = option_value(invocation, SEPARATE_WEIGHTS);
  const char *batch = option_value(invocation, BATCH), *rest = batch;
  if (batch && (!size_read(&rest, &options->batch) || *rest))
    return cli_error(TFO_INVALID_ARGUMENT, "--batch takes a number of at least 1, not '%s'", batch);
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
  TRY(cli_load_libraries(invocation->values[LIBRARY]));
  TfoSessionOptions session = TFO_SESSION_DEFAULTS;
  session.soft_placement = true;
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.tags = invocation->values[TAG];
  options.session = &session;
  TRY(tfo_model_load(invocation->operands.data[0], &options, &compiled->model));
  TRY(tfo_model_compile(compiled->model, compiled->folder, compiled->name, &compiled->options));
  double largest_error;
  bool checks = option_value(invocation, CHECK);
  if (checks) TRY(cli_prefix(check_compiled(compiled, &largest_error), "the check failed"));
  return report(compiled, checks ? &largest_error : NULL, invocation->json);
}

static TfoError *compile_model(const Invocation *invocation) {
  const char *name = option_value(invocation, NAME), *folder = option_value(invocation, OUTPUT_DIR);
  Compiled compiled = {NULL, folder ? folder : ".", name ? name : "net", TFO_COMPILE_DEFAULTS};
  TfoError *error = load_and_compile(invocation, &compiled);
  tfo_model_free(compiled.model);
  shapes_free(compiled.options.shapes);
  return error;
}

const Command compile_command = {
    .name = "compile",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Write a SavedModel as C that needs only libc and libm",
    .details =
        "Writes DIR/NAME.h, which describes the calls, and DIR/NAME.c. Build them with\n"
        "`cc -std=c11 -O2 main.c NAME.c -lm`. An open first size is the batch size of each run.",
    .options =
        {
            [NAME] = {"name", "NAME", "of the files and their functions; by default net", false},
            [OUTPUT_DIR] = {"output-dir", "DIR", "by default the current folder", false},
            [SIGNATURE] = {"signature", "KEY", "by default serving_default, or the only one",
                           false},
            [SHAPE] = {"shape", "KEY=SIZES",
                       "an input's sizes after the first, such as x=224,224,3", true},
            [BATCH] = {"batch", "SIZE", "fix the batch size", false},
            [HALF] = {"half", NULL, "store the weights as 16-bit floats", false},
            [SEPARATE_WEIGHTS] = {"separate-weights", NULL, "put the weights in DIR/NAME.weights",
                                  false},
            [CHECK] = {"check", NULL, "build the result with $CC, and compare it with the engine",
                       false},
            [TAG] = {"tag", "TAG", "a tag of the graph to load; repeat for each", true},
            [LIBRARY] = {"library", "FILE", "load custom ops first; may be repeated", true},
        },
    .run = compile_model,
};
