/* The syntax of CSV fields, as in RFC 4180. A quote is special only at the start of a field. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/plain_locale.h"
#include "data/csv.h"

enum { NUMBER_LIMIT = 512 };

TfoBytes csv_trim(TfoBytes text) {
  const char *start = text.data;
  size_t size = text.size;
  while (size && (*start == ' ' || *start == '\t')) start++, size--;
  while (size && (start[size - 1] == ' ' || start[size - 1] == '\t')) size--;
  return (TfoBytes){start, size};
}

bool csv_ends_in_quotes(const CsvDialect *dialect, TfoBytes line, bool open) {
  if (!dialect->quotes || !line.size || !memchr(line.data, '"', line.size)) return open;
  const char *text = line.data;
  bool may_open = !open; /* at the start of a field, or after the first of two quotes */
  for (size_t i = 0; i < line.size; i++) {
    bool toggles = text[i] == '"' && (open || may_open);
    open ^= toggles;
    may_open = !open && (toggles || text[i] == dialect->separator);
  }
  return open;
}

bool csv_take_field(const CsvDialect *dialect, char **cursor, char *end, TfoBytes *field) {
  char *start = *cursor, *read = start, *written = NULL;
  if (dialect->quotes && read < end && *read == '"') {
    written = start;
    for (read++; read < end; *written++ = *read++)
      if (*read == '"' && (++read == end || *read != '"')) break;
  }
  char *separator = read < end ? memchr(read, (int)dialect->separator, end - read) : NULL;
  char *stop = separator ? separator : end;
  *cursor = separator ? separator + 1 : NULL;
  *field = (TfoBytes){start, (written ? written : stop) - start};
  return !written || !csv_trim((TfoBytes){read, stop - read}).size;
}

/* Returns whether the number is in the dtype's range. */
static bool convert(const char *text, char **end, TfoDType dtype, void *number) {
  errno = 0;
  if (dtype == TFO_FLOAT) {
    *(float *)number = strtof_l(text, end, plain_locale());
    return !errno || !isinf(*(float *)number);
  }
  if (dtype == TFO_DOUBLE) {
    *(double *)number = strtod_l(text, end, plain_locale());
    return !errno || !isinf(*(double *)number);
  }
  int64_t value = strtoll_l(text, end, 10, plain_locale());
  if (dtype == TFO_INT64) *(int64_t *)number = value;
  if (dtype == TFO_INT32) *(int32_t *)number = (int32_t)value;
  return errno != ERANGE && (dtype == TFO_INT64 || value == (int32_t)value);
}

const char *csv_number(TfoBytes text, TfoDType dtype, void *number) {
  text = csv_trim(text);
  if (!text.size || text.size >= NUMBER_LIMIT) return "is not a valid";
  char copy[NUMBER_LIMIT], *end;
  memcpy(copy, text.data, text.size);
  copy[text.size] = '\0';
  bool in_range = convert(copy, &end, dtype, number);
  if (end != copy + text.size) return "is not a valid";
  return in_range ? NULL : "is out of range for";
}
