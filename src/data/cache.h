/* The two forms of the cache step. */
#ifndef DATA_CACHE_H
#define DATA_CACHE_H

#include "data/chain.h"

/* The engine's op alone, which keeps any pass that reaches an end. */
TfoOutput cache_bare(TfoScope *scope, Chain input);

/* What is cached, if the op is the last of those that keep only whole passes. Otherwise a failed
 * value. */
TfoOutput cache_input(const TfoOp *op);

#endif
