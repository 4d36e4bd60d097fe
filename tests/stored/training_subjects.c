#include "stored/training_subjects.h"

#include <stdio.h>

#include "stored/subjects.h"

static void words_model(TfoScope *s, TfoOutputs batch, void *user) {
  (void)user;
  TfoOutput w = tfo_var_read(s, tfo_var_new(s, "w", TFO_FLOAT, TFO_SCALAR, TFO_ZEROS));
  TfoOutput lengths = tfo_cast(s, tfo_string_length(s, batch.data[0]), TFO_FLOAT);
  tfo_trainer_loss(s, tfo_mul_scalar(s, w, 3));
  tfo_trainer_metric(s, "length", tfo_metric_mean(s, lengths));
}

TfoTrainer *words_trainer(TfoScope *s) {
  TfoTrainer *trainer;
  assert_ok(tfo_trainer_new(s, tfo_data_batch(s, words_in_lines(s), 1), words_model, NULL, &trainer,
                            .learning_rate = tfo_f32(s, 0.5F)));
  return trainer;
}

Optimizers optimizers_new(TfoScope *s) {
  Optimizers made;
  for (int kind = 0; kind < KIND_COUNT; kind++) {
    char name[16];
    snprintf(name, sizeof name, "w%d", kind);
    made.weights[kind] = tfo_var_from(s, name, tfo_f32s(s, TFO_FLOATS(1, 2)));
    made.each[kind] = tfo_optimizer_new(s, (TfoOptimizerKind)kind, .gradient_accumulation_steps = 2,
                                        .use_ema = true, .ema_momentum = 0.5);
  }
  return made;
}

/* The gradient is the weights themselves, so it differs from one update to the next. */
void optimizers_step(TfoScope *s, const Optimizers *optimizers) {
  for (int kind = 0; kind < KIND_COUNT; kind++) {
    TfoOutput w = optimizers->weights[kind];
    tfo_optimizer_apply(s, optimizers->each[kind], TFO_OUTPUTS(w), TFO_OUTPUTS(tfo_var_read(s, w)),
                        tfo_f32(s, 0.25F));
  }
}
