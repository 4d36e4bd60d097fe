/* Freezing: from some outputs of a session's graph to a flat graph whose weights are constants. */
#ifndef REWRITE_FREEZE_FREEZE_H
#define REWRITE_FREEZE_FREEZE_H

#include <tfops/session.h>

#include "rewrite/freeze/flat.h"

/* Holds the constants of its graphs, which share them. One thread at a time may use it, and that
 * counts as building in the scope. */
typedef struct Freezer Freezer;

/* `served` is all that the session will ever compute from now on. A variable is frozen, at its
 * present value, unless computing those may write to it. */
TFO_MUST_USE TfoError *freezer_new(TfoScope *scope, TfoSession *session, TfoOutputs served,
                                   Freezer **freezer);

/* Adds an op's outputs to those that were `served` at the start. It is refused if the op may write
 * to a variable that those do not. */
TFO_MUST_USE TfoError *freezer_serve(Freezer *freezer, TfoSession *session, TfoOutputs served,
                                     TfoOp *op);

/* Its graphs must be freed first, and its scope later. */
void freezer_free(Freezer *freezer);

/* `outputs` are among those served. Calls are inlined, identities and asserts that hold are gone,
 * and what is constant is the output of a Const node. Only inputs and constants have their shapes.
 * Nodes that read or write state are in an order in which they may run. TFO_UNIMPLEMENTED says why
 * a graph cannot be frozen. */
TFO_MUST_USE TfoError *freeze(Freezer *freezer, TfoOutputs inputs, TfoOutputs outputs,
                              FlatGraph **frozen);

/* Whether freezing puts the inputs of such an op in the place of its outputs. */
bool freeze_passes_on(const char *type);

#endif
