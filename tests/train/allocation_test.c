#include "support/starve.h"
#include "support/support.h"

static const char *prefix;

/* One step of rate 0.25 down w^2 halves w. */
static TfoError *train_and_restore(TfoScope *s) {
  TfoOutput w = tfo_var_new(s, "w", TFO_FLOAT, TFO_SHAPE(2), TFO_ONES);
  TfoOutput loss = tfo_square(s, tfo_var_gather(s, w, tfo_i32s(s, TFO_INTS(1))));
  TfoOptimizer *optimizer = tfo_optimizer_new(s, TFO_MOMENTUM, .clip_global_norm = 10);
  TfoOp *step = tfo_optimizer_minimize(s, optimizer, loss, tfo_f32(s, .25f));
  TfoOutput read = tfo_var_read(s, w);

  TfoSession *session = NULL;
  TfoTensor *value = NULL;
  TfoError *error = tfo_session_new(s, NULL, &session);
  if (!error) error = tfo_var_initialize(session);
  if (!error) error = tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(step), NULL);
  if (!error) error = tfo_checkpoint_save(s, session, prefix, NULL);
  if (!error) error = tfo_checkpoint_restore(s, session, prefix, NULL);
  if (!error) error = tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(read), TFO_NO_OPS, &value);
  if (!error) assert_tensor(value, "float[2] [1, 0.5]");
  tfo_session_free(session);
  return error;
}

static TfoError *scenario(void) {
  TfoScope *s = tfo_scope_new();
  TfoError *error = train_and_restore(s);
  tfo_scope_free(s);
  return error;
}

static TfoError *build_with_every_option(void) {
  TfoScope *s = tfo_scope_new();
  TfoOutput w = tfo_var_new(s, "w", TFO_FLOAT, TFO_SHAPE(2, 2), TFO_ONES),
            ids = tfo_i32s(s, TFO_INTS(1));
  TfoOptimizer *optimizer =
      tfo_optimizer_new(s, TFO_SGD, .exclude_from_weight_decay = TFO_STRINGS("w"),
                        .gradient_accumulation_steps = 2, .use_ema = true);
  tfo_optimizer_group(s, optimizer, TFO_STRINGS("w"), .learning_rate_scale = 2);
  TfoOutput y = tfo_var_gather(s, w, ids);
  tfo_optimizer_minimize(s, optimizer,
                         tfo_loss_sparse_categorical_crossentropy(s, ids, y, .mask = ids),
                         tfo_schedule_warmup(s, tfo_optimizer_steps(optimizer), 1, 2));
  tfo_optimizer_swap_averages(s, optimizer);
  tfo_metric_update(s, "accuracy", tfo_metric_accuracy(s, ids, y));
  tfo_metric_reset(s, "accuracy");
  TfoError *error = tfo_scope_take_error(s);
  tfo_scope_free(s);
  return error;
}

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  prefix = scratch_path("state");
  starve(scenario);
  starve(build_with_every_option);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(each_failed_allocation_is_an_error)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
