/* One version of a checkpoint's files, held open, and the prefix by which the engine reads them.
 *
 * Given a path, the engine would take it for a pattern, and would open each data file only when it
 * first needs it, by which time a save may have replaced it. */
#ifndef TRAIN_HELD_FILES_H
#define TRAIN_HELD_FILES_H

#include "train/checkpoint_files.h"

/* Any further data files are opened by name. The index has a checksum of each value in them. */
enum { MAX_HELD_SHARDS = 32 };

typedef struct HeldFiles {
  int descriptors[1 +
                  MAX_HELD_SHARDS]; /* the index, then the data files; -1 for one that is lost */
  int count;
  int shard_count; /* as index_check gives it */
  char *prefix;    /* for the engine in this process, until the files are closed */
} HeldFiles;

/* Opens the files and checks the index. After an error there is nothing to close. */
TFO_MUST_USE TfoError *held_files_open(const Place *place, HeldFiles *files);

/* The same through `open_file`, which has to open them all. */
TFO_MUST_USE TfoError *held_files_open_with(const char *prefix, FileOpener open_file, void *user,
                                            HeldFiles *files);

/* The same for a checkpoint in TensorFlow's first format, which is one table. */
TFO_MUST_USE TfoError *held_files_open_table(const char *path, HeldFiles *files);

/* Accepts a zeroed struct. */
void held_files_close(HeldFiles *files);

#endif
