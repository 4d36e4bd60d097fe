/* A model's folder: finding it, and replacing it whole. */
#ifndef MODEL_FOLDER_H
#define MODEL_FOLDER_H

#include <tfops/error.h>
#include <tfops/types.h>

#include "base/file_kind.h"
#include "base/path.h"

#define MODEL_FILE "saved_model.pb"
#define TEXT_MODEL_FILE "saved_model.pbtxt"
#define ASSETS_FOLDER "assets"
#define VARIABLES_FOLDER "variables"
#define VARIABLES_PREFIX VARIABLES_FOLDER "/variables"

/* The absolute path of the model that `path` names, or an error that says what is there instead. */
TFO_MUST_USE TfoError *folder_locate(const char *path, Path *folder);

/* Which saved_model.pb a folder holds. Each export or save makes another. */
typedef struct Version {
  uint64_t inode;
  int64_t modified; /* in nanoseconds */
} Version;

Version folder_version(const char *folder);
bool folder_has_version(const char *folder, Version version);

typedef TfoError *(*PathUser)(const char *path, void *user);

/* Calls use(prefix, user) with the prefix of the folder's variables. */
TFO_MUST_USE TfoError *folder_with_prefix(const char *folder, PathUser use, void *user);

/* Has fill(folder, user) write a model in a new folder that holds an empty variables/, and then
 * puts that in the place of `path`, with the files there that are not the old model's own. */
TFO_MUST_USE TfoError *folder_publish(const char *path, PathUser fill, void *user);

#endif
