/* A trainer's checkpoint, the state of every optimizer, and fitted features, from a release. */
#include <math.h>
#include <unistd.h>

#include "stored/subjects.h"
#include "stored/training_subjects.h"

#define FOLDER SOURCE_DIR "/tests/stored/training-v1/"

/* Without its moments Adam would take shorter steps, and without its sums the mean would be 4. */
static void a_trainer_finishes_its_epoch(void **state) {
  TfoScope *s = *state;
  assert_int_equal(chdir(SOURCE_DIR "/tests/stored/position-v2"), 0);
  TfoTrainer *trainer = words_trainer(s);
  bool found;
  assert_ok(tfo_trainer_resume(trainer, FOLDER "trainer", &found));
  assert_true(found);
  assert_int_equal(tfo_trainer_steps(trainer), ELEMENTS_BEFORE);
  for (bool more = true; more;) assert_ok(tfo_trainer_step(trainer, &more));
  assert_int_equal(tfo_trainer_steps(trainer), 5);
  assert_true(fabs(tfo_trainer_score(trainer, "length") - (3 + 3 + 5 + 4 + 4) / 5.0) < 1e-6);

  TfoTensor *w;
  assert_ok(tfo_session_run(tfo_trainer_session(trainer), TFO_NO_FEEDS,
                            TFO_OUTPUTS(tfo_var_read(s, tfo_var_find(s, "w"))), TFO_NO_OPS, &w));
  assert_true(fabs(element(w, 0) + 5 * 0.5) < 1e-3);
  tfo_tensor_free(w);
  tfo_trainer_free(trainer);
}

static void assert_same_weights(TfoScope *s, const Optimizers *a, TfoScope *t,
                                const Optimizers *b) {
  for (int kind = 0; kind < KIND_COUNT; kind++) {
    TfoTensor *x = evaluate(s, tfo_var_read(s, a->weights[kind]));
    TfoTensor *y = evaluate(t, tfo_var_read(t, b->weights[kind]));
    for (size_t i = 0; i < 2; i++) assert_true(fabs(element(x, i) - element(y, i)) < 1e-5);
    tfo_tensor_free(x);
    tfo_tensor_free(y);
  }
}

static void optimizers_go_on_as_if_unbroken(void **state) {
  TfoScope *s = *state, *t = tfo_eager_new(NULL);
  Optimizers unbroken = optimizers_new(s), resumed = optimizers_new(t);
  for (int step = 0; step < STEPS_BEFORE; step++) optimizers_step(s, &unbroken);
  optimizers_step(t, &resumed); /* makes their state */
  assert_ok(tfo_checkpoint_restore(t, NULL, FOLDER "optimizers", NULL));
  optimizers_step(s, &unbroken);
  optimizers_step(t, &resumed);
  assert_same_weights(s, &unbroken, t, &resumed);

  for (int kind = 0; kind < KIND_COUNT; kind++) {
    tfo_optimizer_finalize(s, unbroken.each[kind]);
    tfo_optimizer_finalize(t, resumed.each[kind]);
  }
  assert_same_weights(s, &unbroken, t, &resumed);
  assert_scope_ok(t);
  tfo_scope_free(t);
}

/* They were fitted to the tokens b, a, b, and to the numbers 1 and 5. */
static void fitted_features_are_filled(void **state) {
  TfoScope *s = *state;
  TfoVocabulary *tokens = tfo_vocabulary_new(s, "tokens", TFO_STRING, .mask_token = "");
  TfoNormalizer *sizes = tfo_normalizer_new(s, "sizes", TFO_SCALAR);
  assert_ok(tfo_checkpoint_restore(s, NULL, FOLDER "features", NULL));
  assert_value(s, tfo_vocabulary_lookup(s, tokens, tfo_strs(s, TFO_STRINGS("", "c", "b", "a"))),
               "int64[4] [0, 1, 2, 3]");
  assert_value(s, tfo_normalizer_apply(s, sizes, tfo_f32s(s, TFO_FLOATS(1, 7))),
               "float[2] [-1, 2]");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(a_trainer_finishes_its_epoch),
      eager_test(optimizers_go_on_as_if_unbroken),
      eager_test(fitted_features_are_filled),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
