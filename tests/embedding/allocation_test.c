#include "support/starve.h"
#include "support/support.h"

/* One step takes row 1 from 5 to 4. */
static TfoOp *build(TfoScope *s, TfoEmbedding **embedding) {
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = "table";
  table.rows = 2;
  table.width = 1;
  table.optimizer = TFO_EMBEDDING_MOMENTUM;
  table.initial = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(2, 1), (float[]){3, 5});
  *embedding = tfo_embedding_new(s, 2, TFO_EMBEDDING_FEATURES({.table = &table}));
  TfoSparse ids = {tfo_constant(s, TFO_INT64, TFO_SHAPE(1, 2), (int64_t[]){0, 0}),
                   tfo_i64s(s, TFO_INTS(1)), tfo_i64s(s, TFO_INTS(1, 1))};
  TfoOutputs rows = tfo_embedding_lookup(s, *embedding, TFO_EMBEDDING_INPUTS({.ids = ids}));
  return tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_SGD), tfo_at(rows, 0), tfo_f32(s, 1));
}

static TfoError *finish(TfoError *error, TfoTensor *table, TfoScope *s) {
  if (!error) assert_true(element(table, 1) == 4);
  tfo_tensor_free(table);
  tfo_scope_free(s);
  return error;
}

static TfoError *train_in_a_session(void) {
  TfoScope *s = tfo_scope_new();
  TfoEmbedding *embedding = NULL;
  TfoSession *session = NULL;
  TfoTensor *table = NULL;
  TfoOp *step = build(s, &embedding);
  TfoOutput read =
      tfo_embedding_read(tfo_scope_with_control_inputs(s, TFO_OPS(step)), embedding, "table");
  TfoError *error = tfo_session_new(s, NULL, &session);
  if (!error) error = tfo_var_initialize(session);
  if (!error) error = tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(read), TFO_NO_OPS, &table);
  tfo_session_free(session);
  return finish(error, table, s);
}

static TfoError *train_eagerly(void) {
  TfoScope *s = tfo_eager_new(NULL);
  TfoEmbedding *embedding = NULL;
  TfoTensor *table = NULL;
  build(s, &embedding);
  TfoOutput read = tfo_embedding_read(s, embedding, "table");
  TfoError *error = tfo_scope_take_error(s);
  if (!error) error = tfo_output_value(read, &table);
  return finish(error, table, s);
}

static void running_out_of_memory_is_an_error(void **state) {
  (void)state;
  starve(train_in_a_session);
  starve(train_eagerly);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(running_out_of_memory_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
