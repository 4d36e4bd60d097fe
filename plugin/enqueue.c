/* The Enqueue kernels, which differ in how their inputs map to features. */
#include <inttypes.h>
#include <stdlib.h>

#include "kernel.h"
#include "tfops_embedding.h"

typedef enum Form {
  FORM_INTEGER,       /* ids for each table */
  FORM_SPARSE,        /* sample indices, ids and weights for each table */
  FORM_SPARSE_TENSOR, /* the same for each feature, with table_ids */
  FORM_RAGGED_TENSOR, /* the same with row splits */
  FORM_ARBITRARY      /* indices or splits, ids and weights for each feature descriptor */
} Form;

typedef struct Reader {
  Call *call;
  const Config *config;
  Form form;
  size_t count; /* of features */
  TF_Tensor *const *samples;
  TF_Tensor *const *ids;
  TF_Tensor *const *weights;
  const Pb__AttrValue__List *combiners;
  const Pb__AttrValue__List *table_ids;
  const Pb__AttrValue__List *lengths;
  const Pb__AttrValue__List *widths; /* the attr num_features */
  size_t *filled;   /* for each table, the rows of an example that features have taken so far */
  int64_t examples; /* see EMBEDDING_EXAMPLES_ATTR; otherwise 0 */
  Fault *fault;
} Reader;

static Numbers numbers_of(const TF_Tensor *tensor) {
  return (Numbers){TF_TensorData(tensor), TF_TensorElementCount(tensor),
                   TF_DataTypeSize(TF_TensorType(tensor)) == sizeof(int64_t)};
}

static bool read_vector(const TF_Tensor *tensor, const char *what, Numbers *numbers, Fault *fault) {
  *numbers = numbers_of(tensor);
  return TF_NumDims(tensor) == 1 || !numbers->count ||
         fault_invalid(fault, "its %s have rank %d, not 1", what, TF_NumDims(tensor));
}

static bool read_tensors(const Reader *r, size_t i, Feature *feature) {
  if (!read_vector(r->ids[i], "ids", &feature->ids, r->fault)) return false;
  if (r->form == FORM_INTEGER) return true;
  if (!read_vector(r->weights[i], "weights", &feature->weights, r->fault)) return false;
  if (r->form == FORM_RAGGED_TENSOR)
    return read_vector(r->samples[i], "row splits", &feature->samples, r->fault);

  int rank = TF_NumDims(r->samples[i]);
  feature->samples = numbers_of(r->samples[i]);
  if (!feature->samples.count) return true;
  if (rank != 1 && rank != 2)
    return fault_invalid(r->fault, "its sample indices have rank %d, not 1 or 2", rank);
  feature->columns = rank == 2 ? TF_Dim(r->samples[i], 1) : r->form != FORM_ARBITRARY;
  return true;
}

static void fill_output(const Reader *r, size_t output, Feature *feature, Bags *bags) {
  bags->table = r->config->outputs[output].table;
  bags->placement = (Placement){.output = output, .group = 1, .stride = 1};
  feature->examples = r->config->outputs[output].rows;
}

static bool use_coordinates(const Reader *r, const OutputConfig *output, Feature *feature) {
  feature->shape = output->shape;
  feature->rank = output->rank;
  return feature->columns == output->rank || feature->columns == output->rank + 1 ||
         fault_invalid(r->fault,
                       "its sample indices have %zu columns, but its input_shape has rank %zu",
                       feature->columns, output->rank);
}

static bool place_by_table(const Reader *r, size_t table, Feature *feature, Bags *bags) {
  for (size_t i = 0; r->config->output_count == r->count && i < r->count; i++) {
    if (r->config->outputs[i].table != table) continue;
    fill_output(r, i, feature, bags);
    return true;
  }
  return fault_invalid(r->fault, "with feature descriptors, this op needs one for each table");
}

static bool place_by_descriptor(const Reader *r, size_t i, Feature *feature, Bags *bags) {
  fill_output(r, i, feature, bags);
  if (feature->columns) return use_coordinates(r, &r->config->outputs[i], feature);

  /* Splits for fewer examples than the output has rows are those of sequences. */
  size_t examples = feature->samples.count > 1 ? feature->samples.count - 1 : feature->examples;
  if (examples < feature->examples && feature->examples % examples == 0 &&
      r->config->outputs[i].rank > 1) {
    feature->sequence_length = feature->examples / examples;
    feature->examples = examples;
  }
  return true;
}

static bool place_in_own_output(const Reader *r, size_t i, size_t table, Feature *feature,
                                Bags *bags) {
  const OutputConfig *output = &r->config->outputs[i];
  size_t length = feature->sequence_length;
  if (output->table != table)
    return fault_invalid(r->fault, "table_ids gives table %zu, but its descriptor table %zu", table,
                         output->table);
  fill_output(r, i, feature, bags);
  if (!length) return feature->columns <= 2 || use_coordinates(r, output, feature);
  feature->examples /= length;
  return output->rows % length == 0 ||
         fault_invalid(r->fault, "its input_shape does not hold sequences of length %zu", length);
}

static bool place_in_shared_output(const Reader *r, size_t table, size_t width, Feature *feature,
                                   Bags *bags) {
  size_t stride = r->config->tables[table].features;
  size_t group = width * (feature->sequence_length ? feature->sequence_length : 1);
  if (group > stride - r->filled[table])
    return fault_invalid(r->fault,
                         "the features of table %zu take more rows than its num_features, %zu",
                         table, stride);
  bags->table = table;
  bags->placement = (Placement){table, group, stride, r->filled[table]};
  feature->examples = r->config->outputs[table].rows / stride * width;
  r->filled[table] += group;
  return true;
}

static bool place_freely(const Reader *r, size_t i, size_t table, Feature *feature, Bags *bags) {
  bags->table = table;
  bags->placement = (Placement){.output = i, .group = 1, .stride = 1};
  feature->examples = feature->samples.count ? (size_t)r->examples : feature->ids.count;
  size_t length = feature->sequence_length ? feature->sequence_length : 1;
  return feature->examples <= BATCH_LIMIT / length ||
         fault_invalid(r->fault, "its gradient would have more than %d rows", BATCH_LIMIT);
}

static bool place_by_attrs(const Reader *r, size_t i, Feature *feature, Bags *bags) {
  int64_t table = r->table_ids->i[i];
  int64_t length = r->lengths->n_i ? r->lengths->i[i] : 0;
  int64_t width = r->widths->n_i ? r->widths->i[i] : 1;
  if (table < 0 || table >= (int64_t)r->config->table_count)
    return fault_invalid(r->fault, "table id %" PRId64 " is not in [0, %zu)", table,
                         r->config->table_count);
  if (length < 0 || length > BATCH_LIMIT)
    return fault_invalid(r->fault, "max_sequence_lengths has %" PRId64, length);
  if (width < 1 || width > BATCH_LIMIT)
    return fault_invalid(r->fault, "num_features has %" PRId64, width);
  feature->sequence_length = length;
  if (r->examples) return place_freely(r, i, table, feature, bags);
  return r->config->by_feature ? place_in_own_output(r, i, table, feature, bags)
                               : place_in_shared_output(r, table, width, feature, bags);
}

static bool read_combiner(const Reader *r, size_t i, size_t table, Combiner *combiner) {
  static const char *const names[] = {
      [COMBINER_SUM] = "sum", [COMBINER_MEAN] = "mean", [COMBINER_SQRTN] = "sqrtn"};
  if (!r->combiners->n_s) return true;
  ProtobufCBinaryData name =
      r->combiners->s[r->combiners->n_s == r->config->table_count ? table : i];
  for (*combiner = COMBINER_SUM; *combiner <= COMBINER_SQRTN; ++*combiner)
    if (text_is(name, names[*combiner])) return true;
  return fault_invalid(r->fault, "the combiner '%.*s' is not sum, mean or sqrtn", (int)name.len,
                       name.len ? (const char *)name.data : "");
}

static bool read_feature(const Reader *r, size_t i, Bags *bags) {
  static bool (*const placers[])(const Reader *, size_t, Feature *, Bags *) = {
      [FORM_INTEGER] = place_by_table,
      [FORM_SPARSE] = place_by_table,
      [FORM_SPARSE_TENSOR] = place_by_attrs,
      [FORM_RAGGED_TENSOR] = place_by_attrs,
      [FORM_ARBITRARY] = place_by_descriptor};
  Feature feature = {0};
  if (!read_tensors(r, i, &feature) || !placers[r->form](r, i, &feature, bags) ||
      !read_combiner(r, i, bags->table, &feature.combiner))
    return fault_prefix(r->fault, "feature %zu", i);
  if (feature.columns > 2 && !feature.rank)
    return fault_invalid(r->fault, "feature %zu: its sample indices have %zu columns, not 1 or 2",
                         i, feature.columns);

  const TableConfig *table = &r->config->tables[bags->table];
  const char *name = r->examples ? "" : r->config->outputs[bags->placement.output].name;
  feature.table_rows = table->table.rows;
  if (bags_fill(bags, &feature, r->fault)) return true;
  return *name ? fault_prefix(r->fault, "feature %zu '%s' of table '%s'", i, name, table->name)
               : fault_prefix(r->fault, "feature %zu of table '%s'", i, table->name);
}

static bool check_lists(const Reader *r) {
  const Config *config = r->config;
  bool by_table = r->form == FORM_INTEGER || r->form == FORM_SPARSE;
  size_t count = r->count;
  if (by_table && count != config->table_count)
    return fault_invalid(r->fault, "it has %zu inputs for %zu tables", count, config->table_count);
  if (r->form == FORM_ARBITRARY && !config->by_feature)
    return fault_invalid(r->fault, "this op needs a config with feature descriptors");
  if (!by_table && !r->examples && config->by_feature && count != config->output_count)
    return fault_invalid(r->fault, "it has %zu inputs for %zu feature descriptors", count,
                         config->output_count);
  size_t combiners = r->combiners->n_s;
  if (combiners && combiners != count && combiners != config->table_count)
    return fault_invalid(r->fault, "it has %zu combiners for %zu tables and %zu features",
                         combiners, config->table_count, count);
  if (by_table || r->form == FORM_ARBITRARY) return true;
  if (r->table_ids->n_i != count)
    return fault_invalid(r->fault, "it has %zu table_ids for %zu features", r->table_ids->n_i,
                         count);
  if (r->lengths->n_i && r->lengths->n_i != count)
    return fault_invalid(r->fault, "it has %zu max_sequence_lengths for %zu features",
                         r->lengths->n_i, count);
  if (r->widths->n_i && r->widths->n_i != count)
    return fault_invalid(r->fault, "it has %zu num_features for %zu features", r->widths->n_i,
                         count);
  return true;
}

static bool read_features(const Reader *r, Batch *batch) {
  size_t ids = 0;
  for (size_t i = 0; i < r->count; i++) {
    if (!read_feature(r, i, &batch->features[i])) return false;
    ids += bags_id_count(&batch->features[i]);
  }
  if (ids > BATCH_LIMIT)
    return fault_invalid(r->fault, "the batch has more than %d ids", BATCH_LIMIT);
  for (size_t i = 0; r->table_ids->n_i && !r->examples && i < r->config->table_count; i++)
    if (r->filled[i] != r->config->tables[i].features)
      return fault_invalid(r->fault,
                           "the features of table %zu take %zu rows, but its num_features is %zu",
                           i, r->filled[i], r->config->tables[i].features);
  return true;
}

static bool read_mode(const Reader *r, ProtobufCBinaryData text, Mode *mode) {
  static const struct {
    const char *name;
    Mode mode;
  } modes[] = {{"unspecified", MODE_UNSPECIFIED},
               {"inference", MODE_INFERENCE},
               {"train", MODE_TRAINING},
               {"training", MODE_TRAINING},
               {"backward_pass_only", MODE_BACKWARD}};
  enum { MODE_COUNT = sizeof modes / sizeof modes[0], SHOWN = 40 };
  size_t i = 0;
  while (i < MODE_COUNT && !text_is(text, modes[i].name)) i++;
  if (i == MODE_COUNT)
    return fault_invalid(
        r->fault,
        "mode_override '%.*s' is not unspecified, inference, train, training or backward_pass_only",
        text.len < SHOWN ? (int)text.len : SHOWN, text.data);
  *mode = modes[i].mode ? modes[i].mode : r->config->mode;
  if (!*mode) return fault_invalid(r->fault, "neither mode_override nor the config gives a mode");
  for (size_t table = 0; *mode != MODE_INFERENCE && table < r->config->table_count; table++)
    if (!r->config->tables[table].trainable)
      return fault_invalid(r->fault,
                           "table %zu '%s': training needs an optimizer and a learning_rate", table,
                           r->config->tables[table].name);
  return true;
}

/* The Dynamic ops take it as an input. */
static bool check_ordinal(const Reader *r, const TF_Tensor *input) {
  if (input && TF_TensorElementCount(input) != 1)
    return fault_invalid(r->fault, "device_ordinal is not one number");
  int64_t ordinal =
      input ? *(const int32_t *)TF_TensorData(input) : call_attr(r->call, "device_ordinal")->i;
  return ordinal == 0 || ordinal == -1 ||
         fault_set(r->fault, ordinal < 0 ? FAULT_INVALID : FAULT_UNIMPLEMENTED,
                   "device_ordinal is %" PRId64 ", but the CPU runs graphs for one core", ordinal);
}

static bool check_free_form(const Reader *r, Batch *batch) {
  batch->is_free_form = r->examples != 0;
  return !batch->is_free_form || (r->form == FORM_SPARSE_TENSOR && batch->mode == MODE_BACKWARD) ||
         fault_invalid(r->fault, "%s is for a SparseTensorBatch of the backward pass",
                       EMBEDDING_EXAMPLES_ATTR);
}

static bool read_batch(Call *call, ProtobufCBinaryData mode, Batch *batch) {
  size_t count = batch->count;
  bool ids_only = call->row->variant == FORM_INTEGER;
  Reader reader = {.call = call,
                   .config = &call->system->config,
                   .form = (Form)call->row->variant,
                   .count = count,
                   .samples = call->inputs,
                   .ids = call->inputs + (ids_only ? 0 : count),
                   .weights = call->inputs + (ids_only ? 0 : 2 * count),
                   .combiners = call_list(call, "combiners"),
                   .table_ids = call_list(call, "table_ids"),
                   .lengths = call_list(call, "max_sequence_lengths"),
                   .widths = call_list(call, "num_features"),
                   .filled = calloc(call->system->config.table_count, sizeof(size_t)),
                   .examples = call_attr(call, EMBEDDING_EXAMPLES_ATTR)->i,
                   .fault = call->fault};
  bool ok = (reader.filled || fault_no_memory(call->fault)) &&
            read_mode(&reader, mode, &batch->mode) && check_free_form(&reader, batch) &&
            check_ordinal(&reader, reader.weights[count + 1]) && check_lists(&reader) &&
            read_features(&reader, batch);
  free(reader.filled);
  return ok;
}

static bool enqueue(Call *call) {
  size_t count = call_attr(call, "N")->i;
  const TF_Tensor *given = call->inputs[call->row->variant == FORM_INTEGER ? count : 3 * count];
  if (TF_TensorElementCount(given) != 1)
    return fault_invalid(call->fault, "mode_override is not one string");
  const TF_TString *string = TF_TensorData(given);
  ProtobufCBinaryData mode = {TF_TString_GetSize(string),
                              (uint8_t *)TF_TString_GetDataPointer(string)};
  if (text_is(mode, EMBEDDING_MODE_DONE)) return true;

  Queues *queues = &call->system->queues;
  Batch *batch = batch_new(count);
  if (!(batch ? read_batch(call, mode, batch) : fault_no_memory(call->fault))) {
    queues_refuse(queues, call->ticket.step, call->fault);
    batch_free(batch);
    return false;
  }
  batch->ticket = call->ticket;
  return batch->mode == MODE_BACKWARD ? queues_put_for_send(queues, batch, call->fault)
                                      : queues_put_for_recv(queues, batch, call->fault);
}

const KernelRow enqueue_kernels[] = {
    {"EnqueueTPUEmbeddingIntegerBatch", enqueue, NEEDS_SYSTEM, FORM_INTEGER},
    {"EnqueueTPUEmbeddingSparseBatch", enqueue, NEEDS_SYSTEM, FORM_SPARSE},
    {"EnqueueTPUEmbeddingSparseTensorBatch", enqueue, NEEDS_SYSTEM, FORM_SPARSE_TENSOR},
    {"EnqueueTPUEmbeddingRaggedTensorBatch", enqueue, NEEDS_SYSTEM, FORM_RAGGED_TENSOR},
    {"EnqueueTPUEmbeddingArbitraryTensorBatch", enqueue, NEEDS_SYSTEM, FORM_ARBITRARY},
    {"DynamicEnqueueTPUEmbeddingRaggedTensorBatch", enqueue, NEEDS_SYSTEM, FORM_RAGGED_TENSOR},
    {"DynamicEnqueueTPUEmbeddingArbitraryTensorBatch", enqueue, NEEDS_SYSTEM, FORM_ARBITRARY},
    {0},
};
