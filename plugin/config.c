#include "config.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "math/bags.h"
#include "tfops_embedding.h"

bool check_fields_known(const ProtobufCMessage *message, const char *what, Fault *fault) {
  return !message->n_unknown_fields ||
         fault_set(fault, FAULT_UNIMPLEMENTED, "field %u of %s is not implemented on the CPU",
                   message->unknown_fields[0].tag, what);
}

static bool parse_settings(Config *config, Fault *fault) {
  const Pb__EmbeddingConfig *message = config->message;
  const Pb__EmbeddingConfig__Spmd *spmd = message->spmd_sharding;
  if (!check_fields_known(&message->base, "TPUEmbeddingConfiguration", fault)) return false;
  if (message->num_hosts < 0 || message->num_hosts > 1 || message->num_tensor_cores < 0 ||
      message->num_tensor_cores > 1)
    return fault_set(
        fault, FAULT_UNIMPLEMENTED,
        "num_tensor_cores is %d and num_hosts is %d, but the CPU runs graphs for one core",
        message->num_tensor_cores, message->num_hosts);
  if (spmd && spmd->enabled && spmd->num_cores_per_replica > 1)
    return fault_unimplemented(fault, "spmd_sharding");
  if (*message->profile_data_directory) return fault_unimplemented(fault, "profile_data_directory");
  if (message->mode < MODE_UNSPECIFIED || message->mode > MODE_BACKWARD)
    return fault_invalid(fault, "mode %d is unknown", message->mode);
  if (message->sharding_strategy < 0 || message->sharding_strategy > 1)
    return fault_invalid(fault, "sharding_strategy %d is unknown", message->sharding_strategy);
  if (!message->n_table_descriptor) return fault_invalid(fault, "it has no tables");

  config->mode = (Mode)message->mode;
  config->by_feature = message->n_feature_descriptor > 0;
  config->pipelined = message->pipeline_execution_with_tensor_core;
  config->shards_by_modulo = message->sharding_strategy == 1;
  return true;
}

static bool fits(size_t rows, size_t width) {
  return rows * width <= TABLE_MAX_BYTES / sizeof(float);
}

static bool parse_table(Config *config, size_t index, Fault *fault) {
  const Pb__EmbeddingConfig__Table *message = config->message->table_descriptor[index];
  TableConfig *table = &config->tables[index];
  table->name = message->name;
  if (!check_fields_known(&message->base, "TableDescriptor", fault)) return false;
  for (size_t other = 0; other < index; other++)
    if (*table->name && strcmp(table->name, config->tables[other].name) == 0)
      return fault_invalid(fault, "table %zu has the same name", other);
  if (message->vocabulary_size < 1 || message->vocabulary_size > TABLE_MAX_ROWS)
    return fault_invalid(fault, "vocabulary_size %" PRId64 " is not in [1, %d]",
                         message->vocabulary_size, TABLE_MAX_ROWS);
  if (message->dimension < 1)
    return fault_invalid(fault, "dimension %d is below 1", message->dimension);
  table->table.rows = message->vocabulary_size;
  table->table.width = message->dimension;
  if (!fits(table->table.rows, table->table.width))
    return fault_invalid(fault, "it is larger than 1 TiB");
  if (!config->by_feature && message->num_features < 1)
    return fault_invalid(fault, "num_features %d is below 1", message->num_features);
  table->features = config->by_feature ? 0 : message->num_features;

  if (!optimizer_parse(table, message->optimization_parameters, fault)) return false;
  if (!table->trainable && config->mode >= MODE_TRAINING)
    return fault_invalid(fault, "training needs an optimizer and a learning_rate");
  if (table->tag >= 0 && (size_t)table->tag >= config->rate_count)
    config->rate_count = (size_t)table->tag + 1;
  return true;
}

static bool parse_feature(Config *config, size_t index, Fault *fault) {
  const Pb__EmbeddingConfig__Feature *message = config->message->feature_descriptor[index];
  OutputConfig *output = &config->outputs[index];
  if (!check_fields_known(&message->base, "FeatureDescriptor", fault)) return false;
  if (message->table_id < 0 || (size_t)message->table_id >= config->table_count)
    return fault_invalid(fault, "table_id %d is not in [0, %zu)", message->table_id,
                         config->table_count);
  if (message->n_input_shape < 1 || message->n_input_shape > MAX_INPUT_RANK)
    return fault_invalid(fault, "the rank of input_shape is not in [1, %d]", MAX_INPUT_RANK);
  *output = (OutputConfig){
      .name = message->name, .table = message->table_id, .rows = 1, .rank = message->n_input_shape};
  for (size_t axis = 0; axis < output->rank; axis++) {
    int32_t size = output->shape[axis] = message->input_shape[axis];
    if (size < 1) return fault_invalid(fault, "input_shape has the size %d", size);
    if (output->rows <= BATCH_LIMIT) output->rows *= size;
  }
  return true;
}

static bool parse_outputs(Config *config, Fault *fault) {
  int32_t batch = config->message->batch_size_per_tensor_core;
  if (!config->by_feature && batch < 1)
    return fault_invalid(fault, "batch_size_per_tensor_core %d is below 1", batch);
  size_t total = 0;
  for (size_t i = 0; i < config->output_count; i++) {
    OutputConfig *output = &config->outputs[i];
    if (!config->by_feature) {
      size_t rows = batch * config->tables[i].features;
      *output = (OutputConfig){"", i, rows, 1, {(int32_t)rows}};
    } else if (!parse_feature(config, i, fault)) {
      return fault_prefix(fault, "feature %zu", i);
    }
    total += output->rows;
    if (total > BATCH_LIMIT || !fits(output->rows, config->tables[output->table].table.width))
      return fault_invalid(fault, "a batch has more than %d rows, or 1 TiB", BATCH_LIMIT);
  }
  return true;
}

static bool parse(Config *config, ProtobufCBinaryData bytes, Fault *fault) {
  Pb__EmbeddingConfig *message = pb__embedding_config__unpack(NULL, bytes.len, bytes.data);
  config->message = message;
  if (!message) return fault_invalid(fault, "it is no TPUEmbeddingConfiguration message");
  if (!parse_settings(config, fault)) return false;
  size_t outputs = config->by_feature ? message->n_feature_descriptor : message->n_table_descriptor;
  config->tables = calloc(message->n_table_descriptor, sizeof *config->tables);
  config->outputs = calloc(outputs, sizeof *config->outputs);
  if (!config->tables || !config->outputs) return fault_no_memory(fault);
  config->table_count = message->n_table_descriptor;
  config->output_count = outputs;
  for (size_t i = 0; i < config->table_count; i++)
    if (!parse_table(config, i, fault))
      return fault_prefix(fault, "table %zu '%s'", i, config->tables[i].name);
  return parse_outputs(config, fault);
}

bool config_parse(Config *config, ProtobufCBinaryData bytes, Fault *fault) {
  return parse(config, bytes, fault) || fault_prefix(fault, "embedding config");
}

void config_free(Config *config) {
  for (size_t i = 0; i < config->table_count; i++) table_free(&config->tables[i].table);
  free(config->tables);
  free(config->outputs);
  pb__embedding_config__free_unpacked(config->message, NULL);
}

bool tfops_embedding_check(const void *config, size_t size, char reason[EMBEDDING_REASON_SIZE]) {
  Config parsed = {0};
  Fault fault;
  bool ok = parse(&parsed, (ProtobufCBinaryData){size, (uint8_t *)config}, &fault);
  if (!ok) snprintf(reason, EMBEDDING_REASON_SIZE, "%s", fault.text);
  config_free(&parsed);
  return ok;
}

bool config_same_layout(const Config *a, const Config *b) {
  if (a->table_count != b->table_count || a->output_count != b->output_count) return false;
  for (size_t i = 0; i < a->table_count; i++) {
    const Table *x = &a->tables[i].table;
    const Table *y = &b->tables[i].table;
    if (x->rows != y->rows || x->width != y->width) return false;
  }
  for (size_t i = 0; i < a->output_count; i++) {
    const OutputConfig *x = &a->outputs[i];
    const OutputConfig *y = &b->outputs[i];
    if (x->table != y->table || memcmp(x->shape, y->shape, sizeof x->shape) != 0) return false;
  }
  return true;
}

int config_output_dims(const Config *config, size_t output, int64_t dims[MAX_INPUT_RANK + 1]) {
  const OutputConfig *found = &config->outputs[output];
  for (size_t axis = 0; axis < found->rank; axis++) dims[axis] = found->shape[axis];
  dims[found->rank] = (int64_t)config->tables[found->table].table.width;
  return (int)found->rank + 1;
}
