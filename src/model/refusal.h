/* The errors for what is no model that tfops loads. Each says what it is instead. */
#ifndef MODEL_REFUSAL_H
#define MODEL_REFUSAL_H

#include <tfops/types.h>

#include "base/error.h"

/* For a folder that holds no graph, and no version that does. */
GIVES_ERROR TfoError *folder_refusal(const char *folder);

GIVES_ERROR TfoError *checkpoint_refusal(const char *path);

/* Whether a file is one of those that lie beside saved_model.pb, and hold no graph. */
bool describes_saved_model(const char *name);

/* For contents that graph_file_parse does not take. `name` is the file's, without its folder. */
GIVES_ERROR TfoError *contents_refusal(const char *name, TfoBytes contents);

/* Whatever else a saved_model.pb holds, its folder has lost the model. For a file of that name,
 * this gives a refusal of its contents the code TFO_DATA_LOSS. */
TFO_MUST_USE TfoError *loss_if_model_file(const char *name, TfoError *error);

#endif
