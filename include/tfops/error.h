/* Errors. A call that runs something or touches a file returns a TfoError *, which is NULL on
 * success and otherwise the caller's to free. A call that builds records its error on the scope
 * (see scope.h). */
#ifndef TFOPS_ERROR_H
#define TFOPS_ERROR_H

#include <tfops/macros.h>

TFO_BEGIN_

typedef struct TfoError TfoError;

/* The engine's status codes, with its values. */
typedef enum TfoCode {
  TFO_OK = 0,
  TFO_CANCELLED = 1,
  TFO_UNKNOWN = 2,
  TFO_INVALID_ARGUMENT = 3,
  TFO_DEADLINE_EXCEEDED = 4,
  TFO_NOT_FOUND = 5,
  TFO_ALREADY_EXISTS = 6,
  TFO_PERMISSION_DENIED = 7,
  TFO_RESOURCE_EXHAUSTED = 8,
  TFO_FAILED_PRECONDITION = 9,
  TFO_ABORTED = 10,
  TFO_OUT_OF_RANGE = 11,
  TFO_UNIMPLEMENTED = 12,
  TFO_INTERNAL = 13,
  TFO_UNAVAILABLE = 14,
  TFO_DATA_LOSS = 15,
  TFO_UNAUTHENTICATED = 16
} TfoCode;

/* Makes an error, for a callback to return. The message is copied. Never returns NULL. */
TFO_API TFO_MUST_USE TfoError *tfo_error_new(TfoCode code, const char *message);

/* TFO_OK for NULL. */
TFO_API TfoCode tfo_error_code(const TfoError *error);

/* The text lasts as long as the error. "" for NULL. */
TFO_API const char *tfo_error_message(const TfoError *error);

TFO_API void tfo_error_free(TfoError *error);

TFO_END_

#endif
