/* Changing the colours of images, as tf.image does. The last axis holds the channels.
 *
 * White is 1 in a floating dtype, and the largest value in an integer one. The result has the dtype
 * of `images`, unless a call says otherwise. Integers are clipped to their range, and floating
 * values are not. image.h says where these calls build and when they fail. */
#ifndef TFOPS_IMAGE_COLOR_H
#define TFOPS_IMAGE_COLOR_H

#include <tfops/types.h>

TFO_BEGIN_

/* Adds `delta` times white. */
TFO_API TfoOutput tfo_image_adjust_brightness(TfoScope *scope, TfoOutput images, double delta);

/* Multiplies each value's distance from the mean of its image and channel. */
TFO_API TfoOutput tfo_image_adjust_contrast(TfoScope *scope, TfoOutput images, double factor);

/* These two take RGB. `factor` is 0 or more. `delta` is a part of a full turn
 * of the colour wheel, from -1 to 1. */
TFO_API TfoOutput tfo_image_adjust_saturation(TfoScope *scope, TfoOutput images, double factor);
TFO_API TfoOutput tfo_image_adjust_hue(TfoScope *scope, TfoOutput images, double delta);

typedef struct TfoImageAdjustGammaOptions {
  int field_count TFO_INIT_(2);
  double gain TFO_INIT_(1);
} TFO_NAMED_ TfoImageAdjustGammaOptions;

#define TFO_IMAGE_ADJUST_GAMMA_FIELDS_ (.field_count = 2, .gain = 1)
#define TFO_IMAGE_ADJUST_GAMMA_DEFAULTS TFO_DEFAULTS_(TFO_IMAGE_ADJUST_GAMMA_FIELDS_)

/* gain * value ^ gamma, with white as 1. `gamma` is 0 or more. */
TFO_API TfoOutput tfo_image_adjust_gamma_with(TfoScope *scope, TfoOutput images, double gamma,
                                              const TfoImageAdjustGammaOptions *options);
#define tfo_image_adjust_gamma(...) TFO_IMAGE_ADJUST_GAMMA_(__VA_ARGS__, )
#define TFO_IMAGE_ADJUST_GAMMA_(scope, images, gamma, ...) \
  TFO_CALL_(tfo_image_adjust_gamma_with(                   \
      TFO_HERE_(scope), images, gamma,                     \
      TFO_OPTIONS_(TfoImageAdjustGammaOptions, TFO_IMAGE_ADJUST_GAMMA_FIELDS_, __VA_ARGS__)))

/* One image of 1 or 3 channels, after it was stored as a JPEG of a quality from 0 to 100. */
TFO_API TfoOutput tfo_image_adjust_jpeg_quality(TfoScope *scope, TfoOutput image, int64_t quality);

/* Gives each image a mean of 0 and a deviation of 1, as float. */
TFO_API TfoOutput tfo_image_per_image_standardization(TfoScope *scope, TfoOutput images);

/* From 3 channels to 1, and back. */
TFO_API TfoOutput tfo_image_rgb_to_grayscale(TfoScope *scope, TfoOutput images);
TFO_API TfoOutput tfo_image_grayscale_to_rgb(TfoScope *scope, TfoOutput images);

/* These take a floating dtype. For HSV there are the builders tfo_rgb_to_hsv and tfo_hsv_to_rgb. */
TFO_API TfoOutput tfo_image_rgb_to_yuv(TfoScope *scope, TfoOutput images);
TFO_API TfoOutput tfo_image_yuv_to_rgb(TfoScope *scope, TfoOutput images);
TFO_API TfoOutput tfo_image_rgb_to_yiq(TfoScope *scope, TfoOutput images);
TFO_API TfoOutput tfo_image_yiq_to_rgb(TfoScope *scope, TfoOutput images);

TFO_END_

#endif
