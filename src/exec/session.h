/* What the layers above this one need of sessions. */
#ifndef EXEC_SESSION_H
#define EXEC_SESSION_H

#include <tfops/session.h>

/* The scope of the root that the session runs. */
TfoScope *session_scope(const TfoSession *session);

/* Whether a living session has its own copy of the op, which a change to the node would miss. */
bool op_is_in_session(const TfoOp *op);

#endif
