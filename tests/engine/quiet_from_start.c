#include <tfops/log.h>

TFO_LOG_QUIET_AT_START;
