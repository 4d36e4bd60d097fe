/* Wrong arguments and failed allocations give errors. */
#include <math.h>
#include <stdio.h>

#include "layers/cases.h"
#include "support/starve.h"
#include "support/support.h"

static TfoOutput shaped(TfoScope *s, TfoDType dtype, TfoShape shape) {
  return tfo_placeholder(s, dtype, .shape = shape);
}

#define REFUSED(call, text)                            \
  do {                                                 \
    call;                                              \
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, text); \
  } while (0)

static void errors_name_the_layer_and_the_cause(void **state) {
  TfoScope *s = tfo_scope_with_reuse(*state);
  TfoOutput steps = shaped(s, TFO_FLOAT, TFO_SHAPE(-1, 5, 4)),
            open = shaped(s, TFO_FLOAT, TFO_SHAPE(2, -1));
  TfoOutput image = shaped(s, TFO_FLOAT, TFO_SHAPE(2, 3, 3, 4)), ids = tfo_i32s(s, TFO_INTS(1));
  TfoOutput padding = shaped(s, TFO_BOOL, TFO_SHAPE(-1, 5));
  REFUSED(tfo_nn_dense(s, "d", steps, 0), "tfo_nn_dense 'd': 'units' is 0");
  REFUSED(tfo_nn_dense(s, NULL, steps, 1), "needs a name");
  REFUSED(tfo_nn_dense(s, "d", open, 1), "axis -1 must be known");
  REFUSED(tfo_nn_dense(s, "d", ids, 1), "'x' is int32, but must be floating");
  REFUSED(tfo_nn_dense(s, "d", shaped(s, TFO_FLOAT, TFO_UNKNOWN_SHAPE), 1),
          "rank of 'x' is not known");
  REFUSED(tfo_nn_conv2d(s, "c", steps, 1, 1), "must have 4 axes");
  REFUSED(tfo_nn_conv2d(s, "c", image, 1, 4), "the window covers 4 on axis 1");
  REFUSED(tfo_nn_conv2d(s, "c", image, 1, 1, .padding = "causal"), "\"valid\" or \"same\"");
  REFUSED(tfo_nn_conv2d(s, "c", image, 3, 1, .groups = 2), "must divide");
  REFUSED(tfo_nn_conv2d(s, "c", image, 1, 1, .axis_strides = TFO_INTS(1)), "each of the 2 axes");
  REFUSED(tfo_nn_conv2d(s, "c", image, 1, 1, .strides = 2, .dilation_rate = 2), "cannot both");
  REFUSED(tfo_nn_conv2d_transpose(s, "c", image, 1, 1, .output_padding = 1), "from 0 to 0");
  REFUSED(tfo_nn_upsample2d(s, image, 2, .interpolation = "cubic"), "\"bicubic\"");
  REFUSED(tfo_nn_dropout(s, image, 1), "'rate' is 1");
  REFUSED(tfo_nn_batch_norm(s, "b", image, .momentum = NAN), "'momentum' is nan");
  REFUSED(tfo_nn_layer_norm(s, "l", image, .axes = TFO_INTS(3, -1)), "axis 3 twice");
  REFUSED(tfo_nn_group_norm(s, "g", image, 3), "divide the 4 channels");
  REFUSED(tfo_nn_embedding(s, "e", steps, 2, 2), "must be an integer");
  REFUSED(tfo_nn_attention(s, "a", steps, steps, 3, 2, .num_key_value_heads = 2),
          "divide the 3 heads");
  REFUSED(tfo_nn_attention(s, "a", steps, steps, 1, 3, .rotary = true), "must be even");
  REFUSED(tfo_nn_attention(s, "a", steps, steps, 1, 3, .mask = padding), ".value_mask");
  REFUSED(tfo_nn_lstm(s, "r", steps, 2, .mask = steps), "'mask' is float, but must be bool");
  REFUSED(tfo_nn_gru(s, "r", steps, 2, .initial_cell = open), "only an LSTM");
  REFUSED(tfo_nn_gelu_with(s, steps, &(TfoNnGeluOptions){.field_count = 0}), "_DEFAULTS");
}

/* Each case gets values of every kind, most of them wrong for it. */
static void any_input_gives_a_value_or_an_error(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  uint64_t seed = 1;
  static const int64_t sizes[] = {-1, 0, 1, 4, 8, INT64_C(1) << 33};
  static const TfoDType dtypes[] = {TFO_FLOAT, TFO_FLOAT, TFO_DOUBLE, TFO_INT32, TFO_STRING};
  for (const LayerCase *c = layer_cases; c->name; c++) {
    assert_null(c->build(NULL, tfo_f32(s, 1)).op);
    assert_null(c->build(s, (TfoOutput){0}).op);
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "");
    assert_null(c->build(s, tfo_f32(other, 1)).op);
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "");
    for (int trial = 0; trial < 12; trial++) {
      int64_t dims[5];
      for (int i = 0; i < 5; i++) dims[i] = sizes[next_random(&seed) % (i == trial ? 6 : 5)];
      TfoShape shape = {dims, (int)(next_random(&seed) % 7) - 1};
      char name[64];
      snprintf(name, sizeof name, "%s%d", c->name, trial);
      TfoScope *own = tfo_scope_with_training(tfo_scope_sub(s, name), trial % 2);
      TfoOutput y = c->build(own, shaped(s, dtypes[next_random(&seed) % 5], shape));
      TfoError *error = tfo_scope_take_error(s);
      assert_true(!y.op != !error);
      tfo_error_free(error);
    }
  }
  tfo_scope_free(other);
}

static void add_noise(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_nn_dropout(s, element.data[0], .5)));
}

static TfoError *build_a_model(void) {
  TfoScope *root = tfo_scope_new(), *s = tfo_scope_with_reuse(tfo_scope_with_training(root, true));
  TfoOutput x = shaped(s, TFO_FLOAT, TFO_SHAPE(-1, 2, 2));
  tfo_data_map(s, tfo_data_tensors(s, TFO_OUTPUTS(x)), add_noise, NULL);
  x = tfo_nn_upsample1d(s, tfo_nn_batch_norm(s, "b", tfo_nn_conv1d(s, "c", x, 2, 1)), 2);
  x = tfo_nn_attention(s, "a", tfo_nn_layer_norm(s, "l", x), x, 1, 2, .dropout = .5,
                       .rotary = true);
  x = tfo_nn_gru(s, "g", x, 1).last;
  tfo_var_pending_updates(s, TFO_OUTPUTS(x));
  TfoError *error = tfo_scope_take_error(root);
  tfo_scope_free(root);
  return error;
}

static void a_restore_before_the_first_call_is_not_lost_silently(void **state) {
  TfoScope *saving = tfo_eager_new(NULL), *s = tfo_scope_with_reuse(*state);
  const char *prefix = scratch_path("early");
  tfo_nn_dense(saving, "d", tfo_f32s(saving, TFO_FLOATS(1)), 1, .kernel_initializer = TFO_ONES);
  tfo_nn_dense(saving, "late", tfo_f32s(saving, TFO_FLOATS(1)), 1);
  assert_ok(tfo_checkpoint_save(saving, NULL, prefix, NULL));
  tfo_scope_free(saving);
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(3));
  tfo_nn_dense(s, "d", x, 1);
  assert_ok(tfo_checkpoint_restore(s, NULL, prefix, NULL));
  tfo_nn_dense(s, "new", x, 1);
  assert_value(s, tfo_nn_dense(s, "d", x, 1), "float[1] [3]");
  REFUSED(tfo_nn_dense(s, "late", x, 1), "'late': a checkpoint with its 'kernel' was restored");
}

static void logits_without_a_bias_are_no_probabilities(void **state) {
  TfoScope *s = *state;
  TfoOutput ids = tfo_i32s(s, TFO_INTS(0, 1));
  TfoOutput x =
      tfo_nn_embedding(s, "tokens", tfo_reshape(s, ids, tfo_i32s(s, TFO_INTS(2, 1))), 3, 4);
  REFUSED(tfo_loss_sparse_categorical_crossentropy(
              s, ids, tfo_nn_dense(s, "d", tfo_nn_flatten(s, x), 3, .use_bias = false)),
          ".from_logits = true");
  REFUSED(tfo_loss_sparse_categorical_crossentropy(s, ids, tfo_nn_embedding_logits(s, "tokens", x)),
          ".from_logits = true");
}

static void each_failed_allocation_is_an_error(void **state) {
  (void)state;
  starve(build_a_model);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(errors_name_the_layer_and_the_cause),
      graph_test(any_input_gives_a_value_or_an_error),
      eager_test(a_restore_before_the_first_call_is_not_lost_silently),
      both_modes_test(logits_without_a_bias_are_no_probabilities),
      cmocka_unit_test(each_failed_allocation_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
