/* Random graphs give the engine's results with every set of kernels. Two arguments choose the first
 * seed and the number of seeds. */
#include <inttypes.h>
#include <stdlib.h>

#include "lowered.h"
#include "native/trial.h"
#include "random_graph.h"

static uint64_t first_seed = 1, seed_count = 240;

static void print_plan(const Plan *plan) {
  for (size_t i = 0; i < plan->step_count; i++) {
    plan_step_write(&plan->steps[i], stderr);
    fprintf(stderr, " for %s\n", plan->steps[i].name);
  }
}

static bool equals_the_engine(Lowered *lowered, const TfoTensor *input, const TfoTensor *expected) {
  assert_ok(lowered_plan(lowered, tfo_tensor_shape(input)));
  int64_t at = -1;
  for (int set = 0; at < 0 && tested_set(set); set++) {
    TfoTensor *found;
    assert_ok(lowered_run(lowered, tested_set(set), input, &found));
    assert_int_equal(tfo_tensor_count(found), tfo_tensor_count(expected));
    at = first_difference(expected, tfo_tensor_data(found));
    if (at >= 0) {
      print_plan(lowered->plan);
      fprintf(stderr, "%s gives %g at %" PRId64 ", and the engine %g\n", tested_set(set)->name,
              element(found, at), at, element(expected, at));
    }
    tfo_tensor_free(found);
  }
  return at < 0;
}

static bool passes(uint64_t seed, bool has_specials) {
  TfoScope *s = tfo_scope_new();
  TfoOutput x = random_placeholder(s), y = random_graph(s, x, seed, has_specials);
  Lowered lowered = lowered_begin(s, x, y);
  TfoTensor *input = random_batch(seed, 1 + (int64_t)(seed % 3), has_specials), *expected;
  assert_ok(tfo_session_run(lowered.session, TFO_FEEDS({x, input}), TFO_OUTPUTS(y), TFO_NO_OPS,
                            &expected));
  bool is_equal = equals_the_engine(&lowered, input, expected);
  if (!is_equal) fprintf(stderr, "seed %" PRIu64 " differs\n\n", seed);
  tfo_tensor_free(input);
  tfo_tensor_free(expected);
  lowered_end(&lowered);
  tfo_scope_free(s);
  return is_equal;
}

static void random_graphs_equal_the_engine(void **state) {
  (void)state;
  int failures = 0;
  for (uint64_t i = 0; i < seed_count; i++) failures += !passes(first_seed + i, false);
  assert_int_equal(failures, 0);
}

static void nan_and_infinity_pass_through_as_in_the_engine(void **state) {
  (void)state;
  int failures = 0;
  for (uint64_t i = 0; i < seed_count / 2; i++) failures += !passes(first_seed + i, true);
  assert_int_equal(failures, 0);
}

int main(int argc, char **argv) {
  /* oneDNN's softmax, unlike the engine's own, gives numbers for a row that has a NaN. */
  setenv("TF_ENABLE_ONEDNN_OPTS", "0", 0);
  if (argc == 3) {
    first_seed = strtoull(argv[1], NULL, 10);
    seed_count = strtoull(argv[2], NULL, 10);
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(random_graphs_equal_the_engine),
      cmocka_unit_test(nan_and_infinity_pass_through_as_in_the_engine),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
