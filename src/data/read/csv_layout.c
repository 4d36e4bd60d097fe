/* Finding a CSV file's separator and header. A first record that fits the settings is taken as it
 * is. Otherwise it may be a title, or split at the separators that spreadsheets use. */
#include "data/read/open_file.h"

enum { MOST_TITLE_LINES = 32, MOST_TIED_RECORDS = 1000 };

static const char other_separators[] = {';', '\t'};

/* A line of the file, as a first record with some separator. */
typedef struct Attempt {
  size_t start; /* in the bytes that the stream holds */
  size_t end;   /* of the record, likewise */
  int64_t line;
  char separator;
  bool fits;
  bool is_title; /* it has no more than a first field, in a file of several columns */
  size_t width;
  CsvCensus census;
} Attempt;

/* Leaves the parser set for the attempt. `misfit` says why it does not fit. */
static TfoError *try_record(OpenFile *file, Attempt *attempt, CsvRecord *record,
                            TfoError **misfit) {
  CsvParser *parser = &file->csv;
  parser->separator = attempt->separator;
  TRY(csv_peek(file, attempt->start, record));
  attempt->end = record->end;
  *misfit = csv_split_record(file, record);
  if (!*misfit) *misfit = csv_fit(parser);
  if (tfo_error_code(*misfit) == TFO_RESOURCE_EXHAUSTED) return *misfit;
  attempt->fits = !*misfit;
  if (!attempt->fits) return NULL;
  attempt->width = parser->width;
  attempt->is_title = parser->width > 1 && csv_filled_width(parser) <= 1;
  attempt->census = csv_census(parser);
  return NULL;
}

static TfoError *try_separator(OpenFile *file, Attempt *attempt, char separator) {
  *attempt = (Attempt){attempt->start, .line = attempt->line, .separator = separator};
  CsvRecord record;
  TfoError *misfit = NULL;
  TRY(try_record(file, attempt, &record, &misfit));
  tfo_error_free(misfit);
  return NULL;
}

static bool is_sound(const Attempt *attempt) { return attempt->fits && !attempt->census.words; }

static bool holds_numbers(const Attempt *attempt) {
  return attempt->census.numbers && !attempt->census.words;
}

/* Both fit the first record. The first later record that only one of them fits decides. */
static TfoError *break_tie(OpenFile *file, Attempt *best, Attempt other) {
  Attempt next = *best;
  for (int i = 1; i < MOST_TIED_RECORDS && next.end > next.start; i++) {
    Attempt rival = {.start = next.start = next.end};
    TRY(try_separator(file, &next, best->separator));
    TRY(try_separator(file, &rival, other.separator));
    if (next.end == next.start || is_sound(&next) == is_sound(&rival)) continue;
    if (is_sound(&rival)) *best = other;
    return NULL;
  }
  file->blamed = best->line;
  return error_invalid("it can be split at '%c' or at '%c'; set .decimal to '.' or to ','",
                       best->separator, other.separator);
}

static bool is_better(const ReadSettings *settings, const Attempt *other, const Attempt *best) {
  if (!other->fits || other->width < 2) return false;
  if (!best->fits) return true;
  if (settings->flags.header) return settings->columns.count && best->width == 1;
  return holds_numbers(other) && !is_sound(best);
}

static TfoError *choose_separator(OpenFile *file, Attempt *best, TfoBytes line) {
  const ReadFlags *flags = &file->settings->flags;
  bool may_be_used[COUNT_OF(other_separators)];
  for (size_t i = 0; i < COUNT_OF(other_separators); i++)
    may_be_used[i] = flags->separator == ',' && memchr(line.data, other_separators[i], line.size);

  TRY(try_separator(file, best, (char)flags->separator));
  for (size_t i = 0; i < COUNT_OF(other_separators); i++) {
    Attempt other = *best;
    if (!may_be_used[i]) continue;
    TRY(try_separator(file, &other, other_separators[i]));
    if (!flags->header && !flags->decimal && is_sound(best) && holds_numbers(&other))
      TRY(break_tie(file, best, other));
    else if (is_better(file->settings, &other, best) ||
             (flags->decimal == ',' && holds_numbers(&other)))
      *best = other;
  }
  return NULL;
}

/* Goes on to the next line that is not blank, and tries it. */
static TfoError *try_next_line(OpenFile *file, Attempt *attempt, size_t *start, bool *found) {
  for (*found = false; !*found;) {
    TfoBytes held;
    TRY(text_peek_line(&file->text, *start, &held));
    if (held.size == *start) return NULL;
    TfoBytes line = {(const char *)held.data + *start, held.size - *start};
    *attempt = (Attempt){*start, .line = attempt->line + 1};
    *start = held.size;
    file->csv.separator = (char)file->settings->flags.separator;
    *found = !csv_is_blank(&file->csv, text_chomp(&file->text, line));
    if (*found) TRY(choose_separator(file, attempt, line));
  }
  return NULL;
}

static TfoError *adopt(OpenFile *file, Attempt attempt) {
  CsvRecord record;
  TfoError *misfit = NULL;
  TRY(try_record(file, &attempt, &record, &misfit));
  file->blamed = file->layout_line = attempt.line;
  if (misfit || !file->settings->flags.header) return misfit;
  stream_consume(file->stream, record.end);
  file->line = attempt.line + record.line_count;
  return NULL;
}

/* Without names, only words where numbers belong show that a later record is the header. */
static TfoError *choose_header(OpenFile *file, Attempt first, Attempt later) {
  CsvCensus census = later.census;
  if (census.components) return adopt(file, census.words == census.components ? later : first);
  if (!first.fits || first.separator == file->settings->flags.separator) return adopt(file, first);
  file->blamed = first.line;
  return error_invalid("it may be a title or the header; use .skip_lines, or give .names");
}

TfoError *csv_begin(OpenFile *file) {
  TRY(lines_begin(file));
  bool needs_words = file->settings->flags.header && !file->settings->names.count;
  Attempt attempt = {.line = file->line - 1}, first = {0};
  size_t start = 0;
  for (int tried = 0; tried < MOST_TITLE_LINES; tried++) {
    bool found;
    TRY(try_next_line(file, &attempt, &start, &found));
    if (!found) break;
    if (!tried) first = attempt;
    if (!attempt.fits || (needs_words && attempt.is_title)) continue;
    return needs_words && tried ? choose_header(file, first, attempt) : adopt(file, attempt);
  }
  return first.separator ? adopt(file, first) : NULL;
}
