/* Reductions, scans and top-k. */
#include "every_set.h"

static double reference(Reduction kind, const float *from, int64_t count, int64_t stride) {
  double sum = 0, product = 1;
  int64_t largest = 0, smallest = 0;
  for (int64_t i = 0; i < count; i++) {
    sum += from[i * stride];
    product *= from[i * stride];
    if (from[i * stride] > from[largest * stride]) largest = i;
    if (from[i * stride] < from[smallest * stride]) smallest = i;
  }
  double results[] = {
      sum,     sum / count, product, from[largest * stride], from[smallest * stride],
      largest, smallest};
  return results[kind];
}

static ReduceStep random_reduction(uint64_t *seed, Reduction kind) {
  static const int64_t sizes[] = {1, 1, 3, 16, 37, 70, 131};
  return (ReduceStep){.outer = random_between(seed, 1, 3),
                      .middle = sizes[random_between(seed, 1, kind == REDUCE_PRODUCT ? 3 : 6)],
                      .inner = sizes[random_between(seed, 0, 5)],
                      .reduction = kind};
}

static void floats_reduce_along_any_axis(void **state) {
  (void)state;
  for (uint64_t trial = 0, seed = 1; trial < 1120; trial++) {
    Step step = {STEP_REDUCE, .reduce = random_reduction(&seed, trial % 7)};
    const ReduceStep *s = &step.reduce;
    bool gives_positions = s->reduction >= REDUCE_ARG_MAX;
    float *input = random_floats(&seed, s->outer * s->middle * s->inner);
    float *output = random_floats(&seed, s->outer * s->inner * (1 + gives_positions));
    assert_int_equal(run_variant(trial % VARIANT_COUNT, &step, (void *[]){output, input}), STEP_OK);
    for (int64_t i = 0; i < s->outer * s->inner; i++) {
      const float *from = input + i / s->inner * s->middle * s->inner + i % s->inner;
      assert_close(gives_positions ? (float)((int64_t *)output)[i] : output[i],
                   reference(s->reduction, from, s->middle, s->inner), 1e-5);
    }
    free(input);
    free(output);
  }
}

static void a_nan_is_the_largest_and_smallest_but_never_their_position(void **state) {
  (void)state;
  enum { COUNT = 75 };
  for (int trial = 0; trial < COUNT * VARIANT_COUNT * 2; trial++) {
    int64_t at = trial % COUNT, inner = trial / COUNT % 2 + 1, positions[2];
    int variant = trial / COUNT / 2;
    float input[2 * COUNT], results[2];
    for (int i = 0; i < 2 * COUNT; i++) input[i] = (float)i;
    input[at * inner] = NAN;
    Step step = {STEP_REDUCE, .reduce = {1, COUNT, inner, ELEMENT_FLOAT, REDUCE_MAX, 0, 0}};
    for (; step.reduce.reduction <= REDUCE_MIN; step.reduce.reduction++) {
      run_variant(variant, &step, (void *[]){results, input});
      assert_true(isnan(results[0]));
    }
    step.reduce.reduction = REDUCE_ARG_MAX;
    run_variant(variant, &step, (void *[]){positions, input});
    assert_int_equal(positions[0], at == COUNT - 1 ? COUNT - 2 : COUNT - 1);
    step.reduce.reduction = REDUCE_ARG_MIN;
    run_variant(variant, &step, (void *[]){positions, input});
    assert_int_equal(positions[0], at == 0);
  }
}

static void a_mean_of_millions_stays_accurate(void **state) {
  (void)state;
  enum { COUNT = 1 << 22 };
  float *input = malloc(COUNT * sizeof *input), means[2];
  for (int i = 0; i < COUNT; i++) input[i] = 0.1F;
  for (int trial = 0; trial < VARIANT_COUNT; trial++) {
    int64_t inner = trial % 2 + 1;
    Step step = {STEP_REDUCE,
                 .reduce = {1, COUNT / inner, inner, ELEMENT_FLOAT, REDUCE_MEAN, 0, 0}};
    run_variant(trial, &step, (void *[]){means, input});
    assert_close(means[0], 0.1, 1e-7);
  }
  free(input);
}

static void integers_and_bools_reduce(void **state) {
  (void)state;
  int32_t input[] = {INT32_MAX, -7, INT32_MAX, 2}, output[2];
  static const int32_t expected[][2] = {
      {-2, -5}, {INT32_MAX, -2}, {1, -14}, {INT32_MAX, 2}, {INT32_MAX, -7}};
  Step step = {STEP_REDUCE, .reduce = {1, 2, 2, ELEMENT_INT32, REDUCE_SUM, 0, 0}};
  for (; step.reduce.reduction <= REDUCE_MIN; step.reduce.reduction++) {
    run_variant(1, &step, (void *[]){output, input});
    assert_memory_equal(output, expected[step.reduce.reduction], sizeof output);
  }
  uint8_t flags[] = {0, 9, 1, 2}, all[2];
  step.reduce = (ReduceStep){2, 2, 1, ELEMENT_BOOL, REDUCE_MIN, 0, 0};
  run_variant(0, &step, (void *[]){all, flags});
  assert_memory_equal(all, ((uint8_t[]){0, 1}), 2);
}

static void scans_run_either_way_with_or_without_their_own_element(void **state) {
  (void)state;
  for (uint64_t trial = 0, seed = 2; trial < 400; trial++) {
    Reduction kind = random_between(&seed, 0, 1) ? REDUCE_SUM : REDUCE_PRODUCT;
    Step step = {STEP_SCAN, .reduce = random_reduction(&seed, kind)};
    ReduceStep *s = &step.reduce;
    s->is_exclusive = random_between(&seed, 0, 1);
    s->is_reversed = random_between(&seed, 0, 1);
    int64_t count = s->outer * s->middle * s->inner;
    float *input = random_floats(&seed, count), *output = random_floats(&seed, count);
    run_variant(trial % VARIANT_COUNT, &step, (void *[]){output, input});
    for (int64_t i = 0; i < count; i++) {
      int64_t at = i / s->inner % s->middle, before = s->is_reversed ? s->middle - 1 - at : at;
      int64_t stride = s->is_reversed ? -s->inner : s->inner;
      assert_close(output[i],
                   reference(kind, input + i - before * stride, before + !s->is_exclusive, stride),
                   1e-4);
    }
    free(input);
    free(output);
  }
  int16_t input[] = {1, 2, 3}, output[3];
  Step step = {STEP_SCAN, .reduce = {1, 3, 1, ELEMENT_INT16, REDUCE_SUM, true, true}};
  run_variant(0, &step, (void *[]){output, input});
  assert_memory_equal(output, ((int16_t[]){5, 3, 0}), sizeof output);
}

static void top_k_gives_the_first_of_equals_first(void **state) {
  (void)state;
  for (uint64_t trial = 0, seed = 3; trial < 200; trial++) {
    int64_t columns = random_between(&seed, 1, 60), k = random_between(&seed, 1, columns);
    float *input = random_floats(&seed, 4 * columns), values[4 * 60];
    int32_t indices[4 * 60];
    for (int64_t i = 0; i < 4 * columns; i++) input[i] = roundf(3 * input[i]); /* -0 too */
    Step step = {STEP_TOP_K, .top_k = {4, columns, k, ELEMENT_FLOAT}};
    run_variant(trial % VARIANT_COUNT, &step, (void *[]){values, input, NULL, indices});
    for (int64_t i = 0; i < 4 * k; i++) {
      const float *row = input + i / k * columns;
      int64_t ahead = 0;
      for (int64_t j = 0; j < columns; j++)
        ahead += row[j] > values[i] || (row[j] == values[i] && j < indices[i]);
      assert_int_equal(ahead, i % k);
      assert_close(values[i], row[indices[i]], 0);
    }
    free(input);
  }
  float input[] = {NAN, -INFINITY, 1}, values[3];
  int32_t indices[3];
  Step step = {STEP_TOP_K, .top_k = {1, 3, 3, ELEMENT_FLOAT}};
  run_variant(0, &step, (void *[]){values, input, NULL, indices});
  assert_memory_equal(indices, ((int32_t[]){2, 1, 0}), sizeof indices);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(floats_reduce_along_any_axis),
      cmocka_unit_test(a_nan_is_the_largest_and_smallest_but_never_their_position),
      cmocka_unit_test(a_mean_of_millions_stays_accurate),
      cmocka_unit_test(integers_and_bools_reduce),
      cmocka_unit_test(scans_run_either_way_with_or_without_their_own_element),
      cmocka_unit_test(top_k_gives_the_first_of_equals_first),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
