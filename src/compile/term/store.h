/* The inside of a WeightStore: blocks of memory, each found again by the bytes of a key. */
#ifndef COMPILE_TERM_STORE_H
#define COMPILE_TERM_STORE_H

#include "compile/plan.h"

/* The block for a key, aligned for vectors. `*is_new` tells the caller to fill it before it does
 * anything that can fail. NULL when memory runs out. */
void *weight_store_block(WeightStore *store, TfoBytes key, size_t size, bool *is_new);

/* The store's one copy of some bytes. NULL when memory runs out. */
const void *weight_store_intern(WeightStore *store, TfoBytes bytes);

#endif
