/* The kernels, threads and packed weights of a frozen model, and lowering with them. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "config.pb-c.h"
#include "engine/threads.h"
#include "model/frozen/runner.h"

static TfoError *choose_kernels(const KernelSet **kernels) {
  /* From the best down. Neither of NEON and AVX2 is below the other. */
  static const struct {
    const char *name;
    int rank;
  } sets[] = {{"avx512", 2}, {"avx2", 1}, {"neon", 1}, {"portable", 0}};
  const char *cap = getenv("TFOPS_INSTRUCTIONS");
  size_t named = 0;
  while (cap && *cap && named < COUNT_OF(sets) && strcmp(sets[named].name, cap) != 0) named++;
  if (named == COUNT_OF(sets))
    return error_invalid("TFOPS_INSTRUCTIONS is '%s', but must be avx512, avx2, neon or portable",
                         cap);
  for (size_t i = 0; !*kernels && i < COUNT_OF(sets); i++)
    if (i == named || sets[i].rank < sets[named].rank) *kernels = kernel_set_find(sets[i].name);
  return NULL;
}

static void share_work(void *pool, void (*task)(void *job, int part), void *job, int parts) {
  pool_run(pool, task, job, parts);
}

TfoError *machine_open(Machine *machine, const TfoSessionOptions *options) {
  *machine = (Machine){.timeout_ms = options->timeout_ms};
  pthread_mutex_init(&machine->lowering, NULL);
  TRY(choose_kernels(&machine->kernels));
  Pb__Config *config = pb__config__unpack(NULL, options->config.size, options->config.data);
  if (!config) return error_no_memory();
  int threads = options->intra_op_threads;
  if (!threads) threads = config->intra_op_parallelism_threads;
  if (!threads) threads = threads_from_environment();
  if (!machine->timeout_ms && config->operation_timeout_in_ms > 0)
    machine->timeout_ms = config->operation_timeout_in_ms;
  pb__config__free_unpacked(config, NULL);
  machine->pool = pool_new(threads);
  machine->weights = weight_store_new();
  if (!machine->pool || !machine->weights) return error_no_memory();
  machine->threads = (Threads){share_work, machine->pool, pool_threads(machine->pool)};
  return NULL;
}

void machine_close(Machine *machine) {
  pool_free(machine->pool);
  if (machine->weights) weight_store_free(machine->weights);
  pthread_mutex_destroy(&machine->lowering);
}

/* A large constant is left to the steps, unless there are none for it. */
static TfoError *compute_what_has_no_step(FlatGraph *graph) {
  for (size_t at = 0; at < graph->node_count; at++) {
    FlatNode *node = graph->nodes[at];
    if (!node->output_count || node->outputs->known) continue;
    if (node->outputs->is_computable && plan_obstacle(node))
      TRY(flat_compute(graph, node->outputs));
    for (int i = 0; i < node->input_count; i++)
      if (plan_needs_value(node, i)) TRY(flat_compute(graph, node->inputs[i]));
  }
  return NULL;
}

TfoError *region_lower(Machine *machine, const PlanRegion *region, const TfoShape *shapes,
                       const TfoTensor *const *values, Plan **plan) {
  *plan = NULL;
  FlatGraph *graph;
  TRY(flat_specialize_with(&region->graph, shapes, values, &graph));
  TfoError *error = compute_what_has_no_step(graph);
  if (!error) {
    pthread_mutex_lock(&machine->lowering);
    error = plan_lower(graph, machine->weights, plan);
    pthread_mutex_unlock(&machine->lowering);
  }
  flat_free(graph);
  return error;
}
