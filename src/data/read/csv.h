/* Turning the text of CSV records into rows. Errors name neither the file nor the line. */
#ifndef DATA_READ_CSV_H
#define DATA_READ_CSV_H

#include <string.h>

#include "data/read/rows.h"
#include "data/read/settings.h"

typedef struct CsvParser {
  const ReadSettings *settings;
  char separator;
  size_t width;    /* how many fields each record has */
  size_t *columns; /* of each component */

  VECTOR(TfoBytes) fields; /* of the last record that was split */
  VECTOR(char) unquoted;
} CsvParser;

/* Free it after an error too. */
TFO_MUST_USE TfoError *csv_parser_begin(CsvParser *parser, const ReadSettings *settings);
void csv_parser_free(CsvParser *parser);

/* For messages: arguments for "%.*s", which show the start of a field. */
enum { CSV_SHOWN_BYTES = 60 };
#define CSV_SHOWN(bytes) \
  (int)((bytes).size < CSV_SHOWN_BYTES ? (bytes).size : CSV_SHOWN_BYTES), (const char *)(bytes).data

/* Syntax, in csv_field.c. */

/* Without the spaces and tabs around it. */
static inline TfoBytes csv_trim(TfoBytes text) {
  const char *start = text.data;
  size_t size = text.size;
  while (size && (*start == ' ' || *start == '\t')) start++, size--;
  while (size && (start[size - 1] == ' ' || start[size - 1] == '\t')) size--;
  return (TfoBytes){start, size};
}

static inline bool csv_equals(TfoBytes field, const char *text) {
  return strlen(text) == field.size && memcmp(field.data, text, field.size) == 0;
}

/* Whether a line has nothing but spaces and tabs, none of which is the separator. */
bool csv_is_blank(const CsvParser *parser, TfoBytes line);

/* Whether a quote is open after a line, given whether one was before it. */
bool csv_ends_in_quotes(const CsvParser *parser, TfoBytes line, bool open);

/* The fields last as long as the record, and until the next call. */
TFO_MUST_USE TfoError *csv_split(CsvParser *parser, TfoBytes record);

/* How many fields there are, up to the last that is not blank. */
size_t csv_filled_width(const CsvParser *parser);

/* Numbers, in csv_number.c. */

typedef struct NumberMarks {
  char decimal;
  const char *thousands;
} NumberMarks;

/* Stores a float, double, int32 or int64. Returns NULL, or what is wrong with the trimmed text. */
const char *csv_number(TfoBytes text, TfoDType dtype, NumberMarks marks, void *number);

/* Whether the text is like 1,234 or 1.234, in which the mark may be of either kind. */
bool csv_may_be_thousands(TfoBytes text, char mark);

/* Columns, in csv_columns.c. */

/* Sets the width and the columns from a file's first record, or says why it does not fit. */
TFO_MUST_USE TfoError *csv_fit(CsvParser *parser);

/* Adds the fields as a row. `decimal` is the mark that the file's numbers have had so far, or 0.
 * `may_be_header` adds that advice to an error. */
TFO_MUST_USE TfoError *csv_store(const CsvParser *parser, int64_t *decimal, bool may_be_header,
                                 Rows *rows);

/* Of the numeric components: how many there are, and of their fields how many hold a number, and
 * how many some other text. The rest are missing. */
typedef struct CsvCensus {
  size_t components, numbers, words;
} CsvCensus;

CsvCensus csv_census(const CsvParser *parser);

#endif
