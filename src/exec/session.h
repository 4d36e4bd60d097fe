/* What the layers above this one need of sessions. */
#ifndef EXEC_SESSION_H
#define EXEC_SESSION_H

#include <tfops/session.h>

/* The scope of the root that the session runs. */
TfoScope *session_scope(const TfoSession *session);

/* Makes tfo_session_free leave a session alone, so that a user can be lent it. Its maker frees it
 * with session_free_lent, which takes NULL. */
void session_lend(TfoSession *session);
void session_free_lent(TfoSession *session);

bool session_is_remote(const TfoSession *session);

/* Calls work(user) while no other thread's run is changing the session's variables or tables. It
 * calls it again if a run that was waiting for input woke meanwhile. */
typedef TfoError *(*SessionWork)(void *user);
TFO_MUST_USE TfoError *session_between_steps(TfoSession *session, SessionWork work, void *user);

/* Fetches values so. `results` starts as NULLs, and is the caller's to free even after an error. */
TFO_MUST_USE TfoError *session_fetch_between_steps(TfoSession *session, TfoOutputs values,
                                                   TfoTensor **results);

/* Whether a living session has its own copy of the op, which a change to the node would miss. */
bool op_is_in_session(const TfoOp *op);

#endif
