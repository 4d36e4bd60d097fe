/* The engine's logs. tfops itself never prints. */
#ifndef TFOPS_LOG_H
#define TFOPS_LOG_H

#include <tfops/macros.h>

TFO_BEGIN_

/* Stops the engine from writing to stderr, for the whole process and for good, but for the message
 * that comes before an abort. If TF_CPP_MIN_LOG_LEVEL is set, all of the engine's logs follow that
 * level instead: from 0, which shows everything, to 3.
 *
 * Call it first in main, before there are threads: it sets that variable, which child processes
 * then inherit. A logger that is out of its reach is left as it is. */
TFO_API void tfo_log_quiet(void);

/* The engine writes a line or two while it is loaded, before main. To stop those too, put
 * `TFO_LOG_QUIET_AT_START;` at file scope in one file of a program, in place of the call. It cannot
 * be used in a shared library. */
/* clang-format off */
#define TFO_LOG_QUIET_AT_START \
  __attribute__((constructor)) static void tfo_log_loaded_(void) { tfo_log_quiet(); } \
  __attribute__((section(".preinit_array"), used)) \
  static void (*tfo_log_loading_)(int, char **, char **) = tfo_log_quiet_at_start_
/* clang-format on */

/* What that macro calls. */
TFO_API void tfo_log_quiet_at_start_(int argc, char **argv, char **environment);

TFO_END_

#endif
