/* An exported lookup is made of stock ops, which must combine rows as the kernels do. */
#include <math.h>

#include "support/support.h"

/* The one example has rows 10 and 20, with weights 3 and 4: a weighted sum of 110. */
static double served(TfoEmbeddingCombiner combiner) {
  TfoScope *s = tfo_scope_new();
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = "table";
  table.rows = 2;
  table.width = 1;
  table.combiner = combiner;
  table.initial = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(2, 1), (float[]){10, 20});
  TfoEmbedding *embedding = tfo_embedding_new(s, 1, TFO_EMBEDDING_FEATURES({.table = &table}));
  TfoSparse ids =
      tfo_sparse_from_ids(s, tfo_constant(s, TFO_INT32, TFO_SHAPE(1, 2), (int[]){0, 1}));
  TfoOutput weights = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(2));
  TfoOutput row =
      tfo_at(tfo_embedding_lookup(s, embedding, TFO_EMBEDDING_INPUTS({ids, weights})), 0);

  const char *path = scratch_path("model");
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_model_export(
      session, path,
      TFO_SIGNATURES({"serving_default", TFO_PORTS({"weights", weights}), TFO_PORTS({"row", row})}),
      NULL));
  tfo_session_free(session);
  tfo_scope_free(s);

  TfoModel *model;
  TfoTensor *given, *result;
  assert_ok(tfo_model_load(path, NULL, &model));
  assert_ok(tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(2), (float[]){3, 4}, &given));
  assert_ok(
      tfo_model_call(model, NULL, TFO_ARGUMENTS({"weights", given}), TFO_STRINGS("row"), &result));
  double value = element(result, 0);
  tfo_tensor_free(result);
  tfo_tensor_free(given);
  tfo_model_free(model);
  return value;
}

static void each_combiner_divides_the_weighted_sum_by_its_own_divisor(void **state) {
  (void)state;
  assert_true(fabs(served(TFO_EMBEDDING_SUM) - 110) < 1e-4);
  assert_true(fabs(served(TFO_EMBEDDING_MEAN) - 110.0 / (3 + 4)) < 1e-4);
  assert_true(fabs(served(TFO_EMBEDDING_SQRTN) - 110 / sqrt(3 * 3 + 4 * 4)) < 1e-4);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_combiner_divides_the_weighted_sum_by_its_own_divisor),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
