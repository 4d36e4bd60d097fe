/* Every function of embedding.h, given what it must refuse. */
#include <limits.h>
#include <math.h>

#include "support/support.h"

#define PICK(seed, array) ((array)[next_random(seed) % (sizeof(array) / sizeof((array)[0]))])

static TfoEmbeddingTable sound_table(const char *name) {
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = name;
  table.rows = 5;
  table.width = 3;
  return table;
}

static TfoSparse sound_ids(TfoScope *s) {
  return (TfoSparse){tfo_constant(s, TFO_INT64, TFO_SHAPE(1, 2), (int64_t[]){0, 0}),
                     tfo_i64s(s, TFO_INTS(4)), tfo_i64s(s, TFO_INTS(1, 1))};
}

/* The assignment spoils a sound table. */
#define assert_table_refused(s, assignment, text)                                    \
  do {                                                                               \
    TfoEmbeddingTable table = sound_table("table");                                  \
    table.optimizer = TFO_EMBEDDING_ADAGRAD;                                         \
    table.assignment;                                                                \
    assert_null(tfo_embedding_new(s, 2, TFO_EMBEDDING_FEATURES({.table = &table}))); \
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, text);                               \
  } while (0)

static void a_bad_table_is_refused_by_its_field(void **state) {
  TfoScope *s = *state;
  TfoScope *other = tfo_scope_new();
  assert_table_refused(s, field_count = 0, "TfoEmbeddingTable");
  assert_table_refused(s, name = NULL, "needs a name");
  assert_table_refused(s, rows = INT64_MAX, "rows is");
  assert_table_refused(s, width = 0, "width is 0");
  assert_table_refused(s, combiner = 3, "3 is no TfoEmbeddingCombiner");
  assert_table_refused(s, optimizer = -1, "-1 is no TfoEmbeddingOptimizer");
  assert_table_refused(s, initial = tfo_f32(s, 1), "'initial' is float[], but must be float[5,3]");
  assert_table_refused(s, initial = tfo_f32(other, 1), "'initial'");
  assert_table_refused(s, initial_accumulator = 0, "initial_accumulator must be above 0");
  assert_table_refused(s, momentum = 0, "does not take 'momentum'");
  assert_table_refused(s, nesterov = true, "does not take 'nesterov'");
  assert_table_refused(s, clip_value = -1, "clip_value is -1");
  assert_table_refused(s, weight_decay = NAN, "weight_decay");
  tfo_scope_free(other);
}

static void names_are_unique_and_so_is_the_embedding(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable first = sound_table("table");
  TfoEmbeddingTable second = sound_table("table");
  assert_null(
      tfo_embedding_new(s, 2, TFO_EMBEDDING_FEATURES({.table = &first}, {.table = &second})));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "has the same name");
  tfo_var_new(s, "taken", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS);
  second.name = "taken";
  assert_null(
      tfo_embedding_new(s, 2, TFO_EMBEDDING_FEATURES({.table = &first}, {.table = &second})));
  assert_scope_fails(s, TFO_ALREADY_EXISTS, "'taken'");
  assert_non_null(tfo_embedding_new(s, 2, TFO_EMBEDDING_FEATURES({.table = &first})));
  assert_null(tfo_embedding_new(s, 2, TFO_EMBEDDING_FEATURES({.table = &first})));
  assert_scope_fails(s, TFO_ALREADY_EXISTS, "has an embedding already");
}

static void a_bad_request_is_refused(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = sound_table("table");
  const TfoEmbeddingFeature features[] = {{&table, 0}, {NULL, 0}, {&table, -1}, {&table, INT_MAX}};
  const TfoEmbeddingFeatures lists[] = {
      {NULL, 0},     {NULL, 1},         {features, 0},    {features, SIZE_MAX},
      {features, 2}, {features + 2, 1}, {features + 3, 1}};
  for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
    assert_null(tfo_embedding_new(s, 2, lists[i]));
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "tfo_embedding_new");
  }
  assert_null(tfo_embedding_new(s, INT_MIN, (TfoEmbeddingFeatures){features, 1}));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "batch_size");
  assert_null(tfo_embedding_new(NULL, 2, (TfoEmbeddingFeatures){features, 1}));
}

static void a_lookup_or_read_works_or_gives_an_error(void **state) {
  TfoScope *s = *state;
  TfoScope *other = tfo_scope_new();
  TfoEmbeddingTable table = sound_table("table");
  TfoEmbedding *own = tfo_embedding_new(s, 2, TFO_EMBEDDING_FEATURES({.table = &table}));
  TfoEmbedding *embeddings[] = {
      own, own,  own,
      own, NULL, tfo_embedding_new(other, 2, TFO_EMBEDDING_FEATURES({.table = &table}))};
  TfoScope *scopes[] = {s, s, s, s, s, NULL};
  TfoSparse sound = sound_ids(s);
  const TfoOutput bad[] = {{NULL, 0},       {sound.values.op, 7}, sound_ids(other).values,
                           tfo_str(s, "x"), tfo_f64(s, 1),        tfo_i64s(s, TFO_INTS(1, 2, 3))};
  const char *names[] = {"table", "", "tables", NULL};
  uint64_t seed = 5;
  int worked = 0;
  for (int round = 0; round < 400; round++) {
    TfoEmbeddingInput input = {.ids = sound};
    TfoOutput spare;
    TfoOutput *parts[] = {&input.ids.indices, &input.ids.values, &input.ids.shape, &input.weights,
                          &spare};
    *PICK(&seed, parts) = PICK(&seed, bad);
    const TfoEmbeddingInputs lists[] = {{&input, 1}, {&input, 1}, {&input, 1},
                                        {NULL, 1},   {&input, 0}, {&input, SIZE_MAX}};
    TfoScope *scope = PICK(&seed, scopes);
    TfoEmbedding *embedding = PICK(&seed, embeddings);
    TfoOutput result = round % 4
                           ? tfo_at(tfo_embedding_lookup(scope, embedding, PICK(&seed, lists)), 0)
                           : tfo_embedding_read(scope, embedding, PICK(&seed, names));
    TfoError *error = tfo_scope_take_error(s);
    assert_int_equal(result.op != NULL, scope && !error);
    worked += result.op != NULL;
    tfo_error_free(error);
  }
  assert_int_in_range(worked, 10, 200);
  assert_scope_ok(other);
  tfo_scope_free(other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_bad_table_is_refused_by_its_field),
      both_modes_test(names_are_unique_and_so_is_the_embedding),
      both_modes_test(a_bad_request_is_refused),
      both_modes_test(a_lookup_or_read_works_or_gives_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
