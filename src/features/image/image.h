/* What the image calls share. A size or an offset is an int32 scalar. */
#ifndef FEATURES_IMAGE_IMAGE_H
#define FEATURES_IMAGE_IMAGE_H

#include <tfops/image.h>

#include "features/axes.h"
#include "features/operand.h"

enum { HEIGHT_AXIS = -3, WIDTH_AXIS = -2, CHANNEL_AXIS = -1 };

/* The caller's images, as the rank-4 batch that the engine's ops take. */
typedef struct Images {
  TfoOutput given;
  TfoOutput batch;
  TfoOutput height, width;
} Images;

/* The caller's value, checked to be numbers of rank 3 or 4. */
TfoOutput images_checked(TfoScope *s, const char *call, TfoOutput images);
Images images_of(TfoScope *s, TfoOutput checked);

/* The batch in the rank that the caller gave. */
TfoOutput images_result(TfoScope *s, Images images);

/* Whether the two are sizes that images can have. */
bool images_check_size(TfoScope *s, const char *call, int64_t height, int64_t width);

/* A box that lies within the images, and the images within a box. */
Images images_cropped(TfoScope *s, Images images, TfoOutput top, TfoOutput left, TfoOutput height,
                      TfoOutput width);
Images images_padded(TfoScope *s, Images images, TfoOutput top, TfoOutput left, TfoOutput height,
                     TfoOutput width);

/* images_checked, for images that have this many rows and columns or more. */
TfoOutput images_at_least(TfoScope *s, const char *call, TfoOutput images, int64_t height,
                          int64_t width);

/* tfo_image_convert_dtype, for arguments that are checked. */
TfoOutput image_converted(TfoScope *s, TfoOutput images, TfoDType dtype, bool saturate);

/* The calls of image_color.h, with an amount that is a float scalar, or an int32 for a quality. */
typedef TfoOutput (*ImageAdjustment)(TfoScope *s, const char *call, TfoOutput images,
                                     TfoOutput amount);
TfoOutput image_with_brightness(TfoScope *s, const char *call, TfoOutput images, TfoOutput delta);
TfoOutput image_with_contrast(TfoScope *s, const char *call, TfoOutput images, TfoOutput factor);
TfoOutput image_with_saturation(TfoScope *s, const char *call, TfoOutput images, TfoOutput factor);
TfoOutput image_with_hue(TfoScope *s, const char *call, TfoOutput images, TfoOutput delta);
TfoOutput image_with_quality(TfoScope *s, const char *call, TfoOutput image, TfoOutput quality);

#endif
