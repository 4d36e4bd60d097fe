#include "data/read/open_file.h"

#include <inttypes.h>
#include <string.h>

#include "io/tfrecord_format.h"

static TfoError *tfrecords_begin(OpenFile *file) { return records_begin(&file->stream); }

/* The mode is whether the reader has lost track of where records start. */
static TfoError *tfrecords_next(OpenFile *file, Rows *rows, Found *found) {
  if (file->mode) {
    TRY(records_find_next(file->stream));
    file->mode = false;
    return NULL;
  }
  int64_t start = stream_offset(file->stream);
  TfoBytes record;
  TfoError *error = records_take(file->stream, &record);
  int64_t size = stream_offset(file->stream) - start;
  file->line += size > 0;
  file->mode = size > 0 && size < HEADER_BYTES;
  TRY(error);
  *found = record.data ? FOUND_ROW : FOUND_END;
  return record.data ? rows_add_text(rows, record) : NULL;
}

static const struct {
  TfoError *(*begin)(OpenFile *file);
  TfoError *(*next)(OpenFile *file, Rows *rows, Found *found);
  const char *unit;
  int first_number;
} formats[FORMAT_COUNT] = {
    [FORMAT_LINES] = {lines_begin, lines_next, ", line", 1},
    [FORMAT_CSV] = {csv_begin, csv_next, ", line", 1},
    [FORMAT_RECORDS] = {tfrecords_begin, tfrecords_next, ": record", 0},
};

static TfoError *open_stream(OpenFile *file, size_t path_size, const int *patience) {
  if (strlen(file->path) != path_size) return error_invalid("the path goes on after a NUL");
  TRY(stream_open(file->path, patience, &file->stream));
  return stream_claim(file->stream);
}

TfoError *file_open(OpenFile *file, const ReadSettings *settings, TfoBytes path, Place from,
                    const int *patience) {
  *file = (OpenFile){.settings = settings, .from = from, .blamed = -1};
  file->text = (Text){&file->stream, settings->encoding, .has_quotes = settings->flags.quotes};
  if (!path.size) return error_invalid("a file's path is empty");
  if (!(file->path = strndup(path.data, path.size))) return error_no_memory();
  if (settings->flags.format == FORMAT_CSV) TRY(csv_parser_begin(&file->csv, settings));
  return error_prefix(open_stream(file, path.size, patience), "%s", file->path);
}

void file_close(OpenFile *file) {
  stream_close(file->stream);
  csv_parser_free(&file->csv);
  vector_free(&file->scratch);
  free(file->path);
  *file = (OpenFile){0};
}

Place file_place(const OpenFile *file) {
  return (Place){stream_offset(file->stream), stream_fingerprint(file->stream), file->line,
                 file->mode};
}

static TfoError *begin(OpenFile *file) { return formats[file->settings->flags.format].begin(file); }

static TfoError *resume(OpenFile *file) {
  Place from = file->from;
  file->blamed = -1;
  if (!from.offset) return NULL;
  TRY(stream_skip_to(file->stream, from.offset));
  Place here = file_place(file);
  if (here.offset != from.offset || here.fingerprint != from.fingerprint)
    return error_new(TFO_FAILED_PRECONDITION, "the file has changed since the position was saved");
  file->line = from.line;
  file->mode = from.mode;
  return NULL;
}

static TfoError *read_next(OpenFile *file, Rows *rows, Found *found) {
  static TfoError *(*const stages[])(OpenFile *) = {begin, resume};
  *found = FOUND_END;
  for (; file->stage < COUNT_OF(stages); file->stage++) TRY(stages[file->stage](file));

  *found = FOUND_NOTHING;
  file->blamed = file->line;
  int64_t start = stream_offset(file->stream);
  TfoError *error = formats[file->settings->flags.format].next(file, rows, found);
  if (error) *found = stream_offset(file->stream) > start ? FOUND_NOTHING : FOUND_END;
  return error;
}

TfoError *file_next(OpenFile *file, Rows *rows, Found *found) {
  TfoError *error = read_next(file, rows, found);
  if (!error) return NULL;
  if (stream_stalled(error)) {
    *found = FOUND_NOTHING;
    return error;
  }
  if (file->blamed < 0) return error_prefix(error, "%s", file->path);
  int64_t format = file->settings->flags.format;
  return error_prefix(error, "%s%s %" PRId64, file->path, formats[format].unit,
                      file->blamed + formats[format].first_number);
}
