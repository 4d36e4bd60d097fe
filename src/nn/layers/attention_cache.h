/* The keys and values that attention keeps from one call to the next. */
#ifndef NN_LAYERS_ATTENTION_CACHE_H
#define NN_LAYERS_ATTENTION_CACHE_H

#include <tfops/nn_attention.h>

#include "nn/layers/layer.h"

/* Checks a cache against the shapes [batch, heads, -1, size] of the keys and of the values. */
bool cache_check(const Layer *layer, const TfoNnCache *cache, TfoShape keys, TfoShape values);

/* The position of the next step, an int32 scalar. It has no op if the cache is new. */
TfoOutput cache_start(TfoScope *s, const TfoNnCache *cache);

/* The cache with the keys and values of more steps, each [batch, heads, steps, size]. */
TfoNnCache cache_extended(const Layer *layer, TfoNnCache cache, TfoOutput keys, TfoOutput values);

#endif
