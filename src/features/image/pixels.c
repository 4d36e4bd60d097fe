/* Decoding files, and converting between the dtypes of pixels. */
#include <float.h>
#include <inttypes.h>
#include <math.h>

#include "base/options.h"
#include "features/image/image.h"

static bool is_unsigned(TfoDType dtype) {
  return dtype == TFO_UINT8 || dtype == TFO_UINT16 || dtype == TFO_UINT32 || dtype == TFO_UINT64;
}

/* White is 2 ^ bits - 1 in an integer dtype. */
static int white_bits(TfoDType dtype) {
  return 8 * (int)tfo_dtype_size(dtype) - !is_unsigned(dtype);
}
static double white_of(TfoDType dtype) { return ldexp(1, white_bits(dtype)) - 1; }

static TfoOutput between_integers(TfoScope *s, TfoOutput x, TfoDType dtype, bool saturate) {
  TfoDType given = tfo_output_dtype(x);
  if (saturate && is_unsigned(dtype) && !is_unsigned(given)) x = tfo_maximum(s, x, number(s, x, 0));
  int more_bits = white_bits(dtype) - white_bits(given);
  if (more_bits > 0) return scaled(s, ldexp(1, more_bits), tfo_cast(s, x, dtype));
  return tfo_cast(s, tfo_floor_div(s, x, number(s, x, ldexp(1, -more_bits))), dtype);
}

static TfoOutput to_integers(TfoScope *s, TfoOutput x, TfoDType dtype, bool saturate) {
  /* Of the narrow floats, only half can hold a white and a half, and only that of 8 bits. */
  if (tfo_output_dtype(x) != TFO_HALF || white_bits(dtype) > 8) x = widened(s, x);
  x = scaled(s, white_of(dtype) + 0.5, x);
  if (!saturate) return tfo_cast(s, x, dtype);

  /* A wide dtype's white would round up, out of its range. */
  double end = ldexp(1, white_bits(dtype));
  double below_end =
      end * (1 - (tfo_output_dtype(x) == TFO_DOUBLE ? DBL_EPSILON : FLT_EPSILON) / 2);
  TfoOutput low = number(s, x, is_unsigned(dtype) ? 0 : -end),
            high = number(s, x, fmin(end - 1, below_end));
  return tfo_cast(s, tfo_clip_by_value(s, x, low, high), dtype);
}

static TfoOutput from_integers(TfoScope *s, TfoOutput x, TfoDType dtype) {
  /* A wider white is infinite as a half. */
  TfoDType given = tfo_output_dtype(x);
  TfoDType working = dtype == TFO_HALF && white_bits(given) > 8 ? TFO_FLOAT : dtype;
  return as_dtype(s, scaled(s, 1 / white_of(given), tfo_cast(s, x, working)), dtype);
}

TfoOutput image_converted(TfoScope *s, TfoOutput images, TfoDType dtype, bool saturate) {
  if (!scope_ok(s)) return FAILED_OUTPUT;
  TfoDType given = tfo_output_dtype(images);
  if (given == dtype) return images;
  if (dtype_is_floating(dtype))
    return dtype_is_floating(given) ? tfo_cast(s, images, dtype) : from_integers(s, images, dtype);
  return (dtype_is_floating(given) ? to_integers : between_integers)(s, images, dtype, saturate);
}

OPTIONS_READER(read_convert_options, TfoImageConvertDtypeOptions, TFO_IMAGE_CONVERT_DTYPE_DEFAULTS,
               2, OPTION(saturate));

TfoOutput tfo_image_convert_dtype_with(TfoScope *s, TfoOutput images, TfoDType dtype,
                                       const TfoImageConvertDtypeOptions *options) {
  const char *call = "tfo_image_convert_dtype";
  TfoImageConvertDtypeOptions o;
  if (!scope_check(s, read_convert_options(options, &o)) ||
      !operand_check(s, call, "images", images, real_dtypes) ||
      !operand_check_dtype(s, call, "dtype", dtype, real_dtypes))
    return FAILED_OUTPUT;
  return image_converted(s, images, dtype, o.saturate);
}

OPTIONS_READER(read_decode_options, TfoImageDecodeOptions, TFO_IMAGE_DECODE_DEFAULTS, 4,
               OPTION(expand_animations));

TfoOutput tfo_image_decode_with(TfoScope *s, TfoOutput contents,
                                const TfoImageDecodeOptions *options) {
  const char *call = "tfo_image_decode";
  TfoImageDecodeOptions o;
  if (!scope_check(s, read_decode_options(options, &o)) ||
      !operand_check_spec(s, call, "contents", contents, (TfoSpec){TFO_STRING, TFO_SCALAR}) ||
      !operand_check_dtype(s, call, "dtype", o.dtype, real_dtypes))
    return FAILED_OUTPUT;
  if (o.channels < 0 || o.channels == 2 || o.channels > 4)
    scope_invalid(s, "%s: channels is %" PRId64 ", but must be 0, 1, 3 or 4", call, o.channels);
  TfoDType decoded = o.dtype == TFO_UINT8 || o.dtype == TFO_FLOAT ? o.dtype : TFO_UINT16;
  TfoOutput pixels = tfo_decode_image(s, contents, .channels = o.channels, .dtype = decoded,
                                      .expand_animations = o.expand_animations);
  return image_converted(s, pixels, o.dtype, false);
}
