/* An upgrade of the engine's package replaces its libraries under a libtfops that is built. */
#ifndef ENGINE_VERSION_CHECK_H
#define ENGINE_VERSION_CHECK_H

#include "base/error.h"

/* Fails unless the loaded engine's version is one that tfops knows, or that this build checked. */
TFO_MUST_USE TfoError *engine_check_version(void);

#endif
