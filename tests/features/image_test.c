/* Images, by hand-worked cases. tests/interop/features_test.py compares each call with Python. */
#include "checks.h"

/* [[1, 2, 3], [4, 5, 6]], of one channel. */
static TfoOutput six_pixels(TfoScope *s) {
  return tfo_constant(s, TFO_UINT8, TFO_SHAPE(2, 3, 1), (uint8_t[]){1, 2, 3, 4, 5, 6});
}

static TfoOutput plain(TfoScope *s, TfoOutput image) {
  return tfo_squeeze(s, image, .squeeze_dims = TFO_INTS(-1));
}

static void pixels_are_sampled_at_their_centres(void **state) {
  TfoScope *s = *state;
  TfoOutput ramp = tfo_constant(s, TFO_UINT8, TFO_SHAPE(1, 2, 1), (uint8_t[]){0, 200});
  assert_value(s, plain(s, tfo_image_resize(s, ramp, 1, 4)), "float[1,4] [[0, 50, 150, 200]]");
  assert_value(s,
               plain(s, tfo_image_resize(s, hidden(s, six_pixels(s)), 1, 1, .method = "nearest")),
               "uint8[1,1] [[5]]");
}

static void a_thin_image_keeps_one_pixel(void **state) {
  TfoScope *s = *state;
  TfoOutput line = tfo_fill(s, tfo_i32s(s, TFO_INTS(1, 90, 1)), tfo_f32(s, 1));
  assert_value(s, plain(s, tfo_image_resize(s, line, 3, 3, .preserve_aspect_ratio = true)),
               "float[1,3] [[1, 1, 1]]");
  assert_value(s, plain(s, tfo_image_resize_with_pad(s, line, 3, 2)),
               "float[3,2] [[0, 0], [1, 1], [0, 0]]");
}

static void pixels_move_and_keep_their_values(void **state) {
  TfoScope *s = *state;
  TfoOutput x = six_pixels(s);
  assert_value(s, plain(s, tfo_image_rot90(s, x, 1)), "uint8[3,2] [[3, 6], [2, 5], [1, 4]]");
  assert_value(s, plain(s, tfo_image_crop_to_bounding_box(s, x, 1, 1, 1, 2)),
               "uint8[1,2] [[5, 6]]");
  assert_value(s, plain(s, tfo_image_resize_with_crop_or_pad(s, x, 4, 1)),
               "uint8[4,1] [[0], [2], [5], [0]]");
}

static void white_stays_white_in_every_dtype(void **state) {
  TfoScope *s = *state;
  TfoOutput floats = tfo_f32s(s, TFO_FLOATS(0, 1));
  assert_value(s, tfo_image_convert_dtype(s, tfo_cast(s, floats, TFO_BFLOAT16), TFO_UINT8),
               "uint8[2] [0, 255]");
  TfoOutput deep = tfo_image_convert_dtype(s, tfo_cast(s, floats, TFO_HALF), TFO_UINT16);
  assert_value(s, deep, "uint16[2] [0, 65535]");
  assert_value(s, tfo_image_convert_dtype(s, deep, TFO_HALF), "half[2] [0, 1]");
  assert_value(s, tfo_image_convert_dtype(s, tfo_f64(s, 1), TFO_INT64, .saturate = true),
               "int64[] 9223372036854774784");
  TfoOutput bytes = tfo_constant(s, TFO_UINT8, TFO_SHAPE(2), (uint8_t[]){0, 200});
  assert_value(s, tfo_image_adjust_brightness(s, bytes, 0.4), "uint8[2] [102, 255]");
}

static TfoOutput only_element(TfoScope *s, const TfoData *d) {
  return tfo_at(
      tfo_dataset_to_single_element(s, tfo_data_handle(d), tfo_data_dtypes(d), tfo_data_shapes(d)),
      0);
}

static void decode_and_resize(TfoScope *s, TfoOutputs file, void *user) {
  (void)user;
  TfoOutput image = tfo_image_resize(s, tfo_image_decode(s, file.data[0]), 1, 1, .method = "area");
  tfo_function_return(s, TFO_OUTPUTS(image));
}

static void a_decoded_image_needs_no_known_rank(void **state) {
  TfoScope *s = *state;
  TfoData *files = tfo_data_tensors(s, TFO_OUTPUTS(tfo_encode_png(s, six_pixels(s))));
  TfoData *d = tfo_data_batch(s, tfo_data_map(s, files, decode_and_resize, NULL), 1);
  assert_value(s, tfo_round(s, tfo_mul_scalar(s, only_element(s, d), 2)),
               "float[1,1,1,1] [[[[7]]]]");
}

static void a_random_crop_reaches_every_place(void **state) {
  TfoScope *s = *state;
  int counts[7] = {0};
  for (int i = 0; i < 60; i++) {
    TfoTensor *pixel =
        evaluate(s, tfo_image_random_crop(s, six_pixels(s), 1, 1, tfo_i32s(s, TFO_INTS(i, 0))));
    counts[*(const uint8_t *)tfo_tensor_data(pixel)]++;
    tfo_tensor_free(pixel);
  }
  for (int value = 1; value <= 6; value++) assert_int_in_range(counts[value], 2, 20);
}

/* Python has no gradient for these. Adding to every channel of the input adds as much to each of
 * the three results. */
static void gradients_pass_area_hue_and_saturation(void **state) {
  TfoScope *s = *state;
  TfoOutput image =
      tfo_constant(s, TFO_FLOAT, TFO_SHAPE(1, 2, 3), (float[]){.2f, .3f, .5f, .6f, .4f, .1f});
  TfoOutput offset = tfo_f32(s, 0);
  TfoOutput y = tfo_image_adjust_hue(s, tfo_add_v2(s, image, offset), 0.1);
  y = tfo_image_resize(s, tfo_image_adjust_saturation(s, y, 1), 1, 1, .method = "area");
  TfoOutputs slope = tfo_gradients(s, TFO_OUTPUTS(y), TFO_OUTPUTS(offset), TFO_NO_OUTPUTS);
  assert_double_equal(tfo_output_number(tfo_at(slope, 0)), 3, 1e-4);
}

static void crop_one_pixel(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(
      s, TFO_OUTPUTS(tfo_image_random_crop(s, element.data[0], 1, 1, tfo_random_seed(s))));
}

/* Two epochs of 16 crops each. */
static TfoTensor *augmented(int64_t seed) {
  TfoScope *s = tfo_eager_new(NULL);
  TfoData *d = tfo_data_repeat(s, tfo_data_tensors(s, TFO_OUTPUTS(six_pixels(s))), 16);
  d = tfo_data_map(tfo_scope_with_seed(s, seed), d, crop_one_pixel, NULL);
  TfoTensor *pixels = evaluate(s, only_element(s, tfo_data_batch(s, tfo_data_repeat(s, d, 2), 32)));
  tfo_scope_free(s);
  return pixels;
}

static void drawn_seeds_vary_by_element_and_epoch(void **state) {
  (void)state;
  TfoTensor *first = augmented(7), *again = augmented(7);
  const uint8_t *pixels = tfo_tensor_data(first);
  assert_memory_not_equal(pixels, pixels + 1, 15);
  assert_memory_not_equal(pixels, pixels + 16, 16);
  assert_memory_equal(pixels, tfo_tensor_data(again), 32);
  tfo_tensor_free(first);
  tfo_tensor_free(again);
}

static void what_is_known_to_be_wrong_fails_at_the_call(void **state) {
  TfoScope *s = *state;
  TfoOutput x = six_pixels(s), seed = tfo_i32s(s, TFO_INTS(1, 2));
  assert_refused(tfo_image_resize(s, plain(s, x), 2, 2),
                 "a rank from 3 to 4, but the shape is [2,3]");
  assert_refused(tfo_image_resize(s, x, 0, 2), "tfo_image_resize: height is 0, but must be from 1");
  assert_refused(tfo_image_resize(s, x, 2, 2, .method = "cubic"), "'cubic', but must be bilinear");
  assert_refused(tfo_image_resize(s, x, 2, 2, .size = seed), "the height and the width must be 0");
  assert_refused(tfo_image_crop_to_bounding_box(s, x, 1, 0, 2, 3), "at least 3 high and 3 wide");
  assert_refused(tfo_image_pad_to_bounding_box(s, x, 0, 2, 4, 4), "at most 4 high and 2 wide");
  assert_refused(tfo_image_central_crop(s, x, 0), "fraction is 0");
  assert_refused(tfo_image_adjust_hue(s, x, 0.1), "size 3 along axis -1, but the shape is [2,3,1]");
  assert_refused(tfo_image_rgb_to_yuv(s, x), "images must be floating, not uint8");
  assert_refused(tfo_image_flip_up_down(s, tfo_str(s, "cat.jpg")), "not string");
  assert_refused(tfo_image_random_crop(s, x, 1, 1, tfo_i32(s, 7)),
                 "seed must be int32[2], not int32[]");
  assert_refused(tfo_image_random_contrast(s, x, 2, 1, seed), "upper is 1, but must be 2 or more");
  assert_refused(tfo_image_decode(s, tfo_str(s, ""), .channels = 2), "must be 0, 1, 3 or 4");
}

static void what_only_a_run_can_tell_fails_then(void **state) {
  TfoScope *s = *state;
  TfoOutput x = hidden(s, six_pixels(s)), flat = hidden(s, plain(s, six_pixels(s)));
  assert_run_fails(s, tfo_image_flip_left_right(s, flat), "a rank from 3 to 4");
  assert_run_fails(s, tfo_image_resize(s, flat, 2, 2), "a rank from 3 to 4");
  assert_run_fails(s, tfo_image_random_crop(s, x, 3, 3, tfo_i32s(s, TFO_INTS(1, 2))),
                   "at least 3 high and 3 wide, but the shape is] [2 3 1]");
  assert_run_fails(s, tfo_image_rgb_to_grayscale(s, x), "size 3 along axis -1");
  assert_run_fails(s, tfo_image_decode(s, tfo_str(s, "no image")), "Unknown image file format");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(pixels_are_sampled_at_their_centres),
      eager_test(a_thin_image_keeps_one_pixel),
      both_modes_test(pixels_move_and_keep_their_values),
      eager_test(white_stays_white_in_every_dtype),
      graph_test(a_decoded_image_needs_no_known_rank),
      eager_test(a_random_crop_reaches_every_place),
      eager_test(gradients_pass_area_hue_and_saturation),
      cmocka_unit_test(drawn_seeds_vary_by_element_and_epoch),
      both_modes_test(what_is_known_to_be_wrong_fails_at_the_call),
      graph_test(what_only_a_run_can_tell_fails_then),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
