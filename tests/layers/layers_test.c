/* What the comparison with Keras leaves out: scopes, steps, dtypes, and second gradients. */
#include <math.h>

#include "support/support.h"

static TfoOutput waves(TfoScope *s, TfoShape shape) {
  int32_t count = 1;
  for (int i = 0; i < shape.rank; i++) count *= (int32_t)shape.dims[i];
  TfoOutput steps = tfo_range(s, tfo_f32(s, 0), tfo_f32(s, (float)count), tfo_f32(s, 1));
  return tfo_reshape(s, tfo_sin(s, tfo_square(s, steps)),
                     tfo_i64s(s, (TfoInts){shape.dims, shape.rank}));
}

static double distance(TfoScope *s, TfoOutput a, TfoOutput b) {
  TfoOutput difference = tfo_sub(s, tfo_cast(s, a, TFO_FLOAT), tfo_cast(s, b, TFO_FLOAT));
  double mean = tfo_output_number(tfo_mean_all(s, tfo_abs(s, difference)));
  assert_scope_ok(s);
  return mean;
}

static TfoSession *started(TfoScope *s) {
  TfoSession *session = NULL;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  return session;
}

static TfoTensor *fetch(TfoSession *session, TfoOutput value, TfoOps targets) {
  TfoTensor *tensor = NULL;
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(value), targets, &tensor));
  return tensor;
}

static void small_things_follow_the_dtype(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_i64s(s, TFO_INTS(1, -2, 4)), halves = tfo_cast(s, x, TFO_HALF);
  assert_value(s, tfo_div_scalar(s, x, 2), "int64[3] [0, -1, 2]");
  assert_value(s, tfo_div_scalar(s, halves, 2), "half[3] [0.5, -1, 2]");
  assert_value(s, tfo_sub_scalar(s, tfo_pow_scalar(s, x, 2), 1), "int64[3] [0, 3, 15]");
  assert_value(s, tfo_add_scalar(s, tfo_mul_scalar(s, x, 3), 1), "int64[3] [4, -5, 13]");
  assert_value(s, tfo_mean_all(s, x), "float[] 1");
  assert_value(s, tfo_sum_all(s, tfo_greater(s, x, tfo_scalar_like(s, x, 0))), "int64[] 2");
  assert_true(tfo_output_number(tfo_sum_all(s, halves)) == 3);
  assert_true(tfo_output_number(tfo_dim(s, x, -1)) == 3);
  assert_int_equal(tfo_output_dim(x, 0), 3);
  assert_int_equal(tfo_output_dim(x, 1), -1);
  assert_int_equal(tfo_output_dim((TfoOutput){0}, 1), -1);
  assert_true(isnan(tfo_tensor_number(NULL, 0)));
  assert_true(isnan(tfo_output_number(x)));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "int64[3], not one number");
  tfo_dim(s, x, 1);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "no axis 1");
}

static void reuse_shares_what_agrees(void **state) {
  TfoScope *s = *state, *again = tfo_scope_with_reuse(s);
  TfoOutput x = waves(s, TFO_SHAPE(2, 3));
  tfo_nn_dense(s, "d", x, 4);
  tfo_nn_dense(again, "d", x, 4);
  tfo_nn_dense(again, "new", x, 4);
  assert_ptr_equal(tfo_var_from(again, "d/bias", waves(s, TFO_SHAPE(4))).op,
                   tfo_var_find(s, "d/bias").op);
  assert_int_equal(tfo_var_all(s).count, 4);
  tfo_nn_dense(s, "d", x, 4);
  assert_scope_fails(s, TFO_ALREADY_EXISTS, "tfo_scope_with_reuse");
  tfo_nn_dense(again, "d", x, 5);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'d/kernel' is float[3,4], and cannot be used again");
}

/* The batch has the mean 2 and the variance 1. */
static TfoOutput normalized_loss(TfoScope *s) {
  TfoOutput x = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(2, 1), (float[]){1, 3});
  return tfo_sum_all(s,
                     tfo_nn_batch_norm(tfo_scope_with_training(s, true), "n", x, .momentum = .5));
}

static void averages_move_once_with_the_steps_that_need_them(void **state) {
  TfoScope *s = *state;
  TfoOutput loss = normalized_loss(s), rate = tfo_f32(s, .1f);
  TfoOutput other = normalized_loss(tfo_scope_sub(s, "other"));
  TfoOp *first = tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_SGD), loss, rate);
  TfoOp *second = tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_ADAM), loss, rate);
  TfoOutput means =
      tfo_pack(s, TFO_OUTPUTS(tfo_var_read(s, tfo_var_find(s, "n/moving_mean")),
                              tfo_var_read(s, tfo_var_find(s, "other/n/moving_mean"))));
  TfoSession *session = started(s);
  tfo_tensor_free(fetch(session, loss, TFO_NO_OPS));
  assert_tensor(fetch(session, means, TFO_NO_OPS), "float[2,1] [[0], [0]]");
  tfo_tensor_free(fetch(session, other, TFO_OPS(first)));
  assert_tensor(fetch(session, means, TFO_NO_OPS), "float[2,1] [[1], [0]]");
  tfo_tensor_free(fetch(session, loss, TFO_OPS(first, second)));
  assert_tensor(fetch(session, means, TFO_NO_OPS), "float[2,1] [[1.5], [0]]");
  tfo_session_free(session);
}

static void only_a_sparse_embedding_leaves_other_rows_alone(void **state) {
  TfoScope *s = *state;
  TfoOptimizer *optimizer = tfo_optimizer_new(s, TFO_SGD, .weight_decay = 1);
  for (int sparse = 0; sparse < 2; sparse++) {
    TfoOutput row = tfo_nn_embedding(s, sparse ? "sparse" : "dense", tfo_i32(s, 0), 2, 1,
                                     .embeddings_initializer = TFO_ONES, .sparse = sparse);
    tfo_optimizer_minimize(s, optimizer, row, tfo_f32(s, .5f));
  }
  assert_value(s, tfo_var_read(s, tfo_var_find(s, "dense/embeddings")), "float[2,1] [[0], [0.5]]");
  assert_value(s, tfo_var_read(s, tfo_var_find(s, "sparse/embeddings")), "float[2,1] [[0], [1]]");
}

static TfoOutput gradient(TfoScope *s, TfoOutput y, TfoOutput x) {
  return tfo_at(tfo_gradients(s, TFO_OUTPUTS(tfo_sin(s, y)), TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
}

/* Only a scope that trains takes the shortcuts. */
static void shortcuts_have_the_right_second_gradients(void **state) {
  TfoScope *root = tfo_scope_with_reuse(*state);
  TfoOutput x = waves(root, TFO_SHAPE(3, 5)), seconds[2];
  for (int training = 0; training < 2; training++) {
    TfoScope *s = tfo_scope_with_training(root, training);
    TfoOutput y = tfo_nn_rms_norm(s, "r", tfo_nn_gelu(s, tfo_nn_layer_norm(s, "l", x)));
    y = tfo_nn_gelu(s, y, .approximate = true);
    seconds[training] = gradient(s, gradient(s, y, x), x);
  }
  assert_true(distance(root, seconds[0], seconds[1]) < 1e-5);
  assert_true(distance(root, seconds[0], tfo_f32(root, 0)) > .1);
}

/* Several bands of examples, of which the last has one, and a width that is no whole panel. */
static void the_lstm_kernel_equals_plain_ops(void **state) {
  TfoScope *s = tfo_scope_with_reuse(tfo_scope_with_training(*state, true));
  TfoOutput x = waves(s, TFO_SHAPE(49, 3, 2)), results[2][3];
  for (int unroll = 0; unroll < 2; unroll++) {
    TfoNnSequence y = tfo_nn_lstm(s, "l", x, 21, .unroll = unroll);
    results[unroll][0] = tfo_add_v2(s, y.outputs, tfo_expand_dims(s, y.cell, tfo_i32(s, 1)));
    results[unroll][1] = gradient(s, results[unroll][0], x);
    results[unroll][2] =
        gradient(s, results[unroll][0], tfo_var_find(s, "l/lstm_cell/recurrent_kernel"));
  }
  for (int i = 0; i < 3; i++) assert_true(distance(s, results[0][i], results[1][i]) < 1e-5);
  gradient(s, results[0][1], x);
  assert_scope_fails(s, TFO_UNIMPLEMENTED, "needs .unroll");
}

static TfoOutput a_bit_of_everything(TfoScope *s, TfoOutput x) {
  x = tfo_nn_batch_norm(s, "batch", tfo_nn_conv2d(s, "conv", x, 4, 2));
  x = tfo_nn_upsample2d(s, tfo_nn_max_pool2d(s, tfo_nn_group_norm(s, "group", x, 2), 2), 2);
  x = tfo_nn_conv2d_transpose(s, "up", tfo_nn_separable_conv2d(s, "separable", x, 4, 2), 4, 2);
  x = tfo_reshape(s, tfo_nn_gelu(s, x), tfo_i32s(s, TFO_INTS(-1, 4, 16)));
  x = tfo_nn_attention(s, "attention", x, x, 2, 4, .causal = true, .rotary = true);
  x = tfo_nn_gru(s, "gru", tfo_nn_lstm(s, "lstm", x, 4).outputs, 4).last;
  return tfo_nn_dense(s, "dense", tfo_nn_layer_norm(s, "layer", x), 3);
}

static void every_floating_dtype_gives_the_same(void **state) {
  TfoScope *s = tfo_scope_with_reuse(tfo_scope_with_training(*state, true));
  TfoOutput x = waves(s, TFO_SHAPE(2, 5, 5, 2)), expected = a_bit_of_everything(s, x);
  TfoOutputs weights = tfo_var_all(s);
  TfoScope *wide = tfo_scope_sub(s, "wide");
  for (size_t i = 0; i < weights.count; i++)
    tfo_var_from(wide, tfo_var_name(weights.data[i]),
                 tfo_cast(s, tfo_var_read(s, weights.data[i]), TFO_DOUBLE));
  static const struct {
    TfoDType dtype;
    double tolerance;
  } kinds[] = {{TFO_DOUBLE, 1e-4}, {TFO_HALF, .02}, {TFO_BFLOAT16, .15}};
  for (size_t i = 0; i < 3; i++) {
    TfoOutput given = tfo_cast(s, x, kinds[i].dtype);
    TfoOutput y = a_bit_of_everything(i ? s : wide, given), dx = gradient(s, y, given);
    assert_true(distance(s, y, expected) < kinds[i].tolerance);
    assert_int_equal(tfo_output_dtype(y), kinds[i].dtype);
    assert_int_equal(tfo_output_dtype(dx), kinds[i].dtype);
  }
}

static TfoOutput sequence_model(TfoScope *s, TfoOutput x) {
  TfoOutput mask = tfo_greater(s, tfo_max(s, x, tfo_i32(s, 2)), tfo_f32(s, .5f));
  x = tfo_nn_conv1d(s, "conv", x, 4, 2, .padding = "causal");
  x = tfo_nn_conv1d_transpose(s, "up", tfo_nn_average_pool1d(s, x, 2), 4, 2, .strides = 2);
  x = tfo_nn_attention(s, "attention", x, x, 2, 2, .causal = true, .value_mask = mask,
                       .num_key_value_heads = 1, .rotary = true);
  x = tfo_nn_lstm(s, "lstm", tfo_nn_group_norm(s, "norm", x, 2), 3, .mask = mask).outputs;
  return tfo_nn_dense(s, "dense", x, 2);
}

static void sizes_may_be_open_until_the_run(void **state) {
  TfoScope *s = tfo_scope_with_reuse(*state);
  TfoOutput x = waves(s, TFO_SHAPE(3, 6, 2));
  TfoOutput y = sequence_model(s, tfo_placeholder_with_default(s, x, TFO_SHAPE(-1, -1, 2)));
  assert_int_equal(tfo_output_dim(y, 2), 2);
  TfoOutput error = tfo_sum_all(s, tfo_abs(s, tfo_sub(s, y, sequence_model(s, x))));
  TfoSession *session = started(s);
  TfoTensor *value = fetch(session, error, TFO_NO_OPS);
  assert_true(tfo_tensor_number(value, 0) < 1e-4);
  tfo_tensor_free(value);
  tfo_session_free(session);
}

static void groups_survive_the_engines_optimizer(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(1, 1, 1, 4), (float[]){1, 2, 3, 4});
  TfoOutput y = tfo_nn_conv2d(s, "c", x, 2, 1, .groups = 2, .kernel_initializer = TFO_ONES);
  y = tfo_nn_flatten(s, tfo_nn_relu(s, y));
  TfoSession *session = started(s);
  assert_tensor(fetch(session, y, TFO_NO_OPS), "float[1,2] [[3, 7]]");
  tfo_session_free(session);
}

static void a_full_cache_is_an_error(void **state) {
  TfoScope *s = tfo_scope_with_reuse(*state);
  TfoOutput x = waves(s, TFO_SHAPE(1, 2, 4)), room = waves(s, TFO_SHAPE(1, 2, 3, 2));
  TfoNnCache cache = {room, room, tfo_i32(s, 0)};
  tfo_nn_attention(s, "a", x, x, 2, 2, .cache = &cache);
  assert_value(s, cache.position, "int32[] 2");
  tfo_nn_attention(s, "a", x, x, 2, 2, .cache = &cache);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "do not fit in the cache");
}

static void train_once(TfoScope *body, TfoOutputs args, void *optimizer) {
  TfoOutput x = tfo_nn_dropout(body, tfo_nn_batch_norm(body, "norm", args.data[0]), .1);
  x = tfo_nn_lstm(body, "lstm", tfo_nn_gelu(body, x), 2, .recurrent_dropout = .1).last;
  TfoOutput loss = tfo_mean_all(body, tfo_square(body, tfo_sub_scalar(body, x, .9)));
  tfo_optimizer_minimize(body, optimizer, loss, tfo_f32(body, 1));
  tfo_function_return(body, TFO_OUTPUTS(loss));
}

static void a_step_runs_under_xla(void **state) {
  for (int is_open = 0; is_open < 2; is_open++) {
    TfoScope *s = tfo_scope_with_training(tfo_scope_sub(*state, is_open ? "open" : "known"), true);
    TfoSpecs batch = TFO_SPECS({TFO_FLOAT, TFO_SHAPE(is_open ? -1 : 4, 2, 2)});
    TfoOptimizer *optimizer = tfo_optimizer_new(s, TFO_SGD, .name = is_open ? "open" : "known");
    TfoFunction *step = tfo_function(s, "step", batch, train_once, optimizer);
    TfoOutput x = waves(s, TFO_SHAPE(4, 2, 2));
    double losses[20];
    for (int i = 0; i < 20; i++)
      losses[i] = tfo_output_number(tfo_at(tfo_function_call_xla(s, step, TFO_OUTPUTS(x)), 0));
    assert_scope_ok(s);
    assert_true(losses[19] < losses[0] / 4);
  }
}

static void an_eager_loop_stays_flat_in_memory(void **state) {
  TfoScope *s = tfo_scope_with_reuse(tfo_scope_with_training(*state, true));
  TfoOutput x = waves(s, TFO_SHAPE(2, 3));
  size_t settled = 0;
  for (int i = 0; i < 300; i++) {
    if (i == 50) settled = heap_in_use();
    TfoScope *pass = tfo_scope_sub(s, "pass");
    tfo_nn_dropout(pass, tfo_nn_batch_norm(pass, "n", tfo_nn_dense(pass, "d", x, 2)), .5);
    tfo_nn_lstm(pass, "l", tfo_expand_dims(pass, x, tfo_i32(pass, 0)), 1);
    tfo_scope_free(pass);
  }
  assert_true(heap_in_use() < settled + 8192);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      eager_test(small_things_follow_the_dtype),
      both_modes_test(reuse_shares_what_agrees),
      graph_test(averages_move_once_with_the_steps_that_need_them),
      eager_test(only_a_sparse_embedding_leaves_other_rows_alone),
      eager_test(shortcuts_have_the_right_second_gradients),
      eager_test(the_lstm_kernel_equals_plain_ops),
      eager_test(every_floating_dtype_gives_the_same),
      graph_test(sizes_may_be_open_until_the_run),
      graph_test(groups_survive_the_engines_optimizer),
      eager_test(a_full_cache_is_an_error),
      eager_test(a_step_runs_under_xla),
      eager_test(an_eager_loop_stays_flat_in_memory),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
