/* Macros that need no library, and that the programs beside src may share. */
#ifndef BASE_MACROS_H
#define BASE_MACROS_H

#define PRINTF_LIKE(position) __attribute__((format(printf, (position), (position) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Returns from the enclosing function if the call gives an error. */
#define TRY(...)                     \
  do {                               \
    TfoError *failed_ = __VA_ARGS__; \
    if (failed_) return failed_;     \
  } while (0)

#endif
