#include "base/error.h"
#include "base/plain_locale.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct TfoError {
  TfoCode code;
  const char *message;
};

static TfoError no_memory = {TFO_RESOURCE_EXHAUSTED, "out of memory"};

TfoError *error_no_memory(void) { return &no_memory; }

static TfoError *format_error(TfoCode code, const char *format, va_list args) {
  va_list again;
  va_copy(again, args);
  int length = vsnprintf(NULL, 0, format, again);
  va_end(again);
  TfoError *error = length < 0 ? NULL : malloc(sizeof *error + (size_t)length + 1);
  if (!error) return &no_memory;
  char *text = (char *)(error + 1);
  vsnprintf(text, (size_t)length + 1, format, args);
  *error = (TfoError){code, text};
  return error;
}

TfoError *error_newv(TfoCode code, const char *format, va_list args) {
  locale_t locale = plain_locale_enter();
  TfoError *error = format_error(code, format, args);
  uselocale(locale);
  return error;
}

TfoError *error_new(TfoCode code, const char *format, ...) {
  va_list args;
  va_start(args, format);
  TfoError *error = error_newv(code, format, args);
  va_end(args);
  return error;
}

static TfoError *join(TfoCode code, const char *format, va_list args, const char *cause) {
  TfoError *head = error_newv(code, format, args);
  if (head == &no_memory) return head;
  TfoError *error = error_new(code, "%s: %s", head->message, cause);
  free(head);
  return error;
}

static TfoCode code_of_errno(int number) {
  switch (number) {
    case ENOENT: return TFO_NOT_FOUND;
    case EEXIST: return TFO_ALREADY_EXISTS;
    case EACCES:
    case EPERM:
    case EROFS: return TFO_PERMISSION_DENIED;
    case ENOSPC:
    case EDQUOT:
    case EFBIG:
    case EMFILE:
    case ENOMEM: return TFO_RESOURCE_EXHAUSTED;
    case EINVAL:
    case ENAMETOOLONG: return TFO_INVALID_ARGUMENT;
    case EISDIR:
    case ENOTDIR:
    case ENOTEMPTY: return TFO_FAILED_PRECONDITION;
    default: return TFO_UNKNOWN;
  }
}

TfoError *error_from_errno(const char *format, ...) {
  int number = errno;
  va_list args;
  va_start(args, format);
  TfoError *error = join(code_of_errno(number), format, args, strerror_l(number, plain_locale()));
  va_end(args);
  return error;
}

TfoError *error_prefix(TfoError *error, const char *format, ...) {
  if (!error) return NULL;
  va_list args;
  va_start(args, format);
  TfoError *longer = join(error->code, format, args, error->message);
  va_end(args);
  tfo_error_free(error);
  return longer;
}

TfoError *error_copy(const TfoError *error) {
  return error ? error_new(error->code, "%s", error->message) : NULL;
}

TfoError *tfo_error_new(TfoCode code, const char *message) {
  if (code <= TFO_OK || code > TFO_UNAUTHENTICATED) code = TFO_UNKNOWN;
  return error_new(code, "%s", message ? message : "unknown error");
}

TfoCode tfo_error_code(const TfoError *error) { return error ? error->code : TFO_OK; }

const char *tfo_error_message(const TfoError *error) { return error ? error->message : ""; }

void tfo_error_free(TfoError *error) {
  if (error != &no_memory) free(error);
}
