/* JSON has no words for what is not finite, so those are the strings "NaN", "Infinity" and
 * "-Infinity". A complex number is {"real": ..., "imag": ...}. */
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "values.h"

/* A string holds a number that JSON cannot: one that is not finite, or an integer past int64. */
static bool read_real(const json_t *json, long double *value) {
  const char *text = json_string_value(json);
  char *end = NULL;
  *value = text                    ? strtold(text, &end)
           : json_is_integer(json) ? (long double)json_integer_value(json)
           : json_is_real(json)    ? json_real_value(json)
                                   : json_is_true(json);
  if (!text) return json_is_number(json) || json_is_boolean(json);
  bool is_word = !strcmp(text, "NaN") || !strcmp(text + (*text == '-'), "Infinity");
  return is_word || (!text[strspn(text, "0123456789")] && *value > INT64_MAX && isfinite(*value));
}

static TfoError *read_element(const json_t *json, TfoTensor *tensor, size_t index) {
  TfoDType dtype = tfo_tensor_dtype(tensor);
  if (dtype == TFO_STRING) {
    if (!json_is_string(json)) return cli_invalid("element %zu is not a string", index);
    TfoBytes text = {json_string_value(json), json_string_length(json)};
    return tfo_tensor_set_string(tensor, index, text);
  }
  Number number = {0};
  bool sound = json_is_object(json)
                   ? read_real(json_object_get(json, "real"), &number.real) &&
                         read_real(json_object_get(json, "imag"), &number.imaginary)
                   : read_real(json, &number.real);
  if (!sound)
    return cli_invalid("element %zu is not a number, and the input is %s", index,
                       tfo_dtype_name(dtype));
  void *elements = tfo_tensor_mutable_data(tensor);
  return elements ? number_put(dtype, elements, index, number) : cli_no_memory();
}

static bool has_shape(const json_t *json, const int64_t *dims, int rank) {
  if (!rank) return !json_is_array(json);
  if (!json_is_array(json) || json_array_size(json) != (size_t)dims[0]) return false;
  for (size_t i = 0; i < json_array_size(json); i++)
    if (!has_shape(json_array_get(json, i), dims + 1, rank - 1)) return false;
  return true;
}

static TfoError *read_elements(const json_t *json, TfoTensor *tensor, size_t *index) {
  if (!json_is_array(json)) return read_element(json, tensor, (*index)++);
  for (size_t i = 0; i < json_array_size(json); i++)
    TRY(read_elements(json_array_get(json, i), tensor, index));
  return NULL;
}

TfoError *tensor_from_json(const json_t *json, TfoSpec wanted, TfoTensor **tensor) {
  *tensor = NULL;
  if (wanted.dtype != TFO_STRING && !dtype_has_numbers(wanted.dtype))
    return cli_invalid("%s values cannot be given as JSON", tfo_dtype_name(wanted.dtype));
  int64_t dims[TFO_MAX_RANK];
  int rank = 0;
  for (const json_t *inner = json; json_is_array(inner); inner = json_array_get(inner, 0)) {
    if (rank == TFO_MAX_RANK) return cli_invalid("the arrays are nested too deeply");
    dims[rank++] = (int64_t)json_array_size(inner);
  }
  if (!has_shape(json, dims, rank)) return cli_invalid("the arrays of one depth differ in length");
  if (rank && !dims[rank - 1])
    for (; rank < wanted.shape.rank; rank++)
      dims[rank] = wanted.shape.dims[rank] < 0 ? 0 : wanted.shape.dims[rank];
  TRY(tfo_tensor_zeros(wanted.dtype, (TfoShape){dims, rank}, tensor));
  size_t index = 0;
  TfoError *error = read_elements(json, *tensor, &index);
  if (error) {
    tfo_tensor_free(*tensor);
    *tensor = NULL;
  }
  return error;
}

/* A float is written with the fewest digits that read back as it, not with those of a double. */
static json_t *write_real(long double value, bool is_double) {
  if (!isfinite(value))
    return json_string(isnan(value) ? "NaN" : value < 0 ? "-Infinity" : "Infinity");
  for (int digits = FLT_DIG; !is_double && digits <= FLT_DECIMAL_DIG; digits++) {
    char text[32];
    snprintf(text, sizeof text, "%.*Lg", digits, value);
    if ((float)strtod(text, NULL) == value) return json_real(strtod(text, NULL));
  }
  return json_real((double)value);
}

static json_t *write_element(const TfoTensor *tensor, size_t index) {
  TfoDType dtype = tfo_tensor_dtype(tensor);
  if (dtype == TFO_STRING) return json_bytes(tfo_tensor_string(tensor, index));
  Number number = number_get(tensor, index);
  bool is_double = dtype == TFO_DOUBLE || dtype == TFO_COMPLEX128;
  if (dtype == TFO_COMPLEX64 || dtype == TFO_COMPLEX128)
    return json_pack("{s:o,s:o}", "real", write_real(number.real, is_double), "imag",
                     write_real(number.imaginary, is_double));
  if (is_double || dtype == TFO_FLOAT || dtype == TFO_HALF || dtype == TFO_BFLOAT16)
    return write_real(number.real, is_double);
  if (dtype == TFO_BOOL) return json_boolean(number.real != 0);
  return number.real > INT64_MAX ? json_sprintf("%.0Lf", number.real)
                                 : json_integer((json_int_t)number.real);
}

static json_t *write_elements(const TfoTensor *tensor, int axis, size_t *index) {
  TfoShape shape = tfo_tensor_shape(tensor);
  if (axis == shape.rank) return write_element(tensor, (*index)++);
  json_t *array = json_array();
  for (int64_t i = 0; array && i < shape.dims[axis]; i++)
    array = json_push(array, write_elements(tensor, axis + 1, index));
  return array;
}

json_t *json_tensor(const TfoTensor *tensor) {
  TfoDType dtype = tfo_tensor_dtype(tensor);
  size_t index = 0;
  bool has_values = dtype == TFO_STRING || dtype_has_numbers(dtype);
  return json_put(json_spec((TfoSpec){dtype, tfo_tensor_shape(tensor)}), "values",
                  has_values ? write_elements(tensor, 0, &index) : json_null());
}
