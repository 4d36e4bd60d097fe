#include "lowered.h"
#include "random_graph.h"
#include "support/starve.h"

static FlatGraph *specialized;

static TfoError *lower(void) {
  WeightStore *store = weight_store_new();
  if (!store) return tfo_error_new(TFO_RESOURCE_EXHAUSTED, "out of memory");
  Plan *plan;
  TfoError *error = plan_lower(specialized, store, &plan);
  assert_true(error ? plan == NULL : plan->step_count > 0);
  plan_free(plan);
  weight_store_free(store);
  return error;
}

static void lowering_survives_each_failed_allocation(void **state) {
  TfoScope *s = *state;
  TfoOutput x = random_placeholder(s), parts[8];
  for (int i = 0; i < 8; i++) parts[i] = random_graph(s, x, i, false);
  Lowered lowered = lowered_begin(s, x, tfo_concat_v2(s, ((TfoOutputs){parts, 8}), tfo_i32(s, 0)));
  TfoShape shape = TFO_SHAPE(2, RANDOM_INPUT_WIDTH);
  assert_ok(flat_specialize(lowered.frozen, &shape, &specialized));
  starve(lower);
  flat_free(specialized);
  lowered_end(&lowered);
}

int main(void) {
  const struct CMUnitTest tests[] = {graph_test(lowering_survives_each_failed_allocation)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
