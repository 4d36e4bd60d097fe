/* Lookups. One enqueues its batch for inference, so a run that only reads leaves nothing waiting
 * for gradients. */
#include <inttypes.h>
#include <string.h>

#include "embedding/private.h"
#include "expr/arithmetic.h"
#include "graph/op.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"
#include "tfops_embedding.h"

static TfoError *check_part(const TfoScope *scope, TfoOutput part, const char *name, TfoDType dtype,
                            TfoShape shape) {
  const char *fault = output_fault(scope, part);
  if (fault) return error_invalid("%s %s", name, fault);
  if (tfo_output_dtype(part) == dtype && shape_is_compatible(tfo_output_shape(part), shape))
    return NULL;
  return error_invalid("%s is %s%s, but must be %s%s", name, tfo_dtype_name(tfo_output_dtype(part)),
                       shape_text(tfo_output_shape(part)).text, tfo_dtype_name(dtype),
                       shape_text(shape).text);
}

static TfoError *check_examples(TfoOutput shape, int batch_size) {
  TfoTensor *known = output_constant(shape);
  int64_t examples = known && tfo_tensor_count(known) ? tensor_int(known, 0) : 0;
  tfo_tensor_free(known);
  if (examples >= 0 && examples <= batch_size) return NULL;
  return error_invalid("it has %" PRId64 " examples, but batch_size is %d", examples, batch_size);
}

static bool is_left_out(TfoEmbeddingInput input) {
  return !input.ids.indices.op && !input.ids.values.op && !input.ids.shape.op && !input.weights.op;
}

static TfoError *check_input(const TfoScope *scope, const TfoEmbedding *embedding, size_t feature,
                             TfoEmbeddingInput input) {
  if (is_left_out(input)) return NULL;
  TfoDType id_dtype = tfo_output_dtype(input.ids.values) == TFO_INT32 ? TFO_INT32 : TFO_INT64;
  TRY(check_part(scope, input.ids.indices, "ids.indices", TFO_INT64, TFO_SHAPE(-1, 2)));
  TRY(check_part(scope, input.ids.values, "ids.values", id_dtype, TFO_SHAPE(-1)));
  TRY(check_part(scope, input.ids.shape, "ids.shape", TFO_INT64, TFO_SHAPE(2)));
  TRY(check_examples(input.ids.shape, embedding->batch_size));
  if (!input.weights.op) return NULL;
  if (embedding->sequence_lengths[feature]) return error_invalid("a sequence takes no weights");
  return check_part(scope, input.weights, "weights", TFO_FLOAT, tfo_output_shape(input.ids.values));
}

static TfoError *check_inputs(const TfoScope *scope, const TfoEmbedding *embedding,
                              TfoEmbeddingInputs inputs) {
  if (!inputs.data || !inputs.count || inputs.count > embedding->feature_count)
    return error_invalid("there are %zu inputs for %zu features", inputs.data ? inputs.count : 0,
                         embedding->feature_count);
  bool has_any = false;
  for (size_t i = 0; i < inputs.count; i++) {
    TRY(error_prefix(check_input(scope, embedding, i, inputs.data[i]), "input %zu", i));
    has_any |= !is_left_out(inputs.data[i]);
  }
  return has_any ? NULL : error_invalid("no input has ids");
}

/* Runs of a graph may overlap, so its ops are told to pair up. Eager ops come one at a time. */
TfoScope *paired_scope(TfoScope *scope) {
  if (tfo_eager_is_on(scope)) return scope;
  return scope_with_attr(scope, (TfoAttr){EMBEDDING_PAIRED_ATTR, TFO_ATTR_BOOL, .b = true});
}

TfoScope *named_scope(TfoScope *scope, const char *name) {
  return tfo_eager_is_on(scope) ? scope : tfo_scope_sub(scope, name);
}

TfoOp *embedding_enqueue(TfoScope *s, const TfoEmbedding *embedding, Batch batch,
                         const char *mode) {
  size_t count = batch.count;
  TfoOutput *indices = scope_alloc(s, 3 * count, sizeof *indices);
  if (!indices) return NULL;
  TfoOutput *ids = indices + count;
  TfoOutput *weights = ids + count;

  TfoDType id_dtype = TFO_INT32;
  for (size_t i = 0; i < count; i++)
    if (tfo_output_dtype(batch.inputs[i].ids.values) == TFO_INT64) id_dtype = TFO_INT64;
  TfoOutput none = tfo_i64s(s, TFO_NO_INTS), no_weights = tfo_f32s(s, TFO_NO_FLOATS);
  for (size_t i = 0; i < count; i++) {
    TfoEmbeddingInput input = batch.inputs[i];
    indices[i] = input.ids.indices.op ? input.ids.indices : none;
    ids[i] = as_dtype(s, input.ids.values.op ? input.ids.values : none, id_dtype);
    weights[i] = input.weights.op ? input.weights : no_weights;
  }
  return tfo_enqueue_tpu_embedding_sparse_tensor_batch(
      paired_scope(s), ((TfoOutputs){indices, count}), ((TfoOutputs){ids, count}),
      ((TfoOutputs){weights, count}), tfo_str(s, mode), ((TfoInts){batch.table_ids, count}),
      .combiners = {embedding->combiners, embedding->table_count},
      .max_sequence_lengths = {batch.sequence_lengths, count});
}

static TfoOp *enqueue_lookup(TfoScope *s, const Lookup *lookup) {
  const TfoEmbedding *embedding = lookup->embedding;
  Batch batch = {embedding->feature_count,
                 scope_alloc(s, embedding->feature_count, sizeof(TfoEmbeddingInput)),
                 embedding->table_ids, embedding->sequence_lengths};
  if (batch.inputs) memcpy(batch.inputs, lookup->inputs, lookup->count * sizeof *batch.inputs);
  return embedding_enqueue(s, embedding, batch, "inference");
}

TfoOutput embedding_examples(TfoScope *scope, TfoEmbeddingInput input) {
  return tfo_slice(scope, input.ids.shape, tfo_i32s(scope, TFO_INTS(0)),
                   tfo_i32s(scope, TFO_INTS(1)));
}

TfoOutput embedding_result_sizes(TfoScope *scope, const TfoEmbedding *embedding, size_t feature,
                                 TfoEmbeddingInput input) {
  int64_t dims[3];
  TfoShape shape = embedding_result_shape(embedding, feature, -1, dims);
  TfoOutput rest = tfo_i64s(scope, (TfoInts){dims + 1, shape.rank - 1});
  return tfo_concat_v2(scope, TFO_OUTPUTS(embedding_examples(scope, input), rest),
                       tfo_i32(scope, 0));
}

/* The kernels always give batch_size examples. Taking the first of them copies nothing. */
static TfoOutput cut_to_size(TfoScope *s, const Lookup *lookup, size_t feature, TfoOutput whole) {
  int64_t dims[3];
  TfoShape shape = embedding_result_shape(lookup->embedding, feature, -1, dims);
  TfoOutput origin = tfo_i64s(s, (TfoInts){(const int64_t[3]){0}, shape.rank});
  TfoOutput sizes = embedding_result_sizes(s, lookup->embedding, feature, lookup->inputs[feature]);
  TfoOutput result =
      tfo_slice(tfo_scope_with_op_name(s, "examples_within_batch_size"), whole, origin, sizes);
  output_refine_shape(s, result, shape);
  return result;
}

/* The caller may release eager values before the step that needs them. */
static void keep_inputs(TfoScope *scope, TfoEmbeddingInput *input) {
  TfoOutput *parts[] = {&input->ids.indices, &input->ids.values, &input->ids.shape,
                        &input->weights};
  for (size_t i = 0; i < COUNT_OF(parts); i++)
    if (parts[i]->op) *parts[i] = tfo_identity(scope, *parts[i]);
}

static void forget(void *argument) {
  Lookup *lookup = argument;
  Lookup **link = &lookup->embedding->lookups;
  while (*link != lookup) link = &(*link)->next;
  *link = lookup->next;
}

static void drop_results(void *argument) {
  const Lookup *lookup = argument;
  for (size_t i = 0; i < lookup->count; i++)
    if (lookup->results[i].op) eager_drop(lookup->results[i].op);
}

static bool remember(TfoScope *scope, Lookup *lookup) {
  if (!scope_ok(scope)) return false;
  if (tfo_eager_is_on(scope)) {
    for (size_t i = 0; i < lookup->count; i++)
      if (lookup->results[i].op) eager_hold(lookup->results[i].op);
    if (!scope_defer(scope, drop_results, lookup)) return false;
  }
  lookup->next = lookup->embedding->lookups;
  lookup->embedding->lookups = lookup;
  return scope_defer(scope, forget, lookup);
}

TfoOutputs tfo_embedding_lookup(TfoScope *scope, TfoEmbedding *embedding,
                                TfoEmbeddingInputs inputs) {
  if (!embedding_check(scope, embedding, "tfo_embedding_lookup") ||
      !scope_check(scope,
                   error_prefix(check_inputs(scope, embedding, inputs), "tfo_embedding_lookup")))
    return failed_outputs();
  size_t count = inputs.count;
  Lookup *lookup = scope_alloc(scope, 1, sizeof *lookup);
  if (!lookup) return failed_outputs();
  *lookup = (Lookup){.embedding = embedding,
                     .count = count,
                     .inputs = scope_copy(scope, inputs.data, count, sizeof *inputs.data),
                     .results = scope_alloc(scope, count + 1, sizeof(TfoOutput))};
  TfoScope *s = named_scope(scope, "embedding_lookup");
  if (!scope_ok(s)) return failed_outputs();
  for (size_t i = 0; tfo_eager_is_on(s) && i < count; i++) keep_inputs(s, &lookup->inputs[i]);

  TfoOp *enqueued = enqueue_lookup(s, lookup);
  TfoOutputs whole = tfo_recv_tpu_embedding_activations(
      scope_unguarded(paired_scope(s)), (int64_t)embedding->feature_count, embedding->config,
      .control_inputs = TFO_OPS(enqueued));
  for (size_t i = 0; i < count; i++)
    if (!is_left_out(lookup->inputs[i]))
      lookup->results[i] = cut_to_size(s, lookup, i, tfo_at(whole, i));
  return remember(scope, lookup) ? (TfoOutputs){lookup->results, count} : failed_outputs();
}

TfoOutput tfo_embedding_gather(TfoScope *scope, TfoEmbedding *embedding, size_t feature,
                               TfoOutput ids) {
  if (!embedding_check(scope, embedding, "tfo_embedding_gather")) return FAILED_OUTPUT;
  if (feature >= embedding->feature_count)
    scope_invalid(scope, "tfo_embedding_gather: there is no feature %zu among %zu", feature,
                  embedding->feature_count);
  TfoEmbeddingInput *inputs = scope_alloc(scope, feature + 1, sizeof *inputs);
  if (!inputs) return FAILED_OUTPUT;
  inputs[feature].ids = tfo_sparse_from_ids(scope, ids);
  return tfo_at(tfo_embedding_lookup(scope, embedding, (TfoEmbeddingInputs){inputs, feature + 1}),
                feature);
}

/* The read is remembered, so that a step can train the table through it. */
static TfoOutput read_whole(TfoScope *scope, const EmbeddingTable *table) {
  Lookup *read = scope_alloc(scope, 1, sizeof *read);
  TfoOutput *result = scope_alloc(scope, 1, sizeof *result);
  if (!read || !result) return FAILED_OUTPUT;
  TfoOutput weights = embedding_retrieve(scope, table);
  *result = tfo_identity(scope, weights);
  tfo_eager_release(weights);
  *read = (Lookup){.embedding = table->embedding, .whole = table, .count = 1, .results = result};
  return remember(scope, read) ? *result : FAILED_OUTPUT;
}

TfoOutput tfo_embedding_read(TfoScope *scope, TfoEmbedding *embedding, const char *name) {
  if (!embedding_check(scope, embedding, "tfo_embedding_read")) return FAILED_OUTPUT;
  for (size_t i = 0; name && i < embedding->table_count; i++)
    if (strcmp(name, embedding->tables[i].spec.name) == 0)
      return read_whole(scope, &embedding->tables[i]);
  scope_fail(scope, TFO_NOT_FOUND, "tfo_embedding_read: no table is named '%s'",
             name ? name : "(NULL)");
  return FAILED_OUTPUT;
}
