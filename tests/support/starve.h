/* Makes tfops's own allocations fail, one at a time. For tests declared with STARVED. */
#ifndef TESTS_STARVE_H
#define TESTS_STARVE_H

#include <tfops/tfops.h>

/* Runs `scenario` until it passes with no failure, failing a later allocation each time. It must
 * free all that it makes, check any result that it gets, and return its first error, which must be
 * TFO_RESOURCE_EXHAUSTED. */
void starve(TfoError *(*scenario)(void));

#endif
