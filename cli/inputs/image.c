/* Inputs that are the pixels of images. The manual gives the rules. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "reader.h"

enum { RGB = 3, RGBA = 4, WHITE = 255 };

static const char jpeg_start[] = "\xff\xd8\xff";

/* How an input holds images. A size of -1 is the file's own. */
typedef struct Layout {
  int64_t height, width, channels;
  bool has_batch;
  bool has_channels;
  bool channels_first;
  int64_t row_size; /* if each image is one row of a matrix, or else 0 */
} Layout;

typedef struct Range {
  double black, white;
} Range;

bool is_image(TfoBytes contents) {
  return starts_with(contents, jpeg_start) || starts_with(contents, "\x89PNG") ||
         starts_with(contents, "GIF8") || starts_with(contents, "BM");
}

static bool is_channels(int64_t size) { return size == 1 || size == RGB || size == RGBA; }

/* Of three axes, which has the channels: the last if it can, or else the first. */
static bool find_channels(const int64_t *dims, Layout *layout) {
  layout->has_channels = true;
  layout->channels_first = !is_channels(dims[2]) && is_channels(dims[0]);
  layout->height = dims[layout->channels_first];
  layout->width = dims[layout->channels_first + 1];
  layout->channels = dims[layout->channels_first ? 0 : 2];
  if (layout->channels < 0) layout->channels = RGB;
  return is_channels(layout->channels);
}

static bool find_layout(TfoShape shape, Layout *layout) {
  const int64_t *dims = shape.dims;
  bool may_be_batch = shape.rank > 0 && (dims[0] < 0 || dims[0] == 1);
  *layout = (Layout){-1, -1, 1, .has_batch = true};
  if (shape.rank < 0) return find_channels((const int64_t[]){-1, -1, RGB}, layout);
  if (shape.rank == 4) return find_channels(dims + 1, layout);
  if (shape.rank == 3 && may_be_batch && dims[2] >= 0 && !is_channels(dims[2])) {
    *layout = (Layout){dims[1], dims[2], 1, .has_batch = true};
    return true;
  }
  if (shape.rank == 2 && may_be_batch && dims[1] > 0) {
    layout->row_size = dims[1];
    return true;
  }
  layout->has_batch = false;
  if (shape.rank == 2) *layout = (Layout){dims[0], dims[1], .channels = 1};
  return shape.rank == 2 || (shape.rank == 3 && find_channels(dims, layout));
}

static TfoError *read_range(const Wanted *wanted, Range *range) {
  TfoDType dtype = wanted->spec.dtype;
  *range = dtype == TFO_INT8                               ? (Range){INT8_MIN, INT8_MAX}
           : dtype_is_floating(dtype) || dtype == TFO_BOOL ? (Range){0, 1}
                                                           : (Range){0, WHITE};
  const char *text = option_value(wanted->invocation, PIXELS);
  if (!text) return NULL;
  char *comma, *end = NULL;
  range->black = strtod(text, &comma);
  if (comma > text && *comma == ',') range->white = strtod(comma + 1, &end);
  if (end && end > comma + 1 && !*end && isfinite(range->white - range->black)) return NULL;
  return cli_invalid("--pixels takes the values of black and white, such as 0,255; not '%s'", text);
}

/* The engine gives a JPEG no alpha, so it gets an opaque one here. */
static TfoOutput decode_channels(TfoScope *s, TfoBytes file, int64_t channels) {
  bool adds_alpha = channels == RGBA && starts_with(file, jpeg_start);
  TfoOutput image =
      tfo_image_decode(s, bytes_constant(s, file), .channels = adds_alpha ? RGB : channels,
                       .expand_animations = false);
  if (!adds_alpha) return image;
  static const int32_t after_channels[3][2] = {{0, 0}, {0, 0}, {0, 1}};
  return tfo_pad_v2(s, image, tfo_constant(s, TFO_INT32, TFO_SHAPE(3, 2), after_channels),
                    tfo_scalar(s, TFO_UINT8, WHITE));
}

/* A row does not tell a height and a width, so the image must have its size already. */
static TfoOutput decode_row(TfoScope *s, TfoBytes file, int64_t row_size) {
  TfoOutput image = decode_channels(s, file, RGB);
  if (!image.op) return image;
  const int64_t *dims = tfo_output_shape(image).dims;
  if (dims[0] * dims[1] == row_size)
    image = decode_channels(s, file, 1);
  else if (dims[0] * dims[1] * RGB != row_size)
    tfo_scope_fail(s, cli_invalid("it is %" PRId64 " by %" PRId64 " pixels, and a row of %" PRId64
                                  " does not tell a size to resize it to",
                                  dims[1], dims[0], row_size));
  return tfo_reshape(s, tfo_cast(s, image, TFO_FLOAT), tfo_i64s(s, TFO_INTS(row_size)));
}

/* One image without a batch axis, as floats from 0 to WHITE. */
static TfoOutput decode(TfoScope *s, TfoBytes file, const Layout *layout) {
  if (layout->row_size) return decode_row(s, file, layout->row_size);
  TfoOutput image = decode_channels(s, file, layout->channels);
  if (!image.op) return image;
  const int64_t *dims = tfo_output_shape(image).dims;
  image = tfo_image_resize(s, image, layout->height < 0 ? dims[0] : layout->height,
                           layout->width < 0 ? dims[1] : layout->width);
  if (layout->channels_first) return tfo_transpose(s, image, tfo_i32s(s, TFO_INTS(2, 0, 1)));
  return layout->has_channels ? image : tfo_squeeze(s, image, .squeeze_dims = TFO_INTS(2));
}

static bool have_one_shape(TfoOutput a, TfoOutput b) {
  TfoShape shape = tfo_output_shape(a);
  return memcmp(shape.dims, tfo_output_shape(b).dims, shape.rank * sizeof *shape.dims) == 0;
}

static TfoError *decode_all(TfoScope *s, Files files, const Layout *layout, TfoOutput *images) {
  for (size_t i = 0; i < files.paths.count; i++) {
    images[i] = decode(s, files.contents[i], layout);
    TRY(cli_prefix(tfo_scope_take_error(s), "%s", files.paths.data[i]));
    if (!have_one_shape(images[0], images[i]))
      return cli_invalid("%s and %s differ in size; --shape gives one size to resize them to",
                         files.paths.data[0], files.paths.data[i]);
  }
  return NULL;
}

static TfoOutput rescale(TfoScope *s, TfoOutput pixels, Range range, TfoDType dtype) {
  TfoOutput unit = tfo_f32(s, (float)(WHITE / (range.white - range.black)));
  pixels = tfo_add_v2(s, tfo_real_div(s, pixels, unit), tfo_f32(s, (float)range.black));
  return dtype_is_floating(dtype) ? pixels : tfo_round(s, pixels);
}

TfoError *read_images(Files files, const Wanted *wanted, TfoTensor **tensor) {
  size_t count = files.paths.count;
  Layout layout;
  Range range;
  TRY(read_range(wanted, &range));
  if (!find_layout(wanted->spec.shape, &layout))
    return cli_invalid(
        "its shape holds no image, which has a height, a width and 1, 3 or 4 channels");
  if (!layout.has_batch && count > 1)
    return cli_invalid("it holds one image, but %zu are given", count);
  TfoOutput *images = calloc(count, sizeof *images);
  if (!images) return cli_no_memory();
  TfoScope *s = tfo_eager_new(NULL);
  tfo_scope_fail(s, decode_all(s, files, &layout, images));
  TfoOutput pixels = layout.has_batch ? tfo_pack(s, ((TfoOutputs){images, count})) : images[0];
  free(images);
  return finish_value(s, rescale(s, pixels, range, wanted->spec.dtype), wanted->spec.dtype, tensor);
}
