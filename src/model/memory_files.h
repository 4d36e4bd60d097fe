/* The files of a model in memory. The engine reads only files, so each that it needs becomes one
 * that has no name and is on no disk. */
#ifndef MODEL_MEMORY_FILES_H
#define MODEL_MEMORY_FILES_H

#include <tfops/checkpoint.h>
#include <tfops/model.h>

#include "base/arena.h"

TFO_MUST_USE TfoError *memory_files_check(TfoModelFiles files);

/* NULL if there is none of that name. */
const TfoModelFile *memory_files_find(TfoModelFiles files, const char *name);

/* The caller closes the descriptor. */
TFO_MUST_USE TfoError *memory_file_open(const TfoModelFile *file, int *descriptor);

/* Opens the checkpoint at `prefix`, or with NULL the only one. It gives NULL if there is none. */
TFO_MUST_USE TfoError *memory_files_open_checkpoint(TfoModelFiles files, const char *prefix,
                                                    TfoCheckpoint **checkpoint);

#endif
