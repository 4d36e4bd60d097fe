/* Reshaping and reordering, for values whose rank is known and whose sizes may not be. */
#ifndef NN_LAYERS_ARRANGE_H
#define NN_LAYERS_ARRANGE_H

#include "expr/shapes.h"

/* A size: a number, or if that is -1 a multiple of an axis of a value. With no value either, it is
 * whatever the other sizes leave. */
typedef struct Extent {
  int64_t known;
  TfoOutput of;
  int axis;
  int64_t factor;
} Extent;

static inline Extent fixed(int64_t size) { return (Extent){.known = size}; }
static inline Extent the_rest(void) { return (Extent){.known = -1}; }
Extent extent_of(TfoOutput x, int axis);
Extent extent_times(Extent extent, int64_t factor);

typedef struct Extents {
  const Extent *at;
  int count;
} Extents;

#define EXTENTS(...) TFO_LIST_(Extents, Extent, __VA_ARGS__)

/* The sizes as an int32 vector, which is a constant if all are known. */
TfoOutput extents_value(TfoScope *s, Extents extents);

/* The result's static shape has every size that is known. */
TfoOutput reshaped(TfoScope *s, TfoOutput x, Extents extents);

/* x as a matrix with its last axis for columns; and such a matrix with the other axes of `like`. */
TfoOutput row_by_row(TfoScope *s, TfoOutput x);
TfoOutput rows_like(TfoScope *s, TfoOutput rows, TfoOutput like);

/* Axes count from the front. */
TfoOutput swapped(TfoScope *s, TfoOutput x, int first, int second);
TfoOutput without_axis(TfoScope *s, TfoOutput x, int axis);

#endif
