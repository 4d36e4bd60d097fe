#include "math/fault.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void fault_write(Fault *fault, FaultCode code, const char *format, ...) {
  va_list args;
  va_start(args, format);
  fault->code = code;
  vsnprintf(fault->text, sizeof fault->text, format, args);
  va_end(args);
}

void fault_prepend(Fault *fault, const char *format, ...) {
  char prefix[200];
  va_list args;
  va_start(args, format);
  vsnprintf(prefix, sizeof prefix, format, args);
  va_end(args);
  Fault inner = *fault;
  fault_write(fault, inner.code, "%s: %s", prefix, inner.text);
}
