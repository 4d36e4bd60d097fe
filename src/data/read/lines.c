/* The format of tfo_data_lines. */
#include <string.h>

#include "data/read/open_file.h"

TfoError *lines_begin(OpenFile *file) {
  TRY(text_begin(&file->text));
  for (; file->line < file->settings->flags.skip_lines; file->line++) {
    TfoBytes line;
    TRY(text_peek_line(&file->text, 0, &line));
    if (!line.size) break;
    stream_consume(file->stream, line.size);
  }
  return NULL;
}

static bool is_white_space(TfoBytes line) {
  const char *bytes = line.data;
  for (size_t i = 0; i < line.size; i++)
    if (bytes[i] != ' ' && (bytes[i] < '\t' || bytes[i] > '\r')) return false;
  return true;
}

/* tf.data drops a CR anywhere in a line. */
static TfoError *drop_returns(OpenFile *file, TfoBytes *line) {
  if (!memchr(line->data, '\r', line->size)) return NULL;
  if (!vector_reserve(&file->scratch, line->size)) return error_no_memory();
  const char *bytes = line->data;
  size_t size = 0;
  for (size_t i = 0; i < line->size; i++)
    if (bytes[i] != '\r') file->scratch.data[size++] = bytes[i];
  *line = (TfoBytes){file->scratch.data, size};
  return NULL;
}

TfoError *lines_next(OpenFile *file, Rows *rows, Found *found) {
  TfoBytes whole;
  TRY(text_peek_line(&file->text, 0, &whole));
  TfoBytes line = text_chomp(&file->text, whole);
  if (!line.size && !memchr(whole.data, file->text.line_end, whole.size)) {
    *found = FOUND_END;
    return NULL;
  }
  stream_consume(file->stream, whole.size);
  file->line++;
  if (file->settings->flags.skip_blank && is_white_space(line)) return NULL;
  *found = FOUND_ROW;
  TRY(drop_returns(file, &line));
  return rows_add_text(rows, line);
}
