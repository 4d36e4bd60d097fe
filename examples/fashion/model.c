#include "model.h"

enum { HIDDEN_UNITS = 256 };

#define PEAK_RATE 2e-3F

static TfoOutput dense(TfoScope *scope, const char *name, TfoOutput x, int64_t inputs,
                       int64_t outputs) {
  TfoScope *s = tfo_scope_sub(scope, name);
  TfoOutput kernel =
      tfo_var_new(s, "kernel", TFO_FLOAT, TFO_SHAPE(inputs, outputs), TFO_GLOROT_UNIFORM);
  TfoOutput bias = tfo_var_new(s, "bias", TFO_FLOAT, TFO_SHAPE(outputs), TFO_ZEROS);
  return tfo_bias_add(s, tfo_mat_mul(s, x, tfo_var_read(s, kernel)), tfo_var_read(s, bias));
}

static TfoOutput falling_rate(TfoScope *s, TfoOutput steps, int64_t total_steps) {
  TfoOutput done = tfo_real_div(s, tfo_cast(s, steps, TFO_FLOAT), tfo_f32(s, (float)total_steps));
  return tfo_mul(s, tfo_f32(s, PEAK_RATE), tfo_sub(s, tfo_f32(s, 1), done));
}

Model model_build(TfoScope *s, int64_t pixel_count, int64_t classes, int64_t total_steps) {
  Model model;
  model.pixels = tfo_placeholder(s, TFO_UINT8, .shape = TFO_SHAPE(-1, pixel_count));
  model.labels = tfo_placeholder(s, TFO_UINT8, .shape = TFO_SHAPE(-1));
  TfoOutput labels = tfo_cast(s, model.labels, TFO_INT32);
  TfoOutput x = tfo_mul(s, tfo_cast(s, model.pixels, TFO_FLOAT), tfo_f32(s, 1.F / 128));
  x = tfo_sub(s, x, tfo_f32(s, .5F));

  TfoOutput hidden = tfo_relu(s, dense(s, "hidden", x, pixel_count, HIDDEN_UNITS));
  TfoOutput logits = dense(s, "output", hidden, HIDDEN_UNITS, classes);

  TfoOutput batch_axis = tfo_i32(s, 0);
  TfoOutput losses = tfo_sparse_softmax_cross_entropy_with_logits(s, logits, labels).loss;
  model.loss = tfo_mean(s, losses, batch_axis);
  TfoOutput guesses = tfo_arg_max(s, logits, tfo_i32(s, 1), .output_type = TFO_INT32);
  model.correct = tfo_sum(s, tfo_cast(s, tfo_equal(s, guesses, labels), TFO_INT32), batch_axis);

  TfoOptimizer *adam = tfo_optimizer_new(s, TFO_ADAMW, .weight_decay = .05);
  model.steps = tfo_var_read(s, tfo_optimizer_steps(adam));
  model.step =
      tfo_optimizer_minimize(s, adam, model.loss, falling_rate(s, model.steps, total_steps));
  return model;
}
