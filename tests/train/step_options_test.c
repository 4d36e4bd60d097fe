/* Groups, accumulation and averages. tests/interop/train_test.py compares them with Keras. */
#include "runner.h"

static TfoOutput one(TfoScope *s, const char *name) {
  return tfo_var_new(s, name, TFO_FLOAT, TFO_SCALAR, TFO_ONES);
}

/* Each variable's gradient is `slope`. */
static void descend(TfoScope *s, TfoOptimizer *optimizer, float slope) {
  TfoOutputs all = tfo_var_trainable(s);
  TfoOutput loss = tfo_f32(s, 0);
  for (size_t i = 0; i < all.count; i++) loss = tfo_add_v2(s, loss, tfo_var_read(s, all.data[i]));
  run_op(s,
         tfo_optimizer_minimize(s, optimizer, tfo_mul(s, loss, tfo_f32(s, slope)), tfo_f32(s, 1)));
}

static void a_variable_follows_the_last_group_that_names_it(void **state) {
  TfoScope *s = *state;
  TfoOutput slow = one(s, "encoder/block1/kernel"), fixed = one(s, "encoder/block2/kernel");
  TfoOutput plain = one(s, "encoders/kernel"), own = one(s, "head[0]");
  TfoOutput rate = tfo_var_from(s, "rate", tfo_f32(s, 3), .trainable = false);
  TfoOptimizer *momentum = tfo_optimizer_new(s, TFO_MOMENTUM);
  tfo_optimizer_group(s, momentum, TFO_STRINGS("encoder"), .learning_rate_scale = .25);
  tfo_optimizer_group(s, momentum, TFO_STRINGS("*2/kernel"), .learning_rate_scale = 0);
  tfo_optimizer_group(s, momentum, TFO_STRINGS("head[0]"), .learning_rate = rate,
                      .learning_rate_scale = 2);
  descend(s, momentum, 1);
  assert_variable(s, slow, "float[] 0.75");
  assert_variable(s, fixed, "float[] 1");
  assert_variable(s, plain, "float[] 0");
  assert_variable(s, own, "float[] -5");
  tfo_var_find(s, "optimizer_state/momentum/velocity/encoder/block2/kernel");
  assert_scope_fails(s, TFO_NOT_FOUND, "no variable");
}

static void weight_decay_leaves_out_what_is_named(void **state) {
  TfoScope *s = *state;
  TfoOutput kernel = one(s, "a/kernel"), bias = one(s, "a/bias"), other = one(s, "b/kernel");
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD, .weight_decay = .5,
                                        .exclude_from_weight_decay = TFO_STRINGS("bias"));
  tfo_optimizer_group(s, sgd, TFO_STRINGS("a"), .weight_decay = .25);
  descend(s, sgd, 0);
  assert_variable(s, kernel, "float[] 0.75");
  assert_variable(s, bias, "float[] 1");
  assert_variable(s, other, "float[] 0.5");
}

static void gather_and_descend(TfoScope *s, TfoOptimizer *optimizer, TfoOutput table,
                               TfoInts rows) {
  run_op(s, tfo_optimizer_minimize(s, optimizer, tfo_var_gather(s, table, tfo_i32s(s, rows)),
                                   tfo_f32(s, 1)));
}

static void only_rows_that_were_gathered_get_an_accumulated_update(void **state) {
  TfoScope *s = *state;
  TfoOutput table = tfo_var_new(s, "table", TFO_HALF, TFO_SHAPE(4), TFO_ONES);
  TfoOptimizer *sgd =
      tfo_optimizer_new(s, TFO_SGD, .weight_decay = .5, .gradient_accumulation_steps = 2);
  gather_and_descend(s, sgd, table, TFO_INTS(0, 1, 1));
  assert_variable(s, table, "half[4] [1, 1, 1, 1]");
  assert_ok(tfo_checkpoint_save(s, session_of(s), scratch_path("midway"), NULL));
  for (int attempt = 0; attempt < 2; attempt++) {
    assert_ok(tfo_checkpoint_restore(s, session_of(s), scratch_path("midway"), NULL));
    gather_and_descend(s, sgd, table, TFO_INTS(1, 2));
    assert_variable(s, table, "half[4] [0, -1, 0, 1]");
  }
  for (int i = 0; i < 2; i++) gather_and_descend(s, sgd, table, TFO_INTS(3));
  assert_variable(s, table, "half[4] [0, -1, 0, -0.5]");
}

static void averages_are_swapped_in_and_out(void **state) {
  TfoScope *s = *state;
  TfoOutput w = one(s, "w");
  TfoOptimizer *sgd = tfo_optimizer_new(s, TFO_SGD, .use_ema = true, .ema_momentum = .75);
  if (!tfo_eager_is_on(s)) tfo_optimizer_minimize(s, sgd, tfo_var_read(s, w), tfo_f32(s, 1));
  run_op(s, tfo_optimizer_swap_averages(s, sgd));
  assert_variable(s, w, "float[] 1");
  descend(s, sgd, -1);
  descend(s, sgd, -4);
  run_op(s, tfo_optimizer_swap_averages(s, sgd));
  assert_variable(s, w, "float[] 3");
  run_op(s, tfo_optimizer_swap_averages(s, sgd));
  assert_variable(s, w, "float[] 6");
  assert_ok(tfo_checkpoint_save(s, session_of(s), scratch_path("averaged"), NULL));

  s = tfo_eager_new(NULL);
  w = one(s, "w");
  sgd = tfo_optimizer_new(s, TFO_SGD, .use_ema = true);
  assert_ok(tfo_checkpoint_restore(s, NULL, scratch_path("averaged"), NULL));
  tfo_optimizer_finalize(s, sgd);
  assert_variable(s, w, "float[] 3");
  tfo_scope_free(s);
}

static void nadam_adamax_lion_and_lamb_move_only_the_rows_that_were_gathered(void **state) {
  TfoScope *s = *state;
  const char *names[] = {"nadam", "adamax", "lion", "lamb"};
  for (TfoOptimizerKind kind = TFO_NADAM; kind <= TFO_LAMB; kind++) {
    TfoOutput table = tfo_var_new(s, names[kind - TFO_NADAM], TFO_DOUBLE, TFO_SHAPE(3), TFO_ZEROS);
    TfoOptimizer *optimizer = tfo_optimizer_new(s, kind);
    gather_and_descend(s, optimizer, table, TFO_INTS(0));
    TfoTensor *first = variable_value(s, table);
    gather_and_descend(s, optimizer, table, TFO_INTS(1));
    TfoTensor *second = variable_value(s, table);
    assert_true(element(first, 0) < 0 && element(second, 0) == element(first, 0));
    assert_true(element(second, 1) < 0 && element(second, 2) == 0);
    tfo_tensor_free(first);
    tfo_tensor_free(second);
  }
}

static void misuse_names_the_cause(void **state) {
  TfoScope *s = *state;
  TfoOutput v = one(s, "dense/bias"), w = one(s, "w"), rate = tfo_f32(s, 1);
  tfo_optimizer_new(s, TFO_LION, .epsilon = 1e-7);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "lion does not take the option 'epsilon'");
  tfo_optimizer_new(s, TFO_SGD, .ema_momentum = .9);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'use_ema' is not");
  tfo_optimizer_new(s, TFO_SGD, .gradient_accumulation_steps = 0);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "at least 1");
  tfo_optimizer_new(s, TFO_SGD, .exclude_from_weight_decay = TFO_STRINGS(NULL));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "exclude_from_weight_decay[0] is NULL");
  TfoOptimizer *typo =
      tfo_optimizer_new(s, TFO_ADAMW, .exclude_from_weight_decay = TFO_STRINGS("bia"));
  tfo_optimizer_minimize(s, typo, tfo_var_read(s, w), rate);
  assert_scope_fails(s, TFO_NOT_FOUND, "'bia' in 'exclude_from_weight_decay' matches no variable");

  TfoOptimizer *sgd =
      tfo_optimizer_new(s, TFO_SGD, .gradient_accumulation_steps = 2, .use_ema = true);
  tfo_optimizer_group(s, sgd, TFO_STRINGS("w"), .learning_rate_scale = -1);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "at least 0");
  tfo_optimizer_group(s, sgd, TFO_STRINGS("w"), .learning_rate = tfo_i32(s, 1));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "must be floating");
  tfo_optimizer_group(s, NULL, TFO_STRINGS("w"));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the optimizer is NULL");
  tfo_optimizer_swap_averages(s, sgd);
  assert_scope_fails(s, TFO_FAILED_PRECONDITION, "build the optimizer's step first");
  tfo_optimizer_minimize(s, sgd, tfo_var_read(s, w), rate);
  tfo_optimizer_group(s, sgd, TFO_STRINGS("w"));
  assert_scope_fails(s, TFO_FAILED_PRECONDITION, "make groups first");
  tfo_optimizer_minimize(s, sgd, tfo_var_read(s, v), rate);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "must train the same variables");
  tfo_optimizer_group(NULL, sgd, TFO_STRINGS("w"));
  assert_null(tfo_optimizer_finalize(NULL, sgd));
  assert_false(tfo_optimizer_has_averages(NULL));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_cases(a_variable_follows_the_last_group_that_names_it),
      both_cases(weight_decay_leaves_out_what_is_named),
      both_cases(only_rows_that_were_gathered_get_an_accumulated_update),
      both_cases(averages_are_swapped_in_and_out),
      both_cases(nadam_adamax_lion_and_lamb_move_only_the_rows_that_were_gathered),
      graph_case(misuse_names_the_cause),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
