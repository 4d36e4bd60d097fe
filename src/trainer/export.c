/* Exporting a model's outputs. */
#include <tfops/data_components.h>

#include "trainer/private.h"

static TfoError *list_inputs(Arena *arena, const TfoTrainer *trainer, const Instance *instance,
                             TfoPorts *inputs) {
  size_t count = instance->inputs.count;
  TfoOutput *values = arena_alloc(arena, instance->outputs.count, sizeof *values);
  bool *is_needed = arena_alloc(arena, count, sizeof *is_needed);
  TfoPort *ports = arena_alloc(arena, count, sizeof *ports);
  if (!values || !is_needed || !ports) return error_no_memory();
  for (size_t i = 0; i < instance->outputs.count; i++) values[i] = instance->outputs.data[i].output;
  TRY(instance_needs(instance, (TfoOutputs){values, instance->outputs.count}, is_needed));
  TfoStrings names = tfo_data_names(trainer->reader->data);
  *inputs = (TfoPorts){ports, 0};
  for (size_t i = 0; i < count; i++) {
    if (!is_needed[i]) continue;
    const char *key = i < names.count ? names.data[i] : NULL;
    if (!key || !*key) key = scope_format(trainer->scope, "input_%zu", i);
    ports[inputs->count++] = (TfoPort){key, instance->inputs.data[i]};
  }
  return tfo_scope_take_error(trainer->scope);
}

static TfoError *export(Arena *arena, TfoTrainer *trainer, const char *path) {
  TRY(trainer_check(trainer));
  TfoSpecs trained = trainer->training->specs;
  TfoSpec *specs = arena_alloc(arena, trained.count, sizeof *specs);
  if (!specs) return error_no_memory();
  for (size_t i = 0; i < trained.count; i++)
    TRY(spec_open(arena, trained.data[i], trained.data[i], &specs[i]));
  Instance *instance;
  TRY(instance_for(trainer, (TfoSpecs){specs, trained.count}, &instance));
  if (!instance->outputs.count)
    return error_new(TFO_FAILED_PRECONDITION, "the model never calls tfo_trainer_output");
  TfoSignature signature = {"serving_default",
                            .outputs = {instance->outputs.data, instance->outputs.count}};
  TRY(list_inputs(arena, trainer, instance, &signature.inputs));
  return tfo_model_export(trainer->session, path, TFO_SIGNATURES(signature), NULL);
}

TfoError *tfo_trainer_export(TfoTrainer *trainer, const char *path) {
  Arena arena = {0};
  TfoError *error = export(&arena, trainer, path);
  arena_free(&arena);
  return error_prefix(error, "tfo_trainer_export");
}
