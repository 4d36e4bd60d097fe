#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/atomic_file.h"
#include "base/error.h"
#include "io/tfrecord_format.h"

enum { ZLIB_MEMORY_LEVEL = 8 };

struct TfoRecordWriter {
  char *path;
  AtomicFile file;
  bool compresses;
  z_stream stream;
  TfoError *failure;
  uint8_t block[BLOCK_BYTES];
};

static TfoError *open_beside(TfoRecordWriter *writer) {
  if (atomic_file_is_blocked(writer->path))
    return error_new(TFO_FAILED_PRECONDITION, "it is not a regular file");
  return atomic_file_open(&writer->file, writer->path) ? NULL
                                                       : error_from_errno("cannot create it");
}

static TfoError *start_compressing(TfoRecordWriter *writer, const char *compression) {
  if (!compression || !*compression) return NULL;
  bool is_gzip = strcmp(compression, "GZIP") == 0;
  if (!is_gzip && strcmp(compression, "ZLIB") != 0)
    return error_invalid("compression is \"%.100s\", but must be \"\", GZIP or ZLIB", compression);
  writer->compresses = deflateInit2(&writer->stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
                                    is_gzip ? WINDOW_GZIP : WINDOW_ZLIB, ZLIB_MEMORY_LEVEL,
                                    Z_DEFAULT_STRATEGY) == Z_OK;
  return writer->compresses ? NULL : error_no_memory();
}

TfoError *tfo_record_writer_new(const char *path, const char *compression,
                                TfoRecordWriter **result) {
  if (result) *result = NULL;
  if (!path || !result) return error_invalid("tfo_record_writer_new: an argument is NULL");
  if (!*path) return error_invalid("tfo_record_writer_new: the path is empty");
  TfoRecordWriter *writer = calloc(1, sizeof *writer);
  if (!writer) return error_no_memory();
  TfoError *error = (writer->path = strdup(path)) ? NULL : error_no_memory();
  if (!error) error = start_compressing(writer, compression);
  if (!error) error = open_beside(writer);
  if (error)
    tfo_record_writer_free(writer);
  else
    *result = writer;
  return error_prefix(error, "%s", path);
}

static TfoError *store(TfoRecordWriter *writer, const void *bytes, size_t size) {
  if (!size || fwrite(bytes, 1, size, writer->file.stream) == size) return NULL;
  return error_from_errno("%s: cannot write", writer->path);
}

static TfoError *put(TfoRecordWriter *writer, const void *bytes, size_t size, int flush) {
  if (!writer->compresses) return store(writer, bytes, size);
  z_stream *stream = &writer->stream;
  stream->next_in = (Bytef *)bytes;
  stream->avail_in = size;
  do {
    stream->next_out = writer->block;
    stream->avail_out = sizeof writer->block;
    deflate(stream, flush);
    TRY(store(writer, writer->block, sizeof writer->block - stream->avail_out));
  } while (!stream->avail_out);
  return NULL;
}

static TfoError *put_record(TfoRecordWriter *writer, TfoBytes record) {
  uint64_t length = htole64(record.size);
  uint32_t checksum = record_checksum(&length, sizeof length);
  TRY(put(writer, &length, sizeof length, Z_NO_FLUSH));
  TRY(put(writer, &checksum, sizeof checksum, Z_NO_FLUSH));
  TRY(put(writer, record.data, record.size, Z_NO_FLUSH));
  checksum = record_checksum(record.data, record.size);
  return put(writer, &checksum, sizeof checksum, Z_NO_FLUSH);
}

static TfoError *check_open(const TfoRecordWriter *writer) {
  if (!writer) return error_invalid("the record writer is NULL");
  if (writer->failure) return error_copy(writer->failure);
  return writer->file.stream ? NULL
                             : error_new(TFO_FAILED_PRECONDITION, "%s is finished", writer->path);
}

static TfoError *remember(TfoRecordWriter *writer, TfoError *error) {
  writer->failure = error;
  return error ? error_copy(error) : NULL;
}

TfoError *tfo_record_write(TfoRecordWriter *writer, TfoBytes record) {
  TRY(check_open(writer));
  if (record.size && !record.data) return error_invalid("%s: the record is NULL", writer->path);
  if (record.size > TFO_MAX_RECORD_BYTES)
    return error_invalid("%s: a record of %zu bytes exceeds 2 GiB", writer->path, record.size);
  return remember(writer, put_record(writer, record));
}

static TfoError *finish(TfoRecordWriter *writer) {
  TRY(put(writer, NULL, 0, Z_FINISH));
  return atomic_file_commit(&writer->file) ? NULL
                                           : error_from_errno("%s: cannot write", writer->path);
}

TfoError *tfo_record_writer_finish(TfoRecordWriter *writer) {
  TRY(check_open(writer));
  return remember(writer, finish(writer));
}

void tfo_record_writer_free(TfoRecordWriter *writer) {
  if (!writer) return;
  if (writer->compresses) deflateEnd(&writer->stream);
  atomic_file_discard(&writer->file);
  tfo_error_free(writer->failure);
  free(writer->path);
  free(writer);
}
