/* Fitting, evaluating, predicting and exporting, on a model whose every step is known. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "support/process.h"
#include "trainer/models.h"

#define EXACT 1e-5

/* The batches {0, 1}, {2, 3} and {4} take w from 0 to 0.25, 1.375 and 2.6875. */
static void an_epoch_weighs_each_batch_by_its_rows(void **state) {
  TfoScope *s = *state;
  TfoTrainer *trainer = centre_trainer(s, numbers(s, 5, 2), .5F);
  assert_true(isnan(tfo_trainer_score(trainer, "loss")));
  assert_ok(tfo_trainer_fit(trainer, .validation = numbers(s, 2, 1), .quiet = true));
  double w = 2.6875, squares = 1 + 1.75 * 1.75 + 2.75 * 2.75 + 2.625 * 2.625;
  assert_near(value_of(s, trainer, "w"), w, 0);
  assert_near(tfo_trainer_score(trainer, "loss"), squares / 2 / 5, EXACT);
  assert_near(tfo_trainer_score(trainer, "x"), 2, EXACT);
  assert_near(tfo_trainer_score(trainer, "val_loss"), (w * w + (w - 1) * (w - 1)) / 4, EXACT);
  assert_near(tfo_trainer_score(trainer, "val_x"), .5, EXACT);
  assert_int_equal(tfo_trainer_scores(trainer).count, 4);

  assert_ok(tfo_trainer_fit(trainer, .epochs = 3, .quiet = true));
  assert_int_equal(tfo_trainer_epochs(trainer), 3);
  assert_int_equal(tfo_trainer_steps(trainer), 9);
  assert_near(value_of(s, trainer, "w"), w * (1 + 1. / 8 + 1. / 64), EXACT);
  assert_true(isnan(tfo_trainer_score(trainer, "val_loss")));
  tfo_trainer_free(trainer);
}

static void a_loop_of_ones_own_takes_the_same_steps(void **state) {
  TfoScope *s = *state;
  TfoTrainer *trainer = centre_trainer(s, numbers(s, 5, 2), .5F);
  for (int epoch = 0; epoch < 3; epoch++) {
    for (bool more = true; more;) assert_ok(tfo_trainer_step(trainer, &more));
    bool more;
    assert_ok(tfo_trainer_step(trainer, &more));
    assert_false(more);
    tfo_trainer_end_epoch(trainer);
  }
  assert_near(value_of(s, trainer, "w"), 2.6875 * (1 + 1. / 8 + 1. / 64), EXACT);
  tfo_trainer_free(trainer);
}

typedef struct Diary {
  char events[64];
  double means[8];
  int64_t last_step;
} Diary;

static TfoError *note_event(TfoTrainer *trainer, TfoFitEvent event, void *user) {
  Diary *diary = user;
  diary->events[strlen(diary->events)] = "[.E]"[event];
  if (event == TFO_FIT_EPOCH_ENDED)
    diary->means[tfo_trainer_epochs(trainer) - 1] = tfo_trainer_score(trainer, "x");
  if (event == TFO_FIT_STEP_ENDED && tfo_trainer_steps(trainer) == diary->last_step)
    tfo_trainer_stop(trainer);
  return NULL;
}

static void epochs_of_a_set_length_run_on_through_the_passes(void **state) {
  TfoScope *s = *state;
  TfoTrainer *trainer = centre_trainer(s, numbers(s, 3, 1), 1);
  Diary diary = {.last_step = 3};
  for (int i = 0; i < 2; i++)
    assert_ok(tfo_trainer_fit(trainer, .epochs = 3, .steps_per_epoch = 2, .quiet = true,
                              .callbacks = TFO_FIT_CALLBACKS({note_event, &diary})));
  assert_string_equal(diary.events, "[..E.][.E..E]");
  assert_memory_equal(diary.means, ((double[]){.5, 1, 1.5}), 3 * sizeof(double));
  tfo_trainer_free(trainer);
}

static void no_epoch_is_empty_and_a_fit_with_none_says_so(void **state) {
  TfoScope *s = *state;
  TfoTrainer *trainer = centre_trainer(s, numbers(s, 3, 1), 1);
  assert_ok(tfo_trainer_fit(trainer, .steps_per_epoch = 3, .quiet = true));
  assert_ok(tfo_trainer_fit(trainer, .epochs = 2, .quiet = true));
  assert_int_equal(tfo_trainer_steps(trainer), 6);
  char text[256] = "";
  FILE *file = fmemopen(text, sizeof text, "w");
  assert_ok(tfo_trainer_fit(trainer, .progress = file));
  fclose(file);
  assert_has(text, "nothing to train: 'epochs' is 1, and counts the 2 so far");
  tfo_trainer_free(trainer);
}

static void with_a_ragged_row(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoOutput x = element.data[0];
  TfoOutput row = tfo_range(s, tfo_f32(s, 0), x, tfo_f32(s, 1));
  tfo_function_return(s, TFO_OUTPUTS(row, x));
}

static void centre_of_second(TfoScope *s, TfoOutputs batch, void *user) {
  centre_model(s, TFO_OUTPUTS(batch.data[1]), user);
}

static void a_short_batch_of_ragged_rows_weighs_less(void **state) {
  TfoScope *s = *state;
  TfoData *data = tfo_data_slices(s, TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(1, 1, 4))));
  data = tfo_data_ragged_batch(s, tfo_data_map(s, data, with_a_ragged_row, NULL), 2);
  TfoTrainer *trainer;
  assert_ok(tfo_trainer_new(s, data, centre_of_second, NULL, &trainer));
  double loss;
  assert_ok(tfo_trainer_evaluate(trainer, data, TFO_STRINGS("loss"), &loss));
  assert_near(loss, (1 + 1 + 16) / 2. / 3, EXACT);
  tfo_trainer_free(trainer);
}

static void normalizing_model(TfoScope *s, TfoOutputs batch, void *user) {
  (void)user;
  TfoOutput x = batch.data[0], y = tfo_nn_batch_norm(s, "n", tfo_nn_flatten(s, x), .momentum = .5);
  tfo_trainer_loss(s, tfo_loss_mean_squared_error(s, x, y));
}

/* The batches are {}, {0} and {0, 1}, whose means take the average to 0.25. */
static void an_empty_batch_leaves_the_moving_averages_alone(void **state) {
  TfoScope *s = *state;
  TfoData *data = tfo_data_slices(s, TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(0, 1, 2))));
  TfoTrainer *trainer;
  assert_ok(tfo_trainer_new(s, tfo_data_map(s, data, with_a_ragged_row, NULL), normalizing_model,
                            NULL, &trainer));
  assert_ok(tfo_trainer_fit(trainer, .quiet = true));
  assert_near(value_of(s, trainer, "n/moving_mean"), .25, EXACT);
  assert_near(value_of(s, trainer, "n/moving_variance"), .375, EXACT);
  tfo_trainer_free(trainer);
}

/* Training draws w to 8 by halves: 4, 6, 7, 7.5. Validation wants 6.25, so epoch 2 is the best. */
static void check_early_stop(const char *folder) {
  TfoScope *s = tfo_scope_new();
  TfoTrainer *trainer =
      centre_trainer(s, tfo_data_tensors(s, TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(8)))), .5F);
  TfoData *validation = tfo_data_tensors(s, TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(6.25F))));
  char *text = NULL;
  size_t size;
  FILE *file = open_memstream(&text, &size);
  assert_ok(tfo_trainer_fit(trainer, .epochs = 50, .validation = validation, .patience = 2,
                            .restore_best = true, .folder = folder, .progress = file));
  fclose(file);
  assert_int_equal(tfo_trainer_epochs(trainer), 4);
  assert_near(value_of(s, trainer, "w"), 6, 0);
  assert_has(text, "epoch 4/50  1 step  ");
  assert_has(text, "  loss 0.5000  x 8.0000  val_loss 0.7812  val_x 6.2500\n");
  assert_has(text, "val_loss has not improved since epoch 2\nrestored epoch 2, whose val_loss is");
  free(text);
  tfo_trainer_free(trainer);
  tfo_scope_free(s);
}

static void early_stopping_goes_back_to_the_best_epoch(void **state) {
  (void)state;
  check_early_stop(NULL);
  check_early_stop(scratch_path("early"));
  TfoCheckpoint *checkpoint;
  TfoTensor *w;
  assert_ok(tfo_checkpoint_open(scratch_path("early/best"), &checkpoint));
  assert_ok(tfo_checkpoint_read(checkpoint, "w", &w));
  assert_tensor(w, "float[] 6");
  tfo_checkpoint_free(checkpoint);
  assert_fails(tfo_checkpoint_open(scratch_path("early/ckpt-1"), &checkpoint), TFO_NOT_FOUND, "");
  assert_ok(tfo_checkpoint_open(scratch_path("early/ckpt-2"), &checkpoint));
  tfo_checkpoint_free(checkpoint);
}

/* The steps give w = 4 and 6, whose average at momentum 0.75 starts from the first. */
static void a_fit_ends_on_the_average_of_the_weights(void **state) {
  TfoScope *s = *state;
  TfoData *data = tfo_data_tensors(s, TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(8))));
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD, .use_ema = true, .ema_momentum = .75);
  TfoTrainer *trainer;
  assert_ok(tfo_trainer_new(s, data, centre_model, NULL, &trainer, .optimizer = sgd,
                            .learning_rate = tfo_f32(s, .5F)));
  assert_ok(tfo_trainer_fit(trainer, .epochs = 2, .quiet = true));
  assert_near(value_of(s, trainer, "w"), 4.5, EXACT);
  tfo_trainer_free(trainer);
}

static void a_metric_says_which_way_is_better(void **state) {
  TfoScope *s = *state;
  TfoTrainer *trainer;
  assert_ok(tfo_trainer_new(s, tfo_data_batch(s, points(s, 8), 8), rich_model, NULL, &trainer));
  assert_ok(tfo_trainer_fit(trainer, .monitor = "accuracy", .quiet = true));
  assert_true(tfo_trainer_early_stop(trainer)->maximize);
  assert_ok(tfo_trainer_fit(trainer, .monitor = "accuracy", .mode = "min", .quiet = true));
  assert_false(tfo_trainer_early_stop(trainer)->maximize);
  tfo_trainer_free(trainer);
}

static void a_nan_stops_the_fit_and_is_never_saved(void **state) {
  TfoScope *s = *state;
  TfoOutput values = tfo_f32s(s, TFO_FLOATS(2, 4, NAN, 1));
  TfoData *data = tfo_data_batch(s, tfo_data_slices(s, TFO_OUTPUTS(values)), 1);
  TfoTrainer *trainer = centre_trainer(s, data, 1);
  const char *folder = scratch_path("nan");
  assert_fails(tfo_trainer_fit(trainer, .folder = folder, .save_steps = 1, .quiet = true),
               TFO_INVALID_ARGUMENT, "the loss is NaN at step 3 of epoch 1");
  assert_fails(tfo_trainer_save(trainer, folder, 1), TFO_INVALID_ARGUMENT, "'w' holds a NaN");
  assert_ok(tfo_trainer_resume(trainer, folder, NULL));
  assert_near(value_of(s, trainer, "w"), 4, 0);
  tfo_trainer_free(trainer);
}

static size_t op_count(const TfoScope *s) {
  size_t count = 0;
  for (TfoOp *op = tfo_scope_next_op(s, NULL); op; op = tfo_scope_next_op(s, op)) count++;
  return count;
}

static void evaluating_and_predicting_change_nothing(void **state) {
  TfoScope *s = *state;
  TfoTrainer *trainer = centre_trainer(s, numbers(s, 5, 5), .5F);
  assert_ok(tfo_trainer_fit(trainer, .quiet = true));
  TfoData *data = numbers(s, 3, 2);
  size_t counts[2];
  for (int i = 0; i < 2; i++) {
    double scores[2];
    assert_ok(tfo_trainer_evaluate(trainer, data, TFO_STRINGS("x", "loss"), scores));
    assert_near(scores[0], 1, EXACT);
    assert_near(scores[1], 1. / 3, EXACT);
    TfoTensor *y;
    assert_ok(tfo_trainer_predict(trainer, data, TFO_STRINGS("y"), &y));
    assert_tensor(y, "float[3] [1, 2, 3]");
    counts[i] = op_count(s);
  }
  assert_int_equal(counts[0], counts[1]);
  tfo_trainer_free(trainer);
}

static void count_up(TfoScope *s, TfoOutputs length, void *user) {
  (void)user;
  TfoOutput end = tfo_add_scalar(s, tfo_cast(s, length.data[0], TFO_FLOAT), 1);
  tfo_function_return(s, TFO_OUTPUTS(tfo_range(s, tfo_f32(s, 1), end, tfo_f32(s, 1))));
}

static void spelling_model(TfoScope *s, TfoOutputs batch, void *user) {
  centre_model(s, batch, user);
  tfo_trainer_output(s, "text", tfo_as_string(s, tfo_cast(s, batch.data[0], TFO_INT32)));
}

static void predictions_of_unlike_lengths_are_padded(void **state) {
  TfoScope *s = *state;
  TfoData *data = tfo_data_batch(s, tfo_data_map(s, tfo_data_range(s, 0, 3, 1), count_up, NULL), 1);
  TfoTrainer *trainer;
  assert_ok(tfo_trainer_new(s, data, spelling_model, NULL, &trainer));
  TfoTensor *results[2];
  assert_ok(tfo_trainer_predict(trainer, data, TFO_STRINGS("y", "text"), results));
  assert_tensor(results[0], "float[3,2] [[0, 0], [1, 0], [1, 2]]");
  assert_tensor(results[1], "string[3,2] [[\"\", \"\"], [\"1\", \"\"], [\"1\", \"2\"]]");
  tfo_trainer_free(trainer);
}

/* Sums each sequence, of whatever length. */
static void sequence_model(TfoScope *s, TfoOutputs batch, void *calls) {
  ++*(int *)calls;
  TfoOutput w = tfo_var_read(s, tfo_var_new(s, "w", TFO_FLOAT, TFO_SCALAR, TFO_ONES));
  TfoOutput y = tfo_mul(s, tfo_data_get(s, batch, "signal"), w);
  tfo_trainer_loss(s, tfo_loss_mean_squared_error(s, batch.data[1], y));
  tfo_trainer_output(s, "sums", tfo_sum(s, y, tfo_i32(s, 1)));
}

static void inputs_may_have_other_sizes_and_no_labels(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_fill(s, tfo_i32s(s, TFO_INTS(2, 3)), tfo_f32(s, 1));
  TfoData *data = tfo_data_tensors(s, TFO_OUTPUTS(tfo_data_named(s, "signal", x), x));
  TfoTrainer *trainer;
  int calls = 0;
  assert_ok(tfo_trainer_new(s, data, sequence_model, &calls, &trainer));
  TfoTensor *input, *sums;
  for (int64_t length = 4; length < 8; length++) {
    assert_ok(
        tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(1, length), ((float[]){1, 1, 1, 1, 1, 1, 1}), &input));
    assert_ok(tfo_trainer_call(trainer, TFO_TENSORS(input), TFO_STRINGS("sums"), &sums));
    assert_near(element(sums, 0), (double)length, 0);
    tfo_tensor_free(sums);
    tfo_tensor_free(input);
  }
  assert_int_equal(calls, 3);

  TfoModel *model;
  assert_ok(tfo_trainer_export(trainer, scratch_path("model")));
  assert_ok(tfo_model_load(scratch_path("model"), NULL, &model));
  assert_ok(tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(1, 3), ((float[]){1, 2, 3}), &input));
  assert_ok(
      tfo_model_call(model, NULL, TFO_ARGUMENTS({"signal", input}), TFO_STRINGS("sums"), &sums));
  assert_tensor(sums, "float[1] [6]");
  assert_ok(tfo_model_compile(model, scratch_path("compiled"), "net", NULL));
  tfo_tensor_free(input);
  tfo_model_free(model);
  tfo_trainer_free(trainer);
}

static void tuned_model(TfoScope *s, TfoOutputs batch, void *model) {
  TfoPorts inputs = TFO_PORTS({"input_0", tfo_zeros_like(s, batch.data[0])});
  TfoOutput w = tfo_at(tfo_model_apply(s, model, NULL, inputs, TFO_STRINGS("y")), 0);
  tfo_trainer_loss(s, tfo_mul_scalar(s, tfo_squared_difference(s, batch.data[0], w), .5));
}

/* Each step takes w halfway to 2: the first before the export, and the second after the load. */
static void a_loaded_model_trains_on_from_its_variables(void **state) {
  TfoTrainer *trainer = centre_trainer(*state, numbers(*state, 5, 5), .5F);
  assert_ok(tfo_trainer_fit(trainer, .quiet = true));
  assert_ok(tfo_trainer_export(trainer, scratch_path("tuned")));
  tfo_trainer_free(trainer);
  TfoModel *model;
  assert_ok(tfo_model_load(scratch_path("tuned"), NULL, &model));
  TfoScope *s = tfo_model_scope(model);
  assert_ok(tfo_trainer_new(s, numbers(s, 5, 5), tuned_model, model, &trainer,
                            .optimizer = tfo_optimizer_new(s, TFO_SGD),
                            .learning_rate = tfo_f32(s, .5F)));
  assert_ok(tfo_trainer_fit(trainer, .quiet = true));
  assert_near(value_of(s, trainer, "w"), 1.5, EXACT);
  tfo_trainer_free(trainer);
  assert_ok(tfo_model_save(model, scratch_path("tuned")));
  tfo_model_free(model);
}

static void counting_model(TfoScope *s, TfoOutputs batch, void *user) {
  (void)user;
  TfoOutput total = tfo_var_new(s, "total", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS);
  tfo_trainer_update(s, tfo_var_add(s, total, tfo_sum_all(s, batch.data[0])));
  tfo_trainer_metric(s, "training", tfo_metric_mean(s, tfo_f32(s, tfo_scope_is_training(s))));
}

static void a_model_may_bring_its_own_updates_and_fed_data(void **state) {
  TfoScope *s = *state;
  TfoTensor *values;
  assert_ok(tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(3), ((float[]){1, 2, 4}), &values));
  TfoData *data = tfo_data_slices(s, TFO_OUTPUTS(tfo_trainer_array(s, values)));
  TfoTrainer *trainer;
  assert_ok(tfo_trainer_new(s, tfo_data_batch(s, data, 2), counting_model, NULL, &trainer));
  data = tfo_data_tensors(s, TFO_OUTPUTS(tfo_trainer_array(s, values)));
  tfo_tensor_free(values);
  assert_ok(tfo_trainer_fit(trainer, .epochs = 2, .validation = data, .quiet = true));
  assert_near(value_of(s, trainer, "total"), 14, 0);
  assert_near(tfo_trainer_score(trainer, "training"), 1, 0);
  assert_near(tfo_trainer_score(trainer, "val_training"), 0, 0);
  tfo_trainer_free(trainer);
}

static void a_profile_gets_the_steps_after_the_first(void **state) {
  TfoScope *s = *state;
  TfoTrainer *trainer = centre_trainer(s, numbers(s, 5, 2), .5F);
  TfoProfile *profile;
  assert_ok(tfo_profile_new(&profile));
  tfo_trainer_profile(trainer, profile, 2);
  assert_ok(tfo_trainer_fit(trainer, .epochs = 3, .quiet = true));
  assert_int_equal(tfo_profile_run_count(profile), 2);
  assert_near(value_of(s, trainer, "w"), 2.6875 * (1 + 1. / 8 + 1. / 64), EXACT);
  tfo_profile_free(profile);
  tfo_trainer_free(trainer);
}

static void the_table_lists_the_variables_and_sums_them(void **state) {
  TfoScope *s = *state;
  TfoTrainer *trainer;
  assert_ok(tfo_trainer_new(s, tfo_data_batch(s, points(s, 8), 8), rich_model, NULL, &trainer));
  char text[2048] = "";
  FILE *file = fmemopen(text, sizeof text, "w");
  assert_ok(tfo_var_print_table(s, file));
  fclose(file);
  assert_has(text, "hidden/kernel         float[4,7]          28\n");
  assert_has(text, "norm/moving_variance  float[7]             7  not trainable\n");
  assert_has(text,
             "\ntrainable                                 94  376 B\n"); /* 28 + 14 + 28 + 24 */
  assert_has(text, "\nnot trainable                             14  56 B\n");
  assert_null(strstr(text, "optimizer_state"));
  tfo_trainer_free(trainer);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(an_epoch_weighs_each_batch_by_its_rows),
      graph_test(a_loop_of_ones_own_takes_the_same_steps),
      graph_test(epochs_of_a_set_length_run_on_through_the_passes),
      graph_test(no_epoch_is_empty_and_a_fit_with_none_says_so),
      graph_test(a_short_batch_of_ragged_rows_weighs_less),
      graph_test(an_empty_batch_leaves_the_moving_averages_alone),
      cmocka_unit_test(early_stopping_goes_back_to_the_best_epoch),
      graph_test(a_fit_ends_on_the_average_of_the_weights),
      graph_test(a_metric_says_which_way_is_better),
      graph_test(a_nan_stops_the_fit_and_is_never_saved),
      graph_test(evaluating_and_predicting_change_nothing),
      graph_test(predictions_of_unlike_lengths_are_padded),
      graph_test(inputs_may_have_other_sizes_and_no_labels),
      graph_test(a_loaded_model_trains_on_from_its_variables),
      graph_test(a_model_may_bring_its_own_updates_and_fed_data),
      graph_test(a_profile_gets_the_steps_after_the_first),
      graph_test(the_table_lists_the_variables_and_sums_them),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
