/* Changes to images that a seed chooses. Each draws what Python draws, so that the two agree. */
#include <math.h>
#include <tfops/image_random.h>

#include "features/image/image.h"

/* The device chooses the generator. */
enum { ANY_ALGORITHM = 3 };

typedef TfoStatelessRandomGetKeyCounterOutputs Generator;

static Generator generator_of(TfoScope *s, const char *call, TfoOutput seed) {
  TfoDType dtype =
      output_is_valid(seed) && tfo_output_dtype(seed) == TFO_INT64 ? TFO_INT64 : TFO_INT32;
  operand_check_spec(s, call, "seed", seed, (TfoSpec){dtype, TFO_SHAPE(2)});
  return tfo_stateless_random_get_key_counter(s, seed);
}

/* Floats in [0, 1). */
static TfoOutput draw_fractions(TfoScope *s, Generator from, TfoOutput shape) {
  return tfo_stateless_random_uniform_v2(s, shape, from.key, from.counter,
                                         tfo_i32(s, ANY_ALGORITHM));
}

/* Integers in [low, high). */
static TfoOutput draw_integers(TfoScope *s, Generator from, TfoOutput shape, int32_t low,
                               int32_t high) {
  return tfo_stateless_random_uniform_int_v2(s, shape, from.key, from.counter,
                                             tfo_i32(s, ANY_ALGORITHM), tfo_i32(s, low),
                                             tfo_i32(s, high));
}

static TfoOutput randomly_flipped(TfoScope *s, const char *call, TfoOutput given, int axis,
                                  TfoOutput seed) {
  Images images = images_of(s, images_checked(s, call, given));
  TfoOutput draws =
      draw_fractions(s, generator_of(s, call, seed), vector_of(s, dim_of(s, images.batch, 0)));

  /* Python flips a lone image for a low draw, and an image of a batch for a high one. */
  TfoOutput half = tfo_f32(s, 0.5f),
            is_lone = tfo_equal(s, rank_of(s, images.given), tfo_i32(s, 3));
  TfoOutput flips =
      tfo_select_v2(s, is_lone, tfo_less(s, draws, half), tfo_greater(s, draws, half));
  TfoOutput mirrored = tfo_reverse_v2(s, images.batch, tfo_i32s(s, TFO_INTS(axis)));
  images.batch = tfo_select(s, flips, mirrored, images.batch);
  return images_result(s, images);
}

TfoOutput tfo_image_random_flip_left_right(TfoScope *s, TfoOutput images, TfoOutput seed) {
  return randomly_flipped(s, "tfo_image_random_flip_left_right", images, WIDTH_AXIS, seed);
}

TfoOutput tfo_image_random_flip_up_down(TfoScope *s, TfoOutput images, TfoOutput seed) {
  return randomly_flipped(s, "tfo_image_random_flip_up_down", images, HEIGHT_AXIS, seed);
}

/* `draws` has a number for each axis of the images. */
static TfoOutput random_start(TfoScope *s, TfoOutput draws, int axis, TfoOutput whole,
                              TfoOutput part) {
  TfoOutput draw = tfo_reshape(s, span_of(s, draws, 0, axis, axis + 1), tfo_i32s(s, TFO_NO_INTS));
  return tfo_floor_mod(s, draw, shifted(s, 1, minus(s, whole, part)));
}

TfoOutput tfo_image_random_crop(TfoScope *s, TfoOutput given, int64_t height, int64_t width,
                                TfoOutput seed) {
  const char *call = "tfo_image_random_crop";
  if (!images_check_size(s, call, height, width)) return FAILED_OUTPUT;
  Images images = images_of(s, images_at_least(s, call, given, height, width));
  TfoOutput draws = draw_integers(s, generator_of(s, call, seed),
                                  vector_of(s, rank_of(s, images.given)), 0, INT32_MAX);
  TfoOutput rows = size_value(s, height), columns = size_value(s, width);
  TfoOutput top = random_start(s, draws, HEIGHT_AXIS, images.height, rows);
  TfoOutput left = random_start(s, draws, WIDTH_AXIS, images.width, columns);
  return images_result(s, images_cropped(s, images, top, left, rows, columns));
}

static TfoOutput adjusted_between(TfoScope *s, const char *call, ImageAdjustment adjust,
                                  TfoOutput images, float low, float high, TfoOutput seed) {
  TfoOutput fraction = draw_fractions(s, generator_of(s, call, seed), tfo_i32s(s, TFO_NO_INTS));
  return adjust(s, call, images, shifted(s, low, scaled(s, high - low, fraction)));
}

static TfoOutput by_delta(TfoScope *s, const char *call, ImageAdjustment adjust, TfoOutput images,
                          double max_delta, double limit, TfoOutput seed) {
  if (!operand_check_range(s, call, "max_delta", max_delta, 0, limit)) return FAILED_OUTPUT;
  return adjusted_between(s, call, adjust, images, (float)-max_delta, (float)max_delta, seed);
}

static TfoOutput by_factor(TfoScope *s, const char *call, ImageAdjustment adjust, TfoOutput images,
                           double lower, double upper, TfoOutput seed) {
  if (!operand_check_range(s, call, "lower", lower, 0, INFINITY) ||
      !operand_check_range(s, call, "upper", upper, lower, INFINITY))
    return FAILED_OUTPUT;
  return adjusted_between(s, call, adjust, images, (float)lower, (float)upper, seed);
}

TfoOutput tfo_image_random_brightness(TfoScope *s, TfoOutput images, double max_delta,
                                      TfoOutput seed) {
  return by_delta(s, "tfo_image_random_brightness", image_with_brightness, images, max_delta,
                  INFINITY, seed);
}

TfoOutput tfo_image_random_hue(TfoScope *s, TfoOutput images, double max_delta, TfoOutput seed) {
  return by_delta(s, "tfo_image_random_hue", image_with_hue, images, max_delta, 0.5, seed);
}

TfoOutput tfo_image_random_contrast(TfoScope *s, TfoOutput images, double lower, double upper,
                                    TfoOutput seed) {
  return by_factor(s, "tfo_image_random_contrast", image_with_contrast, images, lower, upper, seed);
}

TfoOutput tfo_image_random_saturation(TfoScope *s, TfoOutput images, double lower, double upper,
                                      TfoOutput seed) {
  return by_factor(s, "tfo_image_random_saturation", image_with_saturation, images, lower, upper,
                   seed);
}

TfoOutput tfo_image_random_jpeg_quality(TfoScope *s, TfoOutput image, int64_t lower, int64_t upper,
                                        TfoOutput seed) {
  const char *call = "tfo_image_random_jpeg_quality";
  if (!operand_check_range(s, call, "lower", (double)lower, 0, 99) ||
      !operand_check_range(s, call, "upper", (double)upper, (double)lower + 1, 100))
    return FAILED_OUTPUT;
  TfoOutput quality = draw_integers(s, generator_of(s, call, seed), tfo_i32s(s, TFO_NO_INTS),
                                    (int32_t)lower, (int32_t)upper);
  return image_with_quality(s, call, image, quality);
}
