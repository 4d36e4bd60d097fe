/* What to tell the user of an op that the engine does not have. */
#ifndef ENGINE_MISSING_OP_H
#define ENGINE_MISSING_OP_H

#include "base/error.h"

/* TFO_NOT_FOUND, with where the op can be had. */
GIVES_ERROR TfoError *missing_op_error(const char *type);

#endif
