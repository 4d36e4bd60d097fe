/* Working on some axes of a value whose rank need not be known. A negative axis counts from the
 * end, and a size is an int32 scalar. */
#ifndef FEATURES_AXES_H
#define FEATURES_AXES_H

#include "expr/shapes.h"

/* A size that is known, and was checked to fit in an int32. */
static inline TfoOutput size_value(TfoScope *s, int64_t size) { return tfo_i32(s, (int32_t)size); }

/* The sizes of the axes of x before `axis`, and of those after the `count` that start there. */
TfoOutput sizes_before(TfoScope *s, TfoOutput x, int axis);
TfoOutput sizes_after(TfoScope *s, TfoOutput x, int axis, int count);

/* y in the shape of x, but with `sizes` in place of the `count` axes that start at `axis`. Its
 * static shape has all that is known of those. */
TfoOutput reshaped_around(TfoScope *s, TfoOutput y, TfoOutput x, int axis, int count,
                          TfoOutputs sizes);

/* x as a matrix, with a row for each vector along its last axis. */
TfoOutput as_rows(TfoScope *s, TfoOutput x);

/* Each vector along the last axis, cut to a length or filled up with zeros. */
TfoOutput rows_of_length(TfoScope *s, TfoOutput x, TfoOutput length);

/* Each vector along the last axis, times a matrix. */
TfoOutput rows_times(TfoScope *s, TfoOutput x, TfoOutput matrix);

/* The paddings of a Pad op, from what to add before and after each axis. */
#define paddings_of(s, before, after) tfo_pack(s, TFO_OUTPUTS(before, after), .axis = 1)

/* Arithmetic on sizes. */
static inline TfoOutput at_least(TfoScope *s, int32_t least, TfoOutput size) {
  return tfo_maximum(s, size, tfo_i32(s, least));
}
static inline TfoOutput steps_within(TfoScope *s, TfoOutput size, int64_t step) {
  return tfo_floor_div(s, size, size_value(s, step));
}
static inline TfoOutput steps_to_cover(TfoScope *s, TfoOutput size, int64_t step) {
  return tfo_neg(s, steps_within(s, tfo_neg(s, size), step));
}

#endif
