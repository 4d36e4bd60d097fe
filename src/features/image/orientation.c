/* Flipping and turning images. */
#include "features/image/image.h"

static TfoOutput flipped(TfoScope *s, TfoOutput x, TfoInts axes) {
  return tfo_reverse_v2(s, x, tfo_i32s(s, axes));
}

static TfoOutput transposed(TfoScope *s, TfoOutput x) {
  Images images = images_of(s, x);
  TfoOutput batch = tfo_transpose(s, images.batch, tfo_i32s(s, TFO_INTS(0, 2, 1, 3)));
  return images_result(s, (Images){x, batch, .height = images.width, .width = images.height});
}

TfoOutput tfo_image_flip_left_right(TfoScope *s, TfoOutput images) {
  return flipped(s, images_checked(s, "tfo_image_flip_left_right", images), TFO_INTS(WIDTH_AXIS));
}

TfoOutput tfo_image_flip_up_down(TfoScope *s, TfoOutput images) {
  return flipped(s, images_checked(s, "tfo_image_flip_up_down", images), TFO_INTS(HEIGHT_AXIS));
}

TfoOutput tfo_image_transpose(TfoScope *s, TfoOutput images) {
  return transposed(s, images_checked(s, "tfo_image_transpose", images));
}

TfoOutput tfo_image_rot90(TfoScope *s, TfoOutput images, int64_t k) {
  images = images_checked(s, "tfo_image_rot90", images);
  switch ((uint64_t)k % 4) {
    case 1: return transposed(s, flipped(s, images, TFO_INTS(WIDTH_AXIS)));
    case 2: return flipped(s, images, TFO_INTS(HEIGHT_AXIS, WIDTH_AXIS));
    case 3: return transposed(s, flipped(s, images, TFO_INTS(HEIGHT_AXIS)));
    default: return images;
  }
}
