/* What tests/interop/measure_test.py cannot ask of Keras. */
#include <math.h>

#include "train/runner.h"

#define MATRIX(rows, ...) \
  tfo_reshape(s, tfo_f32s(s, TFO_FLOATS(__VA_ARGS__)), tfo_i32s(s, TFO_INTS(rows, -1)))
#define IDS(...) tfo_i64s(s, TFO_INTS(__VA_ARGS__))
#define assert_number(value, expected) \
  assert_near(value_of(s, value), (double[]){expected}, 1, 1e-6)
#define assert_refused(call, text) ((void)(call), assert_scope_fails(s, TFO_INVALID_ARGUMENT, text))

static double result_of(TfoScope *s, const TfoMetric *metric) {
  TfoTensor *totals = value_of(s, tfo_metric_totals(metric));
  double result = tfo_metric_result(metric, tfo_tensor_data(totals));
  tfo_tensor_free(totals);
  return result;
}

static TfoOutput gradient(TfoScope *s, TfoOutput y, TfoOutput x) {
  return tfo_at(tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
}

static void weights_line_up_with_the_first_axis(void **state) {
  TfoScope *s = *state;
  TfoOutput weights = tfo_f32s(s, TFO_FLOATS(1, 0));
  assert_number(tfo_loss_reduce(s, MATRIX(2, 1, 2, 30, 40), .sample_weight = weights), .75);
  assert_number(tfo_loss_reduce(s, MATRIX(2, 1, 2, 30, 40), .mask = MATRIX(2, 0, 1)), 35);
  assert_number(tfo_loss_reduce(s, MATRIX(2, 1, 2, 3, 4), .sample_weight = tfo_i32(s, 2)), 5);
}

static void a_vector_holds_an_example_in_each_element(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(1, 3));
  assert_number(tfo_loss_mean_squared_error(s, IDS(0, 0), x, .sample_weight = x), 14);
  assert_number(tfo_loss_mean_squared_error(s, MATRIX(2, 1, 1), x), 2);
  assert_number(tfo_loss_mean_absolute_error(s, tfo_f32(s, 1), x), 1);
  assert_number(tfo_loss_huber(s, tfo_f32(s, 1), tfo_f32(s, 4)), 2.5);
}

static void a_masked_label_may_be_anything(void **state) {
  TfoScope *s = *state;
  TfoOutput x = MATRIX(2, 0, 0, 5, 1), mask = IDS(1, 0);
  assert_number(tfo_loss_sparse_categorical_crossentropy(s, IDS(1, -100), x, .from_logits = true,
                                                         .mask = mask),
                log(2));
  TfoOutput loss = tfo_loss_mean_squared_error(s, MATRIX(2, 1, 3, NAN, NAN), x, .mask = mask);
  assert_number(loss, 5);
  assert_tensor(value_of(s, gradient(s, loss, x)), "float[2,2] [[-1, -3], [0, 0]]");
  assert_number(tfo_loss_mean_squared_error(s, x, x, .mask = IDS(0, 0)), 0);
  assert_true(result_of(s, tfo_metric_accuracy(s, IDS(-1, 0), x, .ignore_class = -1)) == 1);
}

static void an_empty_batch_gives_zero(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_fill(s, IDS(0, 3), tfo_f32(s, 1)), ids = tfo_i64s(s, TFO_NO_INTS);
  assert_number(tfo_loss_sparse_categorical_crossentropy(s, ids, x), 0);
  assert_number(tfo_loss_mean_squared_error(s, x, x), 0);
  assert_true(result_of(s, tfo_metric_accuracy(s, ids, x)) == 0);
  assert_true(result_of(s, tfo_metric_auc(s, x, x)) == 0);
}

static void a_saturated_activation_keeps_its_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput x = MATRIX(1, 0, 200);
  TfoOutput loss = tfo_loss_sparse_categorical_crossentropy(s, IDS(0), tfo_softmax(s, x));
  assert_number(loss, 200);
  assert_tensor(value_of(s, gradient(s, loss, x)), "float[1,2] [[-1, 1]]");
  assert_number(tfo_loss_binary_crossentropy(s, IDS(0), tfo_sigmoid(s, MATRIX(1, 200))), 200);
}

static void a_row_of_zero_labels_has_no_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput x = MATRIX(1, 1, 2, -INFINITY);
  TfoOutput loss = tfo_loss_categorical_crossentropy(s, MATRIX(1, 0, 0, 0), x, .from_logits = true);
  assert_number(loss, 0);
  assert_near(value_of(s, gradient(s, loss, x)), (double[]){0, 0, 0}, 3, 0);
}

static void narrow_predictions_are_summed_in_float(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_fill(s, IDS(5000, 1), tfo_scalar(s, TFO_BFLOAT16, 1));
  assert_tensor(
      value_of(s, tfo_loss_mean_squared_error(s, tfo_f32(s, 0), x, .reduction = TFO_LOSS_SUM)),
      "float[] 5000");
  assert_int_equal(tfo_output_dtype(tfo_loss_huber(s, x, tfo_cast(s, x, TFO_DOUBLE))), TFO_DOUBLE);
}

static void sizes_that_differ_only_when_run_are_an_error(void **state) {
  TfoScope *s = *state;
  TfoOutput labels = tfo_placeholder_with_default(s, MATRIX(1, 1, 2), TFO_SHAPE(-1, 2));
  TfoTensor *value;
  assert_fails(try_evaluate(s, tfo_loss_huber(s, labels, MATRIX(2, 1, 2, 3, 4)), &value),
               TFO_INVALID_ARGUMENT, "4");
  assert_fails(
      try_evaluate(s, tfo_loss_sparse_categorical_crossentropy(s, IDS(7), MATRIX(1, 1, 0)), &value),
      TFO_INVALID_ARGUMENT, "7");
}

static void metrics_take_classes_logits_and_nans(void **state) {
  TfoScope *s = *state;
  assert_true(result_of(s, tfo_metric_accuracy(s, IDS(1, 2, 3, 4), IDS(1, 2, 3, 0))) == .75);
  assert_true(result_of(s, tfo_metric_accuracy(s, IDS(1, 0), MATRIX(2, .2F, -.2F),
                                               .from_logits = true)) == 1);
  assert_true(result_of(s, tfo_metric_accuracy(s, tfo_i32(s, 1), tfo_f32s(s, TFO_FLOATS(0, 1)))) ==
              1);
  assert_true(result_of(s, tfo_metric_accuracy(s, tfo_f32(s, 1), tfo_f32s(s, TFO_FLOATS(0, 1)))) ==
              .5);
  assert_true(isnan(result_of(s, tfo_metric_auc(s, IDS(1, 0, 1), MATRIX(3, .9F, .1F, NAN)))));
  assert_true(result_of(s, tfo_metric_mean(s, tfo_f32(s, 3))) == 3);
  assert_false(tfo_metric_higher_is_better(tfo_metric_mean(s, IDS(1))));
  assert_true(tfo_metric_higher_is_better(tfo_metric_recall(s, IDS(1), IDS(1))));
}

/* The guesses are 0, 1, 1 and 1, and the last is masked. */
static void precision_and_recall_take_classes(void **state) {
  TfoScope *s = *state;
  TfoOutput rows = tfo_i32s(s, TFO_INTS(2, 2));
  TfoOutput scores =
      tfo_reshape(s, MATRIX(4, 5, 1, 0, 0, 5, 1, 1, 5, 0, 0, 5, 1), tfo_i32s(s, TFO_INTS(2, 2, 3)));
  TfoOutput tags = tfo_reshape(s, IDS(0, 1, 2, -1), rows),
            mask = tfo_reshape(s, IDS(1, 1, 1, 0), rows);
  const double precisions[] = {1, .5, 0}, recalls[] = {1, 1, 0};
  for (int id = 0; id < 3; id++) {
    TfoMetricOptions options = TFO_METRIC_DEFAULTS;
    options.class_id = id;
    options.top_k = 1;
    options.mask = mask;
    assert_true(result_of(s, tfo_metric_precision_with(s, tags, scores, &options)) ==
                precisions[id]);
    assert_true(result_of(s, tfo_metric_recall_with(s, tags, scores, &options)) == recalls[id]);
  }
  assert_refused(tfo_metric_recall(s, tags, scores), "'labels' has the shape [2,2]");
}

static double read_metric(TfoScope *s, const char *name) {
  double result;
  assert_ok(tfo_metric_read(s, session_of(s), name, &result));
  return result;
}

static void updates_add_up_until_a_reset_and_checkpoints_hold_them(void **state) {
  TfoScope *s = *state, *pass = tfo_scope_sub(s, "pass");
  tfo_optimizer_new(s, TFO_SGD);
  run_op(s, tfo_metric_update(pass, "size", tfo_metric_mean(pass, IDS(1, 2, 3))));
  tfo_scope_free(pass);
  run_op(s, tfo_metric_update(s, "size", tfo_metric_mean(s, IDS(10))));
  assert_true(read_metric(s, "size") == 4);
  assert_int_equal(tfo_var_trainable(s).count, 0);
  assert_ok(tfo_checkpoint_save(s, session_of(s), scratch_path("metric"), NULL));
  run_op(s, tfo_metric_reset(s, "size"));
  assert_true(read_metric(s, "size") == 0);
  assert_ok(tfo_checkpoint_restore(s, session_of(s), scratch_path("metric"), NULL));
  assert_true(read_metric(s, "size") == 4);

  s = tfo_eager_new(NULL);
  tfo_optimizer_new(s, TFO_SGD);
  tfo_metric_reset(s, "size");
  assert_ok(tfo_checkpoint_restore(s, NULL, scratch_path("metric"), NULL));
  tfo_metric_update(s, "size", tfo_metric_mean(s, IDS(9)));
  assert_true(read_metric(s, "size") == 5);
  tfo_scope_free(s);
}

static void a_schedule_follows_an_optimizer(void **state) {
  TfoScope *s = *state;
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD);
  TfoOutput w = tfo_var_new(s, "w", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS);
  for (int i = 0; i < 4; i++)
    run_op(s, tfo_optimizer_minimize(s, sgd, tfo_var_read(s, w),
                                     tfo_schedule_warmup(s, tfo_optimizer_steps(sgd), 1, 2)));
  assert_variable(s, w, "float[] -2.5");
}

static void misused_losses_name_the_cause(void **state) {
  TfoScope *s = *state;
  TfoOutput x = MATRIX(2, 1, 2, 3, 4, 5, 6), ids = IDS(0, 1);
  TfoOutput linear = tfo_bias_add(s, x, tfo_f32s(s, TFO_FLOATS(0, 0, 0)));
  assert_refused(tfo_loss_sparse_categorical_crossentropy(s, x, ids), "the labels come first");
  assert_refused(tfo_loss_sparse_categorical_crossentropy(s, x, x), "a class for each row");
  assert_refused(tfo_loss_sparse_categorical_crossentropy(s, ids, MATRIX(2, 1, 2)), "2 or more");
  assert_refused(tfo_loss_sparse_categorical_crossentropy(s, ids, linear), ".from_logits = true");
  assert_refused(tfo_loss_binary_crossentropy(s, x, tfo_sigmoid(s, x), .from_logits = true),
                 "Sigmoid");
  assert_refused(tfo_loss_categorical_crossentropy(s, ids, x), "'labels' has the shape [2]");
  assert_refused(tfo_loss_categorical_crossentropy(s, ids, MATRIX(2, 1, 2)), "one class");
  assert_refused(tfo_loss_categorical_crossentropy(s, x, x, .label_smoothing = 2), "0 to 1");
  assert_refused(tfo_loss_huber(s, x, x, .delta = 0), "'delta'");
  assert_refused(tfo_loss_huber(s, x, x, .from_logits = true), "does not take");
  assert_refused(tfo_loss_huber(s, x, x, .sample_weight = IDS(1, 2, 3)), "'sample_weight' has");
  assert_refused(tfo_loss_huber(s, x, x, .mask = x), "'mask' has");
  assert_refused(tfo_loss_huber(s, tfo_str(s, "a"), x), "'labels' is string");
  assert_refused(tfo_loss_huber(s, (TfoOutput){0}, x), "'labels'");
  assert_refused(tfo_loss_reduce(s, x, .reduction = (TfoLossReduction)9), "no TfoLossReduction");
  assert_refused(tfo_loss_reduce_with(s, x, &(TfoLossOptions){0}), "uninitialised");
  assert_null(tfo_loss_huber(NULL, x, x).op);
}

static void misused_metrics_name_the_cause(void **state) {
  TfoScope *s = *state;
  TfoOutput x = MATRIX(2, 1, 2, 3, 4, 5, 6), ids = IDS(0, 1);
  assert_refused(tfo_metric_accuracy(s, IDS(1, 2, 3), x), "'labels' has the shape [3]");
  assert_refused(tfo_metric_accuracy(s, ids, x, .threshold = .3), "does not take");
  assert_refused(tfo_metric_top_k_accuracy(s, ids, x, 0), "k is 0");
  assert_refused(tfo_metric_precision(s, x, x, .top_k = 4), "'top_k' is 4");
  assert_refused(tfo_metric_recall(s, x, x, .class_id = 3), "'class_id' is 3");
  assert_refused(tfo_metric_auc(s, x, x, .num_thresholds = 1), "'num_thresholds'");
  assert_refused(tfo_metric_update(s, "m", NULL), "the metric");
  assert_refused(tfo_metric_update(s, NULL, tfo_metric_mean(s, x)), "the name");
  tfo_metric_update(s, "m", tfo_metric_precision(s, x, x));
  assert_refused(tfo_metric_update(s, "m", tfo_metric_recall(s, x, x)), "another kind");
  double result;
  assert_fails(tfo_metric_read(s, session_of(s), "n", &result), TFO_NOT_FOUND, "'n'");
  assert_fails(tfo_metric_read(NULL, NULL, "m", &result), TFO_INVALID_ARGUMENT, "NULL");
  assert_true(isnan(result) && isnan(tfo_metric_result(NULL, &result)));
  assert_null(tfo_metric_auc(NULL, x, x));
  assert_null(tfo_metric_reset(NULL, "m"));
}

static void misused_schedules_name_the_cause(void **state) {
  TfoScope *s = *state;
  TfoOutput step = tfo_i32(s, 1);
  assert_refused(tfo_schedule_cosine(s, step, .1, 0), "'decay_steps' is 0");
  assert_refused(tfo_schedule_cosine(s, step, NAN, 5), "'rate'");
  assert_refused(tfo_schedule_cosine(s, step, .1, 5, .staircase = true), "does not take");
  assert_refused(tfo_schedule_warmup(s, IDS(1, 2), .1, 5), "scalar");
  assert_refused(tfo_schedule_warmup(s, step, .1, -5), "'warmup_steps'");
  assert_refused(tfo_schedule_piecewise(s, step, TFO_INTS(1), TFO_FLOATS(1)), "one more rate");
  assert_refused(tfo_schedule_piecewise(s, step, TFO_INTS(2, 1), TFO_FLOATS(1, 2, 3)), "must rise");
  assert_null(tfo_schedule_warmup(NULL, step, .1, 5).op);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_cases(weights_line_up_with_the_first_axis),
      both_cases(a_vector_holds_an_example_in_each_element),
      both_cases(a_masked_label_may_be_anything),
      both_cases(an_empty_batch_gives_zero),
      both_cases(a_saturated_activation_keeps_its_gradient),
      both_cases(a_row_of_zero_labels_has_no_gradient),
      both_cases(narrow_predictions_are_summed_in_float),
      graph_case(sizes_that_differ_only_when_run_are_an_error),
      both_cases(metrics_take_classes_logits_and_nans),
      both_cases(precision_and_recall_take_classes),
      both_cases(updates_add_up_until_a_reset_and_checkpoints_hold_them),
      both_cases(a_schedule_follows_an_optimizer),
      both_cases(misused_losses_name_the_cause),
      both_cases(misused_metrics_name_the_cause),
      both_cases(misused_schedules_name_the_cause),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
