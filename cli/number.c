#include <float.h>
#include <math.h>
#include <string.h>

#include "values.h"

_Static_assert(LDBL_MANT_DIG >= 64, "a long double must hold any 64-bit integer");

/* The two floating formats of 16 bits, for which C has no type. */
typedef struct Format {
  int fraction_bits;
  int bias;
} Format;

static Format format_of(TfoDType dtype) {
  return dtype == TFO_HALF ? (Format){10, 15} : (Format){7, 127};
}

enum { SIGN_BIT = 0x8000 };

static long double widen(Format format, unsigned bits) {
  unsigned one = 1U << format.fraction_bits, fraction = bits % one;
  int exponent = (int)((bits & ~SIGN_BIT) / one), shift = format.bias + format.fraction_bits;
  long double size = exponent > 2 * format.bias ? (fraction ? NAN : INFINITY)
                     : exponent                 ? ldexpl(one + fraction, exponent - shift)
                                                : ldexpl(fraction, 1 - shift);
  return bits & SIGN_BIT ? -size : size;
}

/* Rounds to the nearest, and to infinity past the largest. */
static uint16_t narrow(Format format, long double value) {
  long one = 1L << format.fraction_bits, infinity = (2L * format.bias + 1) * one;
  long bits = infinity + (isnan(value) ? one / 2 : 0);
  if (isfinite(value)) {
    int least = 1 - format.bias, exponent = value == 0 ? least : ilogbl(value);
    if (exponent < least) exponent = least;
    bits = (exponent - least) * one + lrintl(ldexpl(fabsl(value), format.fraction_bits - exponent));
    if (bits > infinity) bits = infinity;
  }
  return bits | (signbit(value) ? SIGN_BIT : 0);
}

/* clang-format off */
#define INTEGERS(X) \
  X(TFO_BOOL, bool, 0, 1) \
  X(TFO_INT8, int8_t, INT8_MIN, INT8_MAX)     X(TFO_UINT8, uint8_t, 0, UINT8_MAX) \
  X(TFO_INT16, int16_t, INT16_MIN, INT16_MAX) X(TFO_UINT16, uint16_t, 0, UINT16_MAX) \
  X(TFO_INT32, int32_t, INT32_MIN, INT32_MAX) X(TFO_UINT32, uint32_t, 0, UINT32_MAX) \
  X(TFO_INT64, int64_t, INT64_MIN, INT64_MAX) X(TFO_UINT64, uint64_t, 0, UINT64_MAX)
/* clang-format on */

static bool is_complex(TfoDType dtype) { return dtype == TFO_COMPLEX64 || dtype == TFO_COMPLEX128; }

static TfoDType real_part(TfoDType dtype) {
  return dtype == TFO_COMPLEX64 ? TFO_FLOAT : dtype == TFO_COMPLEX128 ? TFO_DOUBLE : dtype;
}

bool dtype_is_floating(TfoDType dtype) {
  return real_part(dtype) == TFO_FLOAT || real_part(dtype) == TFO_DOUBLE || dtype == TFO_HALF ||
         dtype == TFO_BFLOAT16;
}

bool dtype_has_numbers(TfoDType dtype) {
#define IS(name, Type, least, most) dtype == (name) ||
  return INTEGERS(IS) dtype_is_floating(dtype);
}

static long double real_get(TfoDType dtype, const void *elements, size_t index) {
#define GET(name, Type, least, most) \
  case name: return ((const Type *)elements)[index];
  switch (dtype) {
    INTEGERS(GET)
    case TFO_FLOAT: return ((const float *)elements)[index];
    case TFO_DOUBLE: return ((const double *)elements)[index];
    default: return widen(format_of(dtype), ((const uint16_t *)elements)[index]);
  }
}

static bool real_put(TfoDType dtype, void *elements, size_t index, long double value) {
#define PUT(name, Type, least, most)                          \
  case name:                                                  \
    if (!(value >= (least) && value <= (most))) return false; \
    return (((Type *)elements)[index] = (Type)value) == value;
  switch (dtype) {
    INTEGERS(PUT)
    case TFO_FLOAT: ((float *)elements)[index] = (float)value; break;
    case TFO_DOUBLE: ((double *)elements)[index] = (double)value; break;
    default: ((uint16_t *)elements)[index] = narrow(format_of(dtype), value);
  }
  return !isfinite(value) || isfinite(real_get(dtype, elements, index));
}

Number number_get(const TfoTensor *tensor, size_t index) {
  TfoDType dtype = tfo_tensor_dtype(tensor);
  const void *elements = tfo_tensor_data(tensor);
  if (!is_complex(dtype)) return (Number){real_get(dtype, elements, index), 0};
  return (Number){real_get(real_part(dtype), elements, 2 * index),
                  real_get(real_part(dtype), elements, 2 * index + 1)};
}

TfoError *number_put(TfoDType dtype, void *elements, size_t index, Number number) {
  bool fits = is_complex(dtype)
                  ? real_put(real_part(dtype), elements, 2 * index, number.real) &&
                        real_put(real_part(dtype), elements, 2 * index + 1, number.imaginary)
                  : number.imaginary == 0 && real_put(dtype, elements, index, number.real);
  if (fits) return NULL;
  bool whole = fabsl(number.real) <= UINT64_MAX && number.real == truncl(number.real);
  char imaginary[48] = "";
  if (number.imaginary != 0) snprintf(imaginary, sizeof imaginary, "%+Lgj", number.imaginary);
  return cli_error(TFO_OUT_OF_RANGE, "element %zu is %.*Lg%s, which %s cannot hold", index,
                   whole ? 20 : DBL_DIG, number.real, imaginary, tfo_dtype_name(dtype));
}

TfoError *tensor_convert(const TfoTensor *source, TfoDType dtype, TfoTensor **tensor) {
  TfoDType given = tfo_tensor_dtype(source);
  size_t count = tfo_tensor_count(source);
  *tensor = NULL;
  if (given == dtype) return tfo_tensor_copy(source, tensor);
  if (count && !(dtype_has_numbers(given) && dtype_has_numbers(dtype)))
    return cli_error(TFO_INVALID_ARGUMENT, "its dtype is %s, which cannot be converted to %s",
                     tfo_dtype_name(given), tfo_dtype_name(dtype));
  TRY(tfo_tensor_zeros(dtype, tfo_tensor_shape(source), tensor));
  void *elements = tfo_tensor_mutable_data(*tensor);
  TfoError *error = count && !elements ? cli_no_memory() : NULL;
  for (size_t i = 0; !error && i < count; i++)
    error = number_put(dtype, elements, i, number_get(source, i));
  if (error) {
    tfo_tensor_free(*tensor);
    *tensor = NULL;
  }
  return error;
}

static bool bytes_equal(TfoBytes a, TfoBytes b) {
  return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static TfoBytes dims_of(const TfoTensor *tensor) {
  TfoShape shape = tfo_tensor_shape(tensor);
  return (TfoBytes){shape.dims, shape.rank * sizeof *shape.dims};
}

bool tensors_equal(const TfoTensor *a, const TfoTensor *b) {
  TfoDType dtype = tfo_tensor_dtype(a);
  if (dtype != tfo_tensor_dtype(b) || !bytes_equal(dims_of(a), dims_of(b))) return false;
  for (size_t i = 0; dtype == TFO_STRING && i < tfo_tensor_count(a); i++)
    if (!bytes_equal(tfo_tensor_string(a, i), tfo_tensor_string(b, i))) return false;
  size_t size = tfo_tensor_count(a) * tfo_dtype_size(dtype);
  return bytes_equal((TfoBytes){tfo_tensor_data(a), size}, (TfoBytes){tfo_tensor_data(b), size});
}
