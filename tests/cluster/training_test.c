/* A trainer on real tasks, as processes in a network namespace of the test's own. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/process.h"
#include "trainer/models.h"

#define FIRST "127.0.0.1:2222"
#define SECOND "127.0.0.1:2223"
#define THIRD "127.0.0.1:2224"

/* The last batch of an epoch has two rows, so one of the three tasks gets none. */
enum { TASKS = 3, POINTS = 23, BATCH = 7, EPOCHS = 3, STEPS = 12, HUNG_SECONDS = 300 };

static Process tasks[TASKS];

static void start_task(int i) {
  const char number[] = {(char)('0' + i), 0};
  tasks[i] = process_start(ARGS(TOOL, "worker", "--cluster", ("worker=" FIRST "," SECOND "," THIRD),
                                "--job", "worker", "--task", number, "--open-to-anyone"));
}

typedef struct Job {
  bool is_on_cluster;
  const char *folder;
  int64_t kills[TASKS]; /* the step after which each task is killed and started again, or 0 */
  double losses[STEPS], validation_loss, accuracy;
  Weights weights;
  char text[4096];
} Job;

static TfoError *after_step(TfoTrainer *trainer, TfoFitEvent event, void *user) {
  Job *job = user;
  int64_t step = tfo_trainer_steps(trainer);
  if (event != TFO_FIT_STEP_ENDED) return NULL;
  job->losses[step - 1] = tfo_trainer_score(trainer, "loss");
  for (int i = 0; i < TASKS; i++) {
    if (job->kills[i] != step) continue;
    job->kills[i] = 0;
    process_kill(&tasks[i]);
    start_task(i);
  }
  return NULL;
}

static void assert_each_task_has_gradients(const TfoScope *s) {
  bool has_gradients[TASKS] = {0};
  for (TfoOp *op = tfo_scope_next_op(s, NULL); op; op = tfo_scope_next_op(s, op)) {
    const char *task = strstr(tfo_op_device(op), "/task:");
    if (task && strcmp(tfo_op_type(op), "TanhGrad") == 0) has_gradients[task[6] - '0'] = true;
  }
  for (int i = 0; i < TASKS; i++) assert_true(has_gradients[i]);
}

static void run(Job *job) {
  TfoScope *s = tfo_scope_new();
  TfoData *data = tfo_data_batch(s, tfo_data_shuffle(s, points(s, POINTS), 9, .seed = 1), BATCH);
  TfoCluster cluster = TFO_CLUSTER({"worker", TFO_STRINGS(FIRST, SECOND, THIRD)});
  TfoTrainer *trainer;
  assert_ok(tfo_cluster_wait(cluster, 1000 * HUNG_SECONDS));
  assert_ok(tfo_trainer_new(s, data, rich_model, NULL, &trainer, .learning_rate = tfo_f32(s, .1F),
                            .optimizer = tfo_optimizer_new(s, TFO_MOMENTUM, .clip_global_norm = 1),
                            .cluster = job->is_on_cluster ? cluster : (TfoCluster){0}));
  if (job->is_on_cluster) assert_each_task_has_gradients(s);
  TfoProfile *profile;
  assert_ok(tfo_profile_new(&profile));
  tfo_trainer_profile(trainer, profile, !job->folder);
  FILE *file = fmemopen(job->text, sizeof job->text - 1, "w");
  assert_ok(tfo_trainer_fit(trainer, .epochs = EPOCHS, .folder = job->folder, .progress = file,
                            .validation = tfo_data_batch(s, points(s, 9), 4),
                            .callbacks = TFO_FIT_CALLBACKS({after_step, job})));
  fclose(file);
  assert_true(job->folder || tfo_profile_ops(profile).count);
  tfo_profile_free(profile);
  job->validation_loss = tfo_trainer_score(trainer, "val_loss");
  job->accuracy = tfo_trainer_score(trainer, "accuracy");
  job->weights = weights_of(s, trainer);
  tfo_trainer_free(trainer);
  tfo_scope_free(s);
}

static void assert_alike(const Job *a, const Job *b, double tolerance) {
  for (int i = 0; i < STEPS; i++) assert_near(a->losses[i], b->losses[i], tolerance);
  assert_near(a->validation_loss, b->validation_loss, tolerance);
  assert_near(a->accuracy, b->accuracy, tolerance);
  assert_int_equal(a->weights.count, b->weights.count);
  for (size_t i = 0; i < a->weights.count; i++)
    assert_near(a->weights.at[i], b->weights.at[i], tolerance);
}

static Job unbroken = {.is_on_cluster = true};

static int start_tasks(void **state) {
  (void)state;
  alarm(HUNG_SECONDS);
  for (int i = 0; i < TASKS; i++) start_task(i);
  run(&unbroken);
  return 0;
}

static int stop_tasks(void **state) {
  (void)state;
  for (int i = 0; i < TASKS; i++) process_kill(&tasks[i]);
  return 0;
}

static void the_tasks_follow_one_process_on_the_whole_batch(void **state) {
  (void)state;
  static Job alone;
  run(&alone);
  assert_alike(&unbroken, &alone, 1e-4);
}

/* The first task directs the runs, and holds the variables. */
static void the_fit_resumes_after_any_task_is_killed_and_started_again(void **state) {
  (void)state;
  static Job broken = {.is_on_cluster = true, .kills = {7, 0, 2}};
  broken.folder = scratch_path("run");
  run(&broken);
  assert_has(broken.text, "waiting for the cluster");
  assert_has(broken.text, "after step 0 and 0 whole epochs");
  assert_has(broken.text, "after step 4 and 1 whole epoch\n");
  assert_alike(&broken, &unbroken, 0);
}

static void embedding_model(TfoScope *s, TfoOutputs batch, void *embedding) {
  TfoSparse ids = tfo_sparse_from_ids(s, batch.data[0]);
  tfo_trainer_loss(
      s, tfo_at(tfo_embedding_lookup(s, embedding, TFO_EMBEDDING_INPUTS({.ids = ids})), 0));
}

static void embedding_tables_are_refused(void **state) {
  TfoScope *s = *state;
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = "table";
  table.rows = table.width = 4;
  TfoEmbedding *embedding = tfo_embedding_new(s, 2, TFO_EMBEDDING_FEATURES({.table = &table}));
  TfoTrainer *t;
  assert_fails(tfo_trainer_new(
                   s, tfo_data_batch(s, tfo_data_range(s, 0, 4, 1), 2), embedding_model, embedding,
                   &t, .cluster = TFO_CLUSTER({"worker", TFO_STRINGS(FIRST, SECOND, THIRD)})),
               TFO_UNIMPLEMENTED, "use tfo_nn_embedding");
}

int main(void) {
  enter_private_network();
  unsetenv("TF_CPP_MIN_LOG_LEVEL");
  tfo_log_quiet();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_tasks_follow_one_process_on_the_whole_batch),
      cmocka_unit_test(the_fit_resumes_after_any_task_is_killed_and_started_again),
      graph_test(embedding_tables_are_refused),
  };
  return cmocka_run_group_tests(tests, start_tasks, stop_tasks);
}
