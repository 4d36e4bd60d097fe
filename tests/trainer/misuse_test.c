/* Slips in using a trainer, replicas and event files. Each is named, and loses nothing. */
#include <glob.h>
#include <math.h>
#include <signal.h>
#include <sys/resource.h>

#include "trainer/models.h"

#define INVALID TFO_INVALID_ARGUMENT

static void report_in_body(TfoScope *s, TfoOutputs args, void *user) {
  (void)args, (void)user;
  tfo_trainer_loss(s, tfo_f32(s, 1));
}

static const char *const slips[] = {
    "never calls tfo_trainer_loss", "must be floating",   "two metrics are called 'x'",
    "kept for the trainer's own",   "metric 'm' is NULL", "two outputs are called 'y'",
    "the name is NULL or empty",    "the op is NULL",     "outside any function's body",
};

static void slipping_model(TfoScope *s, TfoOutputs batch, void *slip) {
  TfoOutput x = batch.data[0];
  if (*(size_t *)slip) centre_model(s, batch, NULL);
  switch (*(size_t *)slip) {
    case 1: tfo_trainer_loss(s, tfo_i32(s, 1)); break;
    case 2: tfo_trainer_metric(s, "x", tfo_metric_mean(s, x)); break;
    case 3: tfo_trainer_metric(s, "val_x", tfo_metric_mean(s, x)); break;
    case 4: tfo_trainer_metric(s, "m", NULL); break;
    case 5: tfo_trainer_output(s, "y", x); break;
    case 6: tfo_trainer_output(s, NULL, x); break;
    case 7: tfo_trainer_update(s, NULL); break;
    case 8: tfo_function(s, "body", TFO_NO_SPECS, report_in_body, NULL); break;
    default: break;
  }
}

static void a_models_slips_are_named(void **state) {
  (void)state;
  for (size_t slip = 0; slip < sizeof slips / sizeof *slips; slip++) {
    TfoScope *s = tfo_scope_new();
    TfoTrainer *trainer;
    assert_fails(tfo_trainer_new(s, numbers(s, 4, 2), slipping_model, &slip, &trainer),
                 slip == 8 ? TFO_FAILED_PRECONDITION : INVALID, slips[slip]);
    assert_null(trainer);
    assert_scope_ok(s);
    tfo_scope_free(s);
  }
}

static void model_of_numbered_layers(TfoScope *s, TfoOutputs batch, void *count) {
  char name[32];
  snprintf(name, sizeof name, "dense_%d", ++*(int *)count);
  tfo_trainer_loss(s, tfo_nn_dense(s, name, tfo_nn_flatten(s, batch.data[0]), 1));
}

static void a_layer_that_only_evaluation_has_is_refused(void **state) {
  TfoScope *s = *state;
  TfoTrainer *trainer;
  assert_fails(tfo_trainer_new(s, numbers(s, 4, 2), model_of_numbered_layers, &(int){0}, &trainer),
               INVALID, "makes 'dense_2/kernel' only when it is not training");
}

static void a_trainer_needs_a_graph_data_and_a_model(void **state) {
  TfoScope *s = *state, *eager = tfo_eager_new(NULL);
  TfoData *data = numbers(s, 4, 2);
  TfoTrainer *t;
  assert_fails(tfo_trainer_new(eager, numbers(eager, 4, 2), centre_model, NULL, &t),
               TFO_FAILED_PRECONDITION, "the scope of a graph");
  assert_fails(tfo_trainer_new(s, numbers(eager, 4, 2), centre_model, NULL, &t), INVALID, "");
  assert_fails(tfo_trainer_new(s, NULL, centre_model, NULL, &t), INVALID, "NULL");
  assert_fails(tfo_trainer_new(s, data, NULL, NULL, &t), INVALID, "the model is NULL");
  assert_fails(tfo_trainer_new(s, data, centre_model, NULL, NULL), INVALID, "'trainer' is NULL");
  assert_fails(tfo_trainer_new(s, data, centre_model, NULL, &t, .job = "a"), INVALID, "'cluster'");
  assert_fails(tfo_trainer_new(s, data, centre_model, NULL, &t, .field_count = 1), INVALID, "");
  tfo_trainer_loss(s, tfo_f32(s, 1));
  assert_scope_fails(s, TFO_FAILED_PRECONDITION, "for the callback of tfo_trainer_new");
  tfo_trainer_array(s, NULL);
  assert_scope_fails(s, INVALID, "the tensor is NULL");
  tfo_scope_free(eager);

  assert_fails(tfo_trainer_fit(NULL), INVALID, "the trainer is NULL");
  assert_fails(tfo_trainer_export(NULL, "x"), INVALID, "the trainer is NULL");
  assert_fails(tfo_trainer_save(NULL, "x", 1), INVALID, "the trainer is NULL");
  assert_fails(tfo_trainer_reconnect(NULL, 0), INVALID, "the trainer is NULL");
  assert_true(isnan(tfo_trainer_score(NULL, "loss")));
}

static TfoError *fit_again(TfoTrainer *trainer, TfoFitEvent event, void *user) {
  (void)event, (void)user;
  return tfo_trainer_fit(trainer);
}

#define assert_fit_fails(code, text, ...) \
  assert_fails(tfo_trainer_fit(t, .quiet = true, __VA_ARGS__), code, text)

static void a_fits_slips_are_named_before_its_first_step(void **state) {
  TfoScope *s = *state;
  TfoData *data = numbers(s, 4, 2), *endless = tfo_data_repeat(s, data, TFO_DATA_ALL);
  TfoTrainer *t = centre_trainer(s, endless, 1);
  write_file(scratch_path("file"), "", 0);
  assert_fit_fails(INVALID, "'steps_per_epoch' must be set", .epochs = 1);
  assert_fit_fails(INVALID, "'epochs' is -1", .epochs = -1);
  assert_fit_fails(INVALID, "'min_delta' is ", .min_delta = NAN);
  assert_fit_fails(INVALID, "'folder' is not", .save_steps = 1);
  assert_fit_fails(INVALID, "'logs' is not", .histograms = true);
  assert_fit_fails(INVALID, "'mode' is \"up\"", .mode = "up");
  assert_fit_fails(INVALID, "there is no 'validation'", .monitor = "val_loss");
  assert_fit_fails(TFO_NOT_FOUND, "no score 'y'", .monitor = "val_y", .validation = data);
  assert_fit_fails(INVALID, "'validation': the data never ends", .validation = endless);
  assert_fit_fails(INVALID, "is int64[], but in training it is float[",
                   .validation = tfo_data_range(s, 0, 1, 1));
  assert_fit_fails(INVALID, "has 2 components", .validation = tfo_data_zip(s, data, data));
  assert_fit_fails(INVALID, "is NULL or empty", .folder = "");
  assert_fit_fails(INVALID, "callback 0 is NULL", .callbacks = TFO_FIT_CALLBACKS({NULL, NULL}));
  assert_fit_fails(TFO_FAILED_PRECONDITION, "in a fit already",
                   .callbacks = TFO_FIT_CALLBACKS({fit_again, NULL}));
  for (int i = 0; i < 2; i++) {
    const char *blocked = scratch_path("file/below");
    TfoError *error = tfo_trainer_fit(t, .steps_per_epoch = 1, .folder = i ? blocked : NULL,
                                      .logs = i ? NULL : blocked);
    assert_fails(error, tfo_error_code(error), "Not a directory");
  }
  assert_int_equal(tfo_trainer_steps(t), 0);
  assert_fails(tfo_trainer_reconnect(t, 0), TFO_FAILED_PRECONDITION, "there is no cluster");
  assert_ok(tfo_trainer_fit(t, .steps_per_epoch = 3, .quiet = true));
  assert_near(value_of(s, t, "w"), .5, 0);
  tfo_trainer_free(t);
}

static void empty_data_and_wrong_names_are_errors(void **state) {
  TfoScope *s = *state;
  TfoData *data = tfo_data_batch(s, points(s, 4), 2), *empty = tfo_data_take(s, data, 0);
  TfoTrainer *t;
  assert_ok(tfo_trainer_new(s, empty, rich_model, NULL, &t));
  assert_fit_fails(INVALID, "has no batches", .steps_per_epoch = 5);
  double score = 0;
  assert_fails(tfo_trainer_evaluate(t, empty, TFO_STRINGS("loss"), &score), INVALID, "no batches");
  assert_true(isnan(score));
  assert_fails(tfo_trainer_evaluate(t, data, TFO_STRINGS("acc"), &score), TFO_NOT_FOUND, "'acc'");
  assert_fails(tfo_trainer_evaluate(t, data, TFO_STRINGS("val_loss"), &score), TFO_NOT_FOUND,
               "only a fit's scores");
  assert_fails(tfo_trainer_evaluate(t, data, TFO_STRINGS("loss"), NULL), INVALID, "NULL");
  TfoTensor *result, *wide;
  TfoStrings logits = TFO_STRINGS("logits");
  assert_fails(tfo_trainer_predict(t, empty, logits, &result), INVALID, "no batches");
  assert_fails(tfo_trainer_predict(t, NULL, logits, &result), INVALID, "NULL");
  assert_fails(tfo_trainer_predict(t, data, TFO_STRINGS("y"), &result), TFO_NOT_FOUND, "no 'y'");
  assert_fails(tfo_trainer_call(t, TFO_NO_TENSORS, logits, &result), INVALID, "need component 0");
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(1, 5), &wide));
  assert_fails(tfo_trainer_call(t, TFO_TENSORS(wide), logits, &result), INVALID,
               "not float[?,4] as in training");
  assert_fails(tfo_trainer_call(t, TFO_TENSORS(wide, wide, wide), logits, &result), INVALID,
               "there are 3 inputs");
  assert_null(result);
  tfo_tensor_free(wide);
  assert_ok(tfo_trainer_evaluate(t, data, TFO_STRINGS("loss"), &score));
  tfo_trainer_free(t);
}

static void components_in_another_order_are_refused(void **state) {
  TfoScope *s = *state;
  TfoData *data = tfo_data_zip(s, numbers(s, 4, 2), numbers(s, 4, 2));
  data = tfo_data_with_names(s, data, TFO_STRINGS("x", "label"));
  TfoData *swapped = tfo_data_select(s, data, TFO_STRINGS("label", "x"));
  TfoTrainer *t = centre_trainer(s, data, 1);
  const char *text = "'label' is component 0, but in training it is component 1";
  double score;
  TfoTensor *y;
  assert_fit_fails(INVALID, text, .validation = swapped);
  assert_fails(tfo_trainer_evaluate(t, swapped, TFO_STRINGS("loss"), &score), INVALID, text);
  assert_fails(tfo_trainer_predict(t, swapped, TFO_STRINGS("y"), &y), INVALID, text);
  TfoData *renamed = tfo_data_with_names(s, data, TFO_STRINGS("other", NULL));
  assert_ok(tfo_trainer_evaluate(t, renamed, TFO_STRINGS("loss"), &score));
  tfo_trainer_free(t);
}

/* Replica i makes as many sums as digit i of the text says. */
static void uneven_sums(TfoScope *s, TfoOutputs batch, void *digits) {
  for (int i = '0'; i < ((const char *)digits)[tfo_replica_index(s)]; i++)
    tfo_replica_sum(s, tfo_sum_all(s, batch.data[0]));
}

/* Building contacts no task. */
static void replicas_must_agree(void **state) {
  TfoScope *s = *state;
  TfoCluster cluster = TFO_CLUSTER({"a", TFO_STRINGS("localhost:1", "localhost:2", "localhost:3")});
  TfoOutputs batch = TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(1, 2, 3)));
  tfo_replicate(s, cluster, NULL, batch, uneven_sums, "222");
  assert_scope_ok(s);
  const char *const uneven[] = {"122", "212", "221", "001"};
  for (size_t i = 0; i < sizeof uneven / sizeof *uneven; i++) {
    tfo_replicate(s, cluster, NULL, batch, uneven_sums, (void *)uneven[i]);
    assert_scope_fails(s, INVALID, "makes fewer sums");
  }
  tfo_replicate(s, cluster, "b", batch, uneven_sums, "111");
  assert_scope_fails(s, TFO_NOT_FOUND, "no job 'b'");
  tfo_replicate(s, cluster, NULL, TFO_OUTPUTS(tfo_f32(s, 1)), uneven_sums, "111");
  assert_scope_fails(s, INVALID, "has no rows");
  tfo_replicate(s, cluster, NULL, batch, NULL, NULL);
  assert_scope_fails(s, INVALID, "the callback is NULL");
  tfo_replica_mean(s, tfo_i32(s, 1));
  assert_scope_fails(s, INVALID, "must be floating");
}

static int count_records(const char *pattern) {
  glob_t files;
  assert_int_equal(glob(pattern, 0, NULL, &files), 0);
  TfoRecordReader *reader;
  assert_ok(tfo_record_reader_new(files.gl_pathv[0], &reader));
  int count = 0;
  for (bool more = true; more; count += more)
    assert_ok(tfo_record_read(reader, &(TfoBytes){0}, &more));
  tfo_record_reader_free(reader);
  globfree(&files);
  return count;
}

static void an_event_that_fails_leaves_the_file_sound(void **state) {
  TfoScope *s = *state;
  TfoEvents *e;
  assert_fails(tfo_events_new("", &e), INVALID, "empty");
  assert_ok(tfo_events_new(scratch_path("events"), &e));
  TfoTensor *nan = evaluate(s, tfo_f32s(s, TFO_FLOATS(1, NAN))),
            *text = evaluate(s, tfo_str(s, ""));
  assert_fails(tfo_events_scalar(NULL, "a", 0, 1), INVALID, "the event writer is NULL");
  assert_fails(tfo_events_scalar(e, "", 0, 1), INVALID, "empty");
  assert_fails(tfo_events_scalar(e, "\xFF", 0, 1), INVALID, "not UTF-8");
  assert_fails(tfo_events_text(e, "a", 0, "caf\xE9"), INVALID, "not UTF-8");
  assert_fails(tfo_events_histogram(e, "a", 0, nan), INVALID, "element 1 is NaN");
  assert_fails(tfo_events_histogram(e, "a", 0, text), INVALID, "real numbers");
  assert_fails(tfo_events_images(e, "a", 0, nan), INVALID, "the shape [2] is not");
  assert_fails(tfo_events_images(e, "a", 0, NULL), INVALID, "NULL");

  struct rlimit usual;
  getrlimit(RLIMIT_FSIZE, &usual);
  signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){100, usual.rlim_max});
  TfoError *error = tfo_events_text(e, "a", 0, "This text is longer than the room that is left.");
  setrlimit(RLIMIT_FSIZE, &usual);
  assert_fails(error, tfo_error_code(error), "File too large");
  assert_int_equal(count_records(scratch_path("events/*")), 1);
  assert_ok(tfo_events_scalar(e, "a", 0, 1));
  assert_int_equal(count_records(scratch_path("events/*")), 2);
  tfo_events_free(e);
  tfo_tensor_free(nan);
  tfo_tensor_free(text);
}

static void extras_need_keys_of_their_own(void **state) {
  TfoScope *s = *state;
  TfoTensor *one = evaluate(s, tfo_f32(s, 1));
  tfo_var_new(s, "w", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS);
  TfoCheckpointOptions options = TFO_CHECKPOINT_DEFAULTS;
  options.extras = TFO_TENSORS(one);
  assert_fails(tfo_checkpoint_save(s, NULL, scratch_path("x"), &options), INVALID, "but 0 keys");
  options.extra_keys = TFO_STRINGS("w");
  assert_fails(tfo_checkpoint_save(s, NULL, scratch_path("x"), &options), INVALID, "given twice");
  options.extras = TFO_TENSORS(NULL);
  assert_fails(tfo_checkpoint_save(s, NULL, scratch_path("x"), &options), INVALID, "is NULL");
  tfo_tensor_free(one);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_models_slips_are_named),
      graph_test(a_layer_that_only_evaluation_has_is_refused),
      graph_test(a_trainer_needs_a_graph_data_and_a_model),
      graph_test(a_fits_slips_are_named_before_its_first_step),
      graph_test(empty_data_and_wrong_names_are_errors),
      graph_test(components_in_another_order_are_refused),
      graph_test(replicas_must_agree),
      graph_test(an_event_that_fails_leaves_the_file_sound),
      eager_test(extras_need_keys_of_their_own),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
