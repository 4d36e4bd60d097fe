/* Dropout, for the layers that have it within. */
#ifndef NN_LAYERS_DROPOUT_H
#define NN_LAYERS_DROPOUT_H

#include "nn/layers/layer.h"

/* Whether a layer drops anything at this rate. */
static inline bool dropout_is_on(const Layer *layer, double rate) {
  return rate > 0 && tfo_scope_is_training(layer->s);
}

/* What to multiply by: 0 or 1 / (1 - rate) for each element of an int32 `shape`. */
TfoOutput dropout_factors(const Layer *layer, TfoOutput shape, double rate);

#endif
