/* Lookups, and the updates that minimize asks for.
 *
 * A lookup enqueues its batch for inference, and an update enqueues it again for the backward pass
 * alone, so a run that only reads leaves nothing waiting for gradients. */
#include <inttypes.h>
#include <string.h>

#include "embedding/private.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/walk.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"
#include "tfops_embedding.h"
#include "train/train.h"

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

static TfoError *check_input(const TfoScope *scope, const TfoEmbedding *embedding, size_t feature,
                             TfoEmbeddingInput input) {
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
  if (!inputs.data || inputs.count != embedding->feature_count)
    return error_invalid("there are %zu inputs for %zu features", inputs.data ? inputs.count : 0,
                         embedding->feature_count);
  for (size_t i = 0; i < inputs.count; i++)
    TRY(error_prefix(check_input(scope, embedding, i, inputs.data[i]), "input %zu", i));
  return NULL;
}

/* Runs of a graph may overlap, so its ops are told to pair up. Eager ops come one at a time. */
static TfoScope *paired_scope(TfoScope *scope) {
  if (tfo_eager_is_on(scope)) return scope;
  return scope_with_attr(scope, (TfoAttr){EMBEDDING_PAIRED_ATTR, TFO_ATTR_BOOL, .b = true});
}

static TfoScope *named_scope(TfoScope *scope, const char *name) {
  return tfo_eager_is_on(scope) ? scope : tfo_scope_sub(scope, name);
}

/* A feature whose item of `wanted` has no op gets no ids. */
static TfoOp *enqueue(TfoScope *s, const Lookup *lookup, const TfoOutput *wanted,
                      const char *mode) {
  const TfoEmbedding *embedding = lookup->embedding;
  size_t count = embedding->feature_count;
  TfoOutput *indices = scope_alloc(s, 3 * count, sizeof *indices);
  if (!indices) return NULL;
  TfoOutput *ids = indices + count;
  TfoOutput *weights = ids + count;

  TfoDType id_dtype = TFO_INT32;
  for (size_t i = 0; i < count; i++)
    if (tfo_output_dtype(lookup->inputs[i].ids.values) == TFO_INT64) id_dtype = TFO_INT64;
  TfoOutput no_weights = tfo_f32s(s, TFO_NO_FLOATS);
  for (size_t i = 0; i < count; i++) {
    TfoEmbeddingInput input = lookup->inputs[i];
    if (wanted && !wanted[i].op) {
      TfoOutput none = tfo_i64s(s, TFO_NO_INTS);
      input = (TfoEmbeddingInput){.ids = {.indices = none, .values = none}};
    }
    indices[i] = input.ids.indices;
    ids[i] = tfo_output_dtype(input.ids.values) == id_dtype
                 ? input.ids.values
                 : tfo_cast(s, input.ids.values, id_dtype);
    weights[i] = input.weights.op ? input.weights : no_weights;
  }
  return tfo_enqueue_tpu_embedding_sparse_tensor_batch(
      paired_scope(s), ((TfoOutputs){indices, count}), ((TfoOutputs){ids, count}),
      ((TfoOutputs){weights, count}), tfo_str(s, mode), ((TfoInts){embedding->table_ids, count}),
      .combiners = {embedding->combiners, embedding->table_count},
      .max_sequence_lengths = {embedding->sequence_lengths, count});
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
  for (size_t i = 0; i < lookup->count; i++) eager_drop(lookup->results[i].op);
}

static bool remember(TfoScope *scope, Lookup *lookup) {
  if (!scope_ok(scope)) return false;
  if (tfo_eager_is_on(scope)) {
    for (size_t i = 0; i < lookup->count; i++) eager_hold(lookup->results[i].op);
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
                     .results = scope_alloc(scope, count, sizeof(TfoOutput))};
  TfoScope *s = named_scope(scope, "embedding_lookup");
  if (!scope_ok(s)) return failed_outputs();
  for (size_t i = 0; tfo_eager_is_on(s) && i < count; i++) keep_inputs(s, &lookup->inputs[i]);

  TfoOp *enqueued = enqueue(s, lookup, NULL, "inference");
  TfoOutputs whole =
      tfo_recv_tpu_embedding_activations(scope_unguarded(paired_scope(s)), (int64_t)count,
                                         embedding->config, .control_inputs = TFO_OPS(enqueued));
  for (size_t i = 0; i < count; i++)
    lookup->results[i] = cut_to_size(s, lookup, i, tfo_at(whole, i));
  return remember(scope, lookup) ? (TfoOutputs){lookup->results, count} : failed_outputs();
}

/* The read is remembered, so that minimize can tell if a loss depends on it. */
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

static bool calls_a_lookup(TfoScope *scope, TfoOp *op) {
  if (!op_def(op)->has_functions) return false;
  Walk walk = {.body = walk_every_body};
  bool found = false;
  scope_check(scope, walk_add(&walk, op));
  for (size_t i = 0; i < walk.ops.count; i++)
    found |= op_is(walk.ops.data[i], "RecvTPUEmbeddingActivations");
  walk_free(&walk);
  return found;
}

/* The results of lookups, and then those of calls that hide one, which no step here can train. */
static TfoOutputs usable_results(TfoScope *scope, void *user) {
  const TfoEmbedding *embedding = user;
  OutputVector usable = {0};
  bool any_hidden = false;
  for (const Lookup *lookup = embedding->lookups; lookup; lookup = lookup->next) {
    bool hidden = output_fault(scope, lookup->results[0]);
    for (size_t i = 0; !hidden && i < lookup->count; i++)
      output_vector_push(scope, &usable, lookup->results[i]);
    any_hidden |= hidden;
  }
  for (TfoOp *op = NULL; any_hidden && (op = tfo_scope_next_op(scope, op));)
    for (int i = calls_a_lookup(scope, op) ? 0 : op_output_count(op); i < op_output_count(op); i++)
      if (dtype_is_floating(tfo_output_dtype(op_output(op, i))))
        output_vector_push(scope, &usable, op_output(op, i));
  return scope_ok(scope) ? (TfoOutputs){usable.data, usable.count} : failed_outputs();
}

/* Finds the one lookup that gradients reached, and gives `by_feature` those of its results. */
static const Lookup *sort_gradients(TfoScope *scope, const TfoEmbedding *embedding,
                                    TfoOutputs results, TfoOutputs gradients,
                                    TfoOutput *by_feature) {
  const Lookup *reached = NULL;
  size_t next = 0;
  for (const Lookup *lookup = embedding->lookups; lookup; lookup = lookup->next) {
    for (size_t i = 0; i < lookup->count && next < results.count; i++) {
      if (!output_equal(lookup->results[i], results.data[next])) continue;
      TfoOutput gradient = gradients.data[next++];
      if (!gradient.op) continue;
      if (lookup->whole) {
        scope_fail(scope, TFO_UNIMPLEMENTED,
                   "tfo_optimizer_minimize: the loss depends on tfo_embedding_read of '%s', but a "
                   "table trains only through lookups: use tfo_stop_gradient to treat it as fixed",
                   lookup->whole->key);
        return NULL;
      }
      if (reached && reached != lookup) {
        scope_fail(scope, TFO_UNIMPLEMENTED,
                   "tfo_optimizer_minimize: the loss depends on two embedding lookups: make their "
                   "inputs features of one lookup, which may share a table");
        return NULL;
      }
      reached = lookup;
      by_feature[i] = gradient;
    }
  }
  for (; next < results.count; next++) {
    if (!gradients.data[next].op) continue;
    scope_fail(scope, TFO_UNIMPLEMENTED,
               "tfo_optimizer_minimize: the loss depends on a lookup inside '%s', which trains "
               "only from a step in the same body: look up outside it, or use tfo_stop_gradient",
               tfo_op_name(results.data[next].op));
    return NULL;
  }
  return reached;
}

/* The gradient for batch_size examples. */
static TfoOutput pad_gradient(TfoScope *s, const Lookup *lookup, size_t feature,
                              TfoOutput gradient) {
  int64_t dims[3];
  int batch_size = lookup->embedding->batch_size;
  TfoShape shape = embedding_result_shape(lookup->embedding, feature, batch_size, dims);
  if (!gradient.op) return tfo_fill(s, tfo_i64s(s, (TfoInts){dims, shape.rank}), tfo_f32(s, 0));
  TfoOutput missing =
      tfo_sub(s, tfo_i64(s, batch_size), embedding_examples(s, lookup->inputs[feature]));
  TfoOutput after_examples =
      tfo_constant(s, TFO_INT64, TFO_SHAPE(shape.rank, 2), (const int64_t[6]){0, 1});
  return tfo_pad(s, gradient, tfo_mul(s, after_examples, missing));
}

static TfoOp *update(TfoScope *scope, TfoOutputs results, TfoOutputs gradients, TfoOutput rate,
                     void *user) {
  const TfoEmbedding *embedding = user;
  TfoScope *s = named_scope(scope, "embedding_update");
  TfoOutput *sent = scope_alloc(s, embedding->feature_count, sizeof *sent);
  TfoOutput *rates = scope_alloc(s, embedding->table_count, sizeof *rates);
  const Lookup *lookup =
      sent && rates ? sort_gradients(s, embedding, results, gradients, sent) : NULL;
  if (!lookup) return NULL;

  TfoOp *enqueued = enqueue(s, lookup, sent, "backward_pass_only");
  for (size_t i = 0; i < embedding->feature_count; i++)
    sent[i] = pad_gradient(s, lookup, i, sent[i]);
  if (tfo_output_dtype(rate) != TFO_FLOAT) rate = tfo_cast(s, rate, TFO_FLOAT);
  for (size_t i = 0; i < embedding->table_count; i++) {
    float scale = (float)embedding->tables[i].spec.learning_rate_scale;
    rates[i] = scale == 1 ? rate : tfo_mul(s, rate, tfo_f32(s, scale));
  }
  return tfo_send_tpu_embedding_gradients(paired_scope(s),
                                          ((TfoOutputs){sent, embedding->feature_count}),
                                          ((TfoOutputs){rates, embedding->table_count}),
                                          embedding->config, .control_inputs = TFO_OPS(enqueued));
}

bool embedding_add_trainee(TfoScope *scope, TfoEmbedding *embedding) {
  return trainee_add(scope, &(Trainee){usable_results, update, embedding});
}
