/* Making errors, and passing them on. */
#ifndef SERVE_REFUSAL_H
#define SERVE_REFUSAL_H

#include <tfops/error.h>

TfoError *refusal(TfoCode code, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define bad_request(...) refusal(TFO_INVALID_ARGUMENT, __VA_ARGS__)
#define out_of_memory() refusal(TFO_RESOURCE_EXHAUSTED, "out of memory")

#define TRY(...)                     \
  do {                               \
    TfoError *failed_ = __VA_ARGS__; \
    if (failed_) return failed_;     \
  } while (0)

#endif
