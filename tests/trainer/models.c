#include "trainer/models.h"

#include <math.h>

enum { FEATURES = 4, CLASSES = 3, MOST_POINTS = 64 };

TfoData *numbers(TfoScope *s, int64_t count, int64_t batch) {
  TfoOutput all = tfo_range(s, tfo_f32(s, 0), tfo_f32(s, (float)count), tfo_f32(s, 1));
  return tfo_data_batch(s, tfo_data_slices(s, TFO_OUTPUTS(all)), batch);
}

void centre_model(TfoScope *s, TfoOutputs batch, void *user) {
  (void)user;
  TfoOutput x = batch.data[0];
  TfoOutput w = tfo_var_read(s, tfo_var_new(s, "w", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS));
  tfo_trainer_loss(s, tfo_mul_scalar(s, tfo_squared_difference(s, x, w), .5));
  tfo_trainer_metric(s, "x", tfo_metric_mean(s, x));
  tfo_trainer_output(s, "y", tfo_add_v2(s, x, w));
}

TfoTrainer *centre_trainer(TfoScope *s, const TfoData *data, float rate) {
  TfoTrainer *trainer;
  assert_ok(tfo_trainer_new(s, data, centre_model, NULL, &trainer,
                            .optimizer = tfo_optimizer_new(s, TFO_SGD),
                            .learning_rate = tfo_f32(s, rate)));
  return trainer;
}

TfoData *points(TfoScope *s, int64_t count) {
  float x[MOST_POINTS][FEATURES];
  int32_t labels[MOST_POINTS];
  uint64_t random = (uint64_t)count;
  for (int64_t i = 0; i < count; i++) {
    labels[i] = (int32_t)(next_random(&random) % (CLASSES + 1)) - 1;
    for (int j = 0; j < FEATURES; j++)
      x[i][j] = (float)(next_random(&random) % 1000) / 1000 + (float)(j == labels[i]);
  }
  return tfo_data_slices(s, TFO_OUTPUTS(tfo_constant(s, TFO_FLOAT, TFO_SHAPE(count, FEATURES), x),
                                        tfo_constant(s, TFO_INT32, TFO_SHAPE(count), labels)));
}

void rich_model(TfoScope *s, TfoOutputs batch, void *user) {
  (void)user;
  TfoOutput x = batch.data[0], labels = batch.data[1];
  TfoOutput h = tfo_nn_dense(s, "hidden", x, 7, .use_bias = false);
  h = tfo_nn_dropout(s, tfo_tanh(s, tfo_nn_batch_norm(s, "norm", h, .momentum = .8F)), .3F);
  TfoOutput largest = tfo_nn_embedding(s, "largest", tfo_arg_max(s, x, tfo_i32(s, 1)), FEATURES, 7);
  TfoOutput logits = tfo_nn_dense(s, "output", tfo_add_v2(s, h, largest), CLASSES);
  tfo_trainer_loss(s, tfo_loss_sparse_categorical_crossentropy(
                          s, labels, logits, .ignore_class = -1, .from_logits = true));
  TfoOutput kernel = tfo_var_read(s, tfo_var_find(s, "output/kernel"));
  tfo_trainer_loss(s, tfo_mul_scalar(s, tfo_l2_loss(s, kernel), .01));
  tfo_trainer_metric(s, "accuracy", tfo_metric_accuracy(s, labels, logits, .ignore_class = -1));
  tfo_trainer_output(s, "logits", logits);
}

static TfoTensor *fetch_variable(TfoScope *s, TfoTrainer *trainer, TfoOutput variable) {
  TfoTensor *value;
  assert_ok(tfo_session_run(tfo_trainer_session(trainer), TFO_NO_FEEDS,
                            TFO_OUTPUTS(tfo_var_read(s, variable)), TFO_NO_OPS, &value));
  return value;
}

double value_of(TfoScope *s, TfoTrainer *trainer, const char *name) {
  TfoTensor *value = fetch_variable(s, trainer, tfo_var_find(s, name));
  double number = element(value, 0);
  tfo_tensor_free(value);
  return number;
}

Weights weights_of(TfoScope *s, TfoTrainer *trainer) {
  enum { MOST_VARIABLES = 64 };
  TfoOutputs all = tfo_var_all(s);
  TfoOutput reads[MOST_VARIABLES];
  TfoTensor *values[MOST_VARIABLES];
  assert_true(all.count && all.count <= MOST_VARIABLES);
  for (size_t i = 0; i < all.count; i++) reads[i] = tfo_var_read(s, all.data[i]);
  assert_ok(tfo_session_run(tfo_trainer_session(trainer), TFO_NO_FEEDS,
                            (TfoOutputs){reads, all.count}, TFO_NO_OPS, values));
  Weights weights = {0};
  for (size_t i = 0; i < all.count; i++) {
    for (size_t j = 0; j < tfo_tensor_count(values[i]); j++) {
      assert_true(weights.count < sizeof weights.at / sizeof *weights.at);
      weights.at[weights.count++] = element(values[i], j);
    }
    tfo_tensor_free(values[i]);
  }
  return weights;
}

void check_near(double actual, double expected, double tolerance, const char *file, int line) {
  if (!(fabs(actual - expected) <= tolerance))
    fail_msg("%s:%d: %.9g is not %.9g", file, line, actual, expected);
}
