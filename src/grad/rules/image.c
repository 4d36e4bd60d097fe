/* Resampling and colour. */
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

static void resize_bilinear_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "ResizeBilinearGrad", b->dy[0], b->x[0]);
}

static void resize_bicubic_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = sibling(s, b, "ResizeBicubicGrad", b->dy[0], b->x[0]);
}

static void resize_nearest_neighbor_grad(TfoScope *s, const Backward *b) {
  TfoOutput size = vector_of(s, dim_of(s, b->x[0], 1), dim_of(s, b->x[0], 2));
  b->dx[0] = sibling(s, b, "ResizeNearestNeighborGrad", b->dy[0], size);
}

/* The share that each pixel has in each result along an axis, as [results, pixels]. The last pixel
 * reaches on past the edge. */
static TfoOutput area_shares(TfoScope *s, const Backward *b, int axis) {
  TfoOutput pixels = as_dtype(s, dim_of(s, b->x[0], axis), TFO_FLOAT);
  TfoOutput results = as_dtype(s, dim_of(s, b->y[0], axis), TFO_FLOAT), one = tfo_f32(s, 1);
  TfoOutput cut = flag_of(b, "align_corners")
                      ? as_dtype_of(s, tfo_greater(s, tfo_minimum(s, results, pixels), one), one)
                      : tfo_f32(s, 0);
  TfoOutput width = over(s, minus(s, pixels, cut), minus(s, results, cut));
  TfoOutput from = with_axis(s, times(s, counting(s, results), width), 1),
            to = plus(s, from, width);
  TfoOutput start = counting(s, pixels), end = plus(s, start, one);
  end = tfo_select_v2(s, tfo_less(s, end, pixels), tfo_minimum(s, end, to), to);
  return over(s, tfo_relu(s, minus(s, end, tfo_maximum(s, start, from))), width);
}

static void resize_area_grad(TfoScope *s, const Backward *b) {
  TfoOutput rows = tfo_einsum(s, TFO_OUTPUTS(b->dy[0], area_shares(s, b, 1)), "bijc,ih->bhjc");
  TfoOutput dx = tfo_einsum(s, TFO_OUTPUTS(rows, area_shares(s, b, 2)), "bhjc,jw->bhwc");
  b->dx[0] = as_dtype_of(s, dx, b->x[0]);
}

static void scale_and_translate_grad(TfoScope *s, const Backward *b) {
  refuse_input(s, b, 2, "scale");
  refuse_input(s, b, 3, "translation");
  TfoOutput image = as_dtype(s, b->x[0], TFO_FLOAT);
  TfoOutput dx = sibling(s, b, "ScaleAndTranslateGrad", b->dy[0], image, b->x[2], b->x[3]);
  b->dx[0] = as_dtype_of(s, dx, b->x[0]);
}

static void crop_and_resize_grad(TfoScope *s, const Backward *b) {
  TfoOutput image = b->x[0];
  if (b->wanted[0]) {
    b->dx[0] = tfo_crop_and_resize_grad_image(s, b->dy[0], b->x[1], b->x[2], shape_of(s, image),
                                              tfo_output_dtype(image),
                                              .method = tfo_op_attr(b->op, "method").string);
  }
  if (b->wanted[1] && attr_is(b, "method", "bilinear")) {
    b->dx[1] = tfo_crop_and_resize_grad_boxes(s, b->dy[0], image, b->x[1], b->x[2]);
  }
}

/* The op's own warp of `probe`, an image of [rows, columns, channels], for each image of the batch.
 */
static TfoOutput warped(TfoScope *s, const Backward *b, TfoOutput probe, float fill) {
  TfoOutput copies = joined(s, vector_of(s, dim_of(s, b->x[0], 0)), tfo_i32s(s, TFO_INTS(1, 1, 1)));
  TfoOutput batch = tfo_tile(s, with_axis(s, as_dtype(s, probe, TFO_FLOAT), 0), copies);
  return sibling(s, b, "ImageProjectiveTransformV3", batch, b->x[1], b->x[2], tfo_f32(s, fill));
}

/* An output pixel blends at most one pixel from each of the four classes of even or odd row and
 * column. Warping the mask of a class gives that pixel's weight, and warping its coordinates too
 * says which pixel it is. This is the exact adjoint, for any transform and fill mode. */
static TfoOutput unwarp_class(TfoScope *s, const Backward *b, int odd_row, int odd_column) {
  TfoOutput x = b->x[0], dy = b->dy[0], two = tfo_i32(s, 2);
  TfoOutput images = dim_of(s, x, 0), height = dim_of(s, x, 1), width = dim_of(s, x, 2);
  TfoOutput row = with_axis(s, counting(s, height), 1), column = counting(s, width);
  TfoOutput mask = times(s, tfo_floor_mod(s, shifted(s, 1 + odd_row, row), two),
                         tfo_floor_mod(s, shifted(s, 1 + odd_column, column), two));
  TfoOutput probe =
      tfo_pack(s, TFO_OUTPUTS(mask, times(s, mask, row), times(s, mask, column)), .axis = -1);
  TfoOutput seen = warped(s, b, probe, 0), weight = span_of(s, seen, -1, 0, 1);
  TfoOutput found = as_dtype(s, tfo_round(s, tfo_div_no_nan(s, seen, weight)), TFO_INT32);
  TfoOutputs source = tfo_unpack(s, found, 3, .axis = -1);
  TfoOutput image = with_axis(s, with_axis(s, counting(s, images), 1), 1);
  TfoOutput pixel = plus(s, times(s, plus(s, times(s, image, height), tfo_at(source, 1)), width),
                         tfo_at(source, 2));
  TfoOutput is_outside = is_zero(s, tfo_squeeze(s, weight, .squeeze_dims = TFO_INTS(-1)));
  TfoOutput sums = sum_by_segment(s, times(s, dy, as_dtype_of(s, weight, dy)),
                                  tfo_select_v2(s, is_outside, tfo_i32(s, -1), pixel),
                                  times(s, images, times(s, height, width)));
  return tfo_reshape(s, sums, shape_of(s, x));
}

static void projective_transform_grad(TfoScope *s, const Backward *b) {
  refuse_input(s, b, 1, "transforms");
  if (b->wanted[0]) {
    TfoOutput parts[4];
    for (int i = 0; i < 4; i++) parts[i] = unwarp_class(s, b, i / 2, i % 2);
    b->dx[0] = tfo_add_n(s, ((TfoOutputs){parts, 4}));
  }
  if (b->input_count == 4 && b->wanted[3]) {
    TfoOutput size = vector_of(s, dim_of(s, b->x[0], 1), dim_of(s, b->x[0], 2), tfo_i32(s, 1));
    TfoOutput filled = warped(s, b, tfo_fill(s, size, tfo_f32(s, 0)), 1);
    b->dx[3] = sum_of_all(s, times(s, filled, as_dtype(s, b->dy[0], TFO_FLOAT)));
  }
}

static TfoOutput channel_mask(TfoScope *s, TfoOutput channel, TfoOutput like) {
  return tfo_one_hot(s, channel, tfo_i32(s, 3), number(s, like, 1), number(s, like, 0));
}

/* Value is the largest channel, saturation is range / value, and hue is a constant plus
 * (the channel after the largest - the one after that) / (6 range). */
static void rgb_to_hsv_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], last = tfo_i32(s, -1);
  TfoOutput largest = channel_mask(s, tfo_arg_max(s, x, last), x);
  TfoOutput d_range = minus(s, largest, channel_mask(s, tfo_arg_min(s, x, last), x));
  TfoOutput d_lead = minus(s, tfo_roll(s, largest, tfo_i32(s, 1), last),
                           tfo_roll(s, largest, tfo_i32(s, 2), last));
  TfoOutput range = sum_along(s, times(s, d_range, x), -1);
  TfoOutput lead = tfo_div_no_nan(s, sum_along(s, times(s, d_lead, x), -1), range);
  TfoOutputs hsv = tfo_split(s, last, b->y[0], 3), dy = tfo_split(s, last, b->dy[0], 3);
  TfoOutput hue = tfo_div_no_nan(s, minus(s, d_lead, times(s, lead, d_range)), scaled(s, 6, range));
  TfoOutput saturation =
      tfo_div_no_nan(s, minus(s, d_range, times(s, tfo_at(hsv, 1), largest)), tfo_at(hsv, 2));
  b->dx[0] =
      tfo_add_n(s, TFO_OUTPUTS(times(s, tfo_at(dy, 0), hue), times(s, tfo_at(dy, 1), saturation),
                               times(s, tfo_at(dy, 2), largest)));
}

/* Channel n of (5, 3, 1) is v (1 - s ramp(k)), where k = (n + 6 h) mod 6, and the ramp is
 * min(k, 4 - k) held between 0 and 1. */
static void hsv_to_rgb_grad(TfoScope *s, const Backward *b) {
  TfoOutput dy = b->dy[0], last = tfo_i32(s, -1), zero = number(s, dy, 0), one = number(s, dy, 1);
  TfoOutputs hsv = tfo_split(s, last, b->x[0], 3);
  TfoOutput saturation = tfo_at(hsv, 1), value = tfo_at(hsv, 2);
  TfoOutput offsets = as_dtype_of(s, tfo_i32s(s, TFO_INTS(5, 3, 1)), dy);
  TfoOutput k = tfo_floor_mod(s, plus(s, offsets, scaled(s, 6, tfo_at(hsv, 0))), number(s, dy, 6));
  TfoOutput ramp = tfo_clip_by_value(s, tfo_minimum(s, k, shifted(s, 4, tfo_neg(s, k))), zero, one);
  TfoOutput sector = tfo_floor(s, k);
  TfoOutput slope = minus(s, as_dtype_of(s, is_zero(s, shifted(s, -3, sector)), dy),
                          as_dtype_of(s, is_zero(s, sector), dy));
  TfoOutput by_hue = times(s, scaled(s, 6, times(s, value, saturation)), slope);
  TfoOutput by_saturation = tfo_neg(s, times(s, value, ramp));
  TfoOutput by_value = one_minus(s, times(s, saturation, ramp));
  b->dx[0] = tfo_concat_v2(s,
                           TFO_OUTPUTS(sum_along(s, times(s, dy, by_hue), -1),
                                       sum_along(s, times(s, dy, by_saturation), -1),
                                       sum_along(s, times(s, dy, by_value), -1)),
                           last);
}

/* The adjoints are linear in their first input, and have the ops themselves as their gradients. */
static TfoOutput size_of(TfoScope *s, TfoOutput images) {
  return vector_of(s, dim_of(s, images, 1), dim_of(s, images, 2));
}

static void resize_again(TfoScope *s, const Backward *b, const char *type) {
  b->dx[0] = as_dtype_of(s, sibling(s, b, type, b->dy[0], size_of(s, b->x[0])), b->x[0]);
}

static void resize_bilinear_grad_grad(TfoScope *s, const Backward *b) {
  resize_again(s, b, "ResizeBilinear");
}

static void resize_bicubic_grad_grad(TfoScope *s, const Backward *b) {
  resize_again(s, b, "ResizeBicubic");
}

static void resize_nearest_neighbor_grad_grad(TfoScope *s, const Backward *b) {
  resize_again(s, b, "ResizeNearestNeighbor");
}

static void scale_and_translate_grad_grad(TfoScope *s, const Backward *b) {
  refuse_input(s, b, 2, "scale");
  refuse_input(s, b, 3, "translation");
  b->dx[0] = sibling(s, b, "ScaleAndTranslate", b->dy[0], size_of(s, b->x[0]), b->x[2], b->x[3]);
}

static void crop_and_resize_grad_image_grad(TfoScope *s, const Backward *b) {
  refuse_input(s, b, 1, "boxes");
  b->dx[0] = sibling(s, b, "CropAndResize", b->dy[0], b->x[1], b->x[2], size_of(s, b->x[0]));
}

/* Each channel moves away from its mean over the image by a factor. */
static void adjust_contrast_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], dy = b->dy[0], factor = as_dtype_of(s, b->x[1], x);
  TfoOutput axes = tfo_i32s(s, TFO_INTS(-3, -2)), mean = tfo_mean(s, dy, axes, .keep_dims = true);
  TfoOutput deviations = minus(s, dy, mean);
  b->dx[0] = plus(s, times(s, deviations, factor), mean);
  b->dx[1] = as_dtype_of(s, sum_of_all(s, times(s, deviations, x)), b->x[1]);
}

const RuleRow image_rules[] = {
    {"AdjustContrastv2", adjust_contrast_grad},
    {"CropAndResize", crop_and_resize_grad},
    {"CropAndResizeGradImage", crop_and_resize_grad_image_grad},
    {"HSVToRGB", hsv_to_rgb_grad},
    {"ImageProjectiveTransformV2", projective_transform_grad},
    {"ImageProjectiveTransformV3", projective_transform_grad},
    {"RGBToHSV", rgb_to_hsv_grad},
    {"ResizeArea", resize_area_grad},
    {"ResizeBicubic", resize_bicubic_grad},
    {"ResizeBicubicGrad", resize_bicubic_grad_grad},
    {"ResizeBilinear", resize_bilinear_grad},
    {"ResizeBilinearGrad", resize_bilinear_grad_grad},
    {"ResizeNearestNeighbor", resize_nearest_neighbor_grad},
    {"ResizeNearestNeighborGrad", resize_nearest_neighbor_grad_grad},
    {"ScaleAndTranslate", scale_and_translate_grad},
    {"ScaleAndTranslateGrad", scale_and_translate_grad_grad},
    {NULL, NULL},
};
