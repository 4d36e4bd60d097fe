/* Making errors, and turning the engine's statuses into them. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <stdarg.h>
#include <tensorflow/c/tf_status.h>
#include <tfops/error.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, (position), (position) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the enclosing function if the call gives an error. */
#define TRY(...)                     \
  do {                               \
    TfoError *failed_ = __VA_ARGS__; \
    if (failed_) return failed_;     \
  } while (0)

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

/* This thread's status, cleared: some engine calls leave an old error in place on success. Read it
 * with status_error before the next call to this function. */
TF_Status *status_clear(void);
TFO_MUST_USE TfoError *status_error(const TF_Status *status);

#endif
