/* Where the elements of views and reshapings lie in their source's memory. */
#include "compile/term/view.h"

Strides strides_dense(Sizes sizes) {
  Strides strides = {0};
  int64_t stride = 1;
  for (int axis = sizes.rank; axis-- > 0;) {
    if (sizes.at[axis] != 1) strides.at[axis] = stride;
    stride *= sizes.at[axis];
  }
  return strides;
}

Strides strides_of_view(Strides source, const View *view, Sizes sizes) {
  Strides strides = {.offset = source.offset};
  for (int from = 0; from < TERM_RANK; from++)
    strides.offset += view->start[from] * source.at[from];
  for (int axis = 0; axis < sizes.rank; axis++)
    if (view->axis[axis] != REPEATED && sizes.at[axis] != 1)
      strides.at[axis] = view->step[axis] * source.at[view->axis[axis]];
  return strides;
}

/* Goes from the last axes to the first. A run is some axes of the source that one stride covers,
 * and `left` is how many of its elements no axis of the result has taken yet. */
bool strides_reshape(Strides source, Sizes from, Sizes to, Strides *result) {
  Strides strides = {.offset = source.offset};
  int next = from.rank - 1;
  int64_t left = 1, stride = 0;
  for (int axis = to.rank; axis-- > 0;) {
    if (to.at[axis] == 1) continue;
    while (left % to.at[axis] != 0) {
      while (next >= 0 && from.at[next] == 1) next--;
      if (next < 0) return false;
      if (left == 1) stride = source.at[next];
      if (source.at[next] != stride * left) return false;
      left *= from.at[next--];
    }
    strides.at[axis] = stride;
    stride *= to.at[axis];
    left /= to.at[axis];
  }
  *result = strides;
  return true;
}
