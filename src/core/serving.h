/* What layers tell the writer of SavedModels about a root's graph. The graph itself, and what it
 * computes in a session, do not change. Each call returns false after an error on the scope. */
#ifndef CORE_SERVING_H
#define CORE_SERVING_H

#include "core/scope.h"

/* Calls prepare(scope, user) once, at the start of the next export, so that ops which only an
 * exported model needs are built only then. `scope` is the root. */
typedef void (*ServingHook)(TfoScope *scope, void *user);
bool serving_defer(TfoScope *scope, ServingHook prepare, void *user);

/* In an exported model, whatever reads `original` reads `stock`. Both are in the root's graph. */
bool serving_replace(TfoScope *scope, TfoOutput original, TfoOutput stock);

/* The variable of a VarHandleOp is exported with the value that `value` has in the session, where
 * the variable itself need never be given one. Its key is its shared_name. */
bool serving_set_value(TfoScope *scope, TfoOutput handle, TfoOutput value);

/* For the writer: runs the deferred hooks, and looks up the rest. */
bool serving_prepare(TfoScope *scope);
TfoOutput serving_replacement(TfoOutput output); /* `output` itself if it has none */
TfoOutput serving_value(TfoOutput handle);       /* a failed value if it has none */

#endif
