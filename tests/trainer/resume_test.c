/* A fit that is broken off, again and again, ends with the bits of one that is not. */
#include <dirent.h>
#include <signal.h>
#include <string.h>

#include "trainer/models.h"

enum { POINTS = 22, BATCH = 5, EPOCH_STEPS = 5, EPOCHS = 3 };

typedef struct Job {
  const char *folder;
  const char *snapshot; /* or NULL */
  int64_t last_step;    /* after which it is broken off; 0 is never */
  int signal;           /* by which; 0 is an error that saves nothing, as a kill does */
  Weights weights;
  double loss, validation_loss, best;
  int64_t first_step;
} Job;

static TfoError *break_off(TfoTrainer *trainer, TfoFitEvent event, void *user) {
  Job *job = user;
  if (event == TFO_FIT_BEGUN) job->first_step = tfo_trainer_steps(trainer);
  if (event != TFO_FIT_STEP_ENDED || tfo_trainer_steps(trainer) != job->last_step) return NULL;
  if (!job->signal) return tfo_error_new(TFO_CANCELLED, "killed");
  raise(job->signal);
  return NULL;
}

static void add_noise(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoOutput x = element.data[0];
  TfoOutput noise = tfo_stateless_random_normal(s, tfo_shape(s, x), tfo_random_seed(s));
  tfo_function_return(s,
                      TFO_OUTPUTS(tfo_add_v2(s, x, tfo_mul_scalar(s, noise, .1)), element.data[1]));
}

/* A scope and a trainer of its own, as a new process would have. */
static TfoError *run(Job *job) {
  TfoScope *s = tfo_scope_new();
  TfoData *data = points(s, POINTS);
  if (job->snapshot) data = tfo_data_snapshot(s, data, job->snapshot);
  data = tfo_data_map(s, tfo_data_shuffle(s, data, 8, .seed = 3), add_noise, NULL);
  data = tfo_data_prefetch(s, tfo_data_batch(s, data, BATCH), 2);
  TfoData *validation = tfo_data_take(s, tfo_data_shuffle(s, points(s, 9), 9, .seed = 4), 6);
  TfoOptimizer *adam = tfo_optimizer_new(s, TFO_ADAM);
  TfoTrainer *trainer;
  assert_ok(
      tfo_trainer_new(s, data, rich_model, NULL, &trainer, .optimizer = adam,
                      .learning_rate = tfo_schedule_cosine(s, tfo_optimizer_steps(adam), .1, 20)));
  TfoError *error = tfo_trainer_fit(
      trainer, .epochs = EPOCHS, .validation = tfo_data_batch(s, validation, 3),
      .folder = job->folder, .keep = 2, .save_steps = job->folder && !job->signal ? 4 : 0,
      .quiet = true, .callbacks = TFO_FIT_CALLBACKS({break_off, job}));
  if (!error) job->weights = weights_of(s, trainer);
  job->loss = tfo_trainer_score(trainer, "loss");
  job->validation_loss = tfo_trainer_score(trainer, "val_loss");
  job->best = tfo_trainer_early_stop(trainer)->best;
  tfo_trainer_free(trainer);
  tfo_scope_free(s);
  return error;
}

static Job unbroken;

static int run_unbroken(void **state) {
  (void)state;
  signal(SIGINT, SIG_DFL); /* a shell has its background jobs ignore it */
  assert_ok(run(&unbroken));
  return 0;
}

static void assert_ends_as_unbroken(Job *job) {
  job->last_step = 0;
  assert_ok(run(job));
  for (size_t i = 0; i < unbroken.weights.count; i++)
    assert_near(job->weights.at[i], unbroken.weights.at[i], 0);
  assert_near(job->loss, unbroken.loss, 0);
  assert_near(job->validation_loss, unbroken.validation_loss, 0);
  assert_near(job->best, unbroken.best, 0);
}

static int count_entries(const char *folder) {
  DIR *entries = opendir(folder);
  int count = 0;
  for (struct dirent *entry; (entry = readdir(entries));) count += entry->d_name[0] != '.';
  closedir(entries);
  return count;
}

/* The breaks are within an epoch, after its last step, and just after its end. */
static void signals_save_and_the_fit_goes_on_from_that_step(void **state) {
  (void)state;
  Job job = {.folder = scratch_path("signals"), .snapshot = scratch_path("snapshot")};
  const int64_t steps[] = {0, 2, EPOCH_STEPS, EPOCH_STEPS + 1, 2 * EPOCH_STEPS + 3};
  for (size_t i = 1; i < sizeof steps / sizeof *steps; i++) {
    job.last_step = steps[i];
    job.signal = i % 2 ? SIGINT : SIGTERM;
    assert_fails(run(&job), TFO_CANCELLED, i % 2 ? "interrupted after step" : "terminated");
    assert_int_equal(job.first_step, steps[i - 1]);
  }
  assert_ends_as_unbroken(&job);
  assert_ptr_equal(signal(SIGINT, SIG_DFL), SIG_DFL);
  assert_ptr_equal(signal(SIGTERM, SIG_DFL), SIG_DFL);
  assert_int_equal(count_entries(job.folder),
                   1 + 2 * (2 + 1)); /* the list, the last two, the best */

  assert_ends_as_unbroken(&job);
  assert_int_equal(job.first_step, EPOCHS * EPOCH_STEPS);
}

static void after_a_kill_the_fit_goes_on_from_its_last_checkpoint(void **state) {
  (void)state;
  Job job = {.folder = scratch_path("kills"), .last_step = 7};
  assert_fails(run(&job), TFO_CANCELLED, "killed");
  job.last_step = 14;
  assert_fails(run(&job), TFO_CANCELLED, "killed");
  assert_int_equal(job.first_step, EPOCH_STEPS);
  assert_ends_as_unbroken(&job);
  assert_int_equal(job.first_step, 12);
}

/* The numbers 0 to 2, with a SIGINT before the second if `armed` says so. */
static TfoError *interrupting(int64_t index, TfoTensor **values, void *armed) {
  if (index == 1 && *(bool *)armed) raise(SIGINT);
  return index < 3 ? tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(1), &(float){(float)index}, values) : NULL;
}

static void a_validation_that_is_interrupted_is_made_again(void **state) {
  (void)state;
  for (int run = 0; run < 2; run++) {
    bool armed = run == 0;
    TfoScope *s = tfo_scope_new();
    TfoTrainer *trainer = centre_trainer(s, numbers(s, 5, 2), .5F);
    TfoData *data =
        tfo_data_generate(s, TFO_SPECS({TFO_FLOAT, TFO_SHAPE(1)}), interrupting, &armed);
    TfoError *error =
        tfo_trainer_fit(trainer, .validation = data, .folder = scratch_path("cut"), .quiet = true);
    assert_fails(error, armed ? TFO_CANCELLED : TFO_OK, "");
    assert_int_equal(tfo_trainer_steps(trainer), 3);
    assert_int_equal(tfo_trainer_epochs(trainer), run);
    assert_near(tfo_trainer_score(trainer, "x"), 2, 0);
    if (!armed) assert_near(tfo_trainer_score(trainer, "val_x"), 1, 0);
    tfo_trainer_free(trainer);
    tfo_scope_free(s);
  }
}

/* Validation gets worse from the first epoch on, and each run is one epoch longer. */
static void patience_is_counted_across_runs(void **state) {
  (void)state;
  for (int epochs = 1; epochs <= 4; epochs++) {
    TfoScope *s = tfo_scope_new();
    TfoTrainer *trainer = centre_trainer(s, numbers(s, 5, 5), .5F);
    assert_ok(tfo_trainer_fit(trainer, .epochs = epochs, .validation = numbers(s, 1, 1),
                              .patience = 2, .restore_best = true,
                              .folder = scratch_path("patient"), .quiet = true));
    assert_int_equal(tfo_trainer_epochs(trainer), epochs < 3 ? epochs : 3);
    assert_near(value_of(s, trainer, "w"), 1, 0);
    tfo_trainer_free(trainer);
    tfo_scope_free(s);
  }
}

static void a_checkpoint_that_does_not_fit_is_refused(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  TfoTrainer *trainer = centre_trainer(other, numbers(other, 5, 2), .5F);
  assert_ok(tfo_trainer_fit(trainer, .folder = scratch_path("other"), .quiet = true));
  assert_ok(tfo_checkpoint_save_numbered(other, tfo_trainer_session(trainer), scratch_path("plain"),
                                         1, 0, NULL));
  tfo_trainer_free(trainer);
  tfo_scope_free(other);

  trainer = centre_trainer(s, tfo_data_skip(s, numbers(s, 5, 2), 1), 1);
  assert_fails(tfo_trainer_fit(trainer, .folder = scratch_path("plain"), .quiet = true),
               TFO_FAILED_PRECONDITION, "no trainer saved it");
  assert_fails(tfo_trainer_fit(trainer, .folder = scratch_path("other"), .quiet = true),
               TFO_INVALID_ARGUMENT, "the position in the data");
  assert_near(value_of(s, trainer, "w"), 0, 0);
  assert_ok(tfo_trainer_fit(trainer, .quiet = true));
  assert_near(value_of(s, trainer, "w"), 4, 0);
  tfo_trainer_free(trainer);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(signals_save_and_the_fit_goes_on_from_that_step),
      cmocka_unit_test(after_a_kill_the_fit_goes_on_from_its_last_checkpoint),
      cmocka_unit_test(a_validation_that_is_interrupted_is_made_again),
      cmocka_unit_test(patience_is_counted_across_runs),
      graph_test(a_checkpoint_that_does_not_fit_is_refused),
  };
  return cmocka_run_group_tests(tests, run_unbroken, NULL);
}
