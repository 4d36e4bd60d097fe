#include "engine/inherited.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char *read_setting(const char *name) {
  const char *value = getenv(name);
  /* Without this, the first session's intra-op thread count holds for every later one. */
  if (!value && strcmp(name, "TF_OVERRIDE_GLOBAL_THREADPOOL") == 0) return "true";
  return value;
}

static int open_descriptor(const char *path, int flags, ...) {
  va_list rest;
  va_start(rest, flags);
  bool creates = (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
  mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  return open(path, flags | O_CLOEXEC, mode);
}

static FILE *open_stream(const char *path, const char *mode) {
  char closing[32];
  snprintf(closing, sizeof closing, "%.1se%s", mode, *mode ? mode + 1 : "");
  return fopen(path, closing);
}

size_t inherited_redirects(Redirect *redirects) {
  static const Redirect all[INHERITED_REDIRECTS] = {{"getenv", (void (*)(void))read_setting},
                                                    {"open", (void (*)(void))open_descriptor},
                                                    {"open64", (void (*)(void))open_descriptor},
                                                    {"fopen", (void (*)(void))open_stream},
                                                    {"fopen64", (void (*)(void))open_stream}};
  memcpy(redirects, all, sizeof all);
  return INHERITED_REDIRECTS;
}
