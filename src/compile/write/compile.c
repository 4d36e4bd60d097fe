/* From a signature to the written files: freeze, lower at sample sizes, fit, and spell out. */
#include <inttypes.h>
#include <tfops/compile.h>

#include "base/options.h"
#include "compile/write/files.h"
#include "compile/write/halves.h"
#include "compile/write/inputs.h"
#include "model/model.h"
#include "rewrite/freeze/freeze.h"

/* A byte takes up to four characters, and clang reads at most 2 GB of source. */
enum { MOST_EMBEDDED_MEGABYTES = 500 };

OPTIONS_READER(read_options, TfoCompileOptions, TFO_COMPILE_DEFAULTS, 6, OPTION(separate_weights));

static void release_freezer(void *freezer) { freezer_free(freezer); }
static void release_graph(void *graph) { flat_free(graph); }

/* A freezer of its own reads the variables as they are now, even those that another signature
 * writes. */
static TfoError *freeze_signature(Arena *arena, TfoModel *model, const TfoSignature *signature,
                                  FlatGraph **frozen) {
  TfoOutputs inputs = ports_outputs(arena, signature->inputs);
  TfoOutputs outputs = ports_outputs(arena, signature->outputs);
  if (!inputs.data || !outputs.data) return error_no_memory();
  Freezer *freezer;
  TRY(freezer_new(model->scope, model->session, outputs, &freezer));
  if (!arena_defer(arena, release_freezer, freezer)) return error_no_memory();
  TRY(freeze(freezer, inputs, outputs, frozen));
  return arena_defer(arena, release_graph, *frozen) ? NULL : error_no_memory();
}

static TfoError *lower(Arena *arena, TfoModel *model, const TfoSignature *signature,
                       const TfoCompileOptions *options, Samples *samples) {
  TfoShape *shapes;
  TRY(inputs_shapes(arena, signature, options->shapes, &shapes));
  bool has_batch = false;
  for (size_t i = 0; i < signature->inputs.count; i++) has_batch |= shape_has_batch(shapes[i]);
  if (options->batch < 0 || options->batch > INT32_MAX)
    return error_invalid("the batch size %" PRId64 " is out of range", options->batch);
  if (!has_batch && options->batch > 1)
    return error_invalid("the batch size cannot be %" PRId64 ": no input's first size is open",
                         options->batch);
  FlatGraph *frozen;
  TRY(freeze_signature(arena, model, signature, &frozen));
  TRY(samples_lower(arena, frozen, shapes, has_batch ? options->batch : 1, samples));
  for (size_t i = 0; options->half_weights && i < samples->count; i++)
    TRY(halves_rewrite(arena, &samples->plans[i]));
  return NULL;
}

static TfoError *name_ports(Writing *writing) {
  const Fitted *fitted = writing->fitted;
  Name *names = arena_alloc(writing->arena, fitted->port_count, sizeof *names);
  if (!names) return error_no_memory();
  for (size_t i = 0; i < fitted->port_count; i++)
    names[i] = name_for_port(fitted->ports[i].key, i < fitted->input_count ? "input" : "output",
                             writing->name, names, i);
  writing->port_names = names;
  return NULL;
}

static TfoError *compile(Arena *arena, TfoModel *model, const char *folder, const char *name,
                         const TfoCompileOptions *options) {
  const TfoSignature *whole;
  TRY(tfo_model_signature(model, options->signature, &whole));
  TfoSignature *signature = arena_copy(arena, whole, 1, sizeof *whole);
  if (!signature) return error_no_memory();
  TRY(inputs_without_switches(arena, signature));
  if (!signature->outputs.count) return error_invalid("'%s' has no outputs", signature->key);
  Samples samples;
  TRY(lower(arena, model, signature, options, &samples));
  Weights weights;
  TRY(weights_gather(arena, samples.plans, options->half_weights, &weights));
  if (!options->separate_weights && weights.block.size / 1000000 >= MOST_EMBEDDED_MEGABYTES)
    return error_invalid(
        "the weights take %zu MB, and a C file holds under %d: use --separate-weights",
        weights.block.size / 1000000, MOST_EMBEDDED_MEGABYTES);
  Fitted fitted;
  TRY(fitted_make(arena, signature, &samples, &weights, &fitted));
  Writing writing = {.arena = arena,
                     .name = name,
                     .signature = signature->key,
                     .fitted = &fitted,
                     .weights = weights.block,
                     .has_separate_weights = options->separate_weights};
  TRY(name_ports(&writing));
  return files_write(&writing, folder);
}

TfoError *tfo_model_compile(TfoModel *model, const char *folder, const char *name,
                            const TfoCompileOptions *given) {
  TfoCompileOptions options;
  TRY(read_options(given, &options));
  TRY(name_check_prefix(name));
  if (!model) return error_invalid("the model is NULL");
  if (!tfo_model_session(model))
    return error_new(TFO_FAILED_PRECONDITION, "to compile a model, load it without `frozen`");
  if (!folder || !*folder) return error_invalid("the folder is %s", folder ? "empty" : "NULL");
  Arena arena = {0};
  TfoError *error = compile(&arena, model, folder, name, &options);
  arena_free(&arena);
  return error;
}
