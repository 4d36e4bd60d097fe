/* Reading a source's files in blocks of elements, since the engine spends more on passing an
 * element from step to step than it takes to read one. */
#ifndef DATA_READ_BLOCK_READER_H
#define DATA_READ_BLOCK_READER_H

#include <tfops/tensor.h>

#include "base/arena.h"
#include "base/error.h"
#include "data/read/settings.h"

typedef struct BlockReader BlockReader;

/* Elements, or else a fault, or else the end. A pipe that has stalled gives none of them. */
typedef struct Block {
  TfoError *fault; /* the caller's to free */
  bool is_end;
  Cursor after; /* from which a new reader gives the same as this one will */
} Block;

/* Takes over the arena, in which the lists of `settings` live, also on failure. */
TFO_MUST_USE TfoError *block_reader_new(Arena *arena, const ReadSettings *settings,
                                        FoldedSteps steps, Cursor from, BlockReader **reader);

/* Takes a BlockReader, as a token's release does. */
void block_reader_free(void *object);

/* Fills in a tensor for each component, whose first dimension counts the elements. `files` is the
 * same each time. After an error the reader can only be freed. */
TFO_MUST_USE TfoError *block_reader_next(BlockReader *reader, const TfoTensor *files, Block *block,
                                         TfoTensor **components);

#endif
