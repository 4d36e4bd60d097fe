#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "io/tfrecord_format.h"

struct TfoRecordReader {
  char *path;
  Stream *stream;
  size_t count;
  TfoError *failure;
};

TfoError *tfo_record_reader_new(const char *path, TfoRecordReader **result) {
  if (result) *result = NULL;
  if (!path || !result) return error_invalid("tfo_record_reader_new: an argument is NULL");
  TfoRecordReader *reader = calloc(1, sizeof *reader);
  if (!reader) return error_no_memory();
  TfoError *error = (reader->path = strdup(path)) ? NULL : error_no_memory();
  if (!error) error = stream_open(path, NULL, &reader->stream);
  if (!error) error = records_begin(&reader->stream);
  if (error)
    tfo_record_reader_free(reader);
  else
    *result = reader;
  return error_prefix(error, "%s", path);
}

TfoError *tfo_record_read(TfoRecordReader *reader, TfoBytes *record, bool *more) {
  if (record) *record = (TfoBytes){0};
  if (more) *more = false;
  if (!reader || !record || !more) return error_invalid("tfo_record_read: an argument is NULL");
  if (!reader->failure) {
    TfoError *error = records_take(reader->stream, record);
    reader->failure = error_prefix(error, "%s: record %zu", reader->path, reader->count);
    *more = record->data != NULL;
    reader->count += *more;
  }
  return error_copy(reader->failure);
}

const char *record_compression(const TfoRecordReader *reader) {
  int window = stream_window(reader->stream);
  return window == WINDOW_NONE ? "" : window == WINDOW_GZIP ? "GZIP" : "ZLIB";
}

void tfo_record_reader_free(TfoRecordReader *reader) {
  if (!reader) return;
  stream_close(reader->stream);
  tfo_error_free(reader->failure);
  free(reader->path);
  free(reader);
}
