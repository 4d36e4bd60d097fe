/* A SavedModel's folder: the names in it, and replacing it whole. */
#ifndef MODEL_FOLDER_H
#define MODEL_FOLDER_H

#include <tfops/error.h>
#include <tfops/types.h>

#include "base/file_kind.h"
#include "base/path.h"

#define MODEL_FILE "saved_model.pb"
#define TEXT_MODEL_FILE "saved_model.pbtxt"
#define BYTES_NAME "the graph" /* in messages, the file of a model in memory */
#define ASSETS_FOLDER "assets"
#define VARIABLES_FOLDER "variables"
#define VARIABLES_PREFIX VARIABLES_FOLDER "/variables"

typedef TfoError *(*PathUser)(const char *path, void *user);

/* Calls use(prefix, user) with the prefix of the folder's variables. */
TFO_MUST_USE TfoError *folder_with_prefix(const char *folder, PathUser use, void *user);

/* Has fill(folder, user) write a model in a new folder that holds an empty variables/, and then
 * puts that in the place of `path`, with the files there that are not the old model's own. */
TFO_MUST_USE TfoError *folder_publish(const char *path, PathUser fill, void *user);

#endif
