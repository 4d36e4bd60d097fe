/* Tensors to and from their text. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sweep.h"
#include "tensor/shape.h"

TfoDType dtype_read(const char *text) {
  size_t length = strcspn(text, "[");
  for (TfoDType dtype = TFO_FLOAT; dtype <= TFO_UINT64; dtype++)
    if (strlen(tfo_dtype_name(dtype)) == length && !strncmp(text, tfo_dtype_name(dtype), length))
      return dtype;
  return TFO_NO_DTYPE;
}

Value value_read(const char *text) {
  Value value = {.is_variable = strncmp(text, "var", 3) == 0};
  if (value.is_variable) text += text[3] == ':' ? 4 : 3;
  char *at = *text == '\'' ? NULL : strchr(text, '[');
  bool has_shape = at;
  if (has_shape) {
    value.dtype = dtype_read(text);
    while (*at != ']' && at[1] != ']') value.dims[value.rank++] = strtoll(at + 1, &at, 10);
    text = strchr(at, ']') + 1;
  }
  if (*text == '\'') {
    snprintf(value.string, sizeof value.string, "%s", text);
    return value;
  }
  for (at = (char *)text; *at && value.count < MAX_ITEMS; at += *at == ',')
    value.numbers[value.count++] = strtod(at, &at);
  if (!has_shape && value.count > 1) value.dims[value.rank++] = value.count;
  if (!value.count) value.numbers[value.count++] = 1;
  return value;
}

void value_write(const Value *value, FILE *file) {
  if (value->is_variable) fputs(value->dtype ? "var:" : "var", file);
  fprintf(file, "%s[", value->dtype ? tfo_dtype_name(value->dtype) : "");
  for (int i = 0; i < value->rank; i++) fprintf(file, "%s%" PRId64, i ? "," : "", value->dims[i]);
  fprintf(file, "]%s", value->string);
  if (value->count == 1 && value->numbers[0] == 1) return;
  for (int i = 0; i < value->count; i++) fprintf(file, "%s%g", i ? "," : "", value->numbers[i]);
}

/* The machine is little-endian, so the first bytes of an integer are a narrower one. */
static void store(TfoDType dtype, double number, char *element) {
  float narrow = (float)number;
  uint32_t bits;
  memcpy(&bits, &narrow, sizeof bits);
  uint16_t half = number ? (bits >> 16 & 0x8000) | (((bits & 0x7fffffff) >> 13) - (112 << 10)) : 0;
  int64_t whole = dtype == TFO_BOOL ? number != 0 : (int64_t)number;
  switch (dtype) {
    case TFO_FLOAT:
    case TFO_COMPLEX64: memcpy(element, &narrow, sizeof narrow); break;
    case TFO_DOUBLE:
    case TFO_COMPLEX128: memcpy(element, &number, sizeof number); break;
    case TFO_HALF: memcpy(element, &half, sizeof half); break;
    case TFO_BFLOAT16: memcpy(element, (char *)&narrow + 2, 2); break;
    default: memcpy(element, &whole, tfo_dtype_size(dtype));
  }
}

TfoTensor *value_tensor(const Value *value, TfoDType dtype) {
  TfoTensor *tensor = NULL;
  if (dtype == TFO_VARIANT || dtype == TFO_RESOURCE) return NULL;
  tfo_error_free(tfo_tensor_zeros(dtype, (TfoShape){value->dims, value->rank}, &tensor));
  for (size_t i = 0; i < tfo_tensor_count(tensor); i++) {
    double number = value->count ? value->numbers[i % value->count] : 1;
    if (dtype != TFO_STRING) {
      store(dtype, number, (char *)tfo_tensor_mutable_data(tensor) + i * tfo_dtype_size(dtype));
      continue;
    }
    char digits[32];
    TfoBytes text = {digits, snprintf(digits, sizeof digits, "%g", number)};
    if (*value->string) text = (TfoBytes){value->string + 1, strlen(value->string) - 2};
    tfo_error_free(tfo_tensor_set_string(tensor, i, text));
  }
  return tensor;
}
