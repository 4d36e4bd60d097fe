#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/atomic_file.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "io/tfrecord_format.h"

enum { ZLIB_MEMORY_LEVEL = 8 };

struct TfoRecordWriter {
  char *path;
  AtomicFile file;
  bool compresses;
  z_stream stream;
  TfoError *failure;
  bool appends;
  struct stat original; /* of the file that it appends to; zeros if there was none */
  uint8_t block[BLOCK_BYTES];
};

static TfoError *open_beside(TfoRecordWriter *writer) {
  if (atomic_file_is_blocked(writer->path))
    return error_new(TFO_FAILED_PRECONDITION, "it is not a regular file");
  return atomic_file_open(&writer->file, writer->path) ? NULL
                                                       : error_from_errno("cannot create it");
}

static TfoError *compression_check(const char *name) {
  if (!name || !*name || strcmp(name, "GZIP") == 0 || strcmp(name, "ZLIB") == 0) return NULL;
  return error_invalid("compression is \"%.100s\", but must be \"\", GZIP or ZLIB", name);
}

static TfoError *start_compressing(TfoRecordWriter *writer, const char *compression) {
  TRY(compression_check(compression));
  if (!compression || !*compression) return NULL;
  bool is_gzip = strcmp(compression, "GZIP") == 0;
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
  uint8_t header[HEADER_BYTES];
  record_header(record.size, header);
  TRY(put(writer, header, sizeof header, Z_NO_FLUSH));
  TRY(put(writer, record.data, record.size, Z_NO_FLUSH));
  uint32_t checksum = record_checksum(record.data, record.size);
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

static struct stat status_or_zeros(const char *path) {
  struct stat info;
  return stat(path, &info) == 0 ? info : (struct stat){0};
}

static TfoError *copy_records(TfoRecordReader *reader, TfoRecordWriter *writer) {
  for (bool more = reader; more;) {
    TfoBytes record;
    TRY(tfo_record_read(reader, &record, &more));
    if (more) TRY(put_record(writer, record));
  }
  return NULL;
}

/* The records are compressed anew, as one stream: Python can miss a second gzip member. */
TfoError *tfo_record_writer_append(const char *path, const char *compression,
                                   TfoRecordWriter **result) {
  if (result) *result = NULL;
  if (!path || !result) return error_invalid("tfo_record_writer_append: an argument is NULL");
  TRY(error_prefix(compression_check(compression), "%s", path));
  struct stat original = status_or_zeros(path);
  TfoRecordReader *reader = NULL;
  if (S_ISREG(original.st_mode) && original.st_size) TRY(tfo_record_reader_new(path, &reader));
  TfoRecordWriter *writer;
  TfoError *error =
      tfo_record_writer_new(path, reader ? record_compression(reader) : compression, &writer);
  if (writer) {
    writer->appends = true;
    writer->original = original;
    error = copy_records(reader, writer);
  }
  tfo_record_reader_free(reader);
  if (error)
    tfo_record_writer_free(writer);
  else
    *result = writer;
  return error;
}

static TfoError *commit(TfoRecordWriter *writer) {
  struct stat then = writer->original, now = writer->appends ? status_or_zeros(writer->path) : then;
  if (now.st_ino != then.st_ino || now.st_size != then.st_size ||
      now.st_mtim.tv_sec != then.st_mtim.tv_sec || now.st_mtim.tv_nsec != then.st_mtim.tv_nsec)
    return error_new(TFO_ABORTED, "%s has changed since the writer began to append to it",
                     writer->path);
  return atomic_file_commit(&writer->file) ? NULL
                                           : error_from_errno("%s: cannot write", writer->path);
}

/* Under the lock, of two that append to one file the later sees the other's change. */
static TfoError *finish(TfoRecordWriter *writer) {
  TRY(put(writer, NULL, 0, Z_FINISH));
  int lock = -1;
  bool is_exclusive;
  if (writer->appends) TRY(folder_lock(path_parent(writer->file.path).text, &lock, &is_exclusive));
  TfoError *error = commit(writer);
  folder_unlock(lock);
  return error;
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
