/* Finding the variables that nothing writes, and their values. */
#ifndef REWRITE_FREEZE_VARIABLES_H
#define REWRITE_FREEZE_VARIABLES_H

#include <tfops/session.h>

#include "base/arena.h"
#include "base/map.h"

/* Puts in `values`, at (op, 0), the tensor of each variable that `served` reads and cannot write,
 * unless it has no value yet. The tensors are the arena's, and share the session's memory. */
TFO_MUST_USE TfoError *variables_find_constant(TfoScope *scope, TfoSession *session,
                                               TfoOutputs served, Arena *arena, Map *values);

/* A variable that running `op` may write, and computing `served` cannot; or NULL. */
TFO_MUST_USE TfoError *variables_find_new_write(TfoScope *scope, TfoOutputs served, TfoOp *op,
                                                TfoOp **variable);

/* function_records, but a function that can have none gives NULL and no error. */
TFO_MUST_USE TfoError *function_try_records(TfoScope *scope, TfoFunction *function,
                                            TfoFunction **records);

#endif
