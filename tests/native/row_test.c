/* Softmax and norms. */
#include "trial.h"

static int64_t random_columns(Trial *t) { return between(t, 1, t->seed % 10 ? 70 : 9000); }

static void softmax_sums_to_one_and_bears_large_values(void **state) {
  (void)state;
  for (int seed = 0; seed < 120; seed++) {
    Trial t = trial_of(STEP_SOFTMAX, seed);
    SoftmaxStep *s = &t.step.softmax;
    s->rows = between(&t, 1, 9);
    s->columns = random_columns(&t);
    s->is_log = one_in(&t, 2);
    float *row = random_input(&t, s->rows * s->columns), scale = seed % 3 ? 3 : 200;
    double *expected = expect(&t, s->rows * s->columns);
    for (int64_t r = 0; r < s->rows; r++, row += s->columns) {
      double largest = -INFINITY, sum = 0;
      for (int64_t c = 0; c < s->columns; c++) largest = fmax(largest, row[c] *= scale);
      for (int64_t c = 0; c < s->columns; c++) sum += exp(row[c] - largest);
      for (int64_t c = 0; c < s->columns; c++)
        *expected++ = s->is_log ? row[c] - largest - log(sum) : exp(row[c] - largest) / sum;
    }
    trial_check(&t, 5e-7);
  }
}

static void norms_equal_their_formula_far_from_zero(void **state) {
  (void)state;
  for (int seed = 0; seed < 120; seed++) {
    Trial t = trial_of(STEP_NORM, seed);
    NormStep *s = &t.step.norm;
    s->rows = between(&t, 1, 11);
    s->columns = random_columns(&t);
    s->is_centered = !one_in(&t, 3);
    s->epsilon = float_word(0.25F);
    float *row = random_input(&t, s->rows * s->columns), offset = seed % 3 ? 0 : 100;
    const float *weights = optional_operand(&t, AT_WEIGHTS, s->columns);
    const float *bias = optional_operand(&t, AT_BIAS, s->columns);
    double *expected = expect(&t, s->rows * s->columns), count = (double)s->columns;
    for (int64_t r = 0; r < s->rows; r++, row += s->columns) {
      double mean = 0, variance = 0;
      for (int64_t c = 0; c < s->columns; c++) mean += (row[c] += offset) / count;
      if (!s->is_centered) mean = 0;
      for (int64_t c = 0; c < s->columns; c++)
        variance += (row[c] - mean) * (row[c] - mean) / count;
      for (int64_t c = 0; c < s->columns; c++)
        *expected++ = (row[c] - mean) / sqrt(variance + 0.25) * (weights ? weights[c] : 1) +
                      (bias ? bias[c] : 0);
    }
    trial_check(&t, offset ? 5e-5 : 1e-6);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(softmax_sums_to_one_and_bears_large_values),
                                     cmocka_unit_test(norms_equal_their_formula_far_from_zero)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
