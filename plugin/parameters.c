/* The Load and Retrieve kernels. Their variant is the Rule whose slots they move. */
#include <inttypes.h>

#include "kernel.h"

enum { UNIMPLEMENTED_RULE = -1, MAX_SHARDS = 1 << 16 };

static bool find_table(Call *call, size_t *table) {
  const Config *config = &call->system->config;
  ProtobufCBinaryData name = call_attr(call, "table_name")->s;
  int64_t id = call_attr(call, "table_id")->i;
  if (name.len && id >= 0)
    return fault_invalid(call->fault, "table_id and table_name are both set");
  for (*table = 0; *table < config->table_count; ++*table)
    if (name.len ? text_is(name, config->tables[*table].name) : id == (int64_t)*table) return true;
  if (name.len)
    return fault_invalid(call->fault, "no table is named '%.*s'", (int)name.len, name.data);
  return fault_invalid(call->fault, "table_id %" PRId64 " is not in [0, %zu)", id,
                       config->table_count);
}

static const char *load_op_for(Rule rule) {
  const KernelRow *row = parameter_kernels;
  while (row->variant != (int)rule) row++;
  return row->type;
}

/* Finds the part of a table that the op moves, and the shape of each of its planes. */
static bool find_shard(Call *call, Shard *shard, int64_t dims[2]) {
  if (call->row->variant == UNIMPLEMENTED_RULE)
    return fault_unimplemented(call->fault, call->row->type);
  if (!find_table(call, &shard->table)) return false;
  const TableConfig *table = &call->system->config.tables[shard->table];
  if ((int)table->table.optimizer.rule != call->row->variant)
    return fault_invalid(call->fault, "table %zu '%s' has another optimizer, that of %s",
                         shard->table, table->name, load_op_for(table->table.optimizer.rule));
  int64_t count = call_attr(call, "num_shards")->i;
  int64_t index = call_attr(call, "shard_id")->i;
  if (count < 1 || count > MAX_SHARDS)
    return fault_invalid(call->fault, "num_shards %" PRId64 " is not in [1, %d]", count,
                         MAX_SHARDS);
  if (index < 0 || index >= count)
    return fault_invalid(call->fault, "shard_id %" PRId64 " is not in [0, %" PRId64 ")", index,
                         count);
  shard->index = index;
  shard->count = count;
  dims[0] = (int64_t)system_shard_rows(call->system, *shard);
  dims[1] = (int64_t)table->table.width;
  return true;
}

static bool load(Call *call) {
  Shard shard;
  int64_t dims[2];
  float *planes[TABLE_MAX_PLANES];
  if (!find_shard(call, &shard, dims)) return false;
  for (size_t i = 0; i < call->input_count; i++) {
    if (!call_check_shape(call, call->inputs[i], dims, 2, "input", i))
      return fault_prefix(call->fault, "table %zu '%s'", shard.table,
                          call->system->config.tables[shard.table].name);
    planes[i] = TF_TensorData(call->inputs[i]);
  }
  return system_load(call->system, shard, planes, call->fault);
}

static bool retrieve(Call *call) {
  Shard shard;
  int64_t dims[2];
  float *planes[TABLE_MAX_PLANES];
  if (!find_shard(call, &shard, dims)) return false;
  for (int i = 0; i < TF_NumOutputs(call->context); i++) {
    void *data = NULL;
    if (!call_output(call, i, TF_FLOAT, dims, 2, &data)) return false;
    planes[i] = data;
  }
  return system_retrieve(call->system, shard, planes, call->fault);
}

/* clang-format off */
#define LOAD_AND_RETRIEVE(name, rule) \
  {"LoadTPUEmbedding" name "Parameters", load, NEEDS_SYSTEM, rule}, \
  {"RetrieveTPUEmbedding" name "Parameters", retrieve, NEEDS_SYSTEM, rule}
/* clang-format on */

const KernelRow parameter_kernels[] = {
    LOAD_AND_RETRIEVE("StochasticGradientDescent", RULE_SGD),
    LOAD_AND_RETRIEVE("Momentum", RULE_MOMENTUM),
    LOAD_AND_RETRIEVE("Adagrad", RULE_ADAGRAD),
    LOAD_AND_RETRIEVE("AdagradMomentum", RULE_ADAGRAD_MOMENTUM),
    LOAD_AND_RETRIEVE("ProximalAdagrad", RULE_PROXIMAL_ADAGRAD),
    LOAD_AND_RETRIEVE("Adadelta", RULE_ADADELTA),
    LOAD_AND_RETRIEVE("RMSProp", RULE_RMSPROP),
    LOAD_AND_RETRIEVE("CenteredRMSProp", RULE_CENTERED_RMSPROP),
    LOAD_AND_RETRIEVE("ADAM", RULE_ADAM),
    LOAD_AND_RETRIEVE("FTRL", RULE_FTRL),

    /* An op without a kernel would fail every run of its graph, and not say why. */
    LOAD_AND_RETRIEVE("FrequencyEstimator", UNIMPLEMENTED_RULE),
    LOAD_AND_RETRIEVE("MDLAdagradLight", UNIMPLEMENTED_RULE),
    LOAD_AND_RETRIEVE("ProximalYogi", UNIMPLEMENTED_RULE),
    {0},
};
