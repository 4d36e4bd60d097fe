/* Computing a model's outputs. */
#include <string.h>

#include "expr/shapes.h"
#include "graph/draft.h"
#include "tensor/tensor.h"
#include "trainer/private.h"

/* Some outputs of an instance, and the components that they need. */
typedef struct Query {
  Instance *instance;
  TfoOutputs fetches;
  bool *is_needed;
  TfoFeed *feeds;
} Query;

static TfoError *find_output(const Instance *instance, const char *name, TfoOutput *value) {
  for (size_t i = 0; i < instance->outputs.count; i++) {
    *value = instance->outputs.data[i].output;
    if (strcmp(instance->outputs.data[i].key, name) == 0) return NULL;
  }
  return error_new(TFO_NOT_FOUND, "the model gives no '%s' to tfo_trainer_output", name);
}

static TfoError *query_new(Arena *arena, TfoTrainer *trainer, TfoSpecs specs, TfoStrings names,
                           Query *query) {
  TRY(instance_for(trainer, specs, &query->instance));
  size_t input_count = query->instance->inputs.count;
  TfoOutput *fetches = arena_alloc(arena, names.count, sizeof *fetches);
  query->fetches = (TfoOutputs){fetches, names.count};
  query->is_needed = arena_alloc(arena, input_count, sizeof *query->is_needed);
  query->feeds = arena_alloc(arena, input_count, sizeof *query->feeds);
  if (!fetches || !query->is_needed || !query->feeds) return error_no_memory();
  for (size_t i = 0; i < names.count; i++)
    TRY(find_output(query->instance, names.data[i], &fetches[i]));
  TRY(instance_needs(query->instance, query->fetches, query->is_needed));
  for (size_t i = specs.count; i < input_count; i++)
    if (query->is_needed[i])
      return error_invalid("the outputs need component %zu, but the batch has only %zu", i,
                           specs.count);
  return NULL;
}

static TfoError *query_run(const Query *query, TfoSession *session, TfoTensors batch,
                           TfoTensor **results) {
  size_t count = 0;
  for (size_t i = 0; i < batch.count; i++)
    if (query->is_needed[i])
      query->feeds[count++] = (TfoFeed){query->instance->inputs.data[i], batch.data[i]};
  return tfo_session_run(session, (TfoFeeds){query->feeds, count}, query->fetches, TFO_NO_OPS,
                         results);
}

/* The results of all batches so far, batch after batch. */
typedef VECTOR(TfoTensor *) Pieces;

static TfoError *predict_batches(TfoTrainer *trainer, Reader *reader, const Query *query,
                                 Pieces *pieces) {
  for (bool is_first = true;; is_first = false) {
    if (!vector_reserve(pieces, query->fetches.count)) return error_no_memory();
    bool more;
    TRY(reader_next_batch(trainer, reader, &more));
    if (!more) return is_first ? error_invalid("the data has no batches") : NULL;
    TfoError *error =
        query_run(query, trainer->session, reader->batch, pieces->data + pieces->count);
    reader_drop_batch(reader);
    TRY(error);
    pieces->count += query->fetches.count;
  }
}

/* Pads the parts to the largest size of each axis but the first. */
static void pad_alike(TfoScope *s, TfoOutput *parts, size_t count) {
  int64_t largest[TFO_MAX_RANK] = {0};
  for (size_t i = 0; i < count; i++) {
    TfoShape shape = tfo_output_shape(parts[i]);
    for (int axis = 1; axis < shape.rank; axis++)
      if (shape.dims[axis] > largest[axis]) largest[axis] = shape.dims[axis];
  }
  for (size_t i = 0; i < count; i++) {
    TfoShape shape = tfo_output_shape(parts[i]);
    int64_t margins[TFO_MAX_RANK][2] = {{0}};
    bool is_short = false;
    for (int axis = 1; axis < shape.rank; axis++) {
      margins[axis][1] = largest[axis] - shape.dims[axis];
      is_short |= margins[axis][1] > 0;
    }
    if (is_short)
      parts[i] =
          tfo_pad(s, parts[i], tfo_constant(s, TFO_INT64, TFO_SHAPE(shape.rank, 2), margins));
  }
}

/* Every `stride`th piece from the first on, end to end. A scalar is one row. */
static TfoError *join_pieces(TfoTensor *const *pieces, size_t count, size_t stride,
                             TfoTensor **joined) {
  TfoScope *s = eager_new_on_host();
  if (!s) return error_no_memory();
  TfoOutput *parts = scope_alloc(s, count, sizeof *parts);
  for (size_t i = 0; parts && i < count; i++) {
    parts[i] = constant_from_tensor(s, pieces[i * stride]);
    if (tfo_output_shape(parts[i]).rank == 0) parts[i] = with_axis(s, parts[i], 0);
  }
  if (parts) pad_alike(s, parts, count);
  TfoOutput whole =
      parts ? end_to_end(s, (TfoOutputs){parts, count}, tfo_i32(s, 0)) : FAILED_OUTPUT;
  TfoError *error = scope_ok(s) ? tfo_output_value(whole, joined) : scope_status(s);
  tfo_scope_free(s);
  return error;
}

static TfoError *predict(Arena *arena, TfoTrainer *trainer, const TfoData *data, TfoStrings names,
                         Pieces *pieces, TfoTensor **results) {
  TRY(trainer_check(trainer));
  Reader *reader = NULL;
  TRY(reader_begin_other(trainer, data, &reader));
  Query query;
  TRY(query_new(arena, trainer, tfo_data_specs(data), names, &query));
  if (names.count) TRY(predict_batches(trainer, reader, &query, pieces));
  for (size_t i = 0; i < names.count; i++)
    TRY(error_prefix(
        join_pieces(pieces->data + i, pieces->count / names.count, names.count, &results[i]),
        "the batches of '%s' cannot be joined", names.data[i]));
  return NULL;
}

static TfoError *clear_results(TfoStrings names, TfoTensor **results) {
  for (size_t i = 0; results && names.count <= OP_MAX_PORTS && i < names.count; i++)
    results[i] = NULL;
  return names_check(names, results);
}

TfoError *tfo_trainer_predict(TfoTrainer *trainer, const TfoData *data, TfoStrings outputs,
                              TfoTensor **results) {
  TRY(error_prefix(clear_results(outputs, results), "tfo_trainer_predict"));
  Arena arena = {0};
  Pieces pieces = {0};
  TfoError *error = predict(&arena, trainer, data, outputs, &pieces, results);
  for (size_t i = 0; i < pieces.count; i++) tfo_tensor_free(pieces.data[i]);
  for (size_t i = 0; error && i < outputs.count; i++) {
    tfo_tensor_free(results[i]);
    results[i] = NULL;
  }
  vector_free(&pieces);
  arena_free(&arena);
  return error_prefix(error, "tfo_trainer_predict");
}

static TfoError *call(Arena *arena, TfoTrainer *trainer, TfoTensors inputs, TfoStrings names,
                      TfoTensor **results) {
  TRY(clear_results(names, results));
  TRY(trainer_check(trainer));
  TfoSpecs trained = trainer->training->specs;
  if (inputs.count > trained.count || (inputs.count && !inputs.data))
    return error_invalid("there are %zu inputs, but a batch has %zu components",
                         inputs.data ? inputs.count : 0, trained.count);
  TfoSpec *specs = arena_alloc(arena, inputs.count, sizeof *specs);
  if (!specs) return error_no_memory();
  for (size_t i = 0; i < inputs.count; i++) {
    if (!inputs.data[i]) return error_invalid("input %zu is NULL", i);
    TRY(spec_open(arena, trained.data[i], tensor_spec(inputs.data[i]), &specs[i]));
  }
  Query query;
  TRY(query_new(arena, trainer, (TfoSpecs){specs, inputs.count}, names, &query));
  return query_run(&query, trainer->session, inputs, results);
}

TfoError *tfo_trainer_call(TfoTrainer *trainer, TfoTensors inputs, TfoStrings outputs,
                           TfoTensor **results) {
  Arena arena = {0};
  TfoError *error = call(&arena, trainer, inputs, outputs, results);
  arena_free(&arena);
  return error_prefix(error, "tfo_trainer_call");
}
