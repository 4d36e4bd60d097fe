/* Making errors. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdarg.h>
#include <tfops/error.h>

#include "base/macros.h"

#define GIVES_ERROR __attribute__((returns_nonnull, warn_unused_result))

GIVES_ERROR TfoError *error_new(TfoCode code, const char *format, ...) PRINTF_LIKE(2);
GIVES_ERROR TfoError *error_newv(TfoCode code, const char *format, va_list args);
#define error_invalid(...) error_new(TFO_INVALID_ARGUMENT, __VA_ARGS__)

/* Needs no memory itself. */
GIVES_ERROR TfoError *error_no_memory(void);

/* "<text>: <strerror>", with the code that suits errno. */
GIVES_ERROR TfoError *error_from_errno(const char *format, ...) PRINTF_LIKE(1);

/* Replaces an error with "<text>: <its message>". NULL stays NULL. */
TFO_MUST_USE TfoError *error_prefix(TfoError *error, const char *format, ...) PRINTF_LIKE(2);
TFO_MUST_USE TfoError *error_copy(const TfoError *error);

#endif
