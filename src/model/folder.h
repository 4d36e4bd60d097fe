/* A model's folder: finding it, and replacing it whole. */
#ifndef MODEL_FOLDER_H
#define MODEL_FOLDER_H

#include <tfops/error.h>
#include <tfops/types.h>

#include "base/path.h"

#define MODEL_FILE "saved_model.pb"
#define TEXT_MODEL_FILE "saved_model.pbtxt"
#define ASSETS_FOLDER "assets"
#define VARIABLES_FOLDER "variables"
#define VARIABLES_PREFIX VARIABLES_FOLDER "/variables"

/* What a message says to someone who saved a Keras model any other way. */
#define EXPORT_ADVICE "in Python, write a SavedModel with model.export(\"folder\")"

/* The absolute path of the model that `path` names, or an error that says what is there instead. */
TFO_MUST_USE TfoError *folder_locate(const char *path, Path *folder);

/* Calls use(prefix, user) with the prefix of the folder's variables, spelt so that the engine does
 * not take it for a pattern. */
typedef TfoError *(*PathUser)(const char *path, void *user);
TFO_MUST_USE TfoError *folder_with_prefix(const char *folder, PathUser use, void *user);

/* Copies a file, or a folder with all in it, through links. */
TFO_MUST_USE TfoError *path_copy(const char *from, const char *to);

/* Has fill(folder, user) write a model in a new folder that holds an empty variables/, and then
 * puts that in the place of `path`. */
TFO_MUST_USE TfoError *folder_publish(const char *path, PathUser fill, void *user);

#endif
