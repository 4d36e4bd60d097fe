/* Checks of sparse values, shared by the guards and by the tfo_sparse calls. They are built from
 * the engine's own ops, so a saved graph still runs anywhere. `who` starts their messages. */
#ifndef GUARD_SPARSE_H
#define GUARD_SPARSE_H

#include <tfops/sparse.h>

#include "graph/scope.h"

/* Checks now what is known now. Returns an op that checks the rest, or NULL if nothing is left or
 * the scope has failed. */
TfoOp *sparse_check(TfoScope *scope, TfoSparse sparse, const char *who);

/* The same value, whose parts wait for `check`. In a function it is not checked again. */
TfoSparse sparse_after(TfoScope *scope, TfoSparse sparse, TfoOp *check);

/* Refuses a static shape that no serialized sparse value has. */
bool sparse_check_serialized(TfoScope *scope, TfoOutput serialized, const char *who);

/* Deserializes strings without letting the engine abort, and returns an op that checks the result.
 * Any dimensions in front are flattened into one, unless there are known to be none. */
TfoOp *sparse_read_strings(TfoScope *scope, TfoOutput serialized, TfoDType dtype, const char *who,
                           TfoSparse *flat);

#endif
