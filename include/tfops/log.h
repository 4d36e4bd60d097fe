/* The engine's logs. tfops itself never prints. */
#ifndef TFOPS_LOG_H
#define TFOPS_LOG_H

#include <tfops/macros.h>

TFO_BEGIN_

/* Stops the engine from writing to stderr, for the whole process and for good, but for the message
 * that comes before an abort. If TF_CPP_MIN_LOG_LEVEL is set, all of the engine's logs follow that
 * level instead: from 0, which shows everything, to 3.
 *
 * Call it first in main. What the engine writes while it is loaded, before main, only that variable
 * can stop. With an engine whose loggers are out of reach, the call does nothing. */
TFO_API void tfo_log_quiet(void);

TFO_END_

#endif
