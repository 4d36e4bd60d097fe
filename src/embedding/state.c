/* Filling the tables, and moving them to and from checkpoints. */
#include <math.h>
#include <string.h>

#include "base/checksum.h"
#include "embedding/private.h"
#include "tensor/shape.h"
#include "train/train.h"

enum { MAX_PLANES = 4 };

/* A table is filled in shards, so that no second copy of it is ever in memory. */
enum { SHARD_FLOATS = 1 << 21, MAX_SHARDS = 64 };

typedef struct RuleRow {
  const char *op_infix;
  bool accumulates;              /* the first slot starts at initial_accumulator; the rest at 0 */
  const char *slots[MAX_PLANES]; /* how their keys in checkpoints end */
} RuleRow;

static const RuleRow rules[] = {
    [TFO_EMBEDDING_SGD] = {"StochasticGradientDescent", false, {NULL}},
    [TFO_EMBEDDING_MOMENTUM] = {"Momentum", false, {"momenta"}},
    [TFO_EMBEDDING_ADAGRAD] = {"Adagrad", true, {"accumulators"}},
    [TFO_EMBEDDING_ADAGRAD_MOMENTUM] = {"AdagradMomentum", true, {"accumulators", "momenta"}},
    [TFO_EMBEDDING_PROXIMAL_ADAGRAD] = {"ProximalAdagrad", true, {"accumulators"}},
    [TFO_EMBEDDING_ADADELTA] = {"Adadelta", false, {"accumulators", "updates"}},
    [TFO_EMBEDDING_RMSPROP] = {"RMSProp", false, {"ms", "mom"}},
    [TFO_EMBEDDING_CENTERED_RMSPROP] = {"CenteredRMSProp", false, {"ms", "mom", "mg"}},
    [TFO_EMBEDDING_ADAM] = {"ADAM", false, {"momenta", "velocities"}},
    [TFO_EMBEDDING_FTRL] = {"FTRL", true, {"accumulators", "linears"}},
};

static size_t plane_count(const EmbeddingTable *table) {
  size_t slots = 0;
  while (rules[table->spec.optimizer].slots[slots]) slots++;
  return 1 + slots;
}

/* A Load op for `planes`, or with none a Retrieve op. */
static TfoOp *move_planes(TfoScope *scope, const EmbeddingTable *table, TfoOutputs planes,
                          int64_t shard, int64_t shard_count) {
  TfoOutputs inputs[MAX_PLANES];
  for (size_t i = 0; i < planes.count; i++) inputs[i] = (TfoOutputs){&planes.data[i], 1};
  const char *type =
      scope_format(scope, "%sTPUEmbedding%sParameters", planes.count ? "Load" : "Retrieve",
                   rules[table->spec.optimizer].op_infix);
  return tfo_op_build(
      scope, type, ((TfoOutputLists){inputs, planes.count}),
      .attrs = TFO_ATTRS({"table_id", TFO_ATTR_INT, .i = table - table->embedding->tables},
                         {"num_shards", TFO_ATTR_INT, .i = shard_count},
                         {"shard_id", TFO_ATTR_INT, .i = shard}));
}

static TfoOutputs read_state(TfoScope *scope, void *user) {
  const EmbeddingTable *table = user;
  TfoOutputs planes = tfo_op_outputs(move_planes(scope, table, TFO_NO_OUTPUTS, 0, 1));
  for (size_t i = 0; i < planes.count; i++)
    output_refine_shape(scope, planes.data[i], TFO_SHAPE(table->spec.rows, table->spec.width));
  return scope_ok(scope) ? planes : failed_outputs();
}

static TfoOp *write_state(TfoScope *scope, TfoOutputs values, void *user) {
  return move_planes(scope, user, values, 0, 1);
}

TfoOutput embedding_retrieve(TfoScope *scope, const EmbeddingTable *table) {
  return tfo_at(read_state(scope, (void *)table), 0);
}

static TfoOutput random_rows(TfoScope *s, const EmbeddingTable *table, TfoOutput shape,
                             int64_t shard) {
  int64_t stream = shard << 32 | checksum_of(table->key, strlen(table->key));
  TfoOutput unit =
      tfo_stateless_truncated_normal(s, shape, tfo_i64s(s, TFO_INTS(table->spec.seed, stream)));
  return tfo_mul(s, unit, tfo_f32(s, 1 / sqrtf((float)table->spec.width)));
}

/* Returns the op that loads one shard, after `previous`. */
static TfoOp *fill_shard(TfoScope *s, const EmbeddingTable *table, int64_t shard,
                         int64_t shard_count, TfoOp *previous) {
  const TfoEmbeddingTable *spec = &table->spec;
  int64_t rows = spec->rows / shard_count + (shard < spec->rows % shard_count);

  /* This is always 1, but only once it runs: the engine would compute a constant shard ahead of its
   * turn, and keep it. */
  TfoOutput one = tfo_cast(
      s, tfo_is_tpu_embedding_initialized(s, .control_inputs = TFO_OPS(previous)), TFO_INT64);
  TfoOutput shape = tfo_mul(s, one, tfo_i64s(s, TFO_INTS(rows, spec->width)));
  TfoOutput planes[MAX_PLANES] = {spec->initial.op ? spec->initial
                                                   : random_rows(s, table, shape, shard)};
  size_t count = plane_count(table);
  for (size_t i = 1; i < count; i++) {
    bool accumulator = i == 1 && rules[spec->optimizer].accumulates;
    planes[i] = tfo_fill(s, shape, tfo_f32(s, accumulator ? (float)spec->initial_accumulator : 0));
  }
  return move_planes(tfo_scope_with_control_inputs(s, TFO_OPS(previous)), table,
                     (TfoOutputs){planes, count}, shard, shard_count);
}

static TfoOp *fill_tables(TfoScope *scope, const TfoEmbedding *embedding) {
  TfoOp *last = tfo_configure_tpu_embedding(scope, embedding->config);
  for (const EmbeddingTable *table = embedding->tables;
       table < embedding->tables + embedding->table_count; table++) {
    int64_t count = 1 + (table->spec.rows - 1) * table->spec.width / SHARD_FLOATS;
    if (count > MAX_SHARDS) count = MAX_SHARDS;
    if (table->spec.initial.op) count = 1;
    for (int64_t shard = 0; shard < count && scope_ok(scope); shard++) {
      TfoScope *pass = passing_scope(scope);
      TfoOp *load = fill_shard(pass, table, shard, count, last);
      if (pass == scope)
        last = load;
      else
        tfo_scope_free(pass);
    }
  }
  return last;
}

static TfoError *prepare_session(TfoSession *session, void *user) {
  const TfoEmbedding *embedding = ((const EmbeddingTable *)user)->embedding;
  TRY(tables_check_trained(embedding->root));
  TfoTensor *answer = NULL;
  TRY(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(embedding->is_initialized), TFO_NO_OPS,
                      &answer));
  bool prepared = *(const bool *)tfo_tensor_data(answer);
  tfo_tensor_free(answer);
  if (prepared) return NULL;
  TfoError *error =
      tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(embedding->initializer), NULL);

  /* Tables that are half filled must not pass for prepared. */
  if (error)
    tfo_error_free(
        tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(embedding->shutdown), NULL));
  return error;
}

static TfoStrings plane_keys(TfoScope *scope, const EmbeddingTable *table,
                             const char *keys[MAX_PLANES]) {
  size_t count = plane_count(table);
  keys[0] = table->key;
  for (size_t i = 1; i < count; i++)
    keys[i] = scope_format(scope, "%s/%s", table->key, rules[table->spec.optimizer].slots[i - 1]);
  return (TfoStrings){keys, count};
}

static bool is_read_of_table(TfoOutput value, void *user) {
  const EmbeddingTable *table = user;
  for (const Lookup *lookup = table->embedding->lookups; lookup; lookup = lookup->next)
    if (lookup->whole == table && output_equal(lookup->results[0], value)) return true;
  return false;
}

static bool add_table_state(TfoScope *scope, EmbeddingTable *table) {
  const char *keys[MAX_PLANES];
  TfoSpec spec = {TFO_FLOAT, TFO_SHAPE(table->spec.rows, table->spec.width)};
  TfoSpec specs[MAX_PLANES] = {spec, spec, spec, spec};
  StateSource source = {.keys = plane_keys(scope, table, keys),
                        .specs = {specs, plane_count(table)},
                        .read = read_state,
                        .write = write_state,
                        .prepare = prepare_session,
                        .user = table,
                        .is_named_by = is_read_of_table};
  return state_add(scope, &source);
}

bool embedding_add_state(TfoScope *scope, TfoEmbedding *embedding) {
  /* A name that is taken must leave nothing behind. */
  for (size_t i = 0; i < embedding->table_count; i++) {
    const char *keys[MAX_PLANES];
    TfoStrings wanted = plane_keys(scope, &embedding->tables[i], keys);
    for (size_t j = 0; j < wanted.count; j++) state_check_key(scope, keys[j]);
  }
  TfoScope *home = home_scope(scope);
  if (tfo_eager_is_on(home)) {
    fill_tables(home, embedding);
  } else {
    home = tfo_scope_sub(home, "embedding_setup");
    embedding->initializer = fill_tables(home, embedding);
    embedding->is_initialized = tfo_is_tpu_embedding_initialized(home, .config = embedding->config);
    embedding->shutdown = tfo_shutdown_distributed_tpu(home);
  }
  for (size_t i = 0; i < embedding->table_count && scope_ok(scope); i++)
    add_table_state(scope, &embedding->tables[i]);
  return scope_ok(scope);
}
