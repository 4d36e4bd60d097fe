/* A shard is a run of records, each an 8-byte length and that many bytes. With GZIP the whole file
 * is compressed. A record is an element; with Snappy, an element is a layout and a compressed
 * record. The engine hangs or crashes on a shard that it cannot parse. */
#include <endian.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api.h>
#include <unistd.h>

#include "base/file.h"
#include "engine/extra_api.h"
#include "engine/status.h"
#include "io/byte_stream.h"
#include "snapshot.pb-c.h"
#include "snapshot/verify.h"
#include "tensor/shape.h"

enum { SNAPPY_MOST_RATIO = 32 };

typedef struct Walk {
  Stream stream;
  TfoSpecs specs;
  uint8_t *record;
  size_t size;
  size_t capacity;
  bool ended;
  TfoError *failure; /* of reading or of memory, as opposed to parsing */
} Walk;

/* The buffer grows as bytes arrive, so a wrong length costs no more than the file holds. */
static TfoError *take_record(Walk *walk) {
  uint64_t length;
  TRY(stream_take(&walk->stream, &length, sizeof length, &walk->ended));
  if (walk->ended) return NULL;
  if ((length = le64toh(length)) > MESSAGE_LIMIT) return error_new(TFO_DATA_LOSS, "too long");
  for (walk->size = 0; walk->size < length;) {
    size_t wanted = length - walk->size < BLOCK_BYTES ? length - walk->size : BLOCK_BYTES;
    if (walk->size + wanted > walk->capacity) {
      size_t capacity = 2 * walk->size + wanted;
      uint8_t *grown = realloc(walk->record, capacity);
      if (!grown) return error_no_memory();
      walk->record = grown;
      walk->capacity = capacity;
    }
    TRY(stream_take(&walk->stream, walk->record + walk->size, wanted, NULL));
    walk->size += wanted;
  }
  return NULL;
}

static bool read_record(Walk *walk) { return !(walk->failure = take_record(walk)) && !walk->ended; }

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

static bool plain_element_parses(Walk *walk) {
  Pb__SnapshotRecord *record = pb__snapshot_record__unpack(NULL, walk->size, walk->record);
  bool parses = record && record->n_tensor == walk->specs.count;
  for (size_t i = 0; parses && i < record->n_tensor; i++)
    parses = tensor_parses(record->tensor[i].data, record->tensor[i].len, walk->specs.data[i]);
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

static bool parts_parse(Walk *walk, const Pb__SnapshotLayout *layout) {
  const char *packed = (const char *)walk->record;
  size_t size, used = 0;
  if (!snappy_length(packed, walk->size, &size) || size / SNAPPY_MOST_RATIO > walk->size)
    return false;
  char *bytes = malloc(size + 1);
  if (!bytes) walk->failure = error_no_memory();
  bool parses = bytes && snappy_expand(packed, walk->size, bytes);
  for (size_t i = 0; parses && i < layout->n_tensor; i++) {
    const Pb__SnapshotLayout__Tensor *part = layout->tensor[i];
    parses =
        (uint64_t)part->size <= size - used && part_parses(part, bytes + used, walk->specs.data[i]);
    used += part->size;
  }
  free(bytes);
  return parses && used == size;
}

static bool snappy_element_parses(Walk *walk) {
  Pb__SnapshotLayout *layout = pb__snapshot_layout__unpack(NULL, walk->size, walk->record);
  bool parses = layout && layout->n_tensor == walk->specs.count && read_record(walk) &&
                parts_parse(walk, layout);
  pb__snapshot_layout__free_unpacked(layout, NULL);
  walk->ended = false;
  return parses;
}

static TfoError *walk_shard(Walk *walk, const char *path, const char *compression) {
  bool is_snappy = strcmp(compression, "SNAPPY") == 0;
  if (strcmp(compression, "GZIP") == 0) TRY(stream_inflate(&walk->stream, WINDOW_GZIP));
  size_t count = 0;
  while (read_record(walk) && (is_snappy ? snappy_element_parses : plain_element_parses)(walk))
    count++;
  if (!walk->failure && walk->ended) return NULL;
  if (walk->failure && tfo_error_code(walk->failure) != TFO_DATA_LOSS)
    return error_prefix(walk->failure, "%s", path);
  tfo_error_free(walk->failure);
  return error_new(TFO_DATA_LOSS,
                   "%s is damaged at element %zu, or does not hold these components with "
                   "compression \"%s\"",
                   path, count, compression);
}

TfoError *shard_check(int folder, const char *path, const Request *request) {
  int descriptor = openat(folder, path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) return error_from_errno("cannot open %s", path);
  Walk walk = {.stream.file = fdopen(descriptor, "rb"), .specs = request->specs};
  if (!walk.stream.file) {
    close(descriptor);
    return error_no_memory();
  }
  TfoError *error = walk_shard(&walk, path, request->compression);
  stream_close(&walk.stream);
  free(walk.record);
  return error;
}
