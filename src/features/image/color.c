/* Adjusting colours, and converting between colour spaces. */
#include <math.h>
#include <tfops/image_color.h>

#include "base/options.h"
#include "features/image/image.h"

/* Colours are worked on as floats, with white as 1. */
static TfoOutput as_floats(TfoScope *s, const char *call, TfoOutput images) {
  return operand_check(s, call, "images", images, real_dtypes)
             ? image_converted(s, images, TFO_FLOAT, false)
             : FAILED_OUTPUT;
}

static TfoOutput like(TfoScope *s, TfoOutput floats, TfoOutput images) {
  return image_converted(s, floats, tfo_output_dtype(images), true);
}

static TfoOutput whole_images(TfoScope *s, const char *call, TfoOutput images) {
  return operand_of_rank(s, call, "images", images, 3, TFO_MAX_RANK);
}

static TfoOutput with_channels(TfoScope *s, const char *call, TfoOutput images, int count) {
  return operand_of_size(s, call, "images", images, CHANNEL_AXIS, count);
}

static TfoOutput rgb_images(TfoScope *s, const char *call, TfoOutput images) {
  return with_channels(s, call, whole_images(s, call, as_floats(s, call, images)), 3);
}

TfoOutput image_with_brightness(TfoScope *s, const char *call, TfoOutput images, TfoOutput delta) {
  return like(s, plus(s, as_floats(s, call, images), delta), images);
}

TfoOutput image_with_contrast(TfoScope *s, const char *call, TfoOutput images, TfoOutput factor) {
  TfoOutput floats = whole_images(s, call, as_floats(s, call, images));
  return like(s, tfo_adjust_contrastv2(s, floats, factor), images);
}

TfoOutput image_with_saturation(TfoScope *s, const char *call, TfoOutput images, TfoOutput factor) {
  return like(s, tfo_adjust_saturation(s, rgb_images(s, call, images), factor), images);
}

TfoOutput image_with_hue(TfoScope *s, const char *call, TfoOutput images, TfoOutput delta) {
  return like(s, tfo_adjust_hue(s, rgb_images(s, call, images), delta), images);
}

TfoOutput image_with_quality(TfoScope *s, const char *call, TfoOutput image, TfoOutput quality) {
  if (!operand_check(s, call, "image", image, real_dtypes)) return FAILED_OUTPUT;
  TfoOutput bytes =
      image_converted(s, operand_of_rank(s, call, "image", image, 3, 3), TFO_UINT8, true);
  TfoOutput decoded = tfo_decode_jpeg(s, tfo_encode_jpeg_variable_quality(s, bytes, quality));
  return like(s, shaped_like(s, decoded, image), image);
}

static TfoOutput adjusted(TfoScope *s, const char *call, ImageAdjustment adjust, TfoOutput images,
                          const char *name, double amount, double low, double high) {
  if (!operand_check_range(s, call, name, amount, low, high)) return FAILED_OUTPUT;
  return adjust(s, call, images, tfo_f32(s, (float)amount));
}

TfoOutput tfo_image_adjust_brightness(TfoScope *s, TfoOutput images, double delta) {
  return adjusted(s, "tfo_image_adjust_brightness", image_with_brightness, images, "delta", delta,
                  -INFINITY, INFINITY);
}

TfoOutput tfo_image_adjust_contrast(TfoScope *s, TfoOutput images, double factor) {
  return adjusted(s, "tfo_image_adjust_contrast", image_with_contrast, images, "factor", factor,
                  -INFINITY, INFINITY);
}

TfoOutput tfo_image_adjust_saturation(TfoScope *s, TfoOutput images, double factor) {
  return adjusted(s, "tfo_image_adjust_saturation", image_with_saturation, images, "factor", factor,
                  0, INFINITY);
}

TfoOutput tfo_image_adjust_hue(TfoScope *s, TfoOutput images, double delta) {
  return adjusted(s, "tfo_image_adjust_hue", image_with_hue, images, "delta", delta, -1, 1);
}

TfoOutput tfo_image_adjust_jpeg_quality(TfoScope *s, TfoOutput image, int64_t quality) {
  const char *call = "tfo_image_adjust_jpeg_quality";
  if (!operand_check_range(s, call, "quality", (double)quality, 0, 100)) return FAILED_OUTPUT;
  return image_with_quality(s, call, image, tfo_i32(s, (int32_t)quality));
}

OPTIONS_READER(read_gamma_options, TfoImageAdjustGammaOptions, TFO_IMAGE_ADJUST_GAMMA_DEFAULTS, 2,
               OPTION(gain));

TfoOutput tfo_image_adjust_gamma_with(TfoScope *s, TfoOutput images, double gamma,
                                      const TfoImageAdjustGammaOptions *options) {
  const char *call = "tfo_image_adjust_gamma";
  TfoImageAdjustGammaOptions o;
  if (!scope_check(s, read_gamma_options(options, &o)) ||
      !operand_check_range(s, call, "gamma", gamma, 0, INFINITY) ||
      !operand_check_range(s, call, "gain", o.gain, -INFINITY, INFINITY))
    return FAILED_OUTPUT;
  TfoOutput power = tfo_pow(s, as_floats(s, call, images), tfo_f32(s, (float)gamma));
  return like(s, scaled(s, o.gain, power), images);
}

TfoOutput tfo_image_per_image_standardization(TfoScope *s, TfoOutput images) {
  const char *call = "tfo_image_per_image_standardization";
  if (!operand_check(s, call, "images", images, real_dtypes)) return FAILED_OUTPUT;
  TfoOutput x = as_dtype(s, whole_images(s, call, images), TFO_FLOAT);
  TfoOutput axes = tfo_i32s(s, TFO_INTS(HEIGHT_AXIS, WIDTH_AXIS, CHANNEL_AXIS));
  TfoOutput centred = minus(s, x, tfo_mean(s, x, axes, .keep_dims = true));
  TfoOutput variance = tfo_mean(s, tfo_square(s, centred), axes, .keep_dims = true);

  /* A plain image has no deviation to divide by. */
  TfoOutput count = product_of(s, span_of(s, shape_of(s, x), 0, HEIGHT_AXIS, TO_THE_END));
  TfoOutput least = tfo_reciprocal(s, tfo_cast(s, count, TFO_FLOAT));
  return over(s, centred, tfo_sqrt(s, tfo_maximum(s, variance, least)));
}

TfoOutput tfo_image_rgb_to_grayscale(TfoScope *s, TfoOutput images) {
  const char *call = "tfo_image_rgb_to_grayscale";
  static const float luma[] = {0.2989f, 0.587f, 0.114f};
  TfoOutput rgb = with_channels(s, call, as_floats(s, call, images), 3);
  return like(s, rows_times(s, rgb, tfo_constant(s, TFO_FLOAT, TFO_SHAPE(3, 1), luma)), images);
}

TfoOutput tfo_image_grayscale_to_rgb(TfoScope *s, TfoOutput images) {
  const char *call = "tfo_image_grayscale_to_rgb";
  if (!operand_check(s, call, "images", images, real_dtypes)) return FAILED_OUTPUT;
  TfoOutput gray = with_channels(s, call, images, 1);
  TfoOutput rgb = tfo_concat_v2(s, TFO_OUTPUTS(gray, gray, gray), tfo_i32(s, CHANNEL_AXIS));
  return reshaped_around(s, rgb, gray, CHANNEL_AXIS, 1, TFO_OUTPUTS(tfo_i32(s, 3)));
}

/* Each row of `mix` makes one channel of the result. */
static TfoOutput mixed(TfoScope *s, const char *call, TfoOutput images, const double mix[3][3]) {
  if (!operand_check(s, call, "images", images, floating_dtypes)) return FAILED_OUTPUT;
  TfoOutput rows = as_dtype_of(s, tfo_constant(s, TFO_DOUBLE, TFO_SHAPE(3, 3), mix), images);
  return rows_times(s, with_channels(s, call, images, 3),
                    tfo_transpose(s, rows, tfo_i32s(s, TFO_INTS(1, 0))));
}

TfoOutput tfo_image_rgb_to_yuv(TfoScope *s, TfoOutput images) {
  static const double mix[3][3] = {{0.299, 0.587, 0.114},
                                   {-0.14714119, -0.28886916, 0.43601035},
                                   {0.61497538, -0.51496512, -0.10001026}};
  return mixed(s, "tfo_image_rgb_to_yuv", images, mix);
}

TfoOutput tfo_image_yuv_to_rgb(TfoScope *s, TfoOutput images) {
  static const double mix[3][3] = {
      {1, 0, 1.13988303}, {1, -0.394642334, -0.58062185}, {1, 2.03206185, 0}};
  return mixed(s, "tfo_image_yuv_to_rgb", images, mix);
}

TfoOutput tfo_image_rgb_to_yiq(TfoScope *s, TfoOutput images) {
  static const double mix[3][3] = {{0.299, 0.587, 0.114},
                                   {0.59590059, -0.27455667, -0.32134392},
                                   {0.2115, -0.52273617, 0.31119955}};
  return mixed(s, "tfo_image_rgb_to_yiq", images, mix);
}

TfoOutput tfo_image_yiq_to_rgb(TfoScope *s, TfoOutput images) {
  static const double mix[3][3] = {
      {1, 0.95598634, 0.6208248}, {1, -0.27201283, -0.64720424}, {1, -1.10674021, 1.70423049}};
  return mixed(s, "tfo_image_yiq_to_rgb", images, mix);
}
