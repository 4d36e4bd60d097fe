/* Decoding images, and changing their size and orientation, as tf.image does.
 *
 * `images` is one image of shape [height, width, channels], or a batch with one more axis in front.
 * The result has the same rank. These calls build ops, in a graph, a function body or an eager
 * scope. A shape that does not fit is an error: at the call if it is known then, and otherwise when
 * the ops run. See also image_color.h and image_random.h. */
#ifndef TFOPS_IMAGE_H
#define TFOPS_IMAGE_H

#include <tfops/types.h>

TFO_BEGIN_

/* The largest height, width or offset. */
#define TFO_IMAGE_MAX_SIZE (1 << 24)

typedef struct TfoImageDecodeOptions {
  int field_count TFO_INIT_(4);
  int64_t channels TFO_INIT_();        /* 1, 3 or 4; 0 is as many as the file has */
  TfoDType dtype TFO_INIT_(TFO_UINT8); /* a floating dtype gives values from 0 to 1 */
  /* A GIF gives a batch of its frames, so the rank is not known when building. With false it gives
   * its first frame, and the rank is 3. */
  bool expand_animations TFO_INIT_(true);
} TFO_NAMED_ TfoImageDecodeOptions;

#define TFO_IMAGE_DECODE_FIELDS_ (.field_count = 4, .dtype = TFO_UINT8, .expand_animations = true)
#define TFO_IMAGE_DECODE_DEFAULTS TFO_DEFAULTS_(TFO_IMAGE_DECODE_FIELDS_)

/* The pixels of a JPEG, PNG, GIF or BMP file, whose bytes are the string scalar `contents`. */
TFO_API TfoOutput tfo_image_decode_with(TfoScope *scope, TfoOutput contents,
                                        const TfoImageDecodeOptions *options);
#define tfo_image_decode(...) TFO_IMAGE_DECODE_(__VA_ARGS__, )
#define TFO_IMAGE_DECODE_(scope, contents, ...) \
  TFO_CALL_(tfo_image_decode_with(              \
      TFO_HERE_(scope), contents,               \
      TFO_OPTIONS_(TfoImageDecodeOptions, TFO_IMAGE_DECODE_FIELDS_, __VA_ARGS__)))

typedef struct TfoImageConvertDtypeOptions {
  int field_count TFO_INIT_(2);
  bool saturate TFO_INIT_(); /* clip what an integer dtype cannot hold */
} TFO_NAMED_ TfoImageConvertDtypeOptions;

#define TFO_IMAGE_CONVERT_DTYPE_FIELDS_ (.field_count = 2, .saturate = false)
#define TFO_IMAGE_CONVERT_DTYPE_DEFAULTS TFO_DEFAULTS_(TFO_IMAGE_CONVERT_DTYPE_FIELDS_)

/* The same colours in another dtype, for any shape. White is 1 in a floating dtype, and the largest
 * value in an integer one. */
TFO_API TfoOutput tfo_image_convert_dtype_with(TfoScope *scope, TfoOutput images, TfoDType dtype,
                                               const TfoImageConvertDtypeOptions *options);
#define tfo_image_convert_dtype(...) TFO_IMAGE_CONVERT_DTYPE_(__VA_ARGS__, )
#define TFO_IMAGE_CONVERT_DTYPE_(scope, images, dtype, ...) \
  TFO_CALL_(tfo_image_convert_dtype_with(                   \
      TFO_HERE_(scope), images, dtype,                      \
      TFO_OPTIONS_(TfoImageConvertDtypeOptions, TFO_IMAGE_CONVERT_DTYPE_FIELDS_, __VA_ARGS__)))

typedef struct TfoImageResizeOptions {
  int field_count TFO_INIT_(5);
  /* Or "nearest", "bicubic", "area", "lanczos3", "lanczos5", "gaussian" or "mitchellcubic". */
  const char *method TFO_INIT_("bilinear");
  bool antialias TFO_INIT_();             /* smooth when shrinking; not for "nearest" and "area" */
  bool preserve_aspect_ratio TFO_INIT_(); /* take the largest size that fits in the given one */
  TfoOutput size TFO_INIT_(); /* a computed int32[2], in place of a height and width of 0 */
} TFO_NAMED_ TfoImageResizeOptions;

#define TFO_IMAGE_RESIZE_FIELDS_ (.field_count = 5, .method = "bilinear", .size = {0})
#define TFO_IMAGE_RESIZE_DEFAULTS TFO_DEFAULTS_(TFO_IMAGE_RESIZE_FIELDS_)

/* The result is float, with values in the range of the input's. "nearest" keeps the dtype. */
TFO_API TfoOutput tfo_image_resize_with(TfoScope *scope, TfoOutput images, int64_t height,
                                        int64_t width, const TfoImageResizeOptions *options);
#define tfo_image_resize(...) TFO_IMAGE_RESIZE_(__VA_ARGS__, )
#define TFO_IMAGE_RESIZE_(scope, images, height, width, ...) \
  TFO_CALL_(tfo_image_resize_with(                           \
      TFO_HERE_(scope), images, height, width,               \
      TFO_OPTIONS_(TfoImageResizeOptions, TFO_IMAGE_RESIZE_FIELDS_, __VA_ARGS__)))

typedef struct TfoImageResizeWithPadOptions {
  int field_count TFO_INIT_(3);
  const char *method TFO_INIT_("bilinear");
  bool antialias TFO_INIT_();
} TFO_NAMED_ TfoImageResizeWithPadOptions;

#define TFO_IMAGE_RESIZE_WITH_PAD_FIELDS_ \
  (.field_count = 3, .method = "bilinear", .antialias = false)
#define TFO_IMAGE_RESIZE_WITH_PAD_DEFAULTS TFO_DEFAULTS_(TFO_IMAGE_RESIZE_WITH_PAD_FIELDS_)

/* Resizes without distortion until the images fit, and centres them on zeros. */
TFO_API TfoOutput tfo_image_resize_with_pad_with(TfoScope *scope, TfoOutput images, int64_t height,
                                                 int64_t width,
                                                 const TfoImageResizeWithPadOptions *options);
#define tfo_image_resize_with_pad(...) TFO_IMAGE_RESIZE_WITH_PAD_(__VA_ARGS__, )
#define TFO_IMAGE_RESIZE_WITH_PAD_(scope, images, height, width, ...) \
  TFO_CALL_(tfo_image_resize_with_pad_with(                           \
      TFO_HERE_(scope), images, height, width,                        \
      TFO_OPTIONS_(TfoImageResizeWithPadOptions, TFO_IMAGE_RESIZE_WITH_PAD_FIELDS_, __VA_ARGS__)))

/* The calls from here on move pixels, and keep their values and dtype. */

/* Crops or pads each axis about its centre. */
TFO_API TfoOutput tfo_image_resize_with_crop_or_pad(TfoScope *scope, TfoOutput images,
                                                    int64_t height, int64_t width);

/* The box of this size whose first pixel is in row `top` and column `left`. */
TFO_API TfoOutput tfo_image_crop_to_bounding_box(TfoScope *scope, TfoOutput images, int64_t top,
                                                 int64_t left, int64_t height, int64_t width);

/* Zeros of this size, with the images placed from row `top` and column `left`. */
TFO_API TfoOutput tfo_image_pad_to_bounding_box(TfoScope *scope, TfoOutput images, int64_t top,
                                                int64_t left, int64_t height, int64_t width);

/* The middle part of the height and of the width. `fraction` is above 0, and at most 1. */
TFO_API TfoOutput tfo_image_central_crop(TfoScope *scope, TfoOutput images, double fraction);

TFO_API TfoOutput tfo_image_flip_left_right(TfoScope *scope, TfoOutput images);
TFO_API TfoOutput tfo_image_flip_up_down(TfoScope *scope, TfoOutput images);

/* Exchanges rows and columns. */
TFO_API TfoOutput tfo_image_transpose(TfoScope *scope, TfoOutput images);

/* Turns anticlockwise by `k` right angles. `k` may be negative. */
TFO_API TfoOutput tfo_image_rot90(TfoScope *scope, TfoOutput images, int64_t k);

TFO_END_

#endif
