/* What `tfops run` does with its results. */
#ifndef CLI_OUTPUTS_H
#define CLI_OUTPUTS_H

#include "model.h"

/* Prints each result, or writes it into `folder` if that is not NULL and prints where. */
TFO_MUST_USE TfoError *outputs_deliver(const Model *model, TfoTensor *const *results,
                                       const char *folder, bool json);

#endif
