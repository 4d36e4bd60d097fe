/* The steps of windows in two dimensions, which those in three are made of. */
#ifndef COMPILE_OPS_WINDOW_H
#define COMPILE_OPS_WINDOW_H

#include "compile/ops/op.h"

typedef struct Window {
  WindowAxis y, x;
} Window;

/* Fills in the padding and the output. `which` counts the axes of space. */
WindowAxis window_axis(const Lowering *op, WindowAxis axis, int which);

/* The axis of a transposed convolution, whose input has the size `given`. */
WindowAxis window_backwards(const Lowering *op, WindowAxis axis, int64_t given);

/* Each takes NHWC images. */
Term *conv_step(const Lowering *op, StepKind kind, Term *x, Term *weights, ConvStep conv);
Term *pool_step(Terms *terms, Term *x, Window window, bool is_mean, bool pads_zeros);

#endif
