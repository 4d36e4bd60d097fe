#include "json_read.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/op.h>

#include "base64.h"
#include "refusal.h"

/* jansson knows no such words, so it gets each as a string that starts with U+FFFF. Unicode keeps
 * that code for a program's own use. */
#define WORD_MARK "\xEF\xBF\xBF"
#define BYTE_ORDER_MARK "\xEF\xBB\xBF"

typedef struct Word {
  const char *text;
  double value;
} Word;

static const Word words[] = {{"NaN", NAN}, {"Infinity", INFINITY}, {"-Infinity", -INFINITY}, {0}};

static bool starts_with(const char *text, size_t size, const char *start) {
  return size >= strlen(start) && memcmp(text, start, strlen(start)) == 0;
}

static const Word *word_at(const char *text, size_t size) {
  for (const Word *word = words; word->text; word++)
    if (*text == *word->text && starts_with(text, size, word->text)) return word;
  return NULL;
}

static void mark_words(const char *text, size_t size, FILE *out) {
  size_t copied = 0;
  bool is_quoted = false;
  for (size_t at = 0; at < size; at++) {
    if (text[at] == '"') is_quoted = !is_quoted;
    if (is_quoted && text[at] == '\\') at++;
    const Word *word = is_quoted ? NULL : word_at(text + at, size - at);
    if (!word) continue;
    fwrite(text + copied, 1, at - copied, out);
    fprintf(out, "\"" WORD_MARK "%s\"", word->text);
    copied = at + strlen(word->text);
    at = copied - 1;
  }
  fwrite(text + copied, 1, size - copied, out);
}

static const Word *marked_word(const json_t *value) {
  size_t size = json_string_length(value), mark = strlen(WORD_MARK);
  if (!starts_with(json_string_value(value), size, WORD_MARK)) return NULL;
  const Word *word = word_at(json_string_value(value) + mark, size - mark);
  return word && size == mark + strlen(word->text) ? word : NULL;
}

TfoError *parse_body(TfoBytes body, json_t **value) {
  if (!body.size) return bad_request("the body is empty");
  size_t skipped = starts_with(body.data, body.size, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
  char *text = NULL;
  size_t size = 0;
  FILE *marked = open_memstream(&text, &size);
  if (!marked) return out_of_memory();
  mark_words((const char *)body.data + skipped, body.size - skipped, marked);
  fclose(marked);
  json_error_t fault;
  *value = json_loadb(text, size, JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES, &fault);
  free(text);
  return *value ? NULL : bad_request("the body is not JSON: line %d: %s", fault.line, fault.text);
}

bool is_base64(const json_t *value) {
  return json_object_size(value) == 1 && json_is_string(json_object_get(value, "b64"));
}

/* A tensor while it is filled. */
typedef struct Filling {
  TfoTensor *tensor;
  const char *key;
  size_t next;
} Filling;

static bool store_real(const json_t *value, TfoDType dtype, void *elements, size_t index) {
  const Word *word = marked_word(value);
  if (!word && !json_is_number(value)) return false;
  double number = word ? word->value : json_number_value(value);
  if (dtype == TFO_DOUBLE) {
    ((double *)elements)[index] = number;
    return true;
  }
  ((float *)elements)[index] = (float)number;
  return word || isfinite((float)number);
}

/* An integer fits if it reads back the same. */
static bool store_integer(const json_t *value, TfoDType dtype, void *elements, size_t index) {
  if (!json_is_integer(value)) return false;
  int64_t number = json_integer_value(value);
#define STORE(Type) ((int64_t)(((Type *)elements)[index] = (Type)number) == number)
  switch (dtype) {
    case TFO_INT8: return STORE(int8_t);
    case TFO_INT16: return STORE(int16_t);
    case TFO_INT32: return STORE(int32_t);
    case TFO_INT64: return STORE(int64_t);
    case TFO_UINT8: return STORE(uint8_t);
    case TFO_UINT16: return STORE(uint16_t);
    case TFO_UINT32: return STORE(uint32_t);
    case TFO_UINT64: return STORE(uint64_t) && number >= 0;
    default: return false;
  }
#undef STORE
}

static bool store_plain(const json_t *value, TfoDType dtype, void *elements, size_t index) {
  if (dtype == TFO_FLOAT || dtype == TFO_DOUBLE) return store_real(value, dtype, elements, index);
  if (dtype != TFO_BOOL) return store_integer(value, dtype, elements, index);
  ((bool *)elements)[index] = json_is_true(value);
  return json_is_boolean(value);
}

static TfoBytes bytes_of(const json_t *string) {
  return (TfoBytes){json_string_value(string), json_string_length(string)};
}

static TfoError *store(Filling *filling, const json_t *value) {
  TfoTensor *tensor = filling->tensor;
  TfoDType dtype = tfo_tensor_dtype(tensor);
  size_t index = filling->next++;
  if (dtype == TFO_STRING && is_base64(value))
    return base64_read(bytes_of(json_object_get(value, "b64")), tensor, index);
  if (dtype == TFO_STRING && json_is_string(value) && !marked_word(value))
    return tfo_tensor_set_string(tensor, index, bytes_of(value));
  if (store_plain(value, dtype, tfo_tensor_mutable_data(tensor), index)) return NULL;
  return bad_request("element %zu of input '%s' cannot be read as %s", index, filling->key,
                     tfo_dtype_name(dtype));
}

static TfoError *fill(Filling *filling, const json_t *value) {
  if (!json_is_array(value)) return store(filling, value);
  for (size_t i = 0; i < json_array_size(value); i++) TRY(fill(filling, json_array_get(value, i)));
  return NULL;
}

static bool has_shape(const json_t *value, const int64_t *dims, int rank) {
  if (!rank) return !json_is_array(value);
  if (!json_is_array(value) || (int64_t)json_array_size(value) != *dims) return false;
  for (int64_t i = 0; i < *dims; i++)
    if (!has_shape(json_array_get(value, i), dims + 1, rank - 1)) return false;
  return true;
}

/* The shape is checked first, so that a small body cannot claim a large tensor. */
TfoError *read_tensor(const json_t *value, const TfoPort *input, TfoTensor **tensor,
                      bool *is_flat) {
  const char *key = input->key;
  int64_t dims[TFO_MAX_RANK];
  int rank = 0;
  for (const json_t *list = value; json_is_array(list); list = json_array_get(list, 0)) {
    if (rank == TFO_MAX_RANK) return bad_request("input '%s' is nested too deeply", key);
    dims[rank++] = (int64_t)json_array_size(list);
  }
  if (!has_shape(value, dims, rank))
    return bad_request("the lists of input '%s' differ in length or depth", key);
  TfoShape wanted = tfo_output_shape(input->output);
  if (wanted.rank == rank + 1 && wanted.dims[rank] == 1) {
    dims[rank++] = 1;
    *is_flat = true;
  }
  TRY(tfo_tensor_zeros(tfo_output_dtype(input->output), (TfoShape){dims, rank}, tensor));
  return fill(&(Filling){*tensor, key, 0}, value);
}
