/* Elements as shards hold them, and stacking them into tensors. An error with TFO_DATA_LOSS says
 * only that the bytes are not such an element. */
#ifndef SNAPSHOT_CHUNK_H
#define SNAPSHOT_CHUNK_H

#include <tfops/tensor.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/vector.h"

/* A component. Numbers are bare in `items`. Strings and variants have a varint each in `sizes`. */
typedef struct Part {
  TfoShape shape;
  TfoBytes sizes;
  TfoBytes items;
} Part;

/* Each gives a Part for each spec, in the arena. A Snappy element is two records. */
TFO_MUST_USE TfoError *parts_from_plain(Arena *arena, TfoBytes record, TfoSpecs specs,
                                        Part **parts);
TFO_MUST_USE TfoError *parts_from_snappy(Arena *arena, TfoBytes layout, TfoBytes packed,
                                         TfoSpecs specs, Part **parts);

typedef VECTOR(uint8_t) Bytes;

typedef struct Column {
  int rank;
  int64_t dims[TFO_MAX_RANK + 1]; /* of the stack */
  Bytes sizes;
  Bytes items;
} Column;

/* Elements of the same shapes. It starts zeroed but for `specs` and a zeroed column for each. */
typedef struct Chunk {
  TfoSpecs specs;
  Column *columns;
  int64_t count;
  size_t size; /* in bytes */
} Chunk;

bool chunk_takes(const Chunk *chunk, const Part *parts);
TFO_MUST_USE TfoError *chunk_add(Chunk *chunk, const Part *parts);

/* Makes a tensor of each column, and empties the chunk. */
TFO_MUST_USE TfoError *chunk_flush(Chunk *chunk, TfoTensor **values);

/* Frees what the columns hold. */
void chunk_release(Chunk *chunk);

#endif
