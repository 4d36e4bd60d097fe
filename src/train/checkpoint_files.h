/* The files of a checkpoint. */
#ifndef TRAIN_CHECKPOINT_FILES_H
#define TRAIN_CHECKPOINT_FILES_H

#include "base/path.h"
#include "train/private.h"

/* The key that marks the copy of a checkpoint that stands in while its files are replaced. */
#define INTERIM_KEY ".tfops_interim"

/* A checked prefix leaves room in a Path for any ending. */
typedef struct Place {
  Path prefix; /* spelt so that the engine cannot take it for a URL */
  Path folder;
  Path base;
} Place;

TFO_MUST_USE TfoError *place_of(const char *prefix, Place *place);

/* Removes the data files of a prefix, but for the one with the ending `spared`, if not NULL. */
TFO_MUST_USE TfoError *data_files_remove(const Place *place, const char *spared);

/* Refuses keys that are NULL, empty or alike. */
TFO_MUST_USE TfoError *checkpoint_check_keys(TfoStrings keys);

/* The spec under a key, or NULL. */
const TfoSpec *checkpoint_find(const TfoCheckpoint *checkpoint, const char *key);

#endif
