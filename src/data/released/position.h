/* Positions of format 1, which hold the state of the steps that lines, CSV and TFRecord files were
 * read by in release 1.0. */
#ifndef DATA_RELEASED_POSITION_H
#define DATA_RELEASED_POSITION_H

#include <tfops/data.h>

#include "data/iterator_state.h"
#include "data/read/settings.h"

/* The lineage that those steps had, which a source keeps. */
uint32_t released_lineage(const ReadSettings *settings);

/* Adds the entries of today's steps, wherever the state may be that of such a source. The engine
 * ignores entries that no step asks for. */
void released_readers_migrate(IteratorState *state);

/* What such an entry has for a Cursor, from which it differs in size. The old steps had read up to
 * an offset or a line, and still held some of the elements before that. */
typedef struct ReleasedCursor {
  int64_t file, taken;
  int64_t offset, line; /* either may be INT64_MAX */
  int64_t held;
} ReleasedCursor;

/* Reads the file up to there. */
TFO_MUST_USE TfoError *released_cursor_convert(const ReadSettings *settings, const TfoTensor *files,
                                               ReleasedCursor old, Cursor *cursor);

#endif
