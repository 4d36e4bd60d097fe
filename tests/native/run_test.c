/* How steps are shared between threads, and how a set is found. */
#include "native/denormals.h"
#include "trial.h"

enum { MOST_PARTS = 4 };

typedef struct Seen {
  int parts;
  void *scratch;
  float halved; /* the smallest normal float, halved in the part's mode */
} Seen;

static Seen seen[MOST_PARTS];

static float halve_the_smallest(void) {
  volatile float smallest = FLT_MIN;
  volatile float half = smallest / 2;
  return half;
}

static StepStatus note_the_part(const Task *task) {
  seen[task->part] = (Seen){task->parts, task->scratch, halve_the_smallest()};
  return task->part == 1 ? STEP_BAD_INDEX : STEP_OK;
}

static void in_turn(void *user, void (*task)(void *job, int part), void *job, int parts) {
  (void)user;
  for (int part = 0; part < parts; part++) task(job, part);
}

static const KernelSet noting = {"noting", {[STEP_PRODUCT] = note_the_part}};
static const Threads threads = {in_turn, NULL, MOST_PARTS};

static Step square_product(int64_t size) {
  return (Step){STEP_PRODUCT, .product = {{1, 1, 1, 1}, size, size, size, .input.column = 1}};
}

static void a_large_step_gives_each_part_its_scratch_and_any_failure_counts(void **state) {
  (void)state;
  static char scratch[1 << 20];
  Step step = square_product(200);
  assert_true(step_scratch_bytes(&step) * MOST_PARTS <= (int64_t)sizeof scratch);
  assert_int_equal(step_run(&noting, &step, NULL, scratch, &threads), STEP_BAD_INDEX);
  for (int part = 0; part < MOST_PARTS; part++) {
    assert_int_equal(seen[part].parts, MOST_PARTS);
    assert_ptr_equal(seen[part].scratch, scratch + part * step_scratch_bytes(&step));
    assert_true(!FLUSHING_BITS || seen[part].halved == 0);
  }
  assert_true(halve_the_smallest() > 0);
}

static void a_small_step_stays_whole(void **state) {
  (void)state;
  Step step = square_product(8);
  assert_int_equal(step_run(&noting, &step, NULL, NULL, &threads), STEP_OK);
  assert_int_equal(seen[0].parts, 1);
}

static void the_best_set_is_the_widest_that_the_cpu_runs(void **state) {
  (void)state;
  const char *best = "portable";
#if defined(NATIVE_X86)
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) best = "avx2";
  if (__builtin_cpu_supports("avx512vl")) best = "avx512";
#elif defined(NATIVE_NEON)
  best = "neon";
#endif
  assert_string_equal(kernel_set_find(NULL)->name, best);
  assert_string_equal(kernel_set_find("portable")->name, "portable");
  assert_null(kernel_set_find("mmx"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_large_step_gives_each_part_its_scratch_and_any_failure_counts),
      cmocka_unit_test(a_small_step_stays_whole),
      cmocka_unit_test(the_best_set_is_the_widest_that_the_cpu_runs)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
