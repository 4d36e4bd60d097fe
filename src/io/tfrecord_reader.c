#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "io/tfrecord_format.h"

struct TfoRecordReader {
  char *path;
  Stream stream;
  size_t count;
  TfoError *failure;
  uint8_t *record;
  size_t capacity;
};

static bool header_is_sound(const uint8_t header[HEADER_BYTES]) {
  uint32_t checksum = record_checksum(header, LENGTH_BYTES);
  return memcmp(header + LENGTH_BYTES, &checksum, sizeof checksum) == 0;
}

/* A plain file may begin with either mark by chance, so its checksum is tried first. */
static TfoError *detect(TfoRecordReader *reader) {
  TfoBytes start;
  TRY(stream_peek(&reader->stream, &start));
  const uint8_t *head = start.data;
  if (start.size < 2 || (start.size >= HEADER_BYTES && header_is_sound(head))) return NULL;
  if (head[0] == 0x1f && head[1] == 0x8b) return stream_inflate(&reader->stream, WINDOW_GZIP);
  if ((head[0] & 0x8f) == Z_DEFLATED && (head[0] << 8 | head[1]) % 31 == 0)
    return stream_inflate(&reader->stream, WINDOW_ZLIB);
  return error_new(TFO_DATA_LOSS, "this is no TFRecord file, or its start is damaged");
}

TfoError *tfo_record_reader_new(const char *path, TfoRecordReader **result) {
  if (result) *result = NULL;
  if (!path || !result) return error_invalid("tfo_record_reader_new: an argument is NULL");
  TfoRecordReader *reader = calloc(1, sizeof *reader);
  if (!reader) return error_no_memory();
  TfoError *error = (reader->path = strdup(path)) ? NULL : error_no_memory();
  if (!error && !(reader->stream.file = fopen(path, "rbe")))
    error = error_from_errno("cannot open it");
  if (!error) error = detect(reader);
  if (error)
    tfo_record_reader_free(reader);
  else
    *result = reader;
  return error_prefix(error, "%s", path);
}

static TfoError *read_record(TfoRecordReader *reader, TfoBytes *record, bool *more) {
  uint8_t header[HEADER_BYTES];
  bool ended;
  TRY(stream_take(&reader->stream, header, sizeof header, &ended));
  if (ended) return NULL;
  if (!header_is_sound(header))
    return error_new(TFO_DATA_LOSS, "the checksum of its length does not match");
  uint64_t size;
  uint32_t checksum;
  memcpy(&size, header, sizeof size);
  if ((size = le64toh(size)) > TFO_MAX_RECORD_BYTES)
    return error_new(TFO_RESOURCE_EXHAUSTED, "it is longer than 2 GiB");
  if (size + sizeof checksum > reader->capacity) {
    free(reader->record);
    reader->record = malloc(size + sizeof checksum);
    reader->capacity = reader->record ? size + sizeof checksum : 0;
    if (!reader->record) return error_no_memory();
  }
  TRY(stream_take(&reader->stream, reader->record, size + sizeof checksum, NULL));
  checksum = record_checksum(reader->record, size);
  if (memcmp(reader->record + size, &checksum, sizeof checksum) != 0)
    return error_new(TFO_DATA_LOSS, "its checksum does not match");
  *record = (TfoBytes){reader->record, size};
  *more = true;
  reader->count++;
  return NULL;
}

TfoError *tfo_record_read(TfoRecordReader *reader, TfoBytes *record, bool *more) {
  if (record) *record = (TfoBytes){0};
  if (more) *more = false;
  if (!reader || !record || !more) return error_invalid("tfo_record_read: an argument is NULL");
  if (!reader->failure) {
    TfoError *error = read_record(reader, record, more);
    if (!error) return NULL;
    reader->failure = error_prefix(error, "%s: record %zu", reader->path, reader->count);
  }
  return error_copy(reader->failure);
}

const char *record_compression(const TfoRecordReader *reader) {
  return !reader->stream.window ? "" : reader->stream.window == WINDOW_GZIP ? "GZIP" : "ZLIB";
}

void tfo_record_reader_free(TfoRecordReader *reader) {
  if (!reader) return;
  stream_close(&reader->stream);
  tfo_error_free(reader->failure);
  free(reader->record);
  free(reader->path);
  free(reader);
}
