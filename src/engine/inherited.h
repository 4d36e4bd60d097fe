/* Keeping the engine's settings and files from the program's children. */
#ifndef ENGINE_INHERITED_H
#define ENGINE_INHERITED_H

#include <stddef.h>

#include "engine/imports.h"

enum { INHERITED_REDIRECTS = 5 };

/* Writes the redirects, and returns their number. With them, the engine reads the settings of tfops
 * as if they were in the environment, and the files that it opens are closed by exec. */
size_t inherited_redirects(Redirect *redirects);

#endif
