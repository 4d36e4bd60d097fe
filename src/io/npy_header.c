/* The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), } */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "io/npy.h"

static const char magic[] = "\x93NUMPY";
enum { MAGIC_SIZE = sizeof magic - 1, VERSION_SIZE = 2, ALIGNMENT = 64, WORD_LIMIT = 32 };

static const struct {
  char kind;
  TfoDType dtype;
} numbers[] = {
    {'b', TFO_BOOL},      {'i', TFO_INT8},       {'i', TFO_INT16},  {'i', TFO_INT32},
    {'i', TFO_INT64},     {'u', TFO_UINT8},      {'u', TFO_UINT16}, {'u', TFO_UINT32},
    {'u', TFO_UINT64},    {'f', TFO_HALF},       {'f', TFO_FLOAT},  {'f', TFO_DOUBLE},
    {'c', TFO_COMPLEX64}, {'c', TFO_COMPLEX128},
};

typedef struct Cursor {
  const char *at;
  const char *end;
} Cursor;

static void skip_space(Cursor *text) {
  while (text->at < text->end && *text->at && strchr(" \t\r\n", *text->at)) text->at++;
}

static bool take(Cursor *text, const char *token) {
  skip_space(text);
  size_t size = strlen(token);
  if ((size_t)(text->end - text->at) < size || memcmp(text->at, token, size) != 0) return false;
  text->at += size;
  return true;
}

static bool take_word(Cursor *text, char word[WORD_LIMIT]) {
  if (!take(text, "'") && !take(text, "\"")) return false;
  char quote = text->at[-1];
  for (size_t size = 0; size < WORD_LIMIT && text->at < text->end; size++) {
    char c = *text->at++;
    word[size] = c == quote ? '\0' : c;
    if (c == quote) return true;
    if (c < ' ' || c > '~') return false;
  }
  return false;
}

static bool take_number(Cursor *text, int64_t *number) {
  skip_space(text);
  const char *start = text->at;
  for (*number = 0; text->at < text->end && *text->at >= '0' && *text->at <= '9'; text->at++)
    if (__builtin_mul_overflow(*number, 10, number) ||
        __builtin_add_overflow(*number, *text->at - '0', number))
      return false;
  return text->at > start;
}

static TfoError *damaged(const char *what) {
  return error_new(TFO_DATA_LOSS, "the .npy header is damaged: %s", what);
}

static TfoError *read_shape(Cursor *text, NpyHeader *header) {
  if (!take(text, "(")) return damaged("the shape is not a tuple");
  for (bool more = true; !take(text, ")"); more = take(text, ",")) {
    if (header->rank == NPY_MAX_RANK) return damaged("the shape has more than 64 dimensions");
    if (!more || !take_number(text, &header->dims[header->rank++]))
      return damaged("the shape is not a tuple of sizes");
    take(text, "L"); /* as Python 2 wrote them */
  }
  return NULL;
}

static TfoError *read_order(Cursor *text, NpyHeader *header) {
  header->fortran_order = take(text, "True");
  return header->fortran_order || take(text, "False") ? NULL : damaged("the order is not a bool");
}

static TfoError *read_dtype(Cursor *text, NpyHeader *header) {
  if (take(text, "["))
    return error_new(TFO_UNIMPLEMENTED, "the array holds records; save each field on its own");
  char word[WORD_LIMIT];
  if (!take_word(text, word) || !word[0] || !strchr("<>|=", word[0]) || !word[1])
    return damaged("the dtype is not one of NumPy's");
  char kind = word[1];
  if (kind == 'O')
    return error_new(TFO_UNIMPLEMENTED,
                     "the array holds pickled Python objects; save it with a plain dtype, as with "
                     "array.astype(str)");
  Cursor digits = {word + 2, word + strlen(word)};
  int64_t size = 0;
  bool sized = take_number(&digits, &size) && digits.at == digits.end && size <= INT32_MAX;
  header->big_endian = word[0] == '>';
  header->unicode = kind == 'U';
  header->item_size = sized ? size * (header->unicode ? NPY_CHARACTER : 1) : 0;
  if (sized && (kind == 'S' || kind == 'U')) header->dtype = TFO_STRING;
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    if (numbers[i].kind == kind && tfo_dtype_size(numbers[i].dtype) == header->item_size)
      header->dtype = numbers[i].dtype;
  return header->dtype ? NULL : error_new(TFO_UNIMPLEMENTED, "no tensor has the dtype '%s'", word);
}

static TfoError *read_dictionary(Cursor *text, NpyHeader *header) {
  static const struct {
    const char *key;
    TfoError *(*read)(Cursor *, NpyHeader *);
  } fields[] = {{"descr", read_dtype}, {"fortran_order", read_order}, {"shape", read_shape}};
  bool seen[COUNT_OF(fields)] = {false};
  if (!take(text, "{")) return damaged("it is not a dictionary");
  for (bool more = true; !take(text, "}"); more = take(text, ",")) {
    char key[WORD_LIMIT];
    if (!more || !take_word(text, key) || !take(text, ":"))
      return damaged("it is not a dictionary");
    size_t i = 0;
    while (i < COUNT_OF(fields) && strcmp(fields[i].key, key) != 0) i++;
    if (i == COUNT_OF(fields) || seen[i]) return damaged("a key is unknown or repeated");
    seen[i] = true;
    TRY(fields[i].read(text, header));
  }
  if (memchr(seen, false, sizeof seen)) return damaged("it lacks descr, fortran_order or shape");
  skip_space(text);
  return text->at == text->end ? NULL : damaged("text follows the dictionary");
}

/* Where the header's text starts and ends. */
static TfoError *find_text(TfoBytes file, size_t *from, size_t *to) {
  const unsigned char *bytes = file.data;
  if (file.size >= 4 && memcmp(bytes, "PK\3\4", 4) == 0)
    return error_invalid(
        "this is a .npz archive; open it with tfo_weights_open, or save one array with numpy.save");
  if (file.size < MAGIC_SIZE || memcmp(bytes, magic, MAGIC_SIZE) != 0)
    return error_invalid("this is not a .npy file");
  size_t start = MAGIC_SIZE + VERSION_SIZE;
  if (file.size < start) return damaged("it is cut short");
  int major = bytes[MAGIC_SIZE], minor = bytes[MAGIC_SIZE + 1];
  if (major < 1 || major > 3 || minor != 0)
    return error_new(TFO_UNIMPLEMENTED, "version %d.%d of the .npy format is unknown", major,
                     minor);
  uint32_t length = 0;
  size_t length_size = major == 1 ? sizeof(uint16_t) : sizeof(uint32_t);
  if (file.size < start + length_size) return damaged("it is cut short");
  memcpy(&length, bytes + start, length_size);
  *from = start + length_size;
  *to = *from + length;
  return NULL;
}

TfoError *npy_header_size(TfoBytes start, size_t *size) {
  return find_text(start, &(size_t){0}, size);
}

TfoError *npy_header_read(TfoBytes file, NpyHeader *header, TfoBytes *data) {
  *header = (NpyHeader){0};
  size_t from = 0, to = 0;
  TRY(find_text(file, &from, &to));
  if (file.size < to) return damaged("it is cut short");
  Cursor text = {(const char *)file.data + from, (const char *)file.data + to};
  *data = (TfoBytes){text.end, file.size - to};
  return read_dictionary(&text, header);
}

TfoError *npy_header_write(const NpyHeader *header, NpyPreamble *preamble) {
  char kind = header->dtype != TFO_STRING ? '\0' : header->unicode ? 'U' : 'S';
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    if (numbers[i].dtype == header->dtype) kind = numbers[i].kind;
  if (!kind)
    return error_new(TFO_UNIMPLEMENTED, "NumPy has no dtype for %s", tfo_dtype_name(header->dtype));
  enum { START = MAGIC_SIZE + VERSION_SIZE + sizeof(uint16_t) };
  char *at = preamble->bytes + START;
  at += sprintf(at, "{'descr': '%c%c%zu', 'fortran_order': False, 'shape': (",
                kind == 'S' || header->item_size == 1 ? '|' : '<', kind,
                header->item_size / (header->unicode ? NPY_CHARACTER : 1));
  for (int i = 0; i < header->rank; i++)
    at += sprintf(at, "%s%" PRId64, i ? ", " : "", header->dims[i]);
  at += sprintf(at, "%s), }", header->rank == 1 ? "," : "");
  while ((at + 1 - preamble->bytes) % ALIGNMENT) *at++ = ' ';
  *at++ = '\n';
  preamble->size = at - preamble->bytes;
  uint16_t length = preamble->size - START;
  memcpy(preamble->bytes, magic, MAGIC_SIZE);
  memcpy(preamble->bytes + MAGIC_SIZE, (char[]){1, 0}, VERSION_SIZE);
  memcpy(preamble->bytes + MAGIC_SIZE + VERSION_SIZE, &length, sizeof length);
  return NULL;
}
