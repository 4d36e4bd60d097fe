#include "embedding/export.h"

#include "embedding/private.h"
#include "graph/op.h"

static TfoOutput column(TfoScope *s, TfoOutput indices, int32_t index) {
  return tfo_gather_v2(s, indices, tfo_i32(s, index), tfo_i32(s, 1));
}

/* Segment sums leave out a negative segment, which here stands for a position past the end. */
static TfoOutput place_in_sequences(TfoScope *s, TfoOutput rows, TfoSparse ids, TfoOutput examples,
                                    int64_t length) {
  TfoOutput limit = tfo_i64(s, length);
  TfoOutput position = column(s, ids.indices, 1);
  TfoOutput place = tfo_add_v2(s, tfo_mul(s, column(s, ids.indices, 0), limit), position);
  TfoOutput segments = tfo_select_v2(s, tfo_less(s, position, limit), place, tfo_i64(s, -1));
  return tfo_unsorted_segment_sum(s, rows, segments, tfo_mul(s, examples, limit));
}

static TfoOutput combine(TfoScope *s, TfoOutput rows, TfoEmbeddingInput input, TfoOutput examples,
                         TfoEmbeddingCombiner combiner) {
  TfoOutput segments = column(s, input.ids.indices, 0);
  TfoOutput weights = input.weights;
  if (!weights.op) weights = tfo_fill(s, tfo_shape(s, input.ids.values), tfo_f32(s, 1));
  weights = tfo_expand_dims(s, weights, tfo_i32(s, 1));
  if (input.weights.op) rows = tfo_mul(s, rows, weights);
  TfoOutput sums = tfo_unsorted_segment_sum(s, rows, segments, examples);
  if (combiner == TFO_EMBEDDING_SUM) return sums;

  bool mean = combiner == TFO_EMBEDDING_MEAN;
  TfoOutput totals =
      tfo_unsorted_segment_sum(s, mean ? weights : tfo_square(s, weights), segments, examples);
  return tfo_div_no_nan(s, sums, mean ? totals : tfo_sqrt(s, totals));
}

TfoOutput embedding_combine(TfoScope *s, const TfoEmbedding *embedding, size_t feature,
                            TfoEmbeddingInput input, TfoOutput rows) {
  const EmbeddingTable *table = &embedding->tables[embedding->table_ids[feature]];
  int64_t length = embedding->sequence_lengths[feature];
  TfoOutput examples = tfo_gather_v2(s, input.ids.shape, tfo_i32(s, 0), tfo_i32(s, 0));
  TfoOutput flat = length ? place_in_sequences(s, rows, input.ids, examples, length)
                          : combine(s, rows, input, examples, table->spec.combiner);
  return tfo_reshape(s, flat, embedding_result_sizes(s, embedding, feature, input));
}

static TfoOutput stock_result(TfoScope *s, const Lookup *lookup, size_t feature) {
  if (lookup->whole) return tfo_read_variable_op(s, lookup->whole->stock_handle, TFO_FLOAT);
  const TfoEmbedding *embedding = lookup->embedding;
  TfoOutput handle = embedding->tables[embedding->table_ids[feature]].stock_handle;
  TfoEmbeddingInput input = lookup->inputs[feature];
  return embedding_combine(s, embedding, feature, input,
                           tfo_resource_gather(s, handle, input.ids.values, TFO_FLOAT));
}

static bool export_tables(TfoScope *s, TfoEmbedding *embedding, EmbeddingExport *export) {
  size_t count = embedding->table_count;
  const char **keys = scope_alloc(s, count, sizeof *keys);
  TfoOutput *handles = scope_alloc(s, count, sizeof *handles);
  TfoOutput *values = scope_alloc(s, count, sizeof *values);
  for (size_t i = 0; i < count && scope_ok(s); i++) {
    EmbeddingTable *table = &embedding->tables[i];
    if (!table->stock_value.op) {
      table->stock_handle = tfo_var_handle_op(
          s, TFO_FLOAT, TFO_SHAPE(table->spec.rows, table->spec.width), .shared_name = table->key);
      table->stock_value = embedding_retrieve(s, table);
    }
    keys[i] = table->key;
    handles[i] = table->stock_handle;
    values[i] = table->stock_value;
  }
  export->keys = (TfoStrings){keys, count};
  export->handles = (TfoOutputs){handles, count};
  export->values = (TfoOutputs){values, count};
  return scope_ok(s);
}

bool embedding_export(TfoScope *scope, EmbeddingExport *export) {
  *export = (EmbeddingExport){0};
  TfoEmbedding *embedding = embedding_of(scope);
  if (!embedding) return scope_ok(scope);
  TfoScope *s = tfo_scope_sub(scope_root(scope), "embedding_serving");
  if (!export_tables(s, embedding, export)) return false;

  OutputVector results = {0}, replacements = {0};
  for (Lookup *lookup = embedding->lookups; lookup; lookup = lookup->next) {
    if (!lookup->replacements)
      lookup->replacements = scope_alloc(s, lookup->count, sizeof(TfoOutput));
    for (size_t i = 0; i < lookup->count && scope_ok(s); i++) {
      if (!lookup->results[i].op || !op_is_in(lookup->results[i].op, s)) continue;
      if (!lookup->replacements[i].op) lookup->replacements[i] = stock_result(s, lookup, i);
      output_vector_push(s, &results, lookup->results[i]);
      output_vector_push(s, &replacements, lookup->replacements[i]);
    }
  }
  export->lookups = outputs_of(results);
  export->replacements = outputs_of(replacements);
  return scope_ok(s);
}
