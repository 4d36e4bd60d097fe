/* Saving and restoring while other threads train. A step adds 1 to "a", does some work, and then
 * adds 1 to "b", so the two are equal only between steps. */
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

#include "runner.h"

enum { THREADS = 2, SAVES = 20 };

typedef struct Training {
  TfoSession *session;
  TfoOutput a, b;
  TfoOp *step;
  atomic_bool stops;
  atomic_int steps;
  pthread_t threads[THREADS];
} Training;

static void build_step(TfoScope *s, Training *training, TfoOps inputs) {
  training->a = tfo_var_from(s, "a", tfo_f32(s, 0));
  training->b = tfo_var_from(s, "b", tfo_f32(s, 0));
  TfoOp *first =
      tfo_assign_add_variable_op(s, training->a, tfo_f32(s, 1), .control_inputs = inputs);
  TfoOutput work = tfo_random_uniform(s, tfo_i32s(s, TFO_INTS(100000)), TFO_FLOAT,
                                      .control_inputs = TFO_OPS(first));
  training->step =
      tfo_assign_add_variable_op(s, training->b, tfo_f32(s, 1), .control_inputs = TFO_OPS(work.op));
}

static void *train(void *user) {
  Training *training = user;
  TfoError *error = NULL;
  while (!error && !training->stops) {
    error = tfo_session_run(training->session, TFO_NO_FEEDS, TFO_NO_OUTPUTS,
                            TFO_OPS(training->step), NULL);
    training->steps++;
  }
  return error;
}

static void start_training(Training *training, TfoSession *session) {
  training->session = session;
  for (int i = 0; i < THREADS; i++)
    assert_int_equal(pthread_create(&training->threads[i], NULL, train, training), 0);
}

static void stop_training(Training *training) {
  training->stops = true;
  for (int i = 0; i < THREADS; i++) {
    void *error;
    pthread_join(training->threads[i], &error);
    assert_ok(error);
  }
}

static void await_a_step(Training *training) {
  for (int seen = training->steps; training->steps == seen;) usleep(100);
}

/* How many steps a checkpoint holds, or -1 if it mixes two. */
static int stored_steps(const char *prefix) {
  TfoCheckpoint *checkpoint;
  TfoTensor *a, *b;
  assert_ok(tfo_checkpoint_open(prefix, &checkpoint));
  assert_ok(tfo_checkpoint_read(checkpoint, "a", &a));
  assert_ok(tfo_checkpoint_read(checkpoint, "b", &b));
  int steps = element(a, 0) == element(b, 0) ? (int)element(a, 0) : -1;
  tfo_tensor_free(a);
  tfo_tensor_free(b);
  tfo_checkpoint_free(checkpoint);
  return steps;
}

static void saves_and_restores_come_between_steps(void **state) {
  TfoScope *s = *state;
  Training training = {0};
  build_step(s, &training, TFO_NO_OPS);
  start_training(&training, session_of(s));
  const char *prefix = scratch_path("state");
  int mixed = 0;
  for (int i = 0; i < SAVES; i++) {
    await_a_step(&training);
    assert_ok(tfo_checkpoint_save(s, training.session, prefix, NULL));
    mixed += stored_steps(prefix) < 0;
    assert_ok(tfo_checkpoint_restore(s, training.session, prefix, NULL));
  }
  stop_training(&training);
  assert_int_equal(mixed, 0);
}

static void so_do_exports_and_saves_of_models(void **state) {
  TfoScope *s = *state;
  Training first = {0}, second = {0};
  build_step(s, &first, TFO_NO_OPS);
  TfoOutput a = tfo_var_read(s, first.a), b = tfo_var_read(s, first.b);
  TfoOutput stepped = tfo_identity(s, a, .control_inputs = TFO_OPS(first.step));
  TfoSignatures signatures =
      TFO_SIGNATURES({"f", TFO_NO_PORTS, TFO_PORTS({"b", b}, {"stepped", stepped})});
  const char *path = scratch_path("model"), *prefix = scratch_path("model/variables/variables");
  int mixed = 0;
  start_training(&first, session_of(s));
  for (int i = 0; i < SAVES; i++) {
    await_a_step(&first);
    assert_ok(tfo_model_export(first.session, path, signatures, NULL));
    mixed += stored_steps(prefix) < 0;
  }
  stop_training(&first);

  TfoModel *model;
  assert_ok(tfo_model_load(path, NULL, &model));
  second.step = tfo_model_output(model, NULL, "stepped").op;
  start_training(&second, tfo_model_session(model));
  for (int i = 0; i < SAVES; i++) {
    await_a_step(&second);
    assert_ok(tfo_model_save(model, path));
    mixed += stored_steps(prefix) < 0;
  }
  stop_training(&second);
  tfo_model_free(model);
  assert_int_equal(mixed, 0);
}

static void a_save_does_not_wait_for_a_step_that_waits_for_input(void **state) {
  TfoScope *s = *state;
  TfoOutput queue = tfo_fifo_queue_v2(s, TFO_DTYPES(TFO_FLOAT));
  TfoOp *fill = tfo_queue_enqueue_v2(s, queue, TFO_OUTPUTS(tfo_f32(s, 0)));
  TfoOp *take = tfo_at(tfo_queue_dequeue_v2(s, queue, TFO_DTYPES(TFO_FLOAT)), 0).op;
  Training training = {0};
  build_step(s, &training, TFO_OPS(take));
  start_training(&training, session_of(s));
  assert_ok(tfo_session_run(training.session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(fill), NULL));
  while (!training.steps) usleep(100);
  assert_ok(tfo_checkpoint_save(s, training.session, scratch_path("starved"), NULL));
  training.stops = true;
  for (int i = 0; i < THREADS; i++)
    assert_ok(tfo_session_run(training.session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(fill), NULL));
  stop_training(&training);
  assert_int_equal(stored_steps(scratch_path("starved")), 1);
}

typedef struct Saver {
  TfoScope *scope;
  Training training;
  const char *prefix;
  atomic_bool is_done;
} Saver;

static void *save_often(void *user) {
  Saver *saver = user;
  TfoError *error = NULL;
  for (int i = 0; !error && i < SAVES; i++) {
    await_a_step(&saver->training);
    error = tfo_checkpoint_save(saver->scope, saver->training.session, saver->prefix, NULL);
  }
  saver->is_done = true;
  return error;
}

static void a_reader_that_races_with_saves_gets_one_of_them_whole(void **state) {
  Saver saver = {.scope = *state, .prefix = scratch_path("raced")};
  build_step(saver.scope, &saver.training, TFO_NO_OPS);
  start_training(&saver.training, session_of(saver.scope));
  assert_ok(tfo_checkpoint_save(saver.scope, saver.training.session, saver.prefix, NULL));
  pthread_t thread;
  assert_int_equal(pthread_create(&thread, NULL, save_often, &saver), 0);
  int mixed = 0;
  while (!saver.is_done) mixed += stored_steps(saver.prefix) < 0;
  void *error;
  pthread_join(thread, &error);
  stop_training(&saver.training);
  assert_ok(error);
  assert_int_equal(mixed, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_case(saves_and_restores_come_between_steps),
      graph_case(so_do_exports_and_saves_of_models),
      graph_case(a_save_does_not_wait_for_a_step_that_waits_for_input),
      graph_case(a_reader_that_races_with_saves_gets_one_of_them_whole),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
