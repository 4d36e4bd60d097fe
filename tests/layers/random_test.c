/* Dropout and seeds: they differ, follow from one seed, and resume. */
#include <math.h>
#include <string.h>

#include "support/support.h"

static bool all_differ(const double *numbers, size_t count) {
  for (size_t i = 0; i < count; i++)
    for (size_t k = 0; k < i; k++)
      if (numbers[i] == numbers[k]) return false;
  return true;
}

static void dropout_keeps_the_mean(void **state) {
  TfoScope *s = *state, *training = tfo_scope_with_training(s, true);
  TfoOutput ones = tfo_fill(s, tfo_i32s(s, TFO_INTS(200, 200)), tfo_f32(s, 1));
  assert_ptr_equal(tfo_nn_dropout(s, ones, .25).op, ones.op);
  TfoOutput y = tfo_nn_dropout(training, ones, .25);
  assert_true(fabs(tfo_output_number(tfo_mean_all(s, tfo_sign(s, y))) - .75) < .01);
  assert_true(fabs(tfo_output_number(tfo_mean_all(s, y)) - 1) < .015);
  TfoOutput dx = tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(ones), TFO_NO_OUTPUTS), 0);
  assert_value(s, tfo_sum_all(s, tfo_not_equal(s, dx, y)), "int64[] 0");

  TfoOutput rows = tfo_nn_dropout(training, ones, .5, .noise_shape = TFO_INTS(-1, 1));
  TfoOutput spread = tfo_sub(s, tfo_max(s, rows, tfo_i32(s, 1)), tfo_min(s, rows, tfo_i32(s, 1)));
  assert_value(s, tfo_sum_all(s, spread), "float[] 0");
}

/* A number that tells which of 40 elements were dropped. */
static TfoOutput pattern(TfoScope *s) {
  TfoOutput bits =
      tfo_pow(s, tfo_f64(s, 2), tfo_range(s, tfo_f64(s, 0), tfo_f64(s, 40), tfo_f64(s, 1)));
  return tfo_sum_all(s, tfo_nn_dropout(s, bits, .5));
}

static void give_pattern(TfoScope *body, TfoOutputs args, void *user) {
  (void)args, (void)user;
  tfo_function_return(body, TFO_OUTPUTS(pattern(body)));
}

enum { PLACES = 4, STEPS = 4 };

static TfoOutput patterns(TfoScope *s) {
  TfoOutput all[PLACES];
  for (int i = 0; i < PLACES; i++) {
    TfoFunction *f = i < 2 ? NULL : tfo_function(s, "f", (TfoSpecs){0}, give_pattern, NULL);
    all[i] = f ? tfo_at(tfo_function_call(s, f, TFO_NO_OUTPUTS), 0) : pattern(s);
  }
  return tfo_pack(s, ((TfoOutputs){all, PLACES}));
}

/* Saves after half the steps, or starts there. */
static void take_steps(bool eager, int64_t seed, bool resumes, double seen[STEPS][PLACES]) {
  TfoScope *root = eager ? tfo_eager_new(NULL) : tfo_scope_new();
  TfoScope *s = tfo_scope_with_seed(tfo_scope_with_training(root, true), seed);
  tfo_var_new(s, "w", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS);
  TfoOutput built = eager ? (TfoOutput){0} : patterns(s);
  TfoSession *session = NULL;
  if (!eager) assert_ok(tfo_session_new(s, NULL, &session));
  if (resumes)
    assert_ok(tfo_checkpoint_restore(s, session, scratch_path("half"), NULL));
  else if (!eager)
    assert_ok(tfo_var_initialize(session));
  for (int step = resumes ? STEPS / 2 : 0; step < STEPS; step++) {
    if (step == STEPS / 2) assert_ok(tfo_checkpoint_save(s, session, scratch_path("half"), NULL));
    TfoTensor *value = eager ? evaluate(s, patterns(s)) : NULL;
    if (!eager)
      assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(built), TFO_NO_OPS, &value));
    memcpy(seen[step], tfo_tensor_data(value), sizeof seen[step]);
    tfo_tensor_free(value);
  }
  tfo_session_free(session);
  tfo_scope_free(root);
}

static void dropout_differs_everywhere_and_resumes(void **state) {
  (void)state;
  for (int eager = 0; eager < 2; eager++) {
    double seen[2][STEPS][PLACES], resumed[STEPS][PLACES];
    take_steps(eager, 1, false, seen[0]);
    take_steps(eager, 2, false, seen[1]);
    assert_true(all_differ(&seen[0][0][0], 2 * STEPS * PLACES));
    take_steps(eager, 2, true, resumed);
    assert_memory_equal(resumed[STEPS / 2], seen[1][STEPS / 2], sizeof resumed / 2);
  }
}

static double first_weight(int64_t seed) {
  TfoScope *s = tfo_eager_new(NULL);
  TfoOutput y = tfo_nn_dense(tfo_scope_with_seed(s, seed), "d", tfo_f32s(s, TFO_FLOATS(1)), 1);
  double weight = tfo_output_number(y);
  tfo_scope_free(s);
  return weight;
}

static void weights_follow_from_the_seed(void **state) {
  (void)state;
  assert_true(first_weight(5) == first_weight(5));
  assert_true(first_weight(5) != first_weight(6));
}

static TfoOutput noise(TfoScope *s) {
  return tfo_stateless_random_uniform(s, tfo_i32s(s, TFO_NO_INTS), tfo_random_seed(s),
                                      .dtype = TFO_DOUBLE);
}

static void give_noise(TfoScope *s, TfoOutputs element, void *user) {
  (void)element, (void)user;
  tfo_function_return(s, TFO_OUTPUTS(noise(s)));
}

static void give_two_noises(TfoScope *s, TfoOutputs element, void *user) {
  (void)element;
  tfo_data_return(s, tfo_data_map(s, tfo_data_range(s, 0, 2, 1), give_noise, user));
}

static void is_short(TfoScope *s, TfoOutputs values, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, tfo_size(s, values.data[0]), tfo_i32(s, 2))));
}

static void append_noise(TfoScope *s, TfoOutputs values, void *user) {
  (void)user;
  TfoOutput more = tfo_expand_dims(s, noise(s), tfo_i32(s, 0));
  tfo_function_return(
      s, TFO_OUTPUTS(tfo_concat_v2(s, TFO_OUTPUTS(values.data[0], more), tfo_i32(s, 0))));
}

static void give_noise_of_a_loop(TfoScope *s, TfoOutputs element, void *user) {
  (void)element;
  TfoOutput none = tfo_cast(s, tfo_f32s(s, TFO_NO_FLOATS), TFO_DOUBLE);
  tfo_function_return(s, tfo_flow_while(s, TFO_OUTPUTS(none), is_short, append_noise, user,
                                        .shapes = TFO_SHAPES(TFO_SHAPE(-1))));
}

static void toss(TfoScope *s, TfoOutputs element, void *user) {
  (void)element, (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, noise(s), tfo_f64(s, .5))));
}

enum { ELEMENTS = 12, READS = 3 * ELEMENTS, SAVED_AT = ELEMENTS + 2 };

static void stack(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_pack(s, element)));
}

static TfoData *noisy_data(TfoScope *s) {
  TfoData *two = tfo_data_range(s, 0, 2, 1);
  TfoData *data = tfo_data_map(s, tfo_data_range(s, 0, 4, 1), give_noise, NULL, .parallel = 2);
  data = tfo_data_zip(s, data, tfo_data_flat_map(s, two, give_two_noises, NULL));
  data =
      tfo_data_zip(s, data, tfo_data_unbatch(s, tfo_data_map(s, two, give_noise_of_a_loop, NULL)));
  return tfo_data_prefetch(s, tfo_data_unbatch(s, tfo_data_map(s, data, stack, NULL)), 2);
}

static void read_noise(bool eager, bool resumes, double seen[READS]) {
  TfoScope *s = eager ? tfo_eager_new(NULL) : tfo_scope_new();
  TfoDataIterator *it = tfo_data_iterator(s, noisy_data(s));
  assert_int_equal(tfo_var_all(s).count, 0);
  TfoSession *session = NULL;
  if (!eager) assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_data_start(it, session, TFO_NO_FEEDS));
  if (resumes) assert_ok(tfo_data_restore(it, session, scratch_path("position")));
  for (int i = resumes ? SAVED_AT : 0; i < READS; i++) {
    if (i && i % ELEMENTS == 0) assert_ok(tfo_data_restart(it, session));
    if (i == SAVED_AT) assert_ok(tfo_data_save(it, session, scratch_path("position")));
    TfoTensor *value = NULL;
    bool more;
    assert_ok(tfo_data_next(it, session, &value, &more));
    assert_true(more);
    seen[i] = tfo_tensor_number(value, 0);
    tfo_tensor_free(value);
  }
  tfo_session_free(session);
  tfo_scope_free(s);
}

static void each_element_of_each_epoch_has_its_noise_and_resumes(void **state) {
  (void)state;
  for (int eager = 0; eager < 2; eager++) {
    double seen[READS], resumed[READS];
    read_noise(eager, false, seen);
    assert_true(all_differ(seen, READS));
    read_noise(eager, true, resumed);
    assert_memory_equal(resumed + SAVED_AT, seen + SAVED_AT, (READS - SAVED_AT) * sizeof *seen);
  }
}

static void a_filter_can_toss_a_coin(void **state) {
  TfoScope *s = *state;
  TfoData *kept = tfo_data_filter(s, tfo_data_range(s, 0, 400, 1), toss, NULL);
  assert_int_equal(tfo_data_specs(kept).count, 1);
  TfoDataIterator *it = tfo_data_iterator(s, tfo_data_batch(s, kept, 400));
  assert_ok(tfo_data_start(it, NULL, TFO_NO_FEEDS));
  int64_t count = tfo_output_dim(tfo_at(tfo_data_pull(s, it).values, 0), 0);
  assert_true(count > 160 && count < 240);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      eager_test(dropout_keeps_the_mean),
      cmocka_unit_test(dropout_differs_everywhere_and_resumes),
      cmocka_unit_test(weights_follow_from_the_seed),
      cmocka_unit_test(each_element_of_each_epoch_has_its_noise_and_resumes),
      eager_test(a_filter_can_toss_a_coin),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
