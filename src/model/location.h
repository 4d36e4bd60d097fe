/* From the path that a user gives to the files of a model. */
#ifndef MODEL_LOCATION_H
#define MODEL_LOCATION_H

#include <stdint.h>

#include "base/path.h"
#include "graph/graph_file.h"

/* Which file is at a path. Each export or save makes another. */
typedef struct Stamp {
  uint64_t inode;
  int64_t modified; /* in nanoseconds */
} Stamp;

/* Zeros if there is no file. */
Stamp stamp_of(const char *path);

static inline bool stamp_equal(Stamp a, Stamp b) {
  return a.inode == b.inode && a.modified == b.modified;
}

/* The paths are absolute. For a model in memory they are empty. */
typedef struct Location {
  Path file; /* that holds the graph */
  Path folder;
  Path checkpoint; /* the prefix, if the user's path named one; or empty */
  int64_t number;  /* of the version that was chosen, or -1 */
  Stamp stamp;     /* of `file`, before anything was read */
} Location;

/* Reads no model. An error says what is at the path instead. */
TFO_MUST_USE TfoError *model_locate(const char *path, Location *location);

/* Whether the file is still the one that was located. False for a model in memory. */
bool location_is_current(const Location *location);

/* The prefix of the checkpoint that goes with a file of this form. It may not exist, and is empty
 * if nothing even names one. */
TFO_MUST_USE TfoError *location_checkpoint(const Location *location, GraphForm form, Path *prefix);

/* The prefix that a path stands for: itself, that of a checkpoint's file, or a folder's latest. */
TFO_MUST_USE TfoError *checkpoint_locate(const char *path, Path *prefix);

/* Whether there is a checkpoint, in either of TensorFlow's formats. */
bool checkpoint_exists(const char *prefix);

#endif
