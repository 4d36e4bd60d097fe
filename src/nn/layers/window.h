/* How the window of a convolution or a pool moves over x[batch, ..., channels]. */
#ifndef NN_LAYERS_WINDOW_H
#define NN_LAYERS_WINDOW_H

#include "nn/layers/layer.h"

enum { MAX_SPACE_AXES = 3 };

typedef enum Padding { PADDING_VALID, PADDING_SAME, PADDING_CAUSAL } Padding;

/* A number for each axis of space. */
typedef struct PerAxis {
  int64_t at[MAX_SPACE_AXES];
} PerAxis;

typedef struct Window {
  int axes;
  PerAxis sizes, strides, dilations;
  Padding padding;
} Window;

/* An argument that is one number, or a list that replaces it, with the name of each. */
typedef struct AxisArgument {
  const char *name;
  int64_t number;
  const char *list_name;
  TfoInts list;
} AxisArgument;

/* The argument for each axis, each checked to be `least` or more. Ones after an error. */
PerAxis per_axis(const Layer *layer, int axes, AxisArgument argument, int64_t least);

/* Reads a name in either case. `last` is the last kind that the layer takes. */
Padding padding_named(const Layer *layer, const char *name, Padding last);

/* The length that a window covers on an axis, with its gaps. */
static inline int64_t window_span(const Window *window, int axis) {
  return (window->sizes.at[axis] - 1) * window->dilations.at[axis] + 1;
}

/* Checks that x is long enough for a window that has no padding. */
bool window_fits(const Layer *layer, const Window *window, TfoOutput x);

/* The engine has no ops for one axis of space. These give x a height of 1, and take it away. */
TfoOutput window_enter(TfoScope *s, const Window *window, TfoOutput x);
TfoOutput window_leave(TfoScope *s, const Window *window, TfoOutput y);

/* An attr for the op that then runs: `numbers`, with a 1 for each other axis. It is the scope's. */
TfoInts window_attr(TfoScope *s, const Window *window, PerAxis numbers);

static inline const char *window_padding(const Window *window) {
  return window->padding == PADDING_SAME ? "SAME" : "VALID";
}

#endif
