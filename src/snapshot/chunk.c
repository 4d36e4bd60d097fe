#include "snapshot/chunk.h"

#include <string.h>

#include "base/message.h"
#include "engine/extra_api.h"
#include "engine/status.h"
#include "snapshot.pb-c.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

enum { SNAPPY_MOST_RATIO = 32, VARINT_GOES_ON = 0x80 };

static TfoError *unparsed(void) { return error_new(TFO_DATA_LOSS, "not an element"); }

static TfoError *unpack(Arena *arena, const ProtobufCMessageDescriptor *type, TfoBytes bytes,
                        void *message) {
  TRY(message_unpack_in(arena, type, bytes, message));
  void *parsed;
  memcpy(&parsed, message, sizeof parsed);
  return parsed ? NULL : unparsed();
}

/* Gives the number of items too. */
static TfoError *read_shape(Arena *arena, const Pb__Shape *message, TfoSpec spec, Part *part,
                            int64_t *count) {
  size_t rank = message ? message->n_dim : 0;
  if (rank >= TFO_MAX_RANK || (message && message->unknown_rank)) return unparsed();
  int64_t *dims = arena_alloc(arena, rank, sizeof *dims);
  if (!dims) return error_no_memory();
  *count = 1;
  for (size_t i = 0; i < rank; i++) {
    dims[i] = message->dim[i]->size;
    if (dims[i] < 0 || __builtin_mul_overflow(*count, dims[i], count)) return unparsed();
  }
  part->shape = (TfoShape){dims, (int)rank};
  return shape_is_compatible(part->shape, spec.shape) ? NULL : unparsed();
}

static TfoError *read_numbers(TfoBytes content, TfoDType dtype, int64_t count, Part *part) {
  size_t width = tfo_dtype_size(dtype);
  part->items = content;
  return content.size % width == 0 && content.size / width == (size_t)count ? NULL : unparsed();
}

/* The engine checks the sizes when it parses the stack. */
static TfoError *read_list(TfoBytes content, int64_t count, Part *part) {
  const uint8_t *bytes = content.data;
  size_t used = 0;
  for (; count && used < content.size; used++) count -= !(bytes[used] & VARINT_GOES_ON);
  part->sizes = (TfoBytes){bytes, used};
  part->items = (TfoBytes){used ? bytes + used : NULL, content.size - used};
  return count || (!used && content.size) ? unparsed() : NULL;
}

static TfoError *read_tensor(Arena *arena, const Pb__SnapshotTensor *tensor, TfoSpec spec,
                             Part *part) {
  int64_t count;
  if (tensor->dtype != (int32_t)spec.dtype) return unparsed();
  TRY(read_shape(arena, tensor->shape, spec, part, &count));
  TfoBytes content = {tensor->content.data, tensor->content.len};
  return tfo_dtype_size(spec.dtype) ? read_numbers(content, spec.dtype, count, part)
                                    : read_list(content, count, part);
}

TfoError *parts_from_plain(Arena *arena, TfoBytes bytes, TfoSpecs specs, Part **parts) {
  Pb__SnapshotRecord *record;
  TRY(unpack(arena, &pb__snapshot_record__descriptor, bytes, &record));
  if (record->n_tensor != specs.count) return unparsed();
  if (!(*parts = arena_alloc(arena, specs.count, sizeof **parts))) return error_no_memory();
  for (size_t i = 0; i < specs.count; i++)
    TRY(read_tensor(arena, record->tensor[i], specs.data[i], &(*parts)[i]));
  return NULL;
}

/* Numbers are stored bare, and the engine's reader crashes on none. Anything else is a message. */
static TfoError *read_expanded(Arena *arena, const Pb__Shape *shape, TfoBytes bytes, TfoSpec spec,
                               Part *part) {
  int64_t count;
  if (tfo_dtype_size(spec.dtype)) {
    TRY(read_shape(arena, shape, spec, part, &count));
    return count ? read_numbers(bytes, spec.dtype, count, part) : unparsed();
  }
  Pb__SnapshotTensor *tensor;
  TRY(unpack(arena, &pb__snapshot_tensor__descriptor, bytes, &tensor));
  return read_tensor(arena, tensor, spec, part);
}

TfoError *parts_from_snappy(Arena *arena, TfoBytes layout_bytes, TfoBytes packed, TfoSpecs specs,
                            Part **parts) {
  Pb__SnapshotLayout *layout;
  TRY(unpack(arena, &pb__snapshot_layout__descriptor, layout_bytes, &layout));
  size_t size, used = 0;
  if (layout->n_tensor != specs.count || !snappy_length(packed.data, packed.size, &size) ||
      size / SNAPPY_MOST_RATIO > packed.size)
    return unparsed();
  char *bytes = arena_alloc(arena, size, 1);
  if (!bytes || !(*parts = arena_alloc(arena, specs.count, sizeof **parts)))
    return error_no_memory();
  if (!snappy_expand(packed.data, packed.size, bytes)) return unparsed();
  for (size_t i = 0; i < specs.count; i++) {
    const Pb__SnapshotLayout__Tensor *tensor = layout->tensor[i];
    if ((uint64_t)tensor->size > size - used) return unparsed();
    TRY(read_expanded(arena, tensor->shape, (TfoBytes){bytes + used, tensor->size}, specs.data[i],
                      &(*parts)[i]));
    used += tensor->size;
  }
  return used == size ? NULL : unparsed();
}

static TfoShape row_shape(const Column *column) {
  return (TfoShape){column->dims + 1, column->rank};
}

bool chunk_takes(const Chunk *chunk, const Part *parts) {
  for (size_t i = 0; chunk->count && i < chunk->specs.count; i++)
    if (!shape_is_compatible(row_shape(&chunk->columns[i]), parts[i].shape)) return false;
  return true;
}

static bool append(Bytes *bytes, TfoBytes more) {
  if (!more.size) return true;
  if (!vector_reserve(bytes, more.size)) return false;
  memcpy(bytes->data + bytes->count, more.data, more.size);
  bytes->count += more.size;
  return true;
}

TfoError *chunk_add(Chunk *chunk, const Part *parts) {
  for (size_t i = 0; i < chunk->specs.count; i++) {
    Column *column = &chunk->columns[i];
    column->rank = parts[i].shape.rank;
    memcpy(column->dims + 1, parts[i].shape.dims, column->rank * sizeof *column->dims);
    if (!append(&column->sizes, parts[i].sizes) || !append(&column->items, parts[i].items))
      return error_no_memory();
    chunk->size += parts[i].sizes.size + parts[i].items.size;
  }
  chunk->count++;
  return NULL;
}

static TfoError *parse_tensor(const Pb__SnapshotTensor *message, TfoTensor **value) {
  TfoBytes bytes;
  TRY(message_append((TfoBytes){0}, &message->base, &bytes));
  TF_Status *status = status_clear();
  TF_Tensor *tensor = TF_AllocateTensor(TF_FLOAT, NULL, 0, sizeof(float));
  TF_TensorFromProto(&(TF_Buffer){bytes.data, bytes.size, NULL}, tensor, status);
  tfo_bytes_free(&bytes);
  if (TF_GetCode(status) == TF_OK) return tensor_adopt(tensor, value);
  TF_DeleteTensor(tensor);
  return unparsed();
}

/* Only the engine can make a variant. */
static TfoError *stack_list(Column *column, TfoDType dtype, TfoTensor **value) {
  if (!append(&column->sizes, (TfoBytes){column->items.data, column->items.count}))
    return error_no_memory();
  Pb__Shape__Dim dims[TFO_MAX_RANK], *links[TFO_MAX_RANK];
  Pb__Shape shape = PB__SHAPE__INIT;
  shape.dim = links;
  shape.n_dim = column->rank + 1;
  for (size_t i = 0; i < shape.n_dim; i++) {
    pb__shape__dim__init(links[i] = &dims[i]);
    dims[i].has_size = true;
    dims[i].size = column->dims[i];
  }
  Pb__SnapshotTensor message = PB__SNAPSHOT_TENSOR__INIT;
  message.has_dtype = message.has_content = true;
  message.dtype = dtype;
  message.shape = &shape;
  message.content = (ProtobufCBinaryData){column->sizes.count, column->sizes.data};
  return parse_tensor(&message, value);
}

static TfoError *stack_numbers(const Column *column, TfoDType dtype, TfoTensor **value) {
  TRY(tensor_allocate(dtype, (TfoShape){column->dims, column->rank + 1}, value));
  if (column->items.count) memcpy(tensor_contents(*value), column->items.data, column->items.count);
  return NULL;
}

TfoError *chunk_flush(Chunk *chunk, TfoTensor **values) {
  for (size_t i = 0; i < chunk->specs.count; i++) {
    Column *column = &chunk->columns[i];
    TfoDType dtype = chunk->specs.data[i].dtype;
    column->dims[0] = chunk->count;
    TRY(tfo_dtype_size(dtype) ? stack_numbers(column, dtype, &values[i])
                              : stack_list(column, dtype, &values[i]));
    column->sizes.count = column->items.count = 0;
  }
  chunk->count = 0;
  chunk->size = 0;
  return NULL;
}

void chunk_release(Chunk *chunk) {
  for (size_t i = 0; chunk->columns && i < chunk->specs.count; i++) {
    vector_free(&chunk->columns[i].sizes);
    vector_free(&chunk->columns[i].items);
  }
}
