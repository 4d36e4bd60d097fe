/* Axes with all their sizes: which element of a stored tensor is which of a variable. */
#ifndef WEIGHTS_LAYOUT_H
#define WEIGHTS_LAYOUT_H

#include "weights/axes.h"

/* A name of the axes, as a loop over both tensors. Strides and places count elements. */
typedef struct LayoutLoop {
  int64_t count;
  int64_t strides[SIDE_COUNT];
  const int64_t *listed[SIDE_COUNT]; /* in the Axes; NULL where the parts follow each other */
} LayoutLoop;

typedef struct Layout {
  int64_t dims[AXES_MAX_FACTORS]; /* of the stored tensor */
  int rank;
  int64_t starts[SIDE_COUNT];
  LayoutLoop loops[AXES_MAX_FACTORS];
  int loop_count;
  int64_t count; /* of the elements that the two share */
} Layout;

/* The shape has the rank of the variable's side. The axes outlast the layout. */
TFO_MUST_USE TfoError *layout_of(const Axes *axes, TfoShape variable, Layout *layout);

/* Copies the shared elements, of `size` bytes each, to the tensor on one side from the other. */
void layout_copy(const Layout *layout, AxesSide side, void *to, const void *from, size_t size);

/* Sets the byte for each shared element of one side. */
void layout_mark(const Layout *layout, AxesSide side, char *marks);

#endif
