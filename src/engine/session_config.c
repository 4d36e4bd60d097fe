#include "engine/session_config.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "base/options.h"
#include "config.pb-c.h"
#include "engine/gpu_options.h"
#include "engine/threads.h"

enum { JIT_LEVEL_ON = 1, OPT_LEVEL_NONE = -1 };

void config_unique_name(char name[SESSION_NAME_SIZE]) {
  static _Atomic uint64_t serial;
  snprintf(name, SESSION_NAME_SIZE, "tfops-%d-%" PRIu64, (int)getpid(), ++serial);
}

static void (*release_listener)(const char *name);

void config_on_release(void (*listener)(const char *name)) { release_listener = listener; }

void config_release_name(const char *name) {
  if (release_listener) release_listener(name);
}

static TfoError *check_threads(const char *name, int count, int least) {
  if (count >= least && count <= TFO_MAX_THREADS) return NULL;
  return error_invalid("%s is %d, but must be from 0 to %d", name, count, TFO_MAX_THREADS);
}

static TfoError *check_raw_config(TfoBytes raw) {
  if (!raw.size) return NULL;
  Pb__Config *config =
      raw.data && raw.size <= MESSAGE_LIMIT ? pb__config__unpack(NULL, raw.size, raw.data) : NULL;
  if (!config) return error_invalid("config is not a serialized ConfigProto");
  TfoError *error = check_threads("config's intra_op_parallelism_threads",
                                  config->intra_op_parallelism_threads, 0);
  if (!error) /* here a negative count means the caller's thread */
    error = check_threads("config's inter_op_parallelism_threads",
                          config->inter_op_parallelism_threads, INT32_MIN);
  pb__config__free_unpacked(config, NULL);
  return error;
}

OPTIONS_READER(read_options, TfoSessionOptions, TFO_SESSION_DEFAULTS, 9, OPTION(config),
               OPTION(gpu_memory_fraction), OPTION(visible_gpus));

TfoError *config_check(const TfoSessionOptions *options) {
  TRY(check_threads("inter_op_threads", options->inter_op_threads, 0));
  TRY(check_threads("intra_op_threads", options->intra_op_threads, 0));
  TRY(timeout_check(options->timeout_ms));
  TRY(gpu_options_check(options));
  return check_raw_config(options->config);
}

TfoError *config_read(const TfoSessionOptions *given, TfoSessionOptions *options) {
  TRY(read_options(given, options));
  return config_check(options);
}

TfoError *config_keep_gpus(Arena *arena, TfoSessionOptions *options) {
  const char *visible = options->visible_gpus;
  if (!visible) return NULL;
  options->visible_gpus = arena_text(arena, visible, strlen(visible));
  return options->visible_gpus ? NULL : error_no_memory();
}

bool config_has_timeout(const TfoSessionOptions *options) {
  if (options->timeout_ms || !options->config.size) return options->timeout_ms != 0;
  Pb__Config *config = pb__config__unpack(NULL, options->config.size, options->config.data);
  bool has_timeout = !config || config->operation_timeout_in_ms > 0;
  pb__config__free_unpacked(config, NULL);
  return has_timeout;
}

TfoError *timeout_check(int64_t timeout_ms) {
  /* The engine counts in nanoseconds from the present. */
  const int64_t limit = INT64_C(1) << 40;
  if (timeout_ms >= 0 && timeout_ms <= limit) return NULL;
  return error_invalid("timeout_ms is %" PRId64 ", but must be from 0 to %" PRId64, timeout_ms,
                       limit);
}

static void hide_gpus(Pb__Config *config) {
  static Pb__Config__DeviceCount none = {
      .base = PROTOBUF_C_MESSAGE_INIT(&pb__config__device_count__descriptor), .key = "GPU"};
  static Pb__Config__DeviceCount *counts[] = {&none};
  config->device_count = counts;
  config->n_device_count = COUNT_OF(counts);
}

TfoError *config_serialize(const TfoSessionOptions *options, ConfigExtras extras, TfoBytes *bytes) {
  Pb__Config config = PB__CONFIG__INIT;
  Pb__Config__Gpu gpu = PB__CONFIG__GPU__INIT;
  Pb__Config__Graph graph = PB__CONFIG__GRAPH__INIT;
  Pb__Config__Optimizer optimizer = PB__CONFIG__OPTIMIZER__INIT;
  Pb__Config__Experimental experimental = PB__CONFIG__EXPERIMENTAL__INIT;
  Pb__Config__Metadata metadata = PB__CONFIG__METADATA__INIT;

  /* Only what is set is written, so that the rest of the user's own config stands. */
#define SET(message, field, value) (message).has_##field = ((message).field = (value)) != 0
  SET(config, intra_op_parallelism_threads, options->intra_op_threads);
  SET(config, inter_op_parallelism_threads, options->inter_op_threads);
  /* The shared pool has the size that the first session gave it. */
  SET(config, use_per_session_threads, options->inter_op_threads > 0);
  SET(config, allow_soft_placement, options->soft_placement);
  SET(config, operation_timeout_in_ms, options->timeout_ms);
  SET(gpu, allow_growth, options->gpu_memory_growth);
  SET(gpu, per_process_gpu_memory_fraction, options->gpu_memory_fraction);
  SET(optimizer, global_jit_level, options->xla ? JIT_LEVEL_ON : 0);
  SET(optimizer, cpu_global_jit, options->xla);
  /* The last folding of constants would wait for a graph's thread, which a fork does not copy. */
  SET(optimizer, opt_level, threads_were_lost() ? OPT_LEVEL_NONE : 0);
  SET(graph, place_pruned_graph, extras.place_pruned);
#undef SET
  metadata.name = (char *)extras.name;
  experimental.session_metadata = extras.name ? &metadata : NULL;
  experimental.executor_type = (char *)extras.executor;
  graph.optimizer_options = &optimizer;
  const char *visible = options->visible_gpus;
  if (visible && *visible) gpu.visible_device_list = (char *)visible;
  if (visible && !*visible) hide_gpus(&config);
  config.gpu_options = &gpu;
  if (visible || gpu.has_per_process_gpu_memory_fraction || gpu.has_allow_growth)
    config.pluggable_device_options = &gpu; /* what a plug-in's GPUs go by */
  config.graph_options = &graph;
  config.experimental = &experimental;
  return message_append(options->config, &config.base, bytes);
}

TfoError *config_without_gpus(TfoBytes *bytes) {
  Pb__Config config = PB__CONFIG__INIT;
  hide_gpus(&config);
  return message_append((TfoBytes){NULL, 0}, &config.base, bytes);
}
