/* Reading a snapshot's shards in order, many elements at a time. The engine's reader hands each
 * element from one thread to another, and hangs or crashes on a shard that it cannot parse. */
#ifndef SNAPSHOT_SHARD_READER_H
#define SNAPSHOT_SHARD_READER_H

#include <tfops/tensor.h>

#include "snapshot/request.h"

typedef struct ShardReader ShardReader;

/* `files` is the open folder's inventory. The reader borrows all three. NULL when memory runs out.
 * After an error it can only be freed. */
ShardReader *shard_reader_new(int folder, const json_t *files, const Request *request);
void shard_reader_free(ShardReader *reader);

/* Passes over elements, before any are read. Too few of them is an error. */
TFO_MUST_USE TfoError *shard_reader_skip(ShardReader *reader, int64_t count);

/* Stacks the next elements that have the same shapes, into a new tensor for each component, which
 * the caller frees even after an error. At the end `count` is 0. */
TFO_MUST_USE TfoError *shard_reader_next(ShardReader *reader, TfoTensor **values, int64_t *count);

/* Parses every element. */
TFO_MUST_USE TfoError *shards_check(int folder, const json_t *files, const Request *request);

#endif
