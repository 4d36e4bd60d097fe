/* Each refused op here would abort the engine in at least one mode. */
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

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_convolution_needs_a_batch_and_a_whole_window),
      both_modes_test(sizes_must_make_a_shape),
      both_modes_test(axes_indices_and_lengths_are_checked),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
