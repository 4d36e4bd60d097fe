#include "stored/subjects.h"

#include <stdio.h>

static void multiply_by_itself(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_mul(s, tfo_at(element, 0), tfo_at(element, 0))));
}

TfoData *squares(TfoScope *s) {
  return tfo_data_map(s, tfo_data_range(s, 0, SQUARE_COUNT, 1), multiply_by_itself, NULL);
}

TfoData *shuffled_squares(TfoScope *s) { return tfo_data_shuffle(s, squares(s), 6, .seed = 7); }

TfoData *words_in_lines(TfoScope *s) {
  return tfo_data_lines(s, tfo_strs(s, TFO_STRINGS("first.txt", "second.txt")));
}

TfoData *words_in_csv(TfoScope *s) {
  return tfo_data_csv(s, tfo_strs(s, TFO_STRINGS("first.csv", "second.csv")),
                      TFO_DTYPES(TFO_INT32, TFO_STRING), .header = true);
}

TfoData *words_in_records(TfoScope *s) {
  return tfo_data_records(s, tfo_strs(s, TFO_STRINGS("first.tfrecord", "second.tfrecord")));
}

const char *position_file(TfoScope *s, const char *subject) {
  static char name[64];
  snprintf(name, sizeof name, "%s-%s.position", subject, tfo_eager_is_on(s) ? "eager" : "graph");
  return name;
}

const char *const rule_names[RULE_COUNT] = {"sgd",
                                            "momentum",
                                            "adagrad",
                                            "adagrad_momentum",
                                            "proximal_adagrad",
                                            "adadelta",
                                            "rmsprop",
                                            "centered_rmsprop",
                                            "adam",
                                            "ftrl"};

Tables tables_new(TfoScope *s) {
  TfoEmbeddingTable tables[RULE_COUNT];
  TfoEmbeddingFeature features[RULE_COUNT];
  TfoEmbeddingInput inputs[RULE_COUNT];
  TfoSparse row_1 = {tfo_constant(s, TFO_INT64, TFO_SHAPE(1, 2), (int64_t[]){0, 0}),
                     tfo_i64s(s, TFO_INTS(1)), tfo_i64s(s, TFO_INTS(1, 1))};
  for (int rule = 0; rule < RULE_COUNT; rule++) {
    tables[rule] = (TfoEmbeddingTable)TFO_EMBEDDING_TABLE_DEFAULTS;
    tables[rule].name = rule_names[rule];
    tables[rule].rows = tables[rule].width = 2;
    tables[rule].initial = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(2, 2), (float[]){1, 2, 3, 4});
    tables[rule].optimizer = (TfoEmbeddingOptimizer)rule;
    features[rule] = (TfoEmbeddingFeature){.table = &tables[rule]};
    inputs[rule] = (TfoEmbeddingInput){.ids = row_1};
  }
  Tables made = {.embedding =
                     tfo_embedding_new(s, 1, (TfoEmbeddingFeatures){features, RULE_COUNT})};
  TfoOutputs rows =
      tfo_embedding_lookup(s, made.embedding, (TfoEmbeddingInputs){inputs, RULE_COUNT});
  TfoOutput loss = tfo_mul(s, tfo_add_n(s, rows), tfo_f32s(s, TFO_FLOATS(2, 4)));
  made.step = tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_SGD), loss, tfo_f32(s, 0.5F));
  assert_ok(tfo_session_new(s, NULL, &made.session));
  assert_ok(tfo_var_initialize(made.session));
  return made;
}

void tables_step(Tables tables) {
  assert_ok(
      tfo_session_run(tables.session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(tables.step), NULL));
}
