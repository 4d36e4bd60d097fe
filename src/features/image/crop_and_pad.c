/* Cutting a box out of images, and placing them in one. */
#include <inttypes.h>

#include "features/image/image.h"

Images images_cropped(TfoScope *s, Images images, TfoOutput top, TfoOutput left, TfoOutput height,
                      TfoOutput width) {
  TfoOutput zero = tfo_i32(s, 0), all = tfo_i32(s, -1);
  TfoOutput batch = tfo_slice(s, images.batch, vector_of(s, zero, top, left, zero),
                              vector_of(s, all, height, width, all));
  return (Images){images.given, batch, height, width};
}

Images images_padded(TfoScope *s, Images images, TfoOutput top, TfoOutput left, TfoOutput height,
                     TfoOutput width) {
  TfoOutput zero = tfo_i32(s, 0), before = vector_of(s, zero, top, left, zero);
  TfoOutput spare =
      vector_of(s, zero, minus(s, height, images.height), minus(s, width, images.width), zero);
  TfoOutput batch = tfo_pad(s, images.batch, paddings_of(s, before, minus(s, spare, before)));
  return (Images){images.given, batch, height, width};
}

typedef enum Bound { AT_LEAST, AT_MOST } Bound;

static TfoOutput bounded(TfoScope *s, const char *call, TfoOutput x, Bound bound, int64_t height,
                         int64_t width) {
  x = images_checked(s, call, x);
  TfoOutput size = vector_of(s, dim_of(s, x, HEIGHT_AXIS), dim_of(s, x, WIDTH_AXIS));
  TfoOutput limit = tfo_i32s(s, TFO_INTS(height, width));
  TfoOutput fits =
      bound == AT_LEAST ? tfo_greater_equal(s, size, limit) : tfo_less_equal(s, size, limit);
  return operand_where(s, x, tfo_all(s, fits, tfo_i32(s, 0)),
                       "%s: images must be at %s %" PRId64 " high and %" PRId64 " wide", call,
                       bound == AT_LEAST ? "least" : "most", height, width);
}

TfoOutput images_at_least(TfoScope *s, const char *call, TfoOutput images, int64_t height,
                          int64_t width) {
  return bounded(s, call, images, AT_LEAST, height, width);
}

static bool check_box(TfoScope *s, const char *call, int64_t top, int64_t left, int64_t height,
                      int64_t width) {
  return operand_check_range(s, call, "top", (double)top, 0, TFO_IMAGE_MAX_SIZE) &&
         operand_check_range(s, call, "left", (double)left, 0, TFO_IMAGE_MAX_SIZE) &&
         images_check_size(s, call, height, width);
}

TfoOutput tfo_image_crop_to_bounding_box(TfoScope *s, TfoOutput given, int64_t top, int64_t left,
                                         int64_t height, int64_t width) {
  const char *call = "tfo_image_crop_to_bounding_box";
  if (!check_box(s, call, top, left, height, width)) return FAILED_OUTPUT;
  Images images = images_of(s, bounded(s, call, given, AT_LEAST, top + height, left + width));
  return images_result(s, images_cropped(s, images, size_value(s, top), size_value(s, left),
                                         size_value(s, height), size_value(s, width)));
}

TfoOutput tfo_image_pad_to_bounding_box(TfoScope *s, TfoOutput given, int64_t top, int64_t left,
                                        int64_t height, int64_t width) {
  const char *call = "tfo_image_pad_to_bounding_box";
  if (!check_box(s, call, top, left, height, width) ||
      !operand_check_range(s, call, "top", (double)top, 0, (double)height) ||
      !operand_check_range(s, call, "left", (double)left, 0, (double)width))
    return FAILED_OUTPUT;
  Images images = images_of(s, bounded(s, call, given, AT_MOST, height - top, width - left));
  return images_result(s, images_padded(s, images, size_value(s, top), size_value(s, left),
                                        size_value(s, height), size_value(s, width)));
}

/* Where the smaller size starts, when it is centred in the larger. */
static TfoOutput margin(TfoScope *s, TfoOutput larger, TfoOutput smaller) {
  return steps_within(s, minus(s, larger, smaller), 2);
}

TfoOutput tfo_image_resize_with_crop_or_pad(TfoScope *s, TfoOutput given, int64_t height,
                                            int64_t width) {
  const char *call = "tfo_image_resize_with_crop_or_pad";
  if (!images_check_size(s, call, height, width)) return FAILED_OUTPUT;
  Images images = images_of(s, images_checked(s, call, given));
  TfoOutput rows = size_value(s, height), columns = size_value(s, width);
  TfoOutput kept_rows = tfo_minimum(s, images.height, rows),
            kept_columns = tfo_minimum(s, images.width, columns);
  images = images_cropped(s, images, margin(s, images.height, kept_rows),
                          margin(s, images.width, kept_columns), kept_rows, kept_columns);
  return images_result(s, images_padded(s, images, margin(s, rows, kept_rows),
                                        margin(s, columns, kept_columns), rows, columns));
}

/* How much to cut from each end of an axis, rounded down. */
static TfoOutput border(TfoScope *s, TfoOutput size, double fraction) {
  TfoOutput whole = tfo_cast(s, size, TFO_DOUBLE);
  return tfo_cast(s, scaled(s, 0.5, minus(s, whole, scaled(s, fraction, whole))), TFO_INT32);
}

TfoOutput tfo_image_central_crop(TfoScope *s, TfoOutput given, double fraction) {
  const char *call = "tfo_image_central_crop";
  if (!(fraction > 0 && fraction <= 1))
    scope_invalid(s, "%s: fraction is %g, but must be above 0 and at most 1", call, fraction);
  Images images = images_of(s, images_checked(s, call, given));
  TfoOutput top = border(s, images.height, fraction), left = border(s, images.width, fraction);
  return images_result(
      s, images_cropped(s, images, top, left, minus(s, images.height, scaled(s, 2, top)),
                        minus(s, images.width, scaled(s, 2, left))));
}
