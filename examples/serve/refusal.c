#include "refusal.h"

#include <stdarg.h>
#include <stdio.h>

TfoError *refusal(TfoCode code, const char *format, ...) {
  char message[1024];
  va_list args;
  va_start(args, format);
  vsnprintf(message, sizeof message, format, args);
  va_end(args);
  return tfo_error_new(code, message);
}
