#include "system.h"

#include <stdlib.h>
#include <string.h>

/* An update of all tables, ready to be applied. */
typedef struct Step {
  float **copies; /* of the gradients, if it is deferred */
  struct {
    Update update;
    float rate;
  } tables[];
} Step;

static void step_free(const Config *config, Step *step) {
  if (!step) return;
  for (size_t i = 0; i < config->table_count; i++) update_free(&step->tables[i].update);
  for (size_t i = 0; step->copies && i < config->output_count; i++) free(step->copies[i]);
  free(step->copies);
  free(step);
}

static bool set_up(System *system, ProtobufCBinaryData bytes, int threads, Fault *fault) {
  Config *config = &system->config;
  if (!config_parse(config, bytes, fault)) return false;
  const char *isa = getenv("TFOPS_EMBEDDING_ISA");
  system->machine.path = path_find(isa && *isa ? isa : NULL);
  if (!system->machine.path)
    return fault_invalid(
        fault, "TFOPS_EMBEDDING_ISA is '%s': choose what this CPU has of avx512, avx2 and portable",
        isa);
  system->machine.pool = pool_new(threads);
  system->loading = calloc(config->table_count, sizeof *system->loading);
  system->bytes = (ProtobufCBinaryData){bytes.len, malloc(bytes.len)};
  if (!system->machine.pool || !system->loading || !system->bytes.data)
    return fault_no_memory(fault);
  memcpy(system->bytes.data, bytes.data, bytes.len);
  for (size_t i = 0; i < config->table_count; i++)
    if (!table_allocate(&config->tables[i].table, fault))
      return fault_prefix(fault, "table %zu '%s'", i, config->tables[i].name);
  return true;
}

System *system_new(ProtobufCBinaryData config, int threads, Fault *fault) {
  System *system = calloc(1, sizeof *system);
  if (!system) {
    (void)fault_no_memory(fault);
    return NULL;
  }
  atomic_init(&system->references, 1);
  queues_init(&system->queues);

  /* A stream of lookups must not keep an update out. */
  pthread_rwlockattr_t writers_first;
  pthread_rwlockattr_init(&writers_first);
  pthread_rwlockattr_setkind_np(&writers_first, PTHREAD_RWLOCK_PREFER_WRITER_NONRECURSIVE_NP);
  pthread_rwlock_init(&system->lock, &writers_first);
  pthread_rwlockattr_destroy(&writers_first);

  if (set_up(system, config, threads, fault)) return system;
  system_release(system);
  return NULL;
}

void system_release(System *system) {
  if (!system || atomic_fetch_sub(&system->references, 1) > 1) return;
  step_free(&system->config, system->deferred);
  for (size_t i = 0; system->loading && i < system->config.table_count; i++)
    free(system->loading[i].shards);
  free(system->loading);
  pool_free(system->machine.pool);
  queues_destroy(&system->queues);
  pthread_rwlock_destroy(&system->lock);
  config_free(&system->config);
  free(system->bytes.data);
  free(system);
}

/* Called with the lock. */
static bool check_table_loaded(const System *system, size_t table, Fault *fault) {
  return system->loading[table].complete ||
         fault_set(
             fault, FAULT_NOT_READY,
             "table %zu '%s' is not loaded: run its LoadTPUEmbedding op, for every shard, first",
             table, system->config.tables[table].name);
}

bool system_check_loaded(System *system, Fault *fault) {
  bool ok = true;
  pthread_rwlock_rdlock(&system->lock);
  for (size_t i = 0; ok && i < system->config.table_count; i++)
    ok = check_table_loaded(system, i, fault);
  pthread_rwlock_unlock(&system->lock);
  return ok;
}

/* Called with the write lock, if there is a step. Frees it. */
static void apply(System *system, Step *step) {
  for (size_t i = 0; step && i < system->config.table_count; i++)
    update_apply(&step->tables[i].update, system->machine, &system->config.tables[i].table,
                 step->tables[i].rate);
  step_free(&system->config, step);
}

static void apply_deferred(System *system) {
  if (!system->deferred) return;
  apply(system, system->deferred);
  system->deferred = NULL;
}

/* With pipelining, even a reader may have to apply an update. */
static void lock_to_read(System *system) {
  if (system->config.pipelined)
    pthread_rwlock_wrlock(&system->lock);
  else
    pthread_rwlock_rdlock(&system->lock);
}

void system_lookup(System *system, const Batch *batch, float *const *outputs) {
  lock_to_read(system);
  if (batch->mode != MODE_TRAINING) apply_deferred(system);
  for (const Bags *bags = batch->features; bags < batch->features + batch->count; bags++)
    compute_lookup(system->machine, &system->config.tables[bags->table].table, bags,
                   outputs[bags->placement.output]);
  apply_deferred(system);
  pthread_rwlock_unlock(&system->lock);
}

static bool copy_gradients(const Config *config, Step *step, const float *const *gradients) {
  step->copies = calloc(config->output_count, sizeof *step->copies);
  for (size_t i = 0; step->copies && i < config->output_count; i++) {
    const OutputConfig *output = &config->outputs[i];
    size_t size = output->rows * config->tables[output->table].table.width * sizeof(float);
    step->copies[i] = malloc(size);
    if (!step->copies[i]) return false;
    memcpy(step->copies[i], gradients[i], size);
  }
  return step->copies;
}

bool system_update(System *system, const Batch *batch, const float *const *gradients,
                   const float *rates, Fault *fault) {
  const Config *config = &system->config;
  bool defer = config->pipelined && batch->mode == MODE_TRAINING;
  Step *step = calloc(1, sizeof *step + config->table_count * sizeof *step->tables);
  bool ok = (step && (!defer || copy_gradients(config, step, gradients))) || fault_no_memory(fault);
  for (size_t i = 0; ok && i < config->table_count; i++) {
    step->tables[i].rate = rates[i];
    ok = update_prepare(&step->tables[i].update, system->machine, &config->tables[i].table,
                        (Source){batch->features, batch->count, i},
                        defer ? (const float *const *)step->copies : gradients, fault);
  }
  if (!ok) {
    step_free(config, step);
    return false;
  }
  pthread_rwlock_wrlock(&system->lock);
  apply_deferred(system);
  if (defer)
    system->deferred = step;
  else
    apply(system, step);
  pthread_rwlock_unlock(&system->lock);
  return true;
}

size_t system_shard_rows(const System *system, Shard shard) {
  size_t rows = system->config.tables[shard.table].table.rows;
  return rows / shard.count + (shard.index < rows % shard.count);
}

/* A shard is every count-th row, or else a stretch of rows. */
static void move_shard(System *system, Shard shard, float *const *planes, bool inward) {
  const Table *table = &system->config.tables[shard.table].table;
  size_t rows = system_shard_rows(system, shard);
  size_t longer = table->rows % shard.count;
  size_t first =
      table->rows / shard.count * shard.index + (shard.index < longer ? shard.index : longer);
  bool scattered = system->config.shards_by_modulo && shard.count > 1;
  size_t stretch = scattered ? 1 : rows;
  for (int plane = 0; plane < rule_plane_count(table->optimizer.rule); plane++) {
    for (size_t row = 0; row < rows; row += stretch) {
      float *inner = table->planes[plane] +
                     (scattered ? row * shard.count + shard.index : first) * table->width;
      float *outer = planes[plane] + row * table->width;
      memcpy(inward ? inner : outer, inward ? outer : inner,
             stretch * table->width * sizeof(float));
    }
  }
}

static bool note_shard(Loading *loading, Shard shard) {
  if (loading->complete) return true;
  if (loading->shard_count != shard.count) {
    bool *shards = calloc(shard.count, sizeof *shards);
    if (!shards) return false;
    free(loading->shards);
    loading->shards = shards;
    loading->shard_count = shard.count;
    loading->loaded = 0;
  }
  loading->loaded += !loading->shards[shard.index];
  loading->shards[shard.index] = true;
  loading->complete = loading->loaded == shard.count;
  return true;
}

bool system_load(System *system, Shard shard, float *const *planes, Fault *fault) {
  pthread_rwlock_wrlock(&system->lock);
  apply_deferred(system);
  bool ok = note_shard(&system->loading[shard.table], shard) || fault_no_memory(fault);
  if (ok) move_shard(system, shard, planes, true);
  pthread_rwlock_unlock(&system->lock);
  return ok;
}

bool system_retrieve(System *system, Shard shard, float *const *planes, Fault *fault) {
  lock_to_read(system);
  apply_deferred(system);
  bool ok = check_table_loaded(system, shard.table, fault);
  if (ok) move_shard(system, shard, planes, false);
  pthread_rwlock_unlock(&system->lock);
  return ok;
}
