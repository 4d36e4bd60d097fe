/* Taking one image or a batch, of a rank that only a run may know, to rank 4 and back. */
#include "features/image/image.h"

TfoOutput images_checked(TfoScope *s, const char *call, TfoOutput images) {
  if (!operand_check(s, call, "images", images, real_dtypes)) return FAILED_OUTPUT;
  return operand_of_rank(s, call, "images", images, 3, 4);
}

static TfoOutput as_batch(TfoScope *s, TfoOutput x) {
  int rank = tfo_output_shape(x).rank;
  if (rank >= 0) return rank == 4 ? x : with_axis(s, x, 0);
  TfoOutput count = product_of(s, sizes_before(s, x, HEIGHT_AXIS));
  return tfo_reshape(s, x,
                     vector_of(s, count, dim_of(s, x, HEIGHT_AXIS), dim_of(s, x, WIDTH_AXIS),
                               dim_of(s, x, CHANNEL_AXIS)));
}

Images images_of(TfoScope *s, TfoOutput checked) {
  return (Images){checked, as_batch(s, checked), dim_of(s, checked, HEIGHT_AXIS),
                  dim_of(s, checked, WIDTH_AXIS)};
}

TfoOutput images_result(TfoScope *s, Images images) {
  return reshaped_around(s, images.batch, images.given, HEIGHT_AXIS, 2,
                         TFO_OUTPUTS(images.height, images.width));
}

bool images_check_size(TfoScope *s, const char *call, int64_t height, int64_t width) {
  return operand_check_range(s, call, "height", (double)height, 1, TFO_IMAGE_MAX_SIZE) &&
         operand_check_range(s, call, "width", (double)width, 1, TFO_IMAGE_MAX_SIZE);
}
