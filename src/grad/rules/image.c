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
  TfoOutput pixel = tfo_pack(s,
                             TFO_OUTPUTS(tfo_broadcast_to(s, image, shape_of(s, tfo_at(source, 1))),
                                         tfo_at(source, 1), tfo_at(source, 2)),
                             .axis = -1);
  return tfo_scatter_nd(s, pixel, times(s, dy, as_dtype_of(s, weight, dy)), shape_of(s, x));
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

const RuleRow image_rules[] = {
    {"CropAndResize", crop_and_resize_grad},
    {"ImageProjectiveTransformV2", projective_transform_grad},
    {"ImageProjectiveTransformV3", projective_transform_grad},
    {"RGBToHSV", rgb_to_hsv_grad},
    {"ResizeBicubic", resize_bicubic_grad},
    {"ResizeBilinear", resize_bilinear_grad},
    {"ResizeNearestNeighbor", resize_nearest_neighbor_grad},
    {"ScaleAndTranslate", scale_and_translate_grad},
    {NULL, NULL},
};
