#include "base/path.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

Path path_format(const char *format, ...) {
  Path path;
  va_list args;
  va_start(args, format);
  vsnprintf(path.text, sizeof path.text, format, args);
  va_end(args);
  return path;
}

TfoError *path_join(const char *folder, const char *name, Path *path) {
  int size = snprintf(path->text, sizeof path->text, "%s/%s", folder, name);
  return size < (int)sizeof path->text ? NULL
                                       : error_invalid("%.200s: the path is too long", folder);
}

char *path_join_in(Arena *arena, const char *folder, const char *name) {
  if (!folder || !name) return NULL;
  size_t size = strlen(folder) + strlen(name) + 2;
  char *path = arena_alloc(arena, size, 1);
  if (path) snprintf(path, size, "%s/%s", folder, name);
  return path;
}

Path path_parent(const char *path) {
  const char *slash = strrchr(path, '/');
  if (!slash) return path_format(".");
  return path_format("%.*s", slash == path ? 1 : (int)(slash - path), path);
}

bool path_has(const char *folder, const char *name) {
  Path path;
  TfoError *error = path_join(folder, name, &path);
  tfo_error_free(error);
  return !error && access(path.text, F_OK) == 0;
}

bool path_ends_with(const char *path, const char *ending) {
  size_t size = strlen(path), ending_size = strlen(ending);
  return size >= ending_size && strcmp(path + size - ending_size, ending) == 0;
}
