/* The one reader of hand-written option structs.
 *
 * Such a struct begins with the count of its fields, and later releases append fields. The caller's
 * struct may therefore be shorter than ours, and nothing but this reader may touch it. */
#ifndef BASE_OPTIONS_H
#define BASE_OPTIONS_H

#include <stddef.h>

#include "base/error.h"

typedef struct OptionsType {
  const char *name;
  const void *defaults;
  size_t size;
  int first_count; /* the field_count of the struct's first release */

  /* Where the struct's last field ends, for each count from first_count to today's. */
  const size_t *ends;
  size_t end_count;
} OptionsType;

/* Fills `options` with the defaults, and then with the fields that `given` has. It reads no byte
 * beyond the last of them. NULL gives the defaults. The result has today's field_count. A count
 * below the first released one, or above today's, is an error. */
TFO_MUST_USE TfoError *options_read(const OptionsType *type, const void *given, void *options);

/* The error for a field_count that is refused. */
TFO_MUST_USE TfoError *options_count_error(const char *type_name, int given, int known);

/* Defines `static TfoError *reader(const Type *given, Type *options)`, which is options_read for
 * one struct. After `first_count` come the last field of the struct's first release, and then each
 * field that was added since:
 *
 *   OPTIONS_READER(read_options, TfoDataBatchOptions, TFO_DATA_BATCH_DEFAULTS, 2,
 *                  OPTION(drop_remainder));
 *
 * To add a field, append it in the header, raise the field_count there, and append its OPTION here.
 * While the OPTION is missing, every call of the reader fails. */
#define OPTIONS_READER(reader, Type, DEFAULTS, first_count, ...)                          \
  typedef Type reader##_type;                                                             \
  static TfoError *reader(const reader##_type *given, reader##_type *options) {           \
    typedef Type Options;                                                                 \
    static const Options defaults = DEFAULTS;                                             \
    static const size_t ends[] = {__VA_ARGS__};                                           \
    static const OptionsType type = {#Type,       &defaults, sizeof defaults,             \
                                     first_count, ends,      sizeof ends / sizeof *ends}; \
    return options_read(&type, given, options);                                           \
  }                                                                                       \
  _Static_assert(offsetof(Type, field_count) == 0, "the count comes first")

#define OPTION(field) (offsetof(Options, field) + sizeof(__typeof__(defaults.field)))

#endif
