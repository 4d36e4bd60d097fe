/* The ways in which a prepared call can be run, and the choice among them. */
#ifndef EXEC_ROUTE_H
#define EXEC_ROUTE_H

#include <stdatomic.h>

#include "base/error.h"
#include "exec/session.h"

/* Each is safe for fewer calls than the one before it. */
typedef enum Route {
  ROUTE_POOL,   /* the session's inter-op threads */
  ROUTE_CALLER, /* the same executor, on the caller's thread: for calls that cannot block */
  ROUTE_LIGHT,  /* the single-threaded executor, in a second session: for calls without state */
  ROUTE_COUNT
} Route;

/* The last of the routes that are safe for a call whose arguments have been checked. Unless
 * that is the pool, `may_loop` says whether the call has a loop. It may be NULL. */
TFO_MUST_USE TfoError *route_lightest(const TfoSession *session, TfoOutputs feeds,
                                      TfoOutputs fetches, TfoOps targets, Route *route,
                                      bool *may_loop);

/* Whether a call gains from threads depends on its ops, its inputs' sizes and the machine, so its
 * first runs take turns on the safe routes and are timed. A zeroed RouteTuner is at its start.
 * Several threads may share one. */
typedef struct RouteTuner {
  atomic_int settled; /* 0, or the chosen route plus one */
  atomic_uint runs;
  _Atomic int64_t fastest[ROUTE_COUNT]; /* nanoseconds; 0 until there is a time */
} RouteTuner;

/* The route for the next run of a tuner that is not settled. */
Route tuner_next(RouteTuner *tuner, Route lightest);
void tuner_note(RouteTuner *tuner, Route lightest, Route route, int64_t nanoseconds);

#endif
