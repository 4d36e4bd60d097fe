/* A checkpoint that a release saved after one step of a table for each rule. */
#include <math.h>

#include "stored/subjects.h"

#define PREFIX SOURCE_DIR "/tests/stored/embedding-checkpoint-v1/tables"

static const double rate = 0.5;

static TfoTensor *table_of(TfoScope *s, Tables tables, int rule) {
  TfoOutputs read = TFO_OUTPUTS(tfo_embedding_read(s, tables.embedding, rule_names[rule]));
  TfoTensor *value;
  assert_ok(tfo_session_run(tables.session, TFO_NO_FEEDS, read, TFO_NO_OPS, &value));
  return value;
}

/* How far a weight has fallen after some steps with the same gradient. */
typedef double Fall(double gradient, int steps);

static double sgd_fall(double gradient, int steps) { return rate * gradient * steps; }

static double momentum_fall(double gradient, int steps) {
  double fall = 0;
  for (int n = 1; n <= steps; n++) fall += rate * gradient * (1 - pow(0.9, n)) / (1 - 0.9);
  return fall;
}

static double adagrad_fall(double gradient, int steps) {
  double fall = 0;
  for (int n = 1; n <= steps; n++) fall += rate * gradient / sqrt(0.1 + n * gradient * gradient);
  return fall;
}

static double adam_fall(double gradient, int steps) {
  double fall = 0;
  for (int n = 1; n <= steps; n++)
    fall += rate * gradient * (1 - pow(0.9, n)) / (gradient * sqrt(1 - pow(0.999, n)) + 1e-7);
  return fall;
}

static void assert_fallen(TfoTensor *table, Fall *fall, int steps) {
  const double expected[] = {1, 2, 3 - fall(2, steps), 4 - fall(4, steps)};
  for (size_t i = 0; i < 4; i++) assert_true(fabs(element(table, i) - expected[i]) < 1e-4);
  tfo_tensor_free(table);
}

/* The second step comes out right only if the slots were restored. */
static void tables_and_slots_hold_what_the_formulas_give(void **state) {
  TfoScope *s = *state;
  Tables tables = tables_new(s);
  assert_ok(tfo_checkpoint_restore(s, tables.session, PREFIX, NULL));
  for (int steps = 1; steps <= 2; steps++) {
    assert_fallen(table_of(s, tables, TFO_EMBEDDING_SGD), sgd_fall, steps);
    assert_fallen(table_of(s, tables, TFO_EMBEDDING_MOMENTUM), momentum_fall, steps);
    assert_fallen(table_of(s, tables, TFO_EMBEDDING_ADAGRAD), adagrad_fall, steps);
    assert_fallen(table_of(s, tables, TFO_EMBEDDING_ADAM), adam_fall, steps);
    tables_step(tables);
  }
  tfo_session_free(tables.session);
}

static void every_rule_goes_on_as_if_it_had_not_stopped(void **state) {
  TfoScope *s = *state;
  Tables tables = tables_new(s);
  tables_step(tables);
  tables_step(tables);
  TfoTensor *unbroken[RULE_COUNT];
  for (int rule = 0; rule < RULE_COUNT; rule++) unbroken[rule] = table_of(s, tables, rule);
  assert_ok(tfo_checkpoint_restore(s, tables.session, PREFIX, NULL));
  tables_step(tables);
  for (int rule = 0; rule < RULE_COUNT; rule++) {
    TfoTensor *resumed = table_of(s, tables, rule);
    for (size_t i = 0; i < 4; i++)
      assert_true(fabs(element(resumed, i) - element(unbroken[rule], i)) < 1e-5);
    tfo_tensor_free(resumed);
    tfo_tensor_free(unbroken[rule]);
  }
  tfo_session_free(tables.session);
}

int main(void) {
  const struct CMUnitTest tests[] = {graph_test(tables_and_slots_hold_what_the_formulas_give),
                                     graph_test(every_rule_goes_on_as_if_it_had_not_stopped)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
