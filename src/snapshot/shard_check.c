/* A shard is a run of records, each an 8-byte length and that many bytes. With GZIP the whole file
 * is compressed. A record is an element; with Snappy, an element is a layout and a compressed
 * record. The engine hangs or crashes on a shard that it cannot parse. */
#include <endian.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api.h>

#include "base/file.h"
#include "engine/extra_api.h"
#include "engine/status.h"
#include "io/byte_stream.h"
#include "snapshot.pb-c.h"
#include "snapshot/verify.h"
#include "tensor/shape.h"

enum { SNAPPY_MOST_RATIO = 32 };

typedef struct ShardReader {
  Stream *stream;
  TfoSpecs specs;
  TfoBytes record;
  bool ended;
  TfoError *failure; /* of reading or of memory, as opposed to parsing */
} ShardReader;

/* The buffer grows as bytes arrive, so a wrong length costs no more than the file holds. */
static TfoError *take_record(ShardReader *reader) {
  uint64_t length;
  TfoBytes held;
  TRY(stream_peek(reader->stream, sizeof length, &held));
  if ((reader->ended = !held.size)) return NULL;
  if (held.size < sizeof length) return error_new(TFO_DATA_LOSS, "cut short");
  memcpy(&length, held.data, sizeof length);
  if ((length = le64toh(length)) > MESSAGE_LIMIT) return error_new(TFO_DATA_LOSS, "too long");
  stream_consume(reader->stream, sizeof length);
  TRY(stream_peek(reader->stream, length, &held));
  if (held.size < length) return error_new(TFO_DATA_LOSS, "cut short");
  stream_consume(reader->stream, length);
  reader->record = (TfoBytes){held.data, length};
  return NULL;
}

static bool read_record(ShardReader *reader) {
  return !(reader->failure = take_record(reader)) && !reader->ended;
}

static bool tensor_parses(const void *data, size_t size, TfoSpec spec) {
  TF_Status *status = status_clear();
  TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof(float));
  TF_TensorFromProto(&(TF_Buffer){data, size, NULL}, tensor, status);
  int64_t dims[TFO_MAX_RANK];
  TfoShape shape = {dims, TF_NumDims(tensor)};
  bool parses = TF_GetCode(status) == TF_OK && (TfoDType)TF_TensorType(tensor) == spec.dtype &&
                shape.rank <= TFO_MAX_RANK;
  for (int i = 0; parses && i < shape.rank; i++) dims[i] = TF_Dim(tensor, i);
  TF_DeleteTensor(tensor);
  return parses && shape_is_compatible(shape, spec.shape);
}

static bool plain_element_parses(ShardReader *reader) {
  Pb__SnapshotRecord *record =
      pb__snapshot_record__unpack(NULL, reader->record.size, reader->record.data);
  bool parses = record && record->n_tensor == reader->specs.count;
  for (size_t i = 0; parses && i < record->n_tensor; i++)
    parses = tensor_parses(record->tensor[i].data, record->tensor[i].len, reader->specs.data[i]);
  pb__snapshot_record__free_unpacked(record, NULL);
  return parses;
}

/* Numbers are stored bare, and the engine crashes on none; anything else is a TensorProto. */
static bool part_parses(const Pb__SnapshotLayout__Tensor *part, const char *data, TfoSpec spec) {
  int64_t width = (int64_t)tfo_dtype_size(spec.dtype), size = width;
  if (!width) return tensor_parses(data, part->size, spec);
  int64_t dims[TFO_MAX_RANK];
  size_t rank = part->shape ? part->shape->n_dim : 0;
  if (rank > TFO_MAX_RANK || (part->shape && part->shape->unknown_rank)) return false;
  for (size_t i = 0; i < rank; i++) {
    dims[i] = part->shape->dim[i]->size;
    if (dims[i] < 1 || __builtin_mul_overflow(size, dims[i], &size)) return false;
  }
  return size == part->size && shape_is_compatible((TfoShape){dims, (int)rank}, spec.shape);
}

static bool parts_parse(ShardReader *reader, const Pb__SnapshotLayout *layout) {
  const char *packed = (const char *)reader->record.data;
  size_t size, used = 0;
  if (!snappy_length(packed, reader->record.size, &size) ||
      size / SNAPPY_MOST_RATIO > reader->record.size)
    return false;
  char *bytes = malloc(size + 1);
  if (!bytes) reader->failure = error_no_memory();
  bool parses = bytes && snappy_expand(packed, reader->record.size, bytes);
  for (size_t i = 0; parses && i < layout->n_tensor; i++) {
    const Pb__SnapshotLayout__Tensor *part = layout->tensor[i];
    parses = (uint64_t)part->size <= size - used &&
             part_parses(part, bytes + used, reader->specs.data[i]);
    used += part->size;
  }
  free(bytes);
  return parses && used == size;
}

static bool snappy_element_parses(ShardReader *reader) {
  Pb__SnapshotLayout *layout =
      pb__snapshot_layout__unpack(NULL, reader->record.size, reader->record.data);
  bool parses = layout && layout->n_tensor == reader->specs.count && read_record(reader) &&
                parts_parse(reader, layout);
  pb__snapshot_layout__free_unpacked(layout, NULL);
  reader->ended = false;
  return parses;
}

static TfoError *walk_shard(ShardReader *reader, const char *path, const char *compression) {
  bool is_snappy = strcmp(compression, "SNAPPY") == 0;
  if (strcmp(compression, "GZIP") == 0) TRY(stream_inflate(&reader->stream, WINDOW_GZIP));
  size_t count = 0;
  while (read_record(reader) && (is_snappy ? snappy_element_parses : plain_element_parses)(reader))
    count++;
  if (!reader->failure && reader->ended) return NULL;
  if (reader->failure && tfo_error_code(reader->failure) != TFO_DATA_LOSS)
    return error_prefix(reader->failure, "%s", path);
  tfo_error_free(reader->failure);
  return error_new(TFO_DATA_LOSS,
                   "%s is damaged at element %zu, or does not hold these components with "
                   "compression \"%s\"",
                   path, count, compression);
}

TfoError *shard_check(int folder, const char *path, const Request *request) {
  int descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return error_from_errno("cannot open %s", path);
  ShardReader reader = {.specs = request->specs};
  TfoError *error = stream_adopt(descriptor, NULL, &reader.stream);
  if (!error) error = walk_shard(&reader, path, request->compression);
  stream_close(reader.stream);
  return error;
}
