/* What the engine does once in a process. */
#ifndef ENGINE_PROCESS_H
#define ENGINE_PROCESS_H

#include <stdbool.h>

#include "base/error.h"

/* Called before the engine starts threads. Fails in the child of a process that had done so, and
 * on an engine of an unknown version. */
TFO_MUST_USE TfoError *process_claim_engine(void);
bool process_has_forked(void);

#endif
