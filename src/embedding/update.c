/* What a training step needs of the tables. An update enqueues the ids of every lookup that the
 * loss depends on once more, as one batch for the backward pass alone. */
#include <tfops/gradients.h>

#include "embedding/private.h"
#include "expr/shapes.h"
#include "tfops_embedding.h"

static TableUses list_uses(TfoScope *scope, void *user) {
  const TfoEmbedding *embedding = user;
  size_t room = 0, count = 0;
  for (const Lookup *lookup = embedding->lookups; lookup; lookup = lookup->next)
    room += lookup->count;
  TableUse *uses = scope_alloc(scope, room, sizeof *uses);
  for (const Lookup *lookup = embedding->lookups; uses && lookup; lookup = lookup->next) {
    for (size_t i = 0; i < lookup->count; i++) {
      int64_t table = lookup->whole ? lookup->whole - embedding->tables : embedding->table_ids[i];
      if (lookup->results[i].op)
        uses[count++] =
            (TableUse){&embedding->trained[table], lookup->results[i], lookup->whole, lookup, i};
    }
  }
  return (TableUses){uses, count};
}

static TfoOutput every_row(TfoScope *s, const TrainedTable *table) {
  return counting(s, tfo_i64(s, table->spec.shape.dims[0]));
}

/* A result is linear in the rows, so their values do not matter to its gradient. */
static Gradient rows_of(TfoScope *s, TableUse use, TfoOutput gradient) {
  if (use.is_whole) return (Gradient){gradient, every_row(s, use.table)};
  const Lookup *lookup = use.lookup;
  TfoEmbeddingInput input = lookup->inputs[use.feature];
  TfoOutput width = tfo_i32s(s, TFO_INTS(use.table->spec.shape.dims[1]));
  TfoOutput rows = tfo_fill(s, joined(s, shape_of(s, input.ids.values), width), tfo_f32(s, 0));
  TfoOutput result = embedding_combine(s, lookup->embedding, use.feature, input, rows);
  TfoOutputs found =
      tfo_gradients(s, TFO_OUTPUTS(result), TFO_OUTPUTS(rows), TFO_OUTPUTS(gradient));
  return (Gradient){tfo_at(found, 0), input.ids.values};
}

static void add_to_batch(TfoScope *s, const TfoEmbedding *embedding, const TableChange *change,
                         Batch *batch) {
  size_t i = batch->count++;
  const Lookup *lookup = change->use.lookup;
  batch->table_ids[i] = change->use.table - embedding->trained;
  if (change->gradient.indices.op) {
    batch->inputs[i].ids.values = change->gradient.indices;
  } else if (change->use.is_whole) {
    batch->inputs[i].ids.values = every_row(s, change->use.table);
  } else {
    batch->inputs[i] = lookup->inputs[change->use.feature];
    batch->sequence_lengths[i] = embedding->sequence_lengths[change->use.feature];
  }
}

static TfoOp *update(TfoScope *scope, const TableChange *changes, size_t count, void *user) {
  const TfoEmbedding *embedding = user;
  TfoScope *s = named_scope(scope, "embedding_update");
  Batch batch = {.inputs = scope_alloc(s, count, sizeof *batch.inputs),
                 .table_ids = scope_alloc(s, count, sizeof(int64_t)),
                 .sequence_lengths = scope_alloc(s, count, sizeof(int64_t))};
  TfoOutput *gradients = scope_alloc(s, count, sizeof *gradients);
  TfoOutput *rates = scope_alloc(s, embedding->table_count, sizeof *rates);
  if (!scope_ok(s)) return NULL;
  for (size_t i = 0; i < count; i++) {
    add_to_batch(s, embedding, &changes[i], &batch);
    gradients[i] = changes[i].gradient.values;
    rates[batch.table_ids[i]] = changes[i].rate;
  }
  for (size_t i = 0; i < embedding->table_count; i++) {
    double scale = embedding->tables[i].spec.learning_rate_scale;
    if (!rates[i].op) {
      rates[i] = tfo_f32(s, 1); /* for no rows */
      continue;
    }
    rates[i] = as_dtype(s, rates[i], TFO_FLOAT);
    if (scale != 1) rates[i] = scaled(s, scale, rates[i]);
  }
  TfoAttr limit = {EMBEDDING_EXAMPLES_ATTR, TFO_ATTR_INT, .i = embedding->batch_size};
  TfoOp *enqueued =
      embedding_enqueue(scope_with_attr(s, limit), embedding, batch, "backward_pass_only");
  return tfo_send_tpu_embedding_gradients(paired_scope(scope_with_attr(s, limit)),
                                          ((TfoOutputs){gradients, count}),
                                          ((TfoOutputs){rates, embedding->table_count}),
                                          embedding->config, .control_inputs = TFO_OPS(enqueued));
}

bool embedding_add_training(TfoScope *scope, TfoEmbedding *embedding) {
  size_t count = embedding->table_count;
  embedding->trained = scope_alloc(embedding->root, count, sizeof(TrainedTable));
  for (size_t i = 0; i < count && scope_ok(scope); i++) {
    const EmbeddingTable *table = &embedding->tables[i];
    const int64_t dims[] = {table->spec.rows, table->spec.width};
    TfoShape shape = {scope_copy(embedding->root, dims, 2, sizeof *dims), 2};
    embedding->trained[i] = (TrainedTable){
        table->key, {TFO_FLOAT, shape}, .is_fixed = table->spec.learning_rate_scale == 0};
  }
  return tables_add(scope,
                    &(Tables){embedding->trained, count, embedding, list_uses, rows_of, update});
}
