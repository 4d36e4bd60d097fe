/* Tensors as text, and their elements as plain numbers. */
#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/value.h>

#include "base/plain_locale.h"
#include "tensor/private.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

enum { SHOWN_IN_FULL = 1000, SHOWN_AT_EACH_END = 3 };

void text_write_quoted(TfoBytes text, FILE *file) {
  static const char special[] = "\"\\\n\r\t", escape[] = "\"\\nrt";
  fputc('"', file);
  for (size_t i = 0; i < text.size; i++) {
    unsigned char byte = ((const unsigned char *)text.data)[i];
    const char *found = byte ? strchr(special, byte) : NULL;
    if (found)
      fprintf(file, "\\%c", escape[found - special]);
    else
      fprintf(file, byte >= ' ' && byte <= '~' ? "%c" : "\\%03o", byte);
  }
  fputc('"', file);
}

void text_write_real(double value, bool single, FILE *file) {
  char text[32] = "nan";
  locale_t locale = plain_locale_enter();
  for (int digits = single ? FLT_DIG : DBL_DIG; digits <= DBL_DECIMAL_DIG && !isnan(value);
       digits++) {
    snprintf(text, sizeof text, "%.*g", digits, value);
    if ((single ? strtof(text, NULL) : strtod(text, NULL)) == value) break;
  }
  uselocale(locale);
  fputs(text, file);
}

static void write_complex(double real, double imaginary, bool single, FILE *file) {
  text_write_real(real, single, file);
  if (!signbit(imaginary) || isnan(imaginary)) fputc('+', file);
  text_write_real(imaginary, single, file);
  fputc('i', file);
}

/* A binary float narrower than C's. A `finite` format has no infinity, and one NaN of each sign. */
static double narrow_value(unsigned bits, int exponent_bits, int fraction_bits, bool finite) {
  unsigned top_exponent = (1U << exponent_bits) - 1, top_fraction = (1U << fraction_bits) - 1;
  unsigned exponent = bits >> fraction_bits & top_exponent, fraction = bits & top_fraction;
  int scale = (int)(exponent ? exponent : 1) - (int)(top_exponent / 2) - fraction_bits;
  double value = ldexp(fraction + (exponent ? top_fraction + 1 : 0), scale);
  if (exponent == top_exponent && (!finite || fraction == top_fraction))
    value = fraction ? NAN : INFINITY;
  return bits >> (exponent_bits + fraction_bits) ? -value : value;
}

double tfo_tensor_number(const TfoTensor *tensor, size_t i) {
  if (!tensor || i >= tensor->count) return NAN;
  const uint16_t *halves = tensor->data;
  const uint8_t *bytes = tensor->data;
  switch (tensor->dtype) {
    case TFO_FLOAT: return ((const float *)tensor->data)[i];
    case TFO_DOUBLE: return ((const double *)tensor->data)[i];
    case TFO_HALF: return narrow_value(halves[i], 5, 10, false);
    case TFO_BFLOAT16: return narrow_value(halves[i], 8, 7, false);
    case TFO_FLOAT8_E5M2: return narrow_value(bytes[i], 5, 2, false);
    case TFO_FLOAT8_E4M3FN: return narrow_value(bytes[i], 4, 3, true);
    case TFO_COMPLEX64:
    case TFO_COMPLEX128:
    case TFO_STRING:
    case TFO_RESOURCE:
    case TFO_VARIANT: return NAN;
    case TFO_UINT64: return (double)(uint64_t)tensor_int(tensor, i);
    default: return (double)tensor_int(tensor, i);
  }
}

static void write_element(const TfoTensor *tensor, size_t i, FILE *file) {
  const float *floats = tensor->data;
  const double *doubles = tensor->data;
  const uint8_t *bytes = tensor->data;
  switch (tensor->dtype) {
    case TFO_FLOAT: text_write_real(floats[i], true, file); break;
    case TFO_DOUBLE: text_write_real(doubles[i], false, file); break;
    case TFO_COMPLEX64: write_complex(floats[2 * i], floats[2 * i + 1], true, file); break;
    case TFO_COMPLEX128: write_complex(doubles[2 * i], doubles[2 * i + 1], false, file); break;
    case TFO_HALF:
    case TFO_BFLOAT16:
    case TFO_FLOAT8_E5M2:
    case TFO_FLOAT8_E4M3FN: text_write_real(tfo_tensor_number(tensor, i), true, file); break;
    case TFO_BOOL: fputs(bytes[i] ? "true" : "false", file); break;
    case TFO_STRING: text_write_quoted(tfo_tensor_string(tensor, i), file); break;
    case TFO_RESOURCE:
    case TFO_VARIANT: fprintf(file, "<%s>", tfo_dtype_name(tensor->dtype)); break;
    case TFO_UINT64: fprintf(file, "%" PRIu64, (uint64_t)tensor_int(tensor, i)); break;
    default: fprintf(file, "%" PRId64, tensor_int(tensor, i));
  }
}

/* The `count` elements from `start`, which span the dimensions from `axis` on. */
static void write_block(const TfoTensor *tensor, int axis, size_t start, size_t count, FILE *file) {
  if (axis == tensor->rank) {
    write_element(tensor, start, file);
    return;
  }
  size_t length = (size_t)tensor->dims[axis], step = count / length;
  bool elided = tensor->count > SHOWN_IN_FULL && length > 2 * SHOWN_AT_EACH_END;
  fputc('[', file);
  for (size_t i = 0; i < length; i++) {
    if (i) fputs(", ", file);
    if (elided && i == SHOWN_AT_EACH_END) {
      fputs("..., ", file);
      i = length - SHOWN_AT_EACH_END;
    }
    write_block(tensor, axis + 1, start + i * step, step, file);
  }
  fputc(']', file);
}

void tensor_write(const TfoTensor *tensor, FILE *file) {
  if (!tensor) {
    fputs("NULL", file);
    return;
  }
  fprintf(file, "%s%s ", tfo_dtype_name(tensor->dtype), shape_text(tfo_tensor_shape(tensor)).text);
  if (tensor->count)
    write_block(tensor, 0, 0, tensor->count, file);
  else
    fputs("[]", file);
}

void tfo_tensor_print(const TfoTensor *tensor, FILE *file) {
  if (!file) return;
  tensor_write(tensor, file);
  fputc('\n', file);
}
