/* Sliding windows as plain gathers, for gradients that the engine has no kernel for. */
#ifndef GRAD_RULES_SLIDING_WINDOW_H
#define GRAD_RULES_SLIDING_WINDOW_H

#include "grad/rules/common.h"

enum { WINDOW_MAX_AXES = 3 };

/* How windows lie along one spatial axis. */
typedef struct WindowAxis {
  TfoOutput size;  /* of a window */
  TfoOutput count; /* of windows */
  int64_t stride;
  int64_t dilation;
  int64_t before; /* the padding, or -1 to split what is needed as SAME does */
} WindowAxis;

/* Windows over an image of [batch, spatial axes..., channels]. */
typedef struct Windows {
  TfoOutput image;
  TfoOutput pixels; /* [windows, taps]: which pixel each tap reads, or their number for padding */
  TfoOutput shape;  /* [batch, pixels + 1, channels] */
} Windows;

Windows windows_over(TfoScope *s, TfoOutput image, const WindowAxis *axes, int axis_count);

/* The image's values, as [batch, windows, taps, channels]. */
TfoOutput windows_read(TfoScope *s, Windows windows);

/* The adjoint: sums as many values, of any shape, into an image. */
TfoOutput windows_add_up(TfoScope *s, Windows windows, TfoOutput values);

#endif
