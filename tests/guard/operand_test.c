/* Each op here would abort the engine, or go wrong, in at least one mode. */
#include "support/support.h"

#define assert_refused(text) assert_scope_fails(s, TFO_INVALID_ARGUMENT, text)
#define INTS(...) tfo_i32s(s, TFO_INTS(__VA_ARGS__))
#define ONES(...) tfo_fill(s, INTS(__VA_ARGS__), tfo_f32(s, 1))
#define STEPS TFO_INTS(1, 1, 1, 1)

static void a_convolution_needs_a_batch_and_a_whole_window(void **state) {
  TfoScope *s = *state;
  TfoOutput images = ONES(1, 2, 2, 1), image = ONES(2, 2, 1), filter = ONES(2, 2, 1, 1);
  tfo_conv2d(s, image, filter, STEPS, "SAME");
  assert_refused("input 'input' has shape [2,2,1], but must have rank 4");
  tfo_conv3d(s, tfo_f32(s, 1), ONES(1, 1, 1, 1, 1), TFO_INTS(1, 1, 1, 1, 1), "SAME");
  assert_refused("must have rank 5");
  tfo_conv2d_backprop_filter(s, images, INTS(2, 2, 1, 1), image, STEPS, "SAME");
  assert_refused("input 'out_backprop' has shape [2,2,1]");
  tfo_conv2d_backprop_filter(s, images, INTS(2, 2, 1, 1), images, TFO_INTS(1, 1), "SAME");
  assert_refused("attr 'strides' has 2 items, but must have 4");
  tfo_conv2d_backprop_input(s, INTS(1, 2, 2, 1), filter, images, TFO_INTS(1, 1, 0, 1), "SAME");
  assert_refused("attr 'strides' holds 0, but the least is 1");
  assert_value(s, tfo_conv2d(s, images, filter, STEPS, "VALID"), "float[1,1,1,1] [[[[4]]]]");
}

static void sizes_must_make_a_shape(void **state) {
  TfoScope *s = *state;
  TfoOutput one = ONES(1, 1, 1, 1);
  tfo_conv2d_backprop_input(s, INTS(-1, 1, 1, 1), one, one, STEPS, "SAME");
  assert_refused("input 'input_sizes' holds -1, but the least is 0");
  tfo_avg_pool_grad(s, INTS(1, 1, 1), one, STEPS, STEPS, "SAME");
  assert_refused("input 'orig_input_shape' has shape [3], but must hold 4 sizes");
  TfoOutput indices = tfo_constant(s, TFO_INT64, TFO_SHAPE(1, 2), (int64_t[]){0, 0});
  tfo_sparse_tensor_dense_mat_mul(s, indices, ONES(1), tfo_i64s(s, TFO_INTS(INT64_MAX, 3)),
                                  ONES(3, 3));
  assert_refused("too many elements");
  assert_non_null(tfo_conv2d_backprop_input(s, INTS(1, 1, 1, 1), one, one, STEPS, "SAME").op);
}

static void axes_indices_and_lengths_are_checked(void **state) {
  TfoScope *s = *state;
  TfoOutput matrix = ONES(2, 3), zero = tfo_i32(s, 0);
  tfo_transpose(s, matrix, INTS(-1, 0));
  assert_refused("input 'perm' holds -1, but the least is 0");
  tfo_split_v(s, matrix, tfo_i32(s, 1), zero, 2);
  assert_refused("input 'size_splits' has shape [], but must have rank 1");
  tfo_gather_v2(s, matrix, INTS(0, 1), zero, .batch_dims = 9);
  assert_refused("attr 'batch_dims' is 9, but must not pass the rank of 'indices'");
  tfo_tensor_scatter_add(s, matrix, tfo_reshape(s, INTS(0, 1), INTS(1, 1, 2)), ONES(1));
  assert_refused("input 'updates' has shape [1], but must have an axis for each of 'indices'");
  tfo_rfft(s, matrix, INTS(0));
  assert_refused("input 'fft_length' holds 0");
  tfo_encode_png(s, tfo_cast(s, ONES(0, 2, 3), TFO_UINT8));
  assert_refused("no pixels");
  assert_value(s, tfo_shape(s, tfo_transpose(s, matrix, INTS(1, 0))), "int32[2] [3, 2]");
}

/* The value, with no static shape. */
static TfoOutput hidden(TfoScope *s, TfoOutput value) {
  return tfo_placeholder_with_default(s, value, TFO_UNKNOWN_SHAPE);
}

static void an_image_smaller_than_its_window_gives_nothing_or_an_error(void **state) {
  TfoScope *s = *state;
  TfoOutput image = ONES(1, 2, 3, 1), filter = ONES(2, 2, 1, 1);
  const TfoInts wide = TFO_INTS(1, 2, 1, 1), pads = TFO_INTS(0, 0, 0, 1, 0, 0, 0, 0);
  assert_value(s,
               tfo_conv2d(s, hidden(s, image), filter, STEPS, "EXPLICIT", .dilations = wide,
                          .explicit_paddings = pads),
               "float[1,1,2,1] [[[[2], [2]]]]");
  TfoOutput y = tfo_conv2d(s, hidden(s, image), filter, STEPS, "VALID", .dilations = wide);
  TfoTensor *value = NULL;
  TfoError *error = tfo_scope_take_error(s);
  if (!error) error = try_evaluate(s, y, &value);
  if (error)
    assert_fails(error, TFO_INVALID_ARGUMENT, "at least as large as the window");
  else
    assert_int_equal(tfo_tensor_count(value), 0);
  tfo_tensor_free(value);
}

/* The engine's static shape for the boundaries is one too short. */
static void a_fractional_pooling_feeds_its_own_adjoint(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_reshape(s, tfo_f32s(s, TFO_FLOATS(1, 2, 4, 3, 0, 0, 0, 0)), INTS(1, 2, 4, 1));
  TfoFractionalMaxPoolOutputs y = tfo_fractional_max_pool(s, x, TFO_FLOATS(1, 2, 2, 1));
  TfoOutput dx = tfo_fractional_max_pool_grad(s, x, y.output, y.output, y.row_pooling_sequence,
                                              y.col_pooling_sequence);
  assert_value(s, tfo_reshape(s, dx, INTS(-1)), "float[8] [0, 2, 4, 0, 0, 0, 0, 0]");
}

static void a_scatter_may_lengthen_a_list_but_leave_no_gap(void **state) {
  TfoScope *s = *state;
  TfoOutput list = tfo_tensor_list_from_tensor(s, tfo_reshape(s, INTS(7), INTS(1, 1)), INTS(1));
  TfoOutput rows = tfo_reshape(s, INTS(9, 8), INTS(2, 1));
  TfoOutput whole = tfo_tensor_list_scatter_into_existing_list(s, list, rows, INTS(2, 1));
  assert_value(s, tfo_tensor_list_stack(s, whole, INTS(1), TFO_INT32),
               "int32[3,1] [[7], [8], [9]]");
  TfoOutput gapped = tfo_tensor_list_scatter_into_existing_list(s, list, rows, INTS(2, 2));
  TfoTensor *value;
  assert_fails(try_evaluate(s, tfo_tensor_list_length(s, gapped), &value), TFO_INVALID_ARGUMENT,
               "leave a gap");
}

static void encoded_values_must_fill_their_gradient(void **state) {
  TfoScope *s = *state;
  TfoOutput splits = INTS(0, 1, 2), shape = INTS(2);
  TfoOutput encoded = tfo_ragged_tensor_to_variant(s, TFO_OUTPUTS(splits), ONES(2, 8), true);
  TfoOutput dx = tfo_ragged_tensor_to_variant_gradient(s, encoded, splits, shape, TFO_FLOAT);
  TfoTensor *value;
  TfoError *error = tfo_scope_take_error(s);
  assert_fails(error ? error : try_evaluate(s, dx, &value), TFO_INVALID_ARGUMENT, "must have room");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_convolution_needs_a_batch_and_a_whole_window),
      both_modes_test(sizes_must_make_a_shape),
      both_modes_test(axes_indices_and_lengths_are_checked),
      both_modes_test(an_image_smaller_than_its_window_gives_nothing_or_an_error),
      both_modes_test(a_fractional_pooling_feeds_its_own_adjoint),
      both_modes_test(a_scatter_may_lengthen_a_list_but_leave_no_gap),
      both_modes_test(encoded_values_must_fill_their_gradient),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
