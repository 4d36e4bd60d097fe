/* What the guards of variables know, for the layer that makes variables. */
#ifndef GUARD_VARIABLE_H
#define GUARD_VARIABLE_H

#include "guard/guard.h"

/* Whether a VarHandleOp of the root, built or imported, has this container and shared name. */
bool guard_variable_name_is_taken(TfoScope *scope, const char *container, const char *shared_name);

#endif
