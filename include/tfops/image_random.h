/* Random changes to images. Each gives what tf.image.stateless_random_* gives for the same seed.
 *
 * `seed` is an int32 or int64 value of shape [2], and the result follows from it alone. Give each
 * call a seed of its own, since calls with one seed make related choices. A flip chooses for each
 * image of a batch, and any other call chooses once for the whole batch. */
#ifndef TFOPS_IMAGE_RANDOM_H
#define TFOPS_IMAGE_RANDOM_H

#include <tfops/types.h>

TFO_BEGIN_

/* Each flips half of the images, on average. */
TFO_API TfoOutput tfo_image_random_flip_left_right(TfoScope *scope, TfoOutput images,
                                                   TfoOutput seed);
TFO_API TfoOutput tfo_image_random_flip_up_down(TfoScope *scope, TfoOutput images, TfoOutput seed);

/* A box of this size from anywhere in the images, with all its channels. */
TFO_API TfoOutput tfo_image_random_crop(TfoScope *scope, TfoOutput images, int64_t height,
                                        int64_t width, TfoOutput seed);

/* The calls of image_color.h, with a delta from -max_delta up to max_delta. That of a hue is at
 * most 0.5. */
TFO_API TfoOutput tfo_image_random_brightness(TfoScope *scope, TfoOutput images, double max_delta,
                                              TfoOutput seed);
TFO_API TfoOutput tfo_image_random_hue(TfoScope *scope, TfoOutput images, double max_delta,
                                       TfoOutput seed);

/* The same with a factor or a quality from `lower`, which is 0 or more, up to `upper`. */
TFO_API TfoOutput tfo_image_random_contrast(TfoScope *scope, TfoOutput images, double lower,
                                            double upper, TfoOutput seed);
TFO_API TfoOutput tfo_image_random_saturation(TfoScope *scope, TfoOutput images, double lower,
                                              double upper, TfoOutput seed);
TFO_API TfoOutput tfo_image_random_jpeg_quality(TfoScope *scope, TfoOutput image, int64_t lower,
                                                int64_t upper, TfoOutput seed);

TFO_END_

#endif
