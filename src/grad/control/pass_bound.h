/* How many passes a loop can make, where its condition says so. */
#ifndef GRAD_CONTROL_PASS_BOUND_H
#define GRAD_CONTROL_PASS_BOUND_H

#include "grad/control/scratch_body.h"

/* An int32 scalar, built in `scope` from the loop's inputs. It is known if the condition is
 * `counter < limit` or `counter <= limit`, alone or in a LogicalAnd, where the body adds 1 to the
 * counter and leaves the limit alone. Otherwise it is -1. */
TfoOutput pass_bound(TfoScope *scope, const ScratchBody *body);

#endif
