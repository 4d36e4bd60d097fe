/* Names of ops and devices. */
#ifndef GRAPH_NAME_H
#define GRAPH_NAME_H

#include <tfops/scope.h>

enum { NAME_LIMIT = 1 << 16 };

/* Refuses what the engine would accept now and reject when the graph is run. */
TFO_MUST_USE TfoError *name_check(const char *name);
TFO_MUST_USE TfoError *device_check(const char *device);

/* The scope's prefix and `base`, with a number if that is taken. NULL when memory runs out. */
const char *name_unique(TfoScope *scope, const char *base);

/* The same for a name that no op takes now, such as a sub-scope's. */
const char *name_reserve(TfoScope *scope, const char *base);

/* The scope's prefix and `name`. NULL when memory runs out. */
const char *name_exact(TfoScope *scope, const char *name);

#endif
