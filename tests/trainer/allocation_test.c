#include "support/starve.h"
#include "trainer/models.h"

static TfoScope *scope;
static TfoTrainer *trainer;
static TfoData *validation;
static TfoTensor *input;
static const char *folder, *logs, *trace;

static TfoError *making(void) {
  TfoScope *s = tfo_scope_new();
  TfoTrainer *made = NULL;
  TfoError *error = tfo_trainer_new(s, numbers(s, 2, 2), centre_model, NULL, &made,
                                    .optimizer = tfo_optimizer_new(s, TFO_SGD));
  tfo_trainer_free(made);
  tfo_scope_free(s);
  return error;
}

/* At rate 1 each step takes w to the mean, which is 0.5, however many have failed before. */
static TfoError *using(void) {
  TfoProfile *profile = NULL;
  TfoTensor *y = NULL;
  TfoError *error = tfo_profile_new(&profile);
  tfo_trainer_profile(trainer, profile, 1);
  if (!error)
    error = tfo_trainer_fit(trainer, .epochs = tfo_trainer_epochs(trainer) + 2, .quiet = true,
                            .validation = validation, .logs = logs, .histograms = true,
                            .restore_best = true);
  if (!error) error = tfo_profile_save_trace(profile, trace);
  if (!error) error = tfo_trainer_resume(trainer, folder, NULL);
  if (!error) error = tfo_trainer_call(trainer, TFO_TENSORS(input), TFO_STRINGS("y"), &y);
  if (!error) assert_tensor(y, "float[1] [0.5]");
  tfo_trainer_profile(trainer, NULL, 0);
  tfo_profile_free(profile);
  return error;
}

static void each_failed_allocation_is_an_error(void **state) {
  scope = *state;
  folder = scratch_path("run");
  logs = scratch_path("logs");
  trace = scratch_path("trace.json");
  starve(making);
  trainer = centre_trainer(scope, numbers(scope, 2, 2), 1);
  validation = numbers(scope, 1, 1);
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(1), &input));
  assert_ok(tfo_trainer_fit(trainer, .folder = folder, .quiet = true));
  starve(using);
  tfo_tensor_free(input);
  tfo_trainer_free(trainer);
}

int main(void) {
  const struct CMUnitTest tests[] = {graph_test(each_failed_allocation_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
