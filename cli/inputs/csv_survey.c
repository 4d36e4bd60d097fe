/* Looks at the first lines of a table of numbers. Lines of nothing but words are its title and its
 * header. The first line with a value ends them, so that a bad record is never taken for one. */
#include <ctype.h>
#include <string.h>

#include "csv.h"

enum { MOST_LINES = 64 };

typedef struct Line {
  int64_t first_filled; /* the position of the first cell that is not empty, or -1 */
  int64_t end;          /* the position after the last such cell */
  bool has_value;
} Line;

static bool equals(TfoBytes cell, const char *word) {
  return word && cell.size == strlen(word) && strncasecmp(cell.data, word, cell.size) == 0;
}

/* Anything that may be meant for a number: "$5" and "1 000" too, but not "x1" or "2nd". */
static bool is_value(TfoBytes cell, const char *missing) {
  static const char *const words[] = {"nan", "inf", "infinity", "true", "false",
                                      "na",  "n/a", "#n/a",     "null", "none"};
  const unsigned char *text = cell.data;
  bool has_sign = *text == '-' || *text == '+', has_digit = false;
  for (size_t i = 0; i < COUNT_OF(words); i++)
    if (equals((TfoBytes){text + has_sign, cell.size - has_sign}, words[i])) return true;
  if (equals(cell, missing)) return true;
  for (size_t i = 0; i < cell.size; i++) {
    if (isalpha(text[i]) && !(has_digit && tolower(text[i]) == 'e')) return false;
    has_digit |= isdigit(text[i]) != 0;
  }
  return has_digit;
}

static TfoBytes bare(const char *start, const char *end) {
  while (start < end && (*start == '"' || isspace((unsigned char)*start))) start++;
  while (start < end && (end[-1] == '"' || isspace((unsigned char)end[-1]))) end--;
  return (TfoBytes){start, end - start};
}

static Line split(TfoBytes text, char separator, const TfoDataCsvOptions *options) {
  Line line = {.first_filled = -1};
  const char *start = text.data, *end = start + text.size;
  for (int64_t position = 0; start < end; position++) {
    const char *stop = start;
    for (bool is_quoted = false; stop < end && (is_quoted || *stop != separator); stop++)
      is_quoted ^= options->quotes && *stop == '"';
    TfoBytes cell = bare(start, stop);
    start = stop < end ? stop + 1 : end;
    if (!cell.size) continue;
    if (line.first_filled < 0) line.first_filled = position;
    line.end = position + 1;
    line.has_value |= is_value(cell, options->missing);
  }
  return line;
}

/* A line of numbers has a tab or a semicolon only between them. Its commas may be decimal. */
static Line read_line(TfoBytes text, const TfoDataCsvOptions *options) {
  char separator = options->separator;
  if (separator == ',' && text.size && memchr(text.data, '\t', text.size)) separator = '\t';
  if (options->separator == ',' && text.size && memchr(text.data, ';', text.size)) separator = ';';
  return split(text, separator, options);
}

/* A title may hold a date or a year. It is one cell, above a header of several. */
static bool is_title(const TfoTensor *lines, size_t at, const TfoDataCsvOptions *options) {
  if (read_line(tfo_tensor_string(lines, at), options).end > 1) return false;
  for (size_t i = at + 1; i < tfo_tensor_count(lines); i++) {
    Line line = read_line(tfo_tensor_string(lines, i), options);
    if (line.end > 1) return !line.has_value;
  }
  return false;
}

/* Finds the first row, and the last line above it that may be its header. */
static bool find_first_row(const TfoTensor *lines, const CsvSettings *settings, size_t *at,
                           Line *header) {
  const TfoDataCsvOptions *options = &settings->options;
  for (*at = 0; *at < tfo_tensor_count(lines); ++*at) {
    Line line = read_line(tfo_tensor_string(lines, *at), options);
    if (!line.end) continue;
    if (settings->has_header_flag && (!options->header || header->end > 1)) return true;
    if (header->end <= 1 && is_title(lines, *at, options)) continue;
    if (line.has_value && (header->end || !options->header)) return true;
    *header = line;
  }
  return false;
}

static bool survey_lines(const TfoTensor *lines, const CsvSettings *settings, CsvSurvey *survey) {
  size_t at;
  Line header = {0};
  if (!find_first_row(lines, settings, &at, &header)) return false;
  Line row = read_line(tfo_tensor_string(lines, at), &settings->options);

  /* A column without a name labels the rows, as pandas and R write it. */
  int64_t first = header.first_filled == 1 && header.end == row.end;
  int64_t end = header.end > row.end ? header.end : row.end;
  *survey = (CsvSurvey){settings->options.skip_lines + (int64_t)at, first, end - first};
  return true;
}

TfoError *csv_survey(const char *path, const CsvSettings *settings, CsvSurvey *survey) {
  TfoScope *s = tfo_eager_new(NULL);
  TfoData *data = tfo_data_lines(s, tfo_str(s, path), .skip_lines = settings->options.skip_lines,
                                 .encoding = settings->options.encoding);
  TfoOutput rows = take_rows(s, data, 1, MOST_LINES);
  TfoTensor *lines = NULL;
  TRY(finish_value(s, rows.op ? rows : tfo_str(s, ""), TFO_STRING, &lines));
  bool found = survey_lines(lines, settings, survey);
  tfo_tensor_free(lines);
  if (found) return NULL;
  return cli_invalid(
      "%s has no row of numbers in its first %d lines; see .separator and .skip_lines", path,
      MOST_LINES);
}
