/* Gathering and resampling: the steps that read at given positions. */
#include "every_set.h"

static void a_gather_picks_rows_of_floats_or_halves(void **state) {
  (void)state;
  enum { MOST = 2 * 3 * 5 * 19 };
  float floats[MOST], output[MOST];
  uint16_t halves[MOST];
  for (int i = 0; i < MOST; i++) floats[i] = (float)(1024 + i), halves[i] = 0x6400 + i;
  for (uint64_t trial = 0, seed = 1; trial < 200; trial++) {
    GatherStep s = {random_between(&seed, 1, 2),
                    random_between(&seed, 1, 3),
                    random_between(&seed, 1, 5),
                    random_between(&seed, 1, 5),
                    random_between(&seed, 1, 19),
                    trial % 3 ? ELEMENT_FLOAT : ELEMENT_HALF,
                    ELEMENT_INT64};
    int64_t ids[10];
    for (int i = 0; i < 10; i++) ids[i] = random_between(&seed, 0, s.choices - 1);
    void *memory[] = {output, trial % 3 ? (void *)floats : halves, NULL, ids};
    assert_int_equal(run_variant(trial % VARIANT_COUNT, &(Step){STEP_GATHER, .gather = s}, memory),
                     STEP_OK);
    for (int64_t i = 0; i < s.batches * s.outer * s.count * s.inner; i++) {
      int64_t row = i / s.inner, table = row / s.count;
      int64_t id = ids[table / s.outer * s.count + row % s.count];
      assert_close(output[i], floats[(table * s.choices + id) * s.inner + i % s.inner], 0);
    }
  }
}

static void an_id_out_of_range_is_a_status(void **state) {
  (void)state;
  float table[3] = {0}, output[2];
  static const int64_t wrong[] = {-1, 3, INT64_C(1) << 32, INT64_MIN, INT64_MAX};
  Step step = {STEP_GATHER, .gather = {1, 1, 3, 2, 1, ELEMENT_FLOAT, ELEMENT_INT64}};
  for (int i = 0; i < 5 * VARIANT_COUNT; i++)
    assert_int_equal(
        run_variant(i / 5, &step, (void *[]){output, table, NULL, (int64_t[]){2, wrong[i % 5]}}),
        STEP_BAD_INDEX);
}

static void resampling_weighs_its_taps(void **state) {
  (void)state;
  for (uint64_t trial = 0, seed = 2; trial < 200; trial++) {
    bool is_linear = trial % 3 == 0;
    ResampleStep s = {random_between(&seed, 1, 3),
                      random_between(&seed, 1, 6),
                      random_between(&seed, 1, 7),
                      random_between(&seed, 1, 35),
                      is_linear ? 2 : random_between(&seed, 1, 4),
                      is_linear};
    float *input = random_floats(&seed, s.outer * s.input * s.inner);
    float *output = random_floats(&seed, s.outer * s.output * s.inner);
    float *weights = random_floats(&seed, s.output * (is_linear ? 1 : s.taps));
    int32_t indices[7 * 4];
    for (int i = 0; i < 7 * 4; i++) indices[i] = (int32_t)random_between(&seed, 0, s.input - 1);
    run_variant(trial % VARIANT_COUNT, &(Step){STEP_RESAMPLE, .resample = s},
                (void *[]){output, input, weights, indices});
    for (int64_t i = 0; i < s.outer * s.output * s.inner; i++) {
      int64_t at = i / s.inner % s.output, outer = i / s.inner / s.output;
      double sum = 0;
      for (int64_t tap = 0; tap < s.taps; tap++)
        sum += input[(outer * s.input + indices[at * s.taps + tap]) * s.inner + i % s.inner] *
               (is_linear ? (tap ? weights[at] : 1.0 - weights[at]) : weights[at * s.taps + tap]);
      assert_close(output[i], sum, 2e-6);
    }
    free(input);
    free(output);
    free(weights);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_gather_picks_rows_of_floats_or_halves),
      cmocka_unit_test(an_id_out_of_range_is_a_status),
      cmocka_unit_test(resampling_weighs_its_taps),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
