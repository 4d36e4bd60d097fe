/* A checkpoint's options, for tables and their slots. */
#include "train/runner.h"

static TfoEmbeddingTable table_of(TfoScope *s, const char *name, float weight,
                                  TfoEmbeddingOptimizer optimizer) {
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = name;
  table.rows = table.width = 1;
  table.initial = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(1, 1), &weight);
  table.optimizer = optimizer;
  if (optimizer == TFO_EMBEDDING_ADAGRAD) table.initial_accumulator = 0.5;
  return table;
}

/* Tables "new" = 1 and "old" = 2, whose accumulators are 0.5. */
static TfoEmbedding *two_tables(TfoScope *s) {
  TfoEmbeddingTable first = table_of(s, "new", 1, TFO_EMBEDDING_ADAGRAD);
  TfoEmbeddingTable second = table_of(s, "old", 2, TFO_EMBEDDING_ADAGRAD);
  return tfo_embedding_new(s, 1, TFO_EMBEDDING_FEATURES({.table = &first}, {.table = &second}));
}

/* A checkpoint of one key, which holds 7. */
static const char *checkpoint_of(const char *key) {
  TfoScope *s = tfo_eager_new(NULL);
  tfo_var_from(s, key, tfo_constant(s, TFO_FLOAT, TFO_SHAPE(1, 1), (float[]){7}));
  assert_ok(tfo_checkpoint_save(s, NULL, scratch_path("one"), NULL));
  tfo_scope_free(s);
  return scratch_path("one");
}

static TfoTensor *saved_value(TfoScope *s, const TfoCheckpointOptions *options, const char *key,
                              size_t key_count) {
  assert_ok(tfo_checkpoint_save(s, session_of(s), scratch_path("now"), options));
  TfoCheckpoint *checkpoint;
  TfoTensor *value;
  assert_ok(tfo_checkpoint_open(scratch_path("now"), &checkpoint));
  assert_int_equal(tfo_checkpoint_keys(checkpoint).count, key_count);
  assert_ok(tfo_checkpoint_read(checkpoint, key, &value));
  tfo_checkpoint_free(checkpoint);
  return value;
}

static void allow_missing_leaves_alone_just_the_tables_and_slots_that_are_missing(void **state) {
  TfoScope *s = *state;
  two_tables(s);
  TfoCheckpointOptions options = TFO_CHECKPOINT_DEFAULTS;
  assert_fails(tfo_checkpoint_restore(s, session_of(s), checkpoint_of("old"), &options),
               TFO_NOT_FOUND, "no key 'new'");
  options.allow_missing = true;
  assert_ok(tfo_checkpoint_restore(s, session_of(s), checkpoint_of("old"), &options));
  assert_ok(tfo_checkpoint_restore(s, session_of(s), checkpoint_of("new/accumulators"), &options));
  assert_tensor(saved_value(s, NULL, "old", 4), "float[1,1] [[7]]");
  assert_tensor(saved_value(s, NULL, "old/accumulators", 4), "float[1,1] [[0.5]]");
  assert_tensor(saved_value(s, NULL, "new", 4), "float[1,1] [[1]]");
  assert_tensor(saved_value(s, NULL, "new/accumulators", 4), "float[1,1] [[7]]");
}

static void a_later_table_is_restored_into_a_new_session(void **state) {
  TfoScope *s = *state;
  TfoOutput old = tfo_embedding_read(s, two_tables(s), "old");
  TfoCheckpointOptions options = TFO_CHECKPOINT_DEFAULTS;
  options.allow_missing = true;
  TfoSession *session;
  TfoTensor *value;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_checkpoint_restore(s, session, checkpoint_of("old"), &options));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(old), TFO_NO_OPS, &value));
  assert_tensor(value, "float[1,1] [[7]]");
  tfo_session_free(session);
}

static void a_table_can_be_chosen_and_given_a_key(void **state) {
  TfoScope *s = *state;
  TfoCheckpointOptions options = TFO_CHECKPOINT_DEFAULTS;
  options.variables = TFO_OUTPUTS(tfo_embedding_read(s, two_tables(s), "old"));
  assert_tensor(saved_value(s, &options, "old", 1), "float[1,1] [[2]]");
  options.keys = TFO_STRINGS("pretrained");
  assert_ok(tfo_checkpoint_restore(s, session_of(s), checkpoint_of("pretrained"), &options));
  assert_tensor(saved_value(s, &options, "pretrained", 1), "float[1,1] [[7]]");
  assert_tensor(saved_value(s, NULL, "old/accumulators", 4), "float[1,1] [[0.5]]");
  assert_tensor(saved_value(s, NULL, "new", 4), "float[1,1] [[1]]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_later_table_is_restored_into_a_new_session),
      both_cases(allow_missing_leaves_alone_just_the_tables_and_slots_that_are_missing),
      both_cases(a_table_can_be_chosen_and_given_a_key),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
