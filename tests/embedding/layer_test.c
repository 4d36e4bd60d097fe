/* The typed layer, with values that can be worked out by hand. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "support/support.h"

/* Row i is [i, 10 i]. */
static TfoEmbeddingTable ramp(TfoScope *s, const char *name) {
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = name;
  table.rows = 4;
  table.width = 2;
  table.initial = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(4, 2), (float[]){0, 0, 1, 10, 2, 20, 3, 30});
  return table;
}

/* Three examples: ids 1 and 3, none, and id 2. */
static TfoSparse three_examples(TfoScope *s) {
  return (TfoSparse){tfo_constant(s, TFO_INT64, TFO_SHAPE(3, 2), (int64_t[]){0, 0, 0, 1, 2, 0}),
                     tfo_i64s(s, TFO_INTS(1, 3, 2)), tfo_i64s(s, TFO_INTS(3, 2))};
}

static TfoSparse one_id(TfoScope *s, TfoOutput id) {
  return (TfoSparse){tfo_constant(s, TFO_INT64, TFO_SHAPE(1, 2), (int64_t[]){0, 0}),
                     tfo_reshape(s, id, tfo_i32s(s, TFO_INTS(1))), tfo_i64s(s, TFO_INTS(1, 1))};
}

static TfoEmbedding *one_table(TfoScope *s, const TfoEmbeddingTable *table) {
  return tfo_embedding_new(s, 4, TFO_EMBEDDING_FEATURES({.table = table}));
}

static TfoOutput look_up(TfoScope *s, TfoEmbedding *embedding, TfoSparse ids) {
  return tfo_at(tfo_embedding_lookup(s, embedding, TFO_EMBEDDING_INPUTS({.ids = ids})), 0);
}

/* These three make a test read alike in both modes. An eager scope's session is NULL. */
static TfoSession *start(TfoScope *s) {
  TfoSession *session = NULL;
  if (tfo_eager_is_on(s)) return NULL;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  return session;
}

static TfoTensor *value_of(TfoScope *s, TfoSession *session, TfoOutput output) {
  TfoTensor *value = NULL;
  assert_scope_ok(s);
  assert_ok(session
                ? tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(output), TFO_NO_OPS, &value)
                : tfo_output_value(output, &value));
  return value;
}

static TfoError *take_step(TfoScope *s, TfoSession *session, TfoOptimizer *optimizer,
                           TfoOutput loss, float rate) {
  TfoOp *step = tfo_optimizer_minimize(s, optimizer, loss, tfo_f32(s, rate));
  if (!session || !step) return tfo_scope_take_error(s);
  assert_ok(tfo_var_initialize(session));
  return tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(step), NULL);
}

static void features_are_combined_or_kept_as_sequences(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable sums = ramp(s, "sums");
  TfoEmbeddingTable means = ramp(s, "means");
  means.combiner = TFO_EMBEDDING_MEAN;
  TfoEmbedding *e =
      tfo_embedding_new(s, 4,
                        TFO_EMBEDDING_FEATURES({.table = &sums}, {.table = &means},
                                               {.table = &sums, .sequence_length = 1}));
  TfoSparse ids = three_examples(s);
  TfoSparse narrow = {ids.indices, tfo_cast(s, ids.values, TFO_INT32), ids.shape};
  TfoOutput weights = tfo_f32s(s, TFO_FLOATS(1, 3, 2));
  TfoOutputs results = tfo_embedding_lookup(
      s, e, TFO_EMBEDDING_INPUTS({.ids = narrow}, {.ids = ids, .weights = weights}, {.ids = ids}));
  TfoSession *session = start(s);
  assert_int_equal(tfo_output_shape(tfo_at(results, 2)).dims[2], 2);
  assert_tensor(value_of(s, session, tfo_at(results, 0)), "float[3,2] [[4, 40], [0, 0], [2, 20]]");
  assert_tensor(value_of(s, session, tfo_at(results, 1)),
                "float[3,2] [[2.5, 25], [0, 0], [2, 20]]");
  assert_tensor(value_of(s, session, tfo_at(results, 2)),
                "float[3,1,2] [[[1, 10]], [[0, 0]], [[2, 20]]]");
  tfo_session_free(session);
}

static void minimize_trains_tables_and_variables_together(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  table.learning_rate_scale = 0.5;
  TfoEmbedding *e = one_table(s, &table);
  TfoOutput w = tfo_var_from(s, "w", tfo_f32s(s, TFO_FLOATS(1, 2)));
  look_up(s, e, one_id(s, tfo_i32(s, 0)));
  TfoOutput loss = tfo_mul(s, look_up(s, e, three_examples(s)), tfo_var_read(s, w));
  TfoSession *session = start(s);
  assert_ok(take_step(s, session, tfo_optimizer_new(s, TFO_SGD), loss, 1));
  assert_tensor(value_of(s, session, tfo_var_read(s, w)), "float[2] [-5, -58]");
  assert_tensor(value_of(s, session, tfo_embedding_read(s, e, "table")),
                "float[4,2] [[0, 0], [0.5, 9], [1.5, 19], [2.5, 29]]");
  tfo_session_free(session);
}

static void a_feature_that_the_loss_ignores_changes_no_row(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  table.weight_decay = 0.5;
  TfoEmbedding *e =
      tfo_embedding_new(s, 4, TFO_EMBEDDING_FEATURES({.table = &table}, {.table = &table}));
  TfoOutputs results = tfo_embedding_lookup(
      s, e, TFO_EMBEDDING_INPUTS({.ids = three_examples(s)}, {.ids = one_id(s, tfo_i64(s, 2))}));
  TfoSession *session = start(s);
  assert_ok(take_step(s, session, tfo_optimizer_new(s, TFO_SGD), tfo_at(results, 1), 1));
  assert_tensor(value_of(s, session, tfo_embedding_read(s, e, "table")),
                "float[4,2] [[0, 0], [1, 10], [0, 9], [3, 30]]");
  tfo_session_free(session);
}

static void a_failed_step_changes_nothing_and_spoils_no_later_one(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  TfoEmbedding *e = one_table(s, &table);
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD);
  TfoSession *session = start(s);
  assert_fails(take_step(s, session, sgd, look_up(s, e, one_id(s, tfo_i32(s, 4))), 1),
               TFO_INVALID_ARGUMENT, "feature 0 of table 'table': id 4 is not in [0, 4)");
  assert_fails(take_step(s, session, sgd, look_up(s, e, one_id(s, tfo_i32(s, 1))), NAN),
               TFO_INVALID_ARGUMENT, "the learning rate is");
  assert_ok(take_step(s, session, sgd, look_up(s, e, one_id(s, tfo_i32(s, 2))), 1));
  assert_tensor(value_of(s, session, tfo_embedding_read(s, e, "table")),
                "float[4,2] [[0, 0], [1, 10], [1, 19], [3, 30]]");
  tfo_session_free(session);
}

static void a_checkpoint_holds_the_optimizer_state(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  table.optimizer = TFO_EMBEDDING_MOMENTUM;
  table.momentum = 0.5;
  TfoEmbedding *e = one_table(tfo_scope_sub(s, "model"), &table);
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD);
  const char *prefix = scratch_path("momentum");
  TfoSession *session = start(s);
  assert_ok(take_step(s, session, sgd, look_up(s, e, one_id(s, tfo_i32(s, 3))), 1));
  assert_ok(tfo_checkpoint_save(s, session, prefix, NULL));
  assert_ok(take_step(s, session, sgd, look_up(s, e, three_examples(s)), 1));
  tfo_session_free(session);

  if (session) assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_checkpoint_restore(s, session, prefix, NULL));
  assert_ok(take_step(s, session, sgd, look_up(s, e, one_id(s, tfo_i32(s, 3))), 1));
  assert_tensor(value_of(s, session, tfo_embedding_read(s, e, "table")),
                "float[4,2] [[0, 0], [1, 10], [2, 20], [0.5, 27.5]]");
  tfo_session_free(session);

  TfoCheckpoint *checkpoint = NULL;
  TfoTensor *momenta = NULL;
  assert_ok(tfo_checkpoint_open(prefix, &checkpoint));
  assert_ok(tfo_checkpoint_read(checkpoint, "model/table/momenta", &momenta));
  assert_tensor(momenta, "float[4,2] [[0, 0], [0, 0], [0, 0], [1, 1]]");
  tfo_checkpoint_free(checkpoint);
}

static void a_large_table_starts_with_the_stated_deviation_throughout(void **state) {
  enum { ROWS = 70001, WIDTH = 64, SAMPLE = 100 * WIDTH };
  const double cut_normal_deviation = 0.87963;
  TfoScope *s = *state;
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = "table";
  table.rows = ROWS;
  table.width = WIDTH;
  TfoEmbedding *e = one_table(s, &table);
  TfoSession *session = start(s);
  TfoTensor *values = value_of(s, session, tfo_embedding_read(s, e, "table"));
  const float *all = tfo_tensor_data(values);
  for (int part = 0; part < 7; part++) {
    const float *sample = all + (size_t)(ROWS * WIDTH - SAMPLE) / 6 * part;
    double squares = 0;
    for (int i = 0; i < SAMPLE; i++) squares += sample[i] * sample[i];
    assert_float_equal(sqrt(squares / SAMPLE * WIDTH), cut_normal_deviation, 0.03);
  }
  assert_null(
      memmem(all + WIDTH, (size_t)(ROWS - 1) * WIDTH * sizeof *all, all, WIDTH * sizeof *all));
  tfo_tensor_free(values);
  tfo_session_free(session);
}

#define assert_table(name, text) \
  assert_tensor(value_of(s, session, tfo_embedding_read(s, e, name)), "float[4,2] " text)

/* With a clip, a row that was updated twice would move twice as far. */
static void a_row_is_updated_once_for_all_lookups(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  table.clip_value = 5;
  TfoEmbedding *e = one_table(s, &table);
  TfoOutput loss =
      tfo_mul(s, look_up(s, e, three_examples(s)), look_up(s, e, one_id(s, tfo_i32(s, 1))));
  TfoSession *session = start(s);
  assert_ok(take_step(s, session, tfo_optimizer_new(s, TFO_SGD), loss, 1));
  assert_table("table", "[[0, 0], [-4, 5], [1, 15], [2, 25]]");
  tfo_session_free(session);
}

static void each_tower_looks_up_its_own_feature(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable users = ramp(s, "users"), items = ramp(s, "items");
  TfoEmbedding *e = tfo_embedding_new(
      s, 4, TFO_EMBEDDING_FEATURES({.table = &users}, {.table = &items, .sequence_length = 1}));
  TfoOutput user = look_up(s, e, one_id(s, tfo_i32(s, 1)));
  TfoOutputs liked = tfo_embedding_lookup(
      s, e, TFO_EMBEDDING_INPUTS(TFO_EMBEDDING_NO_INPUT, {.ids = three_examples(s)}));
  TfoOutput other = tfo_embedding_gather(s, e, 1, tfo_i64s(s, TFO_INTS(0)));
  assert_null(liked.data[0].op);
  tfo_embedding_gather(s, e, 2, other);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "no feature 2 among 2");
  TfoOutput loss = tfo_mul(s, user, tfo_sub(s, other, tfo_at(liked, 1)));
  TfoSession *session = start(s);
  assert_ok(take_step(s, session, tfo_optimizer_new(s, TFO_SGD), loss, 1));
  assert_table("users", "[[0, 0], [4, 40], [2, 20], [3, 30]]");
  assert_table("items", "[[-3, -30], [2, 20], [3, 30], [3, 30]]");
  tfo_session_free(session);
}

static void a_batch_without_ids_changes_no_row(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  table.combiner = TFO_EMBEDDING_MEAN;
  TfoEmbedding *e = one_table(s, &table);
  TfoOutput padding = tfo_embedding_gather(s, e, 0, tfo_i32s(s, TFO_INTS(-1, -1)));
  TfoOutput none = tfo_embedding_gather(s, e, 0, tfo_i32s(s, TFO_NO_INTS));
  TfoOutput loss = tfo_concat_v2(s, TFO_OUTPUTS(padding, none), tfo_i32(s, 0));
  TfoSession *session = start(s);
  assert_ok(take_step(s, session, tfo_optimizer_new(s, TFO_SGD), loss, 1));
  assert_table("table", "[[0, 0], [1, 10], [2, 20], [3, 30]]");
  tfo_session_free(session);
}

static void tied_weights_train_unless_they_are_held_fixed(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  TfoEmbedding *e = one_table(s, &table);
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD);
  TfoSession *session = start(s);
  TfoOutput row = look_up(s, e, one_id(s, tfo_i32(s, 0)));
  TfoOutput whole = tfo_stop_gradient(s, tfo_embedding_read(s, e, "table"));
  assert_ok(take_step(s, session, sgd, tfo_mul(s, row, whole), 1));
  assert_table("table", "[[-6, -60], [1, 10], [2, 20], [3, 30]]");
  row = look_up(s, e, one_id(s, tfo_i32(s, 1)));
  assert_ok(take_step(s, session, sgd, tfo_mul(s, row, tfo_embedding_read(s, e, "table")), 1));
  assert_table("table", "[[-7, -70], [0, 0], [1, 10], [2, 20]]");
  whole = tfo_embedding_read(s, e, "table");
  assert_ok(take_step(s, session, sgd, tfo_gather(s, whole, tfo_i32s(s, TFO_INTS(3, 3))), 1));
  assert_table("table", "[[-7, -70], [0, 0], [1, 10], [0, 18]]");
  tfo_session_free(session);
}

static void tables_accumulate_and_join_groups(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  table.combiner = TFO_EMBEDDING_MEAN;
  table.weight_decay = .125;
  TfoEmbedding *e = one_table(s, &table);
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD, .gradient_accumulation_steps = 2);
  tfo_optimizer_group(s, sgd, TFO_STRINGS("table"), .learning_rate_scale = 4);
  TfoSession *session = start(s);
  assert_ok(take_step(s, session, sgd, look_up(s, e, three_examples(s)), 1));
  assert_table("table", "[[0, 0], [1, 10], [2, 20], [3, 30]]");
  TfoOutput twice = tfo_add_v2(s, look_up(s, e, one_id(s, tfo_i32(s, 1))),
                               look_up(s, e, one_id(s, tfo_i64(s, 1))));
  assert_ok(take_step(s, session, sgd, twice, 1));
  assert_table("table", "[[0, 0], [-4.5, 0], [-1, 8], [0.5, 14]]");
  for (int i = 0; i < 2; i++)
    assert_ok(take_step(s, session, sgd, look_up(s, e, one_id(s, tfo_i32(s, 0))), 1));
  assert_table("table", "[[-4, -4], [-4.5, 0], [-1, 8], [0.5, 14]]");
  tfo_session_free(session);
}

/* Each way to train the variable `w` by a loss of `rows`. */
typedef enum Way { APPLY, CHOOSE, ACCUMULATE_BY_HAND, PASS_TO_FUNCTION, WAYS } Way;

static void step_on_argument(TfoScope *s, TfoOutputs args, void *user) {
  TfoOutput loss = tfo_mul(s, args.data[0], tfo_var_read(s, tfo_var_find(s, "w")));
  tfo_optimizer_minimize(s, user, loss, tfo_f32(s, 1));
}

static TfoOp *train_by(TfoScope *s, Way way, TfoOutput rows, TfoOutputs xs) {
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD);
  TfoOutput loss = tfo_mul(s, rows, tfo_var_read(s, xs.data[0])), rate = tfo_f32(s, 1);
  if (way == CHOOSE) return tfo_optimizer_minimize(s, sgd, loss, rate, .variables = xs);
  if (way == PASS_TO_FUNCTION) {
    TfoFunction *f =
        tfo_function(s, "step", TFO_SPECS({TFO_FLOAT, TFO_SHAPE(-1, 2)}), step_on_argument, sgd);
    return tfo_outputs_op(tfo_function_call(s, f, TFO_OUTPUTS(rows)));
  }
  TfoOutputs gradients = tfo_gradients(s, TFO_OUTPUTS(loss), xs, TFO_NO_OUTPUTS);
  if (way == APPLY) return tfo_optimizer_apply(s, sgd, xs, gradients, rate);
  TfoOutput sum = tfo_var_new(s, "sum", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS, .trainable = false);
  tfo_var_add(s, sum, tfo_at(gradients, 0));
  return tfo_optimizer_apply(s, sgd, xs, TFO_OUTPUTS(tfo_var_read(s, sum)), rate);
}

typedef enum Intent { FORGOTTEN, FIXED, STOPPED, FINE_TUNED, LISTED, INTENTS } Intent;

static void try_way(TfoScope *s, Way way, Intent intent) {
  TfoEmbeddingTable table = ramp(s, "table");
  table.learning_rate_scale = intent != FIXED;
  TfoEmbedding *e = one_table(s, &table);
  TfoOutput rows = look_up(s, e, one_id(s, tfo_i32(s, 1)));
  TfoOutput xs[] = {tfo_var_from(s, "w", tfo_f32(s, 2)), rows};
  if (intent == STOPPED) rows = tfo_stop_gradient(s, rows);
  if (intent == FINE_TUNED)
    rows = tfo_mul(s, rows, tfo_var_read(s, tfo_var_from(s, "v", tfo_f32(s, 1))));
  TfoOp *step = train_by(s, way, rows, (TfoOutputs){xs, 1 + (intent == LISTED)});
  TfoSession *session = NULL;
  TfoError *error = tfo_scope_take_error(s);
  if (!error && !tfo_eager_is_on(s)) error = tfo_session_new(s, NULL, &session);
  if (!error && session) error = tfo_var_initialize(session);
  if (!error && session)
    error = tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(step), NULL);
  if (intent == FORGOTTEN)
    assert_fails(error, TFO_FAILED_PRECONDITION, "table 'table' would never train");
  else
    assert_ok(error);
  if (intent == LISTED) assert_table("table", "[[0, 0], [-1, 8], [2, 20], [3, 30]]");
  if (intent == FINE_TUNED) assert_table("table", "[[0, 0], [1, 10], [2, 20], [3, 30]]");
  tfo_session_free(session);
  tfo_scope_free(s);
}

static void no_table_is_left_untrained_by_mistake(void **state) {
  (void)state;
  for (Way way = 0; way < WAYS; way++) {
    for (Intent intent = 0; intent < (way <= CHOOSE ? INTENTS : LISTED); intent++) {
      try_way(tfo_scope_new(), way, intent);
      if (way != PASS_TO_FUNCTION) try_way(tfo_eager_new(NULL), way, intent);
    }
  }
}

static void too_many_examples_are_an_error(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  TfoEmbedding *e = tfo_embedding_new(s, 2, TFO_EMBEDDING_FEATURES({.table = &table}));
  look_up(s, e, three_examples(s));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "it has 3 examples, but batch_size is 2");

  TfoSparse ids = one_id(s, tfo_i32(s, 1));
  ids.shape = tfo_placeholder(s, TFO_INT64);
  TfoOutput result = look_up(s, e, ids);
  TfoSession *session = start(s);
  TfoTensor *shape = NULL;
  TfoTensor *value = NULL;
  assert_ok(tfo_tensor_new(TFO_INT64, TFO_SHAPE(2), (int64_t[]){3, 1}, &shape));
  assert_fails(tfo_session_run(session, TFO_FEEDS({ids.shape, shape}), TFO_OUTPUTS(result),
                               TFO_NO_OPS, &value),
               TFO_INVALID_ARGUMENT, "examples_within_batch_size");
  tfo_tensor_free(shape);
  tfo_session_free(session);
}

typedef struct Client {
  TfoSession *session;
  TfoOutput id_input;
  TfoOutput results[2]; /* of the id, and of row 3 */
  int32_t id;
  int wrong;
} Client;

static void *ask_repeatedly(void *argument) {
  Client *client = argument;
  TfoTensor *id = NULL;
  TfoError *error = tfo_tensor_new(TFO_INT32, TFO_SCALAR, &client->id, &id);
  for (int i = 0; !error && i < 300; i++) {
    TfoTensor *rows[2];
    error = tfo_session_run(client->session, TFO_FEEDS({client->id_input, id}),
                            (TfoOutputs){client->results, 2}, TFO_NO_OPS, rows);
    client->wrong += !error && (element(rows[0], 0) != client->id || element(rows[1], 0) != 3);
    tfo_tensor_free(rows[0]);
    tfo_tensor_free(rows[1]);
  }
  tfo_tensor_free(id);
  return error;
}

static void overlapping_lookups_get_their_own_rows(void **state) {
  enum { CLIENTS = 3 };
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  TfoEmbedding *e = one_table(s, &table);
  Client first = {.id_input = tfo_placeholder(s, TFO_INT32)};
  first.results[0] = look_up(s, e, one_id(s, first.id_input));
  first.results[1] = look_up(s, e, one_id(s, tfo_i32(s, 3)));
  first.session = start(s);
  Client clients[CLIENTS];
  pthread_t threads[CLIENTS];
  for (int i = 0; i < CLIENTS; i++) {
    clients[i] = first;
    clients[i].id = i;
    assert_int_equal(pthread_create(&threads[i], NULL, ask_repeatedly, &clients[i]), 0);
  }
  void *errors[CLIENTS];
  for (int i = 0; i < CLIENTS; i++) pthread_join(threads[i], &errors[i]);
  for (int i = 0; i < CLIENTS; i++) {
    assert_ok(errors[i]);
    assert_int_equal(clients[i].wrong, 0);
  }
  tfo_session_free(first.session);
}

typedef struct Trainer {
  TfoEmbedding *embedding;
  TfoOptimizer *optimizer;
} Trainer;

static void below_four(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, args.data[0], tfo_i32(s, 4))));
}

static void train_one_row(TfoScope *s, TfoOutputs args, void *user) {
  const Trainer *trainer = user;
  TfoOutput loss = look_up(s, trainer->embedding, one_id(s, args.data[0]));
  tfo_optimizer_minimize(s, trainer->optimizer, loss, tfo_f32(s, 1));
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, args.data[0], tfo_i32(s, 1))));
}

static void a_loop_body_can_train(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  Trainer trainer = {one_table(s, &table), tfo_optimizer_new(s, TFO_SGD)};
  TfoOutputs count =
      tfo_flow_while(s, TFO_OUTPUTS(tfo_i32(s, 1)), below_four, train_one_row, &trainer);
  TfoSession *session = start(s);
  assert_tensor(value_of(s, session, tfo_at(count, 0)), "int32[] 4");
  assert_tensor(value_of(s, session, tfo_embedding_read(s, trainer.embedding, "table")),
                "float[4,2] [[0, 0], [0, 9], [1, 19], [2, 29]]");
  tfo_session_free(session);
}

static void look_up_argument(TfoScope *s, TfoOutputs args, void *user) {
  tfo_function_return(s, TFO_OUTPUTS(look_up(s, user, one_id(s, args.data[0]))));
}

static void a_step_outside_the_body_of_a_lookup_is_refused(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  TfoFunction *f = tfo_function(s, "row", TFO_SPECS({TFO_INT32, TFO_SCALAR}), look_up_argument,
                                one_table(s, &table));
  TfoOutput row = tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(tfo_i32(s, 1))), 0);
  TfoOutput loss = tfo_mul(s, row, tfo_var_read(s, tfo_var_from(s, "w", tfo_f32(s, 1))));
  assert_fails(take_step(s, NULL, tfo_optimizer_new(s, TFO_SGD), loss, 1), TFO_UNIMPLEMENTED,
               "a lookup inside");
}

static void square(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_square(s, args.data[0])));
}

static void a_lookup_under_xla_gets_advice(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  TfoEmbedding *e = one_table(s, &table);
  TfoFunction *f = tfo_function(s, "row", TFO_SPECS({TFO_INT32, TFO_SCALAR}), look_up_argument, e);
  tfo_function_call_xla(s, f, TFO_OUTPUTS(tfo_i32(s, 1)));
  assert_scope_fails(s, TFO_UNIMPLEMENTED, "look up and minimize outside");

  f = tfo_function(s, "square", TFO_SPECS({TFO_FLOAT, TFO_SHAPE(-1, 2)}), square, NULL);
  TfoOutputs loss =
      tfo_function_call_xla(s, f, TFO_OUTPUTS(look_up(s, e, one_id(s, tfo_i32(s, 1)))));
  TfoSession *session = start(s);
  assert_ok(take_step(s, session, tfo_optimizer_new(s, TFO_SGD), tfo_at(loss, 0), 1));
  assert_table("table", "[[0, 0], [-1, -10], [2, 20], [3, 30]]");
  tfo_session_free(session);
}

static void two_calls_of_a_function_get_their_own_rows(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  TfoFunction *f = tfo_function(s, "row", TFO_SPECS({TFO_INT32, TFO_SCALAR}), look_up_argument,
                                one_table(s, &table));
  TfoOutput one = tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(tfo_i32(s, 1))), 0);
  TfoOutput three = tfo_at(tfo_function_call(s, f, TFO_OUTPUTS(tfo_i32(s, 3))), 0);
  TfoOutput difference = tfo_sub(s, three, one);
  TfoSession *session = start(s);
  for (int i = 0; i < 50; i++)
    assert_tensor(value_of(s, session, difference), "float[1,2] [[2, 20]]");
  tfo_session_free(session);
}

static void an_eager_training_loop_stays_flat(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = ramp(s, "table");
  TfoEmbedding *e = one_table(s, &table);
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD);
  size_t warm = 0;
  for (int i = 0; i < 300; i++) {
    if (i == 100) warm = heap_in_use();
    TfoScope *pass = tfo_scope_sub(s, "pass");
    tfo_eager_release(look_up(pass, e, three_examples(pass)));
    TfoSparse ids = one_id(pass, tfo_i32(pass, 0));
    TfoOutput loss = look_up(pass, e, ids);
    tfo_eager_release(ids.values);
    assert_ok(take_step(pass, NULL, sgd, loss, 1));
    tfo_scope_free(pass);
  }
  assert_true(heap_in_use() < warm + 16384);
  assert_tensor(value_of(s, NULL, look_up(s, e, one_id(s, tfo_i32(s, 0)))),
                "float[1,2] [[-300, -300]]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(features_are_combined_or_kept_as_sequences),
      both_modes_test(minimize_trains_tables_and_variables_together),
      both_modes_test(a_feature_that_the_loss_ignores_changes_no_row),
      both_modes_test(a_failed_step_changes_nothing_and_spoils_no_later_one),
      both_modes_test(a_checkpoint_holds_the_optimizer_state),
      both_modes_test(a_large_table_starts_with_the_stated_deviation_throughout),
      both_modes_test(a_row_is_updated_once_for_all_lookups),
      both_modes_test(each_tower_looks_up_its_own_feature),
      both_modes_test(a_batch_without_ids_changes_no_row),
      both_modes_test(tied_weights_train_unless_they_are_held_fixed),
      both_modes_test(tables_accumulate_and_join_groups),
      cmocka_unit_test(no_table_is_left_untrained_by_mistake),
      graph_test(a_lookup_under_xla_gets_advice),
      graph_test(too_many_examples_are_an_error),
      graph_test(overlapping_lookups_get_their_own_rows),
      both_modes_test(a_loop_body_can_train),
      both_modes_test(a_step_outside_the_body_of_a_lookup_is_refused),
      both_modes_test(two_calls_of_a_function_get_their_own_rows),
      eager_test(an_eager_training_loop_stays_flat),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
