/* Google's build crashes when it copies an empty row out of a tensor, as in unbatching a
 * float[3,0] or enqueueing its rows: its compiler dropped the check for a tensor without memory. */
#ifndef ENGINE_EMPTY_SLICES_H
#define ENGINE_EMPTY_SLICES_H

#include "engine/imports.h"

enum { EMPTY_SLICE_REDIRECTS = 2 };

/* Stores the redirects that leave such a copy out, and returns how many there are. */
size_t empty_slice_redirects(Redirect redirects[EMPTY_SLICE_REDIRECTS]);

#endif
