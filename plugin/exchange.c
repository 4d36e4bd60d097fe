/* The kernels that give the model its activations and take their gradients. */
#include <math.h>
#include <stdlib.h>

#include "kernel.h"
#include "tfops_embedding.h"

static bool allocate_activations(Call *call, float **outputs) {
  const Config *config = &call->system->config;
  for (size_t i = 0; i < config->output_count; i++) {
    int64_t dims[MAX_INPUT_RANK + 1];
    int rank = config_output_dims(config, i, dims);
    void *data = NULL;
    if (!call_output(call, (int)i, TF_FLOAT, dims, rank, &data)) return false;
    outputs[i] = data;
  }
  return true;
}

static bool look_up(Call *call, const Batch *batch) {
  float **outputs = calloc(call->system->config.output_count, sizeof *outputs);
  bool ok = outputs ? allocate_activations(call, outputs) : fault_no_memory(call->fault);
  if (ok) system_lookup(call->system, batch, outputs);
  free(outputs);
  return ok;
}

static bool receive(Call *call) {
  System *system = call->system;
  size_t count = TF_NumOutputs(call->context);
  if (count != system->config.output_count)
    return fault_invalid(call->fault, "num_outputs is %zu, but the config gives %zu", count,
                         system->config.output_count);

  /* A Recv that fails uses up its batch all the same, or each later one would get an old batch. */
  if (!system_check_loaded(system, call->fault)) {
    Fault ignored;
    batch_free(queues_take_for_recv(&system->queues, call->ticket, false, &ignored));
    return false;
  }
  Batch *batch = queues_take_for_recv(&system->queues, call->ticket, true, call->fault);
  bool ok = batch && look_up(call, batch);
  if (ok && batch->mode == MODE_TRAINING) {
    batch->ticket = call->ticket;
    return queues_put_for_send(&system->queues, batch, call->fault);
  }
  batch_free(batch);
  return ok;
}

static bool check_gradients(Call *call, size_t count) {
  const Config *config = &call->system->config;
  if (count != config->output_count)
    return fault_invalid(call->fault, "it has %zu gradients for %zu activations", count,
                         config->output_count);
  for (size_t i = 0; i < count; i++) {
    int64_t dims[MAX_INPUT_RANK + 1];
    int rank = config_output_dims(config, i, dims);
    if (!call_check_shape(call, call->inputs[i], dims, rank, "gradient", i)) return false;
  }
  return true;
}

/* Leaves out the empty bags for which a gradient has no rows. */
static bool fit_batch(Call *call, size_t count, Batch *batch) {
  if (!batch->is_free_form) return check_gradients(call, count);
  if (count != batch->count)
    return fault_invalid(call->fault, "it has %zu gradients for %zu features", count, batch->count);
  for (size_t i = 0; i < count; i++) {
    Bags *bags = &batch->features[i];
    const TF_Tensor *gradient = call->inputs[i];
    size_t width = call->system->config.tables[bags->table].table.width;
    size_t rows = TF_TensorElementCount(gradient) / width;
    int rank = TF_NumDims(gradient);
    if (rank < 2 || TF_Dim(gradient, rank - 1) != (int64_t)width ||
        (rows < bags->count && bags->starts[rows] != bags_id_count(bags)))
      return fault_invalid(call->fault, "gradient %zu lacks a row of %zu for each example", i,
                           width);
    if (rows < bags->count) bags->count = rows;
  }
  return true;
}

static bool check_rate(const Optimizer *optimizer, float rate, Fault *fault) {
  if (!isfinite(rate)) return fault_invalid(fault, "the learning rate is %g", rate);
  if (optimizer->rule == RULE_FTRL && (rate < 0 || (rate == 0 && !optimizer->linear_times_rate)))
    return fault_invalid(fault, "FTRL needs a learning rate above 0, not %g", rate);
  return true;
}

static bool read_rates(Call *call, size_t first, float *rates) {
  const Config *config = &call->system->config;
  TF_Tensor *const *given = call->inputs + first;
  size_t count = call->input_count - first;
  if (count != config->rate_count)
    return fault_invalid(call->fault,
                         "it has %zu learning rates, but the config's tags call for %zu", count,
                         config->rate_count);
  for (size_t i = 0; i < count; i++)
    if (!call_check_shape(call, given[i], NULL, 0, "learning rate", i)) return false;
  for (size_t i = 0; i < config->table_count; i++) {
    const TableConfig *table = &config->tables[i];
    rates[i] =
        table->tag == NO_TAG ? table->rate : *(const float *)TF_TensorData(given[table->tag]);
    if (!check_rate(&table->table.optimizer, rates[i], call->fault))
      return fault_prefix(call->fault, "table %zu '%s'", i, table->name);
  }
  return true;
}

static bool send(Call *call) {
  System *system = call->system;
  size_t count = call_attr(call, "N")->i;
  bool is_free_form = call_attr(call, EMBEDDING_EXAMPLES_ATTR)->i;
  const float **gradients = calloc(count, sizeof *gradients);
  float *rates = calloc(system->config.table_count, sizeof *rates);
  bool ok = ((gradients && rates) || fault_no_memory(call->fault)) &&
            (is_free_form || check_gradients(call, count)) && read_rates(call, count, rates) &&
            system_check_loaded(system, call->fault);

  /* An earlier run may have received a batch and failed, or sent nothing. Only a pipelined program
   * has reason to send the gradients of an earlier run. */
  bool same_step_first = !system->config.pipelined;
  Batch *batch =
      ok ? queues_take_for_send(&system->queues, call->ticket, same_step_first, call->fault) : NULL;
  if (!ok) queues_abandon_send(&system->queues, call->ticket);
  for (size_t i = 0; batch && i < count; i++) gradients[i] = TF_TensorData(call->inputs[i]);
  ok = batch && fit_batch(call, count, batch) &&
       system_update(system, batch, gradients, rates, call->fault);
  batch_free(batch);
  free(rates);
  free(gradients);
  return ok;
}

const KernelRow exchange_kernels[] = {
    {"RecvTPUEmbeddingActivations", receive, NEEDS_SYSTEM, 0},
    {"SendTPUEmbeddingGradients", send, NEEDS_SYSTEM, 0},
    {0},
};
