/* Putting paths together. */
#ifndef BASE_PATH_H
#define BASE_PATH_H

#include <limits.h>
#include <stdbool.h>

#include "base/arena.h"
#include "base/error.h"

typedef struct Path {
  char text[PATH_MAX];
} Path;

/* Cuts a path that is too long, so the caller has limited its parts. */
Path path_format(const char *format, ...) PRINTF_LIKE(1);

/* "folder/name", or an error if that is too long. */
TFO_MUST_USE TfoError *path_join(const char *folder, const char *name, Path *path);

/* The same, of any length, in an arena. NULL if a part is NULL or memory runs out. */
char *path_join_in(Arena *arena, const char *folder, const char *name);

/* The folder that holds a path, which ends in a name. */
Path path_parent(const char *path);

bool path_has(const char *folder, const char *name);
bool path_ends_with(const char *path, const char *ending);

#endif
