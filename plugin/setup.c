/* Kernels that set the tables up, and those that a graph from tpu.rewrite needs around them. */
#include <inttypes.h>

#include "kernel.h"

static bool configure_from(Call *call, ProtobufCBinaryData config) {
  System *system = system_new(config, owner_threads(call->owner), call->fault);
  if (system) owner_replace_system(call->owner, system, call->context);
  return system;
}

static bool configure(Call *call) { return configure_from(call, call_attr(call, "config")->s); }

static bool give_empty_string(Call *call) {
  void *text = NULL;
  return call_output(call, 0, TF_STRING, NULL, 0, &text);
}

/* Older graphs configure the embedding here. */
static bool configure_system(Call *call) {
  ProtobufCBinaryData config = call_attr(call, "embedding_config")->s;
  if (!config.len) config = call_attr(call, "tpu_embedding_config")->s;
  return (!config.len || configure_from(call, config)) && give_empty_string(call);
}

static bool shut_down(Call *call) {
  owner_replace_system(call->owner, NULL, call->context);
  return true;
}

static bool is_initialized(Call *call) {
  void *answer = NULL;
  if (!call_output(call, 0, TF_BOOL, NULL, 0, &answer)) return false;
  System *system = owner_system(call->owner);
  *(bool *)answer = system && call_config_fits(call, system);
  system_release(system);
  return true;
}

/* The graph holds the ops of one replica, so running it once would silently drop the others. */
static bool check_one_core(Call *call) {
  static const char *const counts[] = {"num_replicas", "num_cores_per_replica", "N"};
  for (size_t i = 0; i < sizeof counts / sizeof counts[0]; i++) {
    int64_t count = call_attr(call, counts[i])->i;
    if (count > 1)
      return fault_set(call->fault, FAULT_UNIMPLEMENTED,
                       "%s is %" PRId64 ", but the CPU runs graphs for one core", counts[i], count);
  }
  return true;
}

static bool pass_last_input(Call *call) {
  if (!check_one_core(call)) return false;
  TF_SetOutput(call->context, 0, call->inputs[call->input_count - 1], call->status);
  return call_check_status(call);
}

const KernelRow setup_kernels[] = {
    {"ConfigureTPUEmbedding", configure, NEEDS_OWNER, 0},
    {"IsTPUEmbeddingInitialized", is_initialized, NEEDS_OWNER, 0},
    {"ConfigureDistributedTPU", configure_system, NEEDS_OWNER, 0},
    {"ShutdownDistributedTPU", shut_down, NEEDS_OWNER, 0},
    {"TPUReplicateMetadata", check_one_core, NEEDS_NOTHING, 0},
    {"TPUCompilationResult", give_empty_string, NEEDS_NOTHING, 0},
    {"TPUReplicatedInput", pass_last_input, NEEDS_NOTHING, 0},
    {"TPUReplicatedOutput", pass_last_input, NEEDS_NOTHING, 0},
    {"TPUEmbeddingActivations", pass_last_input, NEEDS_NOTHING, 0},
    {0},
};
