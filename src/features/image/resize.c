/* Resampling images to another size. */
#include <string.h>

#include "base/options.h"
#include "features/image/image.h"

/* The raw ops put a pixel at the corner of its square, unless they are told otherwise. */
static TfoOutput bilinear(TfoScope *s, TfoOutput batch, TfoOutput size) {
  return tfo_resize_bilinear(s, batch, size, .half_pixel_centers = true);
}

static TfoOutput bicubic(TfoScope *s, TfoOutput batch, TfoOutput size) {
  return tfo_resize_bicubic(s, batch, size, .half_pixel_centers = true);
}

static TfoOutput nearest(TfoScope *s, TfoOutput batch, TfoOutput size) {
  return tfo_resize_nearest_neighbor(s, batch, size, .half_pixel_centers = true);
}

static TfoOutput area(TfoScope *s, TfoOutput batch, TfoOutput size) {
  return tfo_resize_area(s, batch, size);
}

/* A method that has both uses its op, and its kernel of ScaleAndTranslate only to antialias. */
typedef struct Method {
  const char *name;
  TfoOutput (*op)(TfoScope *s, TfoOutput batch, TfoOutput size);
  const char *kernel;
} Method;

static const Method methods[] = {
    {"bilinear", bilinear, "triangle"}, {"bicubic", bicubic, "keyscubic"},
    {"nearest", nearest, NULL},         {"area", area, NULL},
    {"lanczos3", NULL, "lanczos3"},     {"lanczos5", NULL, "lanczos5"},
    {"gaussian", NULL, "gaussian"},     {"mitchellcubic", NULL, "mitchellcubic"},
};

static const Method *find_method(TfoScope *s, const char *call, const char *name) {
  if (!name) return &methods[0];
  for (size_t i = 0; i < COUNT_OF(methods); i++)
    if (strcmp(methods[i].name, name) == 0) return &methods[i];
  scope_invalid(s,
                "%s: method is '%s', but must be bilinear, bicubic, nearest, area, lanczos3, "
                "lanczos5, gaussian or mitchellcubic",
                call, name);
  return NULL;
}

/* The graph optimizer would turn a plain division by a constant into a product with its rounded
 * reciprocal, and a size that is rounded down from that can lose a pixel. */
static TfoOutput ratio(TfoScope *s, TfoOutput a, TfoOutput b) { return tfo_div_no_nan(s, a, b); }

/* Both sizes at once, as floats. */
static TfoOutput extent_of(TfoScope *s, Images images) {
  return tfo_cast(s, vector_of(s, images.height, images.width), TFO_FLOAT);
}

/* Whole sizes from such floats. A very thin image keeps one pixel. */
static TfoOutput size_from(TfoScope *s, TfoOutput extent) {
  return at_least(s, 1, tfo_cast(s, extent, TFO_INT32));
}

static Images resized(TfoScope *s, Images images, TfoOutput size, const Method *method,
                      bool antialias) {
  TfoOutput batch;
  if (method->op && !(antialias && method->kernel)) {
    batch = method->op(s, images.batch, size);
  } else {
    TfoOutput scale = ratio(s, tfo_cast(s, size, TFO_FLOAT), extent_of(s, images));
    batch = tfo_scale_and_translate(s, images.batch, size, scale, tfo_f32s(s, TFO_FLOATS(0, 0)),
                                    .kernel_type = method->kernel, .antialias = antialias);
  }
  TfoOutputs sizes = tfo_unpack(s, size, 2);
  return (Images){images.given, batch, tfo_at(sizes, 0), tfo_at(sizes, 1)};
}

static TfoOutput wanted_size(TfoScope *s, const char *call, int64_t height, int64_t width,
                             TfoOutput computed) {
  if (!computed.op)
    return images_check_size(s, call, height, width) ? tfo_i32s(s, TFO_INTS(height, width))
                                                     : FAILED_OUTPUT;
  if (height || width) scope_invalid(s, "%s: with .size, the height and the width must be 0", call);
  return operand_check_spec(s, call, "size", computed, (TfoSpec){TFO_INT32, TFO_SHAPE(2)})
             ? computed
             : FAILED_OUTPUT;
}

OPTIONS_READER(read_options, TfoImageResizeOptions, TFO_IMAGE_RESIZE_DEFAULTS, 5, OPTION(size));

TfoOutput tfo_image_resize_with(TfoScope *s, TfoOutput given, int64_t height, int64_t width,
                                const TfoImageResizeOptions *options) {
  const char *call = "tfo_image_resize";
  TfoImageResizeOptions o;
  if (!scope_check(s, read_options(options, &o))) return FAILED_OUTPUT;
  const Method *method = find_method(s, call, o.method);
  if (!method) return FAILED_OUTPUT;
  TfoOutput size = wanted_size(s, call, height, width, o.size);
  Images images = images_of(s, images_at_least(s, call, given, 1, 1));
  if (o.preserve_aspect_ratio) {
    TfoOutput extent = extent_of(s, images);
    TfoOutput scale = tfo_min(s, ratio(s, tfo_cast(s, size, TFO_FLOAT), extent), tfo_i32(s, 0));
    size = size_from(s, tfo_round(s, times(s, scale, extent)));
  }
  return images_result(s, resized(s, images, size, method, o.antialias));
}

OPTIONS_READER(read_pad_options, TfoImageResizeWithPadOptions, TFO_IMAGE_RESIZE_WITH_PAD_DEFAULTS,
               3, OPTION(antialias));

TfoOutput tfo_image_resize_with_pad_with(TfoScope *s, TfoOutput given, int64_t height,
                                         int64_t width,
                                         const TfoImageResizeWithPadOptions *options) {
  const char *call = "tfo_image_resize_with_pad";
  TfoImageResizeWithPadOptions o;
  if (!scope_check(s, read_pad_options(options, &o)) || !images_check_size(s, call, height, width))
    return FAILED_OUTPUT;
  const Method *method = find_method(s, call, o.method);
  if (!method) return FAILED_OUTPUT;
  Images images = images_of(s, images_at_least(s, call, given, 1, 1));

  TfoOutput extent = extent_of(s, images),
            room = tfo_f32s(s, TFO_FLOATS((float)height, (float)width));
  TfoOutput fitted = ratio(s, extent, tfo_max(s, ratio(s, extent, room), tfo_i32(s, 0)));
  images = resized(s, images, size_from(s, fitted), method, o.antialias);
  TfoOutputs margins =
      tfo_unpack(s, tfo_cast(s, scaled(s, 0.5, minus(s, room, fitted)), TFO_INT32), 2);
  return images_result(s, images_padded(s, images, tfo_at(margins, 0), tfo_at(margins, 1),
                                        size_value(s, height), size_value(s, width)));
}
