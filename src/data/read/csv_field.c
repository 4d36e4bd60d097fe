/* The syntax of CSV fields, as in RFC 4180. A quote is special only at the start of a field. */
#include "data/read/csv.h"

TfoError *csv_parser_begin(CsvParser *parser, const ReadSettings *settings) {
  *parser = (CsvParser){.settings = settings, .separator = (char)settings->flags.separator};
  parser->columns = calloc(settings->dtypes.count, sizeof *parser->columns);
  return parser->columns ? NULL : error_no_memory();
}

void csv_parser_free(CsvParser *parser) {
  free(parser->columns);
  vector_free(&parser->fields);
  vector_free(&parser->unquoted);
}

static bool holds(TfoBytes text, char byte) { return memchr(text.data, byte, text.size); }

bool csv_is_blank(const CsvParser *parser, TfoBytes line) {
  return !line.size || (!csv_trim(line).size && !holds(line, parser->separator));
}

static bool is_padding(const CsvParser *parser, char byte) {
  return parser->settings->flags.trim && (byte == ' ' || byte == '\t') && byte != parser->separator;
}

bool csv_ends_in_quotes(const CsvParser *parser, TfoBytes line, bool open) {
  if (!parser->settings->flags.quotes || !holds(line, '"')) return open;
  const char *text = line.data;
  bool is_at_start = !open, has_just_closed = false;
  for (size_t i = 0; i < line.size; i++) {
    bool toggles = text[i] == '"' && (open || is_at_start || has_just_closed);
    open ^= toggles;
    has_just_closed = toggles && !open;
    is_at_start =
        !open && (text[i] == parser->separator || (is_at_start && is_padding(parser, text[i])));
  }
  return open;
}

/* Most records need no copy. */
static TfoError *split_in_place(CsvParser *parser, TfoBytes record) {
  const char *start = record.data, *end = start + record.size;
  for (char separator = parser->separator;;) {
    const char *stop = start;
    while (stop < end && *stop != separator) stop++;
    if (!vector_push(&parser->fields, (TfoBytes){start, stop - start})) return error_no_memory();
    if (stop == end) return NULL;
    start = stop + 1;
  }
}

/* Copies the field at `*cursor` without its quotes, or any CR outside them, and stops at its
 * separator. False if text follows the closing quote. */
static bool copy_field(CsvParser *parser, const char **cursor, const char *end, TfoBytes *field) {
  const char *read = *cursor;
  char *start = parser->unquoted.data + parser->unquoted.count, *write = start;
  while (read < end && is_padding(parser, *read)) read++;
  bool is_quoted = parser->settings->flags.quotes && read < end && *read == '"';
  if (is_quoted)
    for (read++; read < end; *write++ = *read++)
      if (*read == '"' && (++read == end || *read != '"')) break;

  char *after_quotes = write;
  for (; read < end && *read != parser->separator; read++)
    if (*read != '\r') *write++ = *read;
  *cursor = read;
  parser->unquoted.count += write - start;
  TfoBytes bare = {after_quotes, write - after_quotes};
  *field = is_quoted                      ? (TfoBytes){start, after_quotes - start}
           : parser->settings->flags.trim ? csv_trim(bare)
                                          : bare;
  return !is_quoted || !csv_trim(bare).size;
}

TfoError *csv_split(CsvParser *parser, TfoBytes record) {
  parser->fields.count = parser->unquoted.count = 0;
  if (!parser->settings->flags.trim && !holds(record, '"') && !holds(record, '\r'))
    return split_in_place(parser, record);
  if (!vector_reserve(&parser->unquoted, record.size + 1)) return error_no_memory();
  for (const char *cursor = record.data, *end = cursor + record.size;; cursor++) {
    TfoBytes field;
    if (!copy_field(parser, &cursor, end, &field))
      return error_invalid("column %zu has text after its closing quote", parser->fields.count + 1);
    if (!vector_push(&parser->fields, field)) return error_no_memory();
    if (cursor == end) return NULL;
  }
}

size_t csv_filled_width(const CsvParser *parser) {
  size_t width = parser->fields.count;
  while (width && !csv_trim(parser->fields.data[width - 1]).size) width--;
  return width;
}
