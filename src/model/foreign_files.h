/* The files that people keep in a model's folder, which outlast the model when it is replaced.
 *
 * A model's own are saved_model.pb and what TensorFlow writes beside it, the checkpoint
 * variables/variables, and the assets that its graphs list. A symbolic link is never its own. */
#ifndef MODEL_FOREIGN_FILES_H
#define MODEL_FOREIGN_FILES_H

#include <tfops/error.h>

/* Refuses a path that is not absent, an empty folder, or a model with nothing else at its top. */
TFO_MUST_USE TfoError *foreign_files_check(const char *path);

/* Gives the folder `fresh` all that is in the model's folder `old` and is not that model's own, and
 * changes nothing in `old`. It fails where `fresh` has other contents under such a name. A second
 * call adds only what has appeared since. */
TFO_MUST_USE TfoError *foreign_files_keep(const char *old, const char *fresh);

#endif
