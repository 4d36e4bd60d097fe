/* What the library was generated from, built into a program. */
#ifndef GENERATOR_BUILTIN_H
#define GENERATOR_BUILTIN_H

#include <jansson.h>

json_t *builtin_manifest(void);

/* Every C name of the library, generated or not, as names.h keeps them. */
json_t *builtin_names(void);

#endif
