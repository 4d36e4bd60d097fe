/* A call's deadline and its cancel switch, while the call lasts. */
#ifndef EXEC_CALL_LIMITS_H
#define EXEC_CALL_LIMITS_H

#include <tfops/call.h>

/* A zeroed one sets no limit. */
typedef struct Limits {
  int64_t timeout_ms;
  double end; /* by seconds_now, if there is a timeout */
  const TfoCancel *cancel;
} Limits;

/* Reads a caller's options, or NULL, and starts the clock. An error if the switch is on already. */
TFO_MUST_USE TfoError *limits_start(const TfoCallOptions *options, Limits *limits);

/* Sets the deadline, from now. */
void limits_set_timeout(Limits *limits, int64_t timeout_ms);

static inline bool limits_exist(const Limits *limits) {
  return limits->timeout_ms || limits->cancel;
}

/* The error of a call that is cancelled or late. `place` names what it has just done, or is NULL.
 */
TFO_MUST_USE TfoError *limits_check(const Limits *limits, const char *place);

/* Rounded up, and at least 1. */
int64_t limits_milliseconds_left(const Limits *limits);

#endif
