/* Finds what a file of C defines at file scope, from its tokens alone. */
#ifndef COMPILE_WRITE_DEFINITIONS_H
#define COMPILE_WRITE_DEFINITIONS_H

#include "base/vector.h"

typedef VECTOR(const char *) Definitions;

/* Adds the names of functions, objects, types, tags and enum constants that are not yet there. All
 * memory is the arena's. False when it runs out. */
bool definitions_add(Arena *arena, const char *text, Definitions *names);

#endif
