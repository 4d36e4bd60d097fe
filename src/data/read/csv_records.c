/* The records of a CSV file, once its layout is known. */
#include <tfops/data_text.h>

#include "data/read/open_file.h"

TfoError *csv_peek(OpenFile *file, size_t start, CsvRecord *record) {
  *record = (CsvRecord){.end = start};
  TfoBytes held;
  do {
    size_t from = record->end;
    TRY(text_peek_line(&file->text, from, &held));
    if (held.size == from) break;
    TfoBytes line = {(const char *)held.data + from, held.size - from};
    record->is_open = csv_ends_in_quotes(&file->csv, line, record->is_open);
    record->end = held.size;
    if (!record->line_count++) record->first_line_end = held.size;
  } while (record->is_open && record->end - start <= TFO_DATA_MAX_CSV_BYTES);
  TfoBytes whole = {(const char *)held.data + start, record->end - start};
  record->text = text_chomp(&file->text, whole);
  return NULL;
}

TfoError *csv_split_record(OpenFile *file, const CsvRecord *record) {
  if (record->text.size > TFO_DATA_MAX_CSV_BYTES - 2 && record->is_open)
    return error_invalid("a quote is not closed within %d bytes", TFO_DATA_MAX_CSV_BYTES);
  if (record->is_open) return error_invalid("a quote is never closed");
  return csv_split(&file->csv, record->text);
}

TfoError *csv_next(OpenFile *file, Rows *rows, Found *found) {
  const ReadFlags *flags = &file->settings->flags;
  CsvParser *parser = &file->csv;
  CsvRecord record;
  TRY(csv_peek(file, 0, &record));
  if (!record.end) *found = FOUND_END;
  bool is_blank = csv_is_blank(parser, record.text);
  TfoError *error = is_blank ? NULL : csv_split_record(file, &record);

  /* A stray quote must not take the lines after its own along. */
  int64_t line = file->line;
  stream_consume(file->stream, error ? record.first_line_end : record.end);
  file->line += error ? 1 : record.line_count;
  TRY(error);
  if (is_blank || (flags->skip_blank && !csv_filled_width(parser))) return NULL;
  if (line < file->layout_line && csv_filled_width(parser)) TRY(csv_fit(parser));
  *found = FOUND_ROW;
  return csv_store(parser, &file->mode, !flags->header && line == file->layout_line, rows);
}
