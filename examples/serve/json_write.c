#include "json_write.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/value.h>

#include "base64.h"
#include "refusal.h"

json_t *text_value(const char *text) {
  json_t *value = json_string(text);
  char *plain = value ? NULL : strdup(text);
  for (char *letter = plain; letter && *letter; letter++)
    if (*letter & 0x80) *letter = '?';
  if (plain) value = json_string(plain);
  free(plain);
  return value;
}

void write_value(json_t *value, FILE *out) {
  json_dumpf(value, out, JSON_ENCODE_ANY);
  json_decref(value);
}

/* With few digits that read back the same, and never as an integer. */
static void write_real(double number, bool is_double, FILE *out) {
  if (!isfinite(number)) {
    if (number < 0) fputc('-', out);
    fputs(isnan(number) ? "NaN" : "Infinity", out);
    return;
  }
  char text[32];
  for (int digits = is_double ? DBL_DIG : FLT_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
    snprintf(text, sizeof text, "%.*g", digits, number);
    if ((is_double ? strtod(text, NULL) : strtof(text, NULL)) == number) break;
  }
  fprintf(out, strpbrk(text, ".e") ? "%s" : "%s.0", text);
}

static TfoError *write_string(TfoBytes bytes, const char *key, FILE *out) {
  const char *suffix = strrchr(key, '_');
  bool is_binary = suffix && strcmp(suffix, "_bytes") == 0;
  json_t *text = is_binary ? NULL : json_stringn(bytes.data, bytes.size);
  if (text) {
    write_value(text, out);
    return NULL;
  }
  fputs("{\"b64\": \"", out);
  TRY(base64_write(bytes, out));
  fputs("\"}", out);
  return NULL;
}

static TfoError *write_element(const TfoTensor *tensor, size_t index, const char *key, FILE *out) {
  TfoDType dtype = tfo_tensor_dtype(tensor);
  const void *elements = tfo_tensor_data(tensor);
  double number = tfo_tensor_number(tensor, index);
  switch (dtype) {
    case TFO_STRING: return write_string(tfo_tensor_string(tensor, index), key, out);
    case TFO_BOOL: fputs(number ? "true" : "false", out); break;
    case TFO_INT64: fprintf(out, "%" PRId64, ((const int64_t *)elements)[index]); break;
    case TFO_UINT64: fprintf(out, "%" PRIu64, ((const uint64_t *)elements)[index]); break;
    case TFO_HALF:
    case TFO_BFLOAT16:
    case TFO_FLOAT:
    case TFO_DOUBLE: write_real(number, dtype == TFO_DOUBLE, out); break;
    default:
      if (isnan(number))
        return refusal(TFO_UNIMPLEMENTED, "output '%s' is %s, which JSON cannot hold", key,
                       tfo_dtype_name(dtype));
      fprintf(out, "%.17g", number);
  }
  return NULL;
}

/* `position` counts through the axes before `axis`. */
static TfoError *write_from(const Result *result, int axis, size_t position, FILE *out) {
  if (axis == result->shape.rank) return write_element(result->tensor, position, result->key, out);
  size_t size = (size_t)result->shape.dims[axis];
  fputc('[', out);
  for (size_t i = 0; i < size; i++) {
    if (i) fputs(", ", out);
    TRY(write_from(result, axis + 1, position * size + i, out));
  }
  fputc(']', out);
  return NULL;
}

TfoError *write_whole(const Result *result, FILE *out) { return write_from(result, 0, 0, out); }

TfoError *write_row(const Result *result, size_t row, FILE *out) {
  return write_from(result, 1, row, out);
}
