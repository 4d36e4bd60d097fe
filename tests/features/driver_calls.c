#include "driver.h"

#define X (a->x)
#define N(i) (a->numbers[i])
#define INT(i) ((int64_t)a->numbers[i])
#define DTYPE(i) ((TfoDType)(int32_t)INT(i))

static TfoData *elements(const Arguments *a) {
  return tfo_data_slices(a->root, TFO_OUTPUTS(a->constant));
}

static TfoVocabulary *vocabulary(const Arguments *a) {
  return tfo_vocabulary_fit(a->root, a->name, elements(a), NULL, .max_tokens = INT(0),
                            .num_oov_indices = INT(1), .mask_token = a->text);
}

static TfoNormalizer *normalizer(const Arguments *a) {
  return tfo_normalizer_fit(a->root, a->name, elements(a), NULL,
                            .axis = a->text ? TFO_NORMALIZER_NO_AXIS : INT(0));
}

static TfoBuckets *buckets(const Arguments *a) {
  return tfo_buckets_fit(a->root, a->name, elements(a), NULL, INT(0));
}

static TfoOutput sparse_cross(TfoScope *s, const Arguments *a) {
  TfoSparse x = tfo_sparse_from_dense(s, X);
  TfoSparse ids = tfo_feature_cross_sparse(s, TFO_SPARSES(x, x), TFO_OUTPUTS(a->constant), INT(0));
  return tfo_sparse_densify(s, ids, .fill = tfo_i64(s, -1));
}

static TfoOutput inverse_window(TfoScope *s, const Arguments *a) {
  return tfo_signal_inverse_stft_window(s, tfo_signal_window(s, a->text, INT(0)), INT(1));
}

/* clang-format off */
#define CALLS(CALL) \
  CALL(decode, tfo_image_decode(s, X, .channels = INT(0), .dtype = DTYPE(1), .expand_animations = INT(2))) \
  CALL(convert_dtype, tfo_image_convert_dtype(s, X, DTYPE(0), .saturate = INT(1))) \
  CALL(resize_by_default, tfo_image_resize(s, X, INT(0), INT(1))) \
  CALL(resize, tfo_image_resize(s, X, INT(0), INT(1), .method = a->text, .antialias = INT(2), .preserve_aspect_ratio = INT(3))) \
  CALL(resize_to_size, tfo_image_resize(s, X, 0, 0, .size = a->constant)) \
  CALL(resize_with_pad, tfo_image_resize_with_pad(s, X, INT(0), INT(1), .method = a->text, .antialias = INT(2))) \
  CALL(resize_with_crop_or_pad, tfo_image_resize_with_crop_or_pad(s, X, INT(0), INT(1))) \
  CALL(crop_to_bounding_box, tfo_image_crop_to_bounding_box(s, X, INT(0), INT(1), INT(2), INT(3))) \
  CALL(pad_to_bounding_box, tfo_image_pad_to_bounding_box(s, X, INT(0), INT(1), INT(2), INT(3))) \
  CALL(central_crop, tfo_image_central_crop(s, X, N(0))) \
  CALL(flip_left_right, tfo_image_flip_left_right(s, X)) \
  CALL(flip_up_down, tfo_image_flip_up_down(s, X)) \
  CALL(transpose, tfo_image_transpose(s, X)) \
  CALL(rot90, tfo_image_rot90(s, X, INT(0))) \
  CALL(adjust_brightness, tfo_image_adjust_brightness(s, X, N(0))) \
  CALL(adjust_contrast, tfo_image_adjust_contrast(s, X, N(0))) \
  CALL(adjust_saturation, tfo_image_adjust_saturation(s, X, N(0))) \
  CALL(adjust_hue, tfo_image_adjust_hue(s, X, N(0))) \
  CALL(adjust_gamma, tfo_image_adjust_gamma(s, X, N(0), .gain = N(1))) \
  CALL(adjust_jpeg_quality, tfo_image_adjust_jpeg_quality(s, X, INT(0))) \
  CALL(per_image_standardization, tfo_image_per_image_standardization(s, X)) \
  CALL(rgb_to_grayscale, tfo_image_rgb_to_grayscale(s, X)) \
  CALL(grayscale_to_rgb, tfo_image_grayscale_to_rgb(s, X)) \
  CALL(rgb_to_yuv, tfo_image_rgb_to_yuv(s, X)) \
  CALL(yuv_to_rgb, tfo_image_yuv_to_rgb(s, X)) \
  CALL(rgb_to_yiq, tfo_image_rgb_to_yiq(s, X)) \
  CALL(yiq_to_rgb, tfo_image_yiq_to_rgb(s, X)) \
  CALL(random_flip_left_right, tfo_image_random_flip_left_right(s, X, a->constant)) \
  CALL(random_flip_up_down, tfo_image_random_flip_up_down(s, X, a->constant)) \
  CALL(random_crop, tfo_image_random_crop(s, X, INT(0), INT(1), a->constant)) \
  CALL(random_brightness, tfo_image_random_brightness(s, X, N(0), a->constant)) \
  CALL(random_hue, tfo_image_random_hue(s, X, N(0), a->constant)) \
  CALL(random_contrast, tfo_image_random_contrast(s, X, N(0), N(1), a->constant)) \
  CALL(random_saturation, tfo_image_random_saturation(s, X, N(0), N(1), a->constant)) \
  CALL(random_jpeg_quality, tfo_image_random_jpeg_quality(s, X, INT(0), INT(1), a->constant)) \
  CALL(frame, tfo_signal_frame(s, X, INT(0), INT(1), .pad_end = INT(2), .pad_value = N(3), .axis = INT(4))) \
  CALL(overlap_and_add, tfo_signal_overlap_and_add(s, X, INT(0))) \
  CALL(window, tfo_signal_window(s, a->text, INT(0), .periodic = INT(1), .beta = N(2), .dtype = DTYPE(3))) \
  CALL(stft_by_default, tfo_signal_stft(s, X, INT(0), INT(1))) \
  CALL(stft, tfo_signal_stft(s, X, INT(0), INT(1), .fft_length = INT(2), .pad_end = INT(3), .window_fn = a->text)) \
  CALL(inverse_stft_by_default, tfo_signal_inverse_stft(s, X, INT(0), INT(1))) \
  CALL(inverse_stft, tfo_signal_inverse_stft(s, X, INT(0), INT(1), .fft_length = INT(2), .window = inverse_window(s, a))) \
  CALL(mel_matrix, tfo_signal_mel_matrix(s, INT(0), INT(1), N(2), N(3), N(4), .dtype = DTYPE(5))) \
  CALL(mfcc, tfo_signal_mfcc(s, X)) \
  CALL(hash, tfo_feature_hash(s, X, INT(0), .mask_value = a->text, .salt = {(const int64_t[]){INT(2), INT(3)}, INT(1)})) \
  CALL(cross, tfo_feature_cross(s, TFO_OUTPUTS(X, a->constant, X), INT(0))) \
  CALL(cross_sparse, sparse_cross(s, a)) \
  CALL(vocabulary_lookup, tfo_vocabulary_lookup(s, vocabulary(a), X)) \
  CALL(vocabulary_invert, tfo_vocabulary_invert(s, vocabulary(a), X)) \
  CALL(normalizer_apply, tfo_normalizer_apply(s, normalizer(a), X)) \
  CALL(normalizer_invert, tfo_normalizer_invert(s, normalizer(a), X)) \
  CALL(buckets_lookup, tfo_buckets_lookup(s, buckets(a), X)) \
  CALL(buckets_edges, tfo_buckets_edges(s, buckets(a)))

#define DEFINE(name, ...) \
  static TfoOutput call_##name(TfoScope *s, const Arguments *a) { return __VA_ARGS__; }
#define ROW(name, ...) {#name, call_##name},

CALLS(DEFINE)
const Call calls[] = {CALLS(ROW) {0}};
/* clang-format on */
