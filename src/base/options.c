#include "base/options.h"

#include <string.h>

TfoError *options_count_error(const char *type_name, int given, int known) {
  if (given <= 0)
    return error_invalid("a %s is uninitialised: start it from its _DEFAULTS macro", type_name);
  return error_invalid("a %s has field_count %d, where this version of tfops knows %d", type_name,
                       given, known);
}

TfoError *options_read(const OptionsType *type, const void *given, void *options) {
  memcpy(options, type->defaults, type->size);
  int known = *(const int *)type->defaults;
  if (known != type->first_count + (int)type->end_count - 1)
    return error_new(TFO_INTERNAL, "the OPTIONS_READER of %s does not list its %d fields",
                     type->name, known);
  if (!given) return NULL;

  int count = *(const int *)given;
  if (count < type->first_count || count > known)
    return options_count_error(type->name, count, known);
  size_t end = type->ends[count - type->first_count];
  memcpy((char *)options + sizeof count, (const char *)given + sizeof count, end - sizeof count);
  return NULL;
}
