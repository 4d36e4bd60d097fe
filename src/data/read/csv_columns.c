/* Which field of a CSV record goes to which component, and as what value. */
#include <ctype.h>

#include "base/plain_locale.h"
#include "data/read/csv.h"

static int folded(char byte) {
  return byte == '_' ? ' ' : tolower_l((unsigned char)byte, plain_locale());
}

/* But for letter case, and a space for an underscore. */
static bool resembles(TfoBytes field, const char *name) {
  TfoBytes wanted = csv_trim((TfoBytes){name, strlen(name)});
  for (size_t i = 0; wanted.size == field.size && i < field.size; i++)
    if (folded(((const char *)field.data)[i]) != folded(((const char *)wanted.data)[i]))
      return false;
  return wanted.size == field.size;
}

static bool is_some_name(const CsvParser *p, TfoBytes field) {
  for (size_t i = 0; i < p->settings->names.count; i++)
    if (csv_equals(field, p->settings->names.data[i])) return true;
  return false;
}

static size_t count_matches(const CsvParser *p, const char *name, bool is_exact, size_t *column) {
  size_t matches = 0;
  for (size_t i = 0; i < p->fields.count; i++) {
    TfoBytes field = csv_trim(p->fields.data[i]);
    if (is_exact ? csv_equals(field, name) : resembles(field, name) && !is_some_name(p, field))
      *column = i, matches++;
  }
  return matches;
}

static const char *advice_on_name(const CsvParser *p, const char *name) {
  for (const char *byte = name; *byte; byte++)
    if (!isascii(*byte)) return "; if the file is not UTF-8, set .encoding";
  for (size_t i = 0; i < p->fields.count; i++)
    if (p->fields.data[i].size > 1 && memcmp(p->fields.data[i].data, " \"", 2) == 0)
      return "; for spaces before quotes, set .trim";
  return "";
}

static TfoError *find_column(const CsvParser *p, const char *name, size_t *column) {
  size_t matches = count_matches(p, name, true, column);
  if (!matches) matches = count_matches(p, name, false, column);
  if (matches == 1) return NULL;
  if (matches)
    return error_invalid("the header, split at '%c' into %zu, has more than one column \"%s\"",
                         p->separator, p->fields.count, name);
  return error_invalid(
      "the header, split at '%c' into %zu, has no column \"%s\"; its first is \"%.*s\" (see "
      ".separator and .skip_lines)%s",
      p->separator, p->fields.count, name, CSV_SHOWN(p->fields.data[0]), advice_on_name(p, name));
}

TfoError *csv_fit(CsvParser *p) {
  const ReadSettings *settings = p->settings;
  size_t needed = 0;
  for (size_t i = 0; i < settings->dtypes.count; i++) {
    p->columns[i] = settings->columns.count ? (size_t)settings->columns.data[i] : i;
    if (settings->names.count) TRY(find_column(p, settings->names.data[i], &p->columns[i]));
    if (p->columns[i] >= needed) needed = p->columns[i] + 1;
  }
  if (p->fields.count < needed || (settings->flags.all_columns && csv_filled_width(p) > needed))
    return error_invalid(
        "split at '%c' it has %zu fields, but %zu are expected (see .separator, .skip_lines and "
        ".columns)",
        p->separator, p->fields.count, needed);
  p->width = p->fields.count;
  return NULL;
}

static bool is_missing(const CsvParser *p, TfoBytes text) {
  return !text.size || (*p->settings->missing && csv_equals(text, p->settings->missing));
}

/* Left to itself, a file that is not split at commas may have decimal commas, and must keep to the
 * mark that it first shows. 0 where that would be a guess. */
static char decimal_mark(const CsvParser *p, TfoBytes text, int64_t *shown) {
  const ReadFlags *flags = &p->settings->flags;
  if (flags->decimal) return (char)flags->decimal;
  if (p->separator == ',') return '.';
  if (*shown) return (char)*shown;
  bool has_comma = memchr(text.data, ',', text.size), has_point = memchr(text.data, '.', text.size);
  if (has_comma == has_point) return '.';
  char mark = has_comma ? ',' : '.';
  bool is_usual = has_comma ? p->separator == ';' : p->separator != ';' || flags->separator == ';';
  if (!is_usual && csv_may_be_thousands(text, mark)) return '\0';
  *shown = (unsigned char)mark;
  return mark;
}

static const char *read_number(const CsvParser *p, TfoBytes text, TfoDType dtype, int64_t *shown,
                               void *number) {
  int64_t mark = *shown; /* which a field that is no number must not change */
  bool is_real = dtype == TFO_FLOAT || dtype == TFO_DOUBLE;
  NumberMarks marks = {is_real ? decimal_mark(p, text, &mark) : '.', p->settings->thousands};
  if (!marks.decimal) return "may be in thousands, so it is not read as a";
  const char *fault = csv_number(text, dtype, marks, number);
  if (!fault) *shown = mark;
  return fault;
}

static const char *advice_on_number(TfoBytes text, bool may_be_header) {
  const char *bytes = text.data;
  size_t digits = 0, letters = 0, separators = 0;
  for (size_t i = 0; i < text.size; i++) {
    digits += isdigit_l((unsigned char)bytes[i], plain_locale()) != 0;
    letters += isalpha_l((unsigned char)bytes[i], plain_locale()) != 0;
    separators += bytes[i] == ';' || bytes[i] == '\t';
  }
  if (separators) return "; see .separator";
  if (text.size && bytes[0] == '"') return "; see .quotes and .trim";
  if (digits && !letters)
    return digits + (bytes[0] == '-') < text.size ? "; see .decimal and .thousands" : "";
  if (may_be_header) return "; if this is a header, set .header";
  return digits ? "" : "; see .missing";
}

static TfoError *unless_row_is_empty(const CsvParser *p, TfoError *error) {
  if (csv_filled_width(p)) return error;
  TfoError *advice = error_invalid("%s; to leave out rows of only separators, set .skip_empty_rows",
                                   tfo_error_message(error));
  tfo_error_free(error);
  return advice;
}

static TfoError *store_default(const CsvParser *p, size_t component, Rows *rows) {
  const char *given = p->settings->defaults.data[component];
  TfoBytes text = {given, strlen(given)};
  TfoDType dtype = p->settings->dtypes.data[component];
  if (dtype == TFO_STRING) return rows_put_text(rows, component, text);
  if (!csv_number(csv_trim(text), dtype, (NumberMarks){'.', ""}, rows_cell(rows, component)))
    return NULL;
  return unless_row_is_empty(
      p, error_invalid("column %zu is missing, and has no default", p->columns[component] + 1));
}

static TfoError *store_value(const CsvParser *p, size_t component, int64_t *decimal,
                             bool may_be_header, Rows *rows) {
  size_t column = p->columns[component];
  TfoDType dtype = p->settings->dtypes.data[component];
  TfoBytes text = dtype == TFO_STRING ? p->fields.data[column] : csv_trim(p->fields.data[column]);
  if (is_missing(p, text)) return store_default(p, component, rows);
  if (dtype == TFO_STRING) return rows_put_text(rows, component, text);
  const char *fault = read_number(p, text, dtype, decimal, rows_cell(rows, component));
  if (!fault) return NULL;
  return error_invalid("column %zu, \"%.*s\", %s %s%s", column + 1, CSV_SHOWN(text), fault,
                       tfo_dtype_name(dtype), advice_on_number(text, may_be_header));
}

TfoError *csv_store(const CsvParser *p, int64_t *decimal, bool may_be_header, Rows *rows) {
  size_t count = p->settings->dtypes.count;
  if (p->fields.count != p->width)
    return unless_row_is_empty(p, error_invalid("it has %zu fields, but the first record has %zu",
                                                p->fields.count, p->width));
  if (p->settings->flags.all_columns && p->width > count && csv_filled_width(p) > count)
    return error_invalid("it has %zu fields, but %zu are expected (see .columns)",
                         csv_filled_width(p), count);
  TRY(rows_reserve(rows));
  for (size_t i = 0; i < count; i++) TRY(store_value(p, i, decimal, may_be_header, rows));
  rows->count++;
  return NULL;
}

CsvCensus csv_census(const CsvParser *p) {
  CsvCensus census = {0};
  int64_t decimal = 0;
  for (size_t i = 0; i < p->settings->dtypes.count; i++) {
    TfoDType dtype = p->settings->dtypes.data[i];
    TfoBytes text = csv_trim(p->fields.data[p->columns[i]]);
    max_align_t number;
    census.components += dtype != TFO_STRING;
    if (dtype == TFO_STRING || is_missing(p, text)) continue;
    bool is_number = !read_number(p, text, dtype, &decimal, &number) ||
                     csv_may_be_thousands(text, ',') || csv_may_be_thousands(text, '.');
    *(is_number ? &census.numbers : &census.words) += 1;
  }
  return census;
}
