/* Why a call failed. */
#ifndef MATH_FAULT_H
#define MATH_FAULT_H

#include <stdbool.h>

/* With the values of the engine's status codes. */
typedef enum FaultCode {
  FAULT_INVALID = 3,
  FAULT_TIMEOUT = 4,
  FAULT_EXHAUSTED = 8,
  FAULT_NOT_READY = 9,
  FAULT_ABORTED = 10,
  FAULT_UNIMPLEMENTED = 12
} FaultCode;

typedef struct Fault {
  FaultCode code;
  char text[512];
} Fault;

__attribute__((format(printf, 3, 4))) void fault_write(Fault *fault, FaultCode code,
                                                       const char *format, ...);

/* Puts "<text>: " before the message. */
__attribute__((format(printf, 2, 3))) void fault_prepend(Fault *fault, const char *format, ...);

/* Each is false, for `return fault_invalid(...)`. */
#define fault_set(...) (fault_write(__VA_ARGS__), false)
#define fault_prefix(...) (fault_prepend(__VA_ARGS__), false)
#define fault_invalid(fault, ...) fault_set(fault, FAULT_INVALID, __VA_ARGS__)
#define fault_no_memory(fault) fault_set(fault, FAULT_EXHAUSTED, "out of memory")

#endif
