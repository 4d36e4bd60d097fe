/* Standing between the engine and the C library, where the engine has no hook of its own. */
#ifndef ENGINE_IMPORTS_H
#define ENGINE_IMPORTS_H

#include <stddef.h>

typedef struct Redirect {
  const char *name; /* of a function that the engine imports */
  void (*replacement)(void);
} Redirect;

/* From now on the engine's libraries call the replacements. The rest of the process is unchanged.
 * No other thread may be in the engine. Returns how many of the engine's references it changed. */
size_t imports_redirect(const Redirect *redirects, size_t count);

#endif
