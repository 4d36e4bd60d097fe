#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "records/format.h"

struct TfoRecordReader {
  char *path;
  FILE *file;
  int window;      /* 0 for a plain file */
  z_stream stream; /* its input fields serve a plain file too */
  bool inflated;   /* the compressed stream has ended */
  size_t count;
  TfoError *failure;
  uint8_t *record;
  size_t capacity;
  uint8_t block[BLOCK_BYTES];
};

static TfoError *damage(const char *what) { return error_new(TFO_DATA_LOSS, "%s", what); }

/* Leaves the input empty only at the end of the file. */
static TfoError *fill(TfoRecordReader *reader) {
  if (reader->stream.avail_in) return NULL;
  reader->stream.next_in = reader->block;
  reader->stream.avail_in = fread(reader->block, 1, sizeof reader->block, reader->file);
  return ferror(reader->file) ? error_from_errno("cannot read the file") : NULL;
}

static void copy_some(z_stream *stream) {
  uInt size = stream->avail_in < stream->avail_out ? stream->avail_in : stream->avail_out;
  memcpy(stream->next_out, stream->next_in, size);
  stream->next_in += size;
  stream->avail_in -= size;
  stream->next_out += size;
  stream->avail_out -= size;
}

/* Gzip files may be joined end to end. */
static TfoError *inflate_some(TfoRecordReader *reader) {
  if (reader->inflated && reader->window != WINDOW_GZIP)
    return damage("bytes follow the end of the compressed data");
  if (reader->inflated) inflateReset(&reader->stream);
  int status = inflate(&reader->stream, Z_NO_FLUSH);
  reader->inflated = status == Z_STREAM_END;
  if (status == Z_OK || status == Z_STREAM_END) return NULL;
  if (status == Z_MEM_ERROR) return error_no_memory();
  return damage(status == Z_BUF_ERROR ? "the compressed data is cut short"
                                      : "the compressed data is damaged");
}

/* Fills `bytes`. If `ended` is given, the file may end just before them. */
static TfoError *take(TfoRecordReader *reader, void *bytes, size_t size, bool *ended) {
  z_stream *stream = &reader->stream;
  stream->next_out = bytes;
  stream->avail_out = size;
  while (stream->avail_out) {
    TRY(fill(reader));
    if (!stream->avail_in && (!reader->window || reader->inflated)) break;
    if (reader->window)
      TRY(inflate_some(reader));
    else
      copy_some(stream);
  }
  if (ended && (*ended = stream->avail_out == size)) return NULL;
  return stream->avail_out ? damage("the file is cut short") : NULL;
}

static bool header_is_sound(const uint8_t header[HEADER_BYTES]) {
  uint32_t checksum = record_checksum(header, LENGTH_BYTES);
  return memcmp(header + LENGTH_BYTES, &checksum, sizeof checksum) == 0;
}

/* A plain file may begin with either mark by chance, so its checksum is tried first. */
static TfoError *detect(TfoRecordReader *reader) {
  TRY(fill(reader));
  const uint8_t *head = reader->block;
  size_t size = reader->stream.avail_in;
  if (size < 2 || (size >= HEADER_BYTES && header_is_sound(head))) return NULL;
  int window = head[0] == 0x1f && head[1] == 0x8b                                     ? WINDOW_GZIP
               : (head[0] & 0x8f) == Z_DEFLATED && (head[0] << 8 | head[1]) % 31 == 0 ? WINDOW_ZLIB
                                                                                      : 0;
  if (!window) return damage("this is no TFRecord file, or its start is damaged");
  if (inflateInit2(&reader->stream, window) != Z_OK) return error_no_memory();
  reader->window = window;
  return NULL;
}

TfoError *tfo_record_reader_new(const char *path, TfoRecordReader **result) {
  if (result) *result = NULL;
  if (!path || !result) return error_invalid("tfo_record_reader_new: an argument is NULL");
  TfoRecordReader *reader = calloc(1, sizeof *reader);
  TfoError *error = reader && (reader->path = strdup(path)) ? NULL : error_no_memory();
  if (!error && !(reader->file = fopen(path, "rbe"))) error = error_from_errno("cannot open it");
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
  TRY(take(reader, header, sizeof header, &ended));
  if (ended) return NULL;
  if (!header_is_sound(header)) return damage("the checksum of its length does not match");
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
  TRY(take(reader, reader->record, size + sizeof checksum, NULL));
  checksum = record_checksum(reader->record, size);
  if (memcmp(reader->record + size, &checksum, sizeof checksum) != 0)
    return damage("its checksum does not match");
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
  return !reader->window ? "" : reader->window == WINDOW_GZIP ? "GZIP" : "ZLIB";
}

void tfo_record_reader_free(TfoRecordReader *reader) {
  if (!reader) return;
  if (reader->window) inflateEnd(&reader->stream);
  if (reader->file) fclose(reader->file);
  tfo_error_free(reader->failure);
  free(reader->record);
  free(reader->path);
  free(reader);
}
