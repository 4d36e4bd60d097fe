/* What all layers are built from: their checks, and their weights. */
#ifndef NN_LAYERS_LAYER_H
#define NN_LAYERS_LAYER_H

#include <inttypes.h>
#include <tfops/nn.h>

#include "base/options.h"
#include "expr/shapes.h"
#include "train/train.h"

/* One call of a layer. Each function here does nothing once the scope has failed. */
typedef struct Layer {
  TfoScope *s;      /* the sub-scope of its name, if it has one */
  const char *call; /* "tfo_nn_dense" */
  const char *name; /* or NULL */
  TfoDType dtype;   /* that it computes in */
  bool trainable;
} Layer;

/* `options_error` is what the layer's options reader gave. */
Layer layer_begin(TfoScope *scope, const char *call, TfoError *options_error);
Layer layer_begin_named(TfoScope *scope, const char *call, const char *name,
                        TfoError *options_error);

/* Records "<call> '<name>': <text>", and returns false. */
bool layer_refuse(const Layer *layer, const char *format, ...) PRINTF_LIKE(2);

enum { ANY_RANK = -1 };

/* Checks that a value is floating, of the layer's dtype, and of a rank from `least` to `most`. The
 * first input sets that dtype. With a `least` of ANY_RANK, the rank need not be known. */
bool layer_input(Layer *layer, TfoOutput x, const char *what, int least, int most);

/* Checks a value's dtype, and that its static shape may be `shape`. */
bool layer_operand(const Layer *layer, TfoOutput x, const char *what, TfoDType dtype,
                   TfoShape shape);

/* Checks that a value is bool and may broadcast to `shape`. */
bool layer_mask(const Layer *layer, TfoOutput mask, const char *what, TfoShape shape);

/* The size of an axis that weights are made for. It must be known, and not zero. */
int64_t layer_width(const Layer *layer, TfoOutput x, const char *what, int axis);

/* An axis of x, counted from the front. */
int layer_axis(const Layer *layer, TfoOutput x, int64_t axis);

/* Each checks an argument: a count from 1, a chance in [0, 1), a finite number from `least`. */
bool layer_count(const Layer *layer, const char *what, int64_t count);
bool layer_chance(const Layer *layer, const char *what, double chance);
bool layer_number(const Layer *layer, const char *what, double number, double least);

/* How a weight starts. A `scale` of 0 is the one that Keras has for the initializer. */
Initial layer_initial(const Layer *layer, TfoInitializer initializer, double scale);

/* A weight's variable; and its value, in the dtype that the layer computes in. */
TfoOutput layer_variable(const Layer *layer, const char *name, TfoShape shape, Initial initial);
TfoOutput layer_weight(const Layer *layer, const char *name, TfoShape shape, Initial initial);

/* x plus the weight "bias", along its last axis. */
TfoOutput layer_biased(const Layer *layer, TfoOutput x, int64_t width, TfoInitializer initializer);

/* The same layer, with its weights and ops under one more name. */
Layer layer_part(const Layer *layer, const char *name);

/* `value`, or a failed one after an error. */
static inline TfoOutput layer_result(const Layer *layer, TfoOutput value) {
  return scope_ok(layer->s) ? value : FAILED_OUTPUT;
}

#endif
