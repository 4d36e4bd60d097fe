/* What the normalization layers share. */
#ifndef NN_LAYERS_NORM_H
#define NN_LAYERS_NORM_H

#include <tfops/nn_norm.h>

#include "nn/layers/layer.h"

/* Checks the input and the epsilon, and gives x in the dtype that a norm computes in. */
TfoOutput norm_input(Layer *layer, TfoOutput x, int least_rank, double epsilon, bool trainable);

/* What follows the normalizing. A weight that the layer lacks has no op. */
typedef struct Affine {
  TfoOutput gamma, beta;
} Affine;

typedef struct AffineOptions {
  bool center, scale;
  TfoInitializer beta_initializer, gamma_initializer;
} AffineOptions;

#define AFFINE_OPTIONS(o) \
  ((AffineOptions){(o).center, (o).scale, (o).beta_initializer, (o).gamma_initializer})

Affine affine_weights(const Layer *layer, TfoShape shape, AffineOptions options);

/* The axes of a value that a weight has sizes for. */
typedef struct AxisSet {
  int rank;
  bool has[TFO_MAX_RANK];
} AxisSet;

/* The axes that are in the set, or those that are not, as a vector. */
TfoOutput axes_value(TfoScope *s, const AxisSet *axes, bool are_in);

/* A weight in a shape that broadcasts along the other axes of x. */
TfoOutput weight_across(TfoScope *s, TfoOutput weight, TfoOutput x, const AxisSet *axes);

/* x * gamma + beta. */
TfoOutput affine_apply(TfoScope *s, Affine affine, TfoOutput x, const AxisSet *axes);

#endif
