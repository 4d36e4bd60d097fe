#include "features/token.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "tensor/tensor.h"

TfoOutput tokens_of(TfoScope *s, const char *call, const char *name, TfoOutput given) {
  if (!operand_check(s, call, name, given, token_dtypes)) return FAILED_OUTPUT;
  return as_dtype(s, given, token_dtype(tfo_output_dtype(given)));
}

static bool is_string(TfoDType dtype) { return dtype == TFO_STRING; }

TfoOutput tokens_as(TfoScope *s, const char *call, const char *name, TfoOutput given,
                    TfoDType dtype) {
  DTypeSet allowed = dtype == TFO_STRING ? (DTypeSet){is_string, "strings"} : integer_dtypes;
  return operand_check(s, call, name, given, allowed) ? as_dtype(s, given, dtype) : FAILED_OUTPUT;
}

bool token_parse(TfoScope *s, const char *call, const char *name, const char *text, TfoDType dtype,
                 Token *token) {
  if (dtype == TFO_STRING) {
    *token = (Token){.text = {text, strlen(text)}};
    return true;
  }
  char *end;
  errno = 0;
  *token = (Token){.number = strtoll(text, &end, 10)};
  if (*text && !*end && !errno) return true;
  return scope_invalid(s, "%s: %s is '%s', but the values are numbers, so it must be an integer",
                       call, name, text);
}

Token token_at(const TfoTensor *tokens, size_t index) {
  if (tfo_tensor_dtype(tokens) != TFO_STRING) return (Token){.number = tensor_int(tokens, index)};
  return (Token){.text = tfo_tensor_string(tokens, index)};
}

int token_compare(Token a, Token b) {
  size_t shared = a.text.size < b.text.size ? a.text.size : b.text.size;
  int order = shared ? memcmp(a.text.data, b.text.data, shared) : 0;
  if (!order) order = (a.text.size > b.text.size) - (a.text.size < b.text.size);
  return order ? order : (a.number > b.number) - (a.number < b.number);
}

TfoOutput token_constant(TfoScope *s, TfoDType dtype, Token token) {
  return dtype == TFO_STRING ? tfo_str(s, token.text.data) : tfo_i64(s, token.number);
}

TfoError *token_vector(TfoDType dtype, const Token *tokens, size_t count, size_t stride,
                       TfoTensor **vector) {
  TRY(tensor_allocate(dtype, TFO_SHAPE((int64_t)count), vector));
  TfoError *error = NULL;
  for (size_t i = 0; i < count && !error; i++) {
    if (dtype == TFO_STRING)
      error = tfo_tensor_set_string(*vector, i, tokens[i * stride].text);
    else
      ((int64_t *)tensor_contents(*vector))[i] = tokens[i * stride].number;
  }
  if (!error) return NULL;
  tfo_tensor_free(*vector);
  *vector = NULL;
  return error;
}

TokenText token_text(Token token) {
  TokenText shown;
  int length = token.text.size < 80 ? (int)token.text.size : 80;
  if (token.text.data)
    snprintf(shown.text, sizeof shown.text, "'%.*s'", length, (const char *)token.text.data);
  else
    snprintf(shown.text, sizeof shown.text, "%" PRId64, token.number);
  return shown;
}
