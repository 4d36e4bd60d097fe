/* A shard is a run of records, each an 8-byte length and that many bytes. With GZIP the whole file
 * is compressed. */
#include "snapshot/shard_reader.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "base/file.h"
#include "io/byte_stream.h"
#include "snapshot/chunk.h"

/* A chunk is complete once it has this many elements, or bytes. */
enum { CHUNK_ELEMENTS = 1024, CHUNK_BYTES = 1 << 18 };

struct ShardReader {
  int folder;
  const json_t *files;
  const Request *request;
  bool is_snappy;

  size_t shard;   /* the one that is open, or else the next */
  int descriptor; /* the stream's */
  Stream *stream;
  int64_t element; /* how many have been taken from that shard */

  Arena arena; /* of one element */
  Part *parts; /* an element that did not fit into the last chunk, or NULL */
  Chunk chunk;
};

ShardReader *shard_reader_new(int folder, const json_t *files, const Request *request) {
  ShardReader *reader = malloc(sizeof *reader);
  Column *columns = reader ? calloc(request->specs.count, sizeof *columns) : NULL;
  if (!columns) {
    free(reader);
    return NULL;
  }
  *reader = (ShardReader){folder, files, request, strcmp(request->compression, "SNAPPY") == 0,
                          .chunk = {request->specs, columns}};
  return reader;
}

void shard_reader_free(ShardReader *reader) {
  if (!reader) return;
  stream_close(reader->stream);
  arena_free(&reader->arena);
  chunk_release(&reader->chunk);
  free(reader->chunk.columns);
  free(reader);
}

static const json_t *shard_entry(const ShardReader *reader) {
  return json_array_get(reader->files, reader->shard);
}

static TfoError *open_shard(ShardReader *reader) {
  const char *path = entry_path(shard_entry(reader));
  reader->descriptor = openat(reader->folder, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (reader->descriptor < 0) return error_from_errno("cannot open the file");
  reader->element = 0;
  TRY(stream_adopt(reader->descriptor, NULL, &reader->stream));
  bool is_gzip = strcmp(reader->request->compression, "GZIP") == 0;
  return is_gzip ? stream_inflate(&reader->stream, WINDOW_GZIP) : NULL;
}

static TfoError *cut_short(void) { return error_new(TFO_DATA_LOSS, "cut short"); }

/* The record lasts until the next one is taken. Its data is NULL at the shard's end. */
static TfoError *take_record(ShardReader *reader, TfoBytes *record) {
  uint64_t length;
  TfoBytes held;
  *record = (TfoBytes){0};
  TRY(stream_peek(reader->stream, sizeof length, &held));
  if (held.size < sizeof length) return held.size ? cut_short() : NULL;
  memcpy(&length, held.data, sizeof length);
  if ((length = le64toh(length)) > MESSAGE_LIMIT) return cut_short();
  TRY(stream_peek(reader->stream, sizeof length + length, &held));
  if (held.size < sizeof length + length) return cut_short();
  *record = (TfoBytes){(const char *)held.data + sizeof length, length};
  stream_consume(reader->stream, sizeof length + length);
  return NULL;
}

/* Leaves `found` false at the shard's end. Without `parts`, the element is not parsed. */
static TfoError *take_from_shard(ShardReader *reader, Part **parts, bool *found) {
  TfoBytes record, packed = {0};
  TfoSpecs specs = reader->request->specs;
  arena_free(&reader->arena);
  if (!reader->stream) TRY(open_shard(reader));
  TRY(take_record(reader, &record));
  if (!(*found = record.data)) return NULL;
  if (!reader->is_snappy)
    return parts ? parts_from_plain(&reader->arena, record, specs, parts) : NULL;
  record.data = arena_copy(&reader->arena, record.data, record.size, 1);
  TRY(record.data ? take_record(reader, &packed) : error_no_memory());
  if (!packed.data) return cut_short();
  return parts ? parts_from_snappy(&reader->arena, record, packed, specs, parts) : NULL;
}

/* Looking at the file after the reads keeps changed bytes from the pipeline. */
static TfoError *check_unwritten(const ShardReader *reader) {
  return reader->stream ? entry_check_unwritten(shard_entry(reader), reader->descriptor) : NULL;
}

static TfoError *explain(const ShardReader *reader, TfoError *error) {
  if (!error) return NULL;
  const char *path = entry_path(shard_entry(reader));
  if (tfo_error_code(error) != TFO_DATA_LOSS) return error_prefix(error, "%s", path);
  tfo_error_free(error);
  TRY(check_unwritten(reader));
  return error_new(TFO_DATA_LOSS,
                   "%s is damaged at element %" PRId64
                   ", or does not hold these components with compression \"%s\"",
                   path, reader->element, reader->request->compression);
}

/* The last of the files is the metadata. */
static TfoError *take_element(ShardReader *reader, Part **parts, bool *found) {
  for (*found = false; reader->shard + 1 < json_array_size(reader->files); reader->shard++) {
    TRY(explain(reader, take_from_shard(reader, parts, found)));
    reader->element += *found;
    if (*found) return NULL;
    TRY(check_unwritten(reader));
    stream_close(reader->stream);
    reader->stream = NULL;
  }
  return NULL;
}

TfoError *shard_reader_skip(ShardReader *reader, int64_t count) {
  for (int64_t i = 0; i < count; i++) {
    bool found;
    TRY(take_element(reader, NULL, &found));
    if (!found)
      return error_new(TFO_FAILED_PRECONDITION,
                       "it has %" PRId64 " elements, but the position is after %" PRId64, i, count);
  }
  return NULL;
}

TfoError *shard_reader_next(ShardReader *reader, TfoTensor **values, int64_t *count) {
  Chunk *chunk = &reader->chunk;
  while (chunk->count < CHUNK_ELEMENTS && chunk->size < CHUNK_BYTES) {
    bool found = reader->parts;
    if (!found) TRY(take_element(reader, &reader->parts, &found));
    if (!found || !chunk_takes(chunk, reader->parts)) break;
    TRY(chunk_add(chunk, reader->parts));
    reader->parts = NULL;
  }
  TRY(check_unwritten(reader));
  *count = chunk->count;
  TfoError *error = chunk_flush(chunk, values);
  if (tfo_error_code(error) != TFO_DATA_LOSS) return error;
  tfo_error_free(error);
  return error_new(TFO_DATA_LOSS, "a shard holds a string or a variant that cannot be parsed");
}

TfoError *shards_check(int folder, const json_t *files, const Request *request) {
  ShardReader *reader = shard_reader_new(folder, files, request);
  TfoTensor **values = calloc(request->specs.count, sizeof *values);
  TfoError *error = reader && values ? NULL : error_no_memory();
  for (int64_t count = 1; values && count && !error;) {
    error = shard_reader_next(reader, values, &count);
    for (size_t i = 0; i < request->specs.count; i++) {
      tfo_tensor_free(values[i]);
      values[i] = NULL;
    }
  }
  free(values);
  shard_reader_free(reader);
  return error;
}
