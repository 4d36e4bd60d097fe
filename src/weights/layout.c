#include "weights/layout.h"

#include <string.h>

#include "base/error.h"
#include "tensor/shape.h"

/* The innermost loop of a transpose runs in pieces, whose cache lines the next pass finds again. */
enum { TILE = 64 };

/* Gives the factors of one of the variable's axes their sizes, on both sides. */
static bool fit_axis(Axes *axes, int axis, int64_t size) {
  AxesFactors *variable = &axes->sides[SIDE_VARIABLE];
  AxesFactor *open = NULL;
  for (AxesFactor *f = variable->items; f < variable->items + variable->count; f++) {
    if (f->axis != axis) continue;
    if (f->size < 0)
      open = f;
    else if (size % f->size == 0)
      size /= f->size;
    else
      return false;
  }
  if (!open) return size == 1;
  AxesFactor *twin = &axes->sides[SIDE_STORED].items[open->twin];
  open->size = open->taken = twin->size = twin->taken = size;
  return true;
}

/* Returns false if the side has too many elements. */
static bool find_strides(const AxesFactors *side, int64_t *strides, int64_t *start) {
  int64_t stride = 1;
  for (int i = side->count - 1; i >= 0; i--) {
    const AxesFactor *factor = &side->items[i];
    strides[i] = stride;
    if (factor->size && __builtin_mul_overflow(stride, factor->size, &stride)) return false;
    *start += factor->first * strides[i];
  }
  return true;
}

static const int64_t *parts_listed(const Axes *axes, AxesSide side, int index) {
  const AxesFactor *factor = &axes->sides[side].items[index];
  return factor->is_listed ? factor->listed : NULL;
}

TfoError *layout_of(const Axes *axes, TfoShape shape, Layout *layout) {
  Axes sized = *axes;
  const AxesFactors *stored = &sized.sides[SIDE_STORED], *variable = &sized.sides[SIDE_VARIABLE];
  *layout = (Layout){.rank = stored->rank, .count = 1};
  for (int axis = 0; axis < shape.rank; axis++)
    if (shape.dims[axis] < 0 || !fit_axis(&sized, axis, shape.dims[axis]))
      return error_invalid("its sizes do not fit axis %d of the shape %s", axis,
                           shape_text(shape).text);
  int64_t strides[SIDE_COUNT][AXES_MAX_FACTORS];
  for (int side = 0; side < SIDE_COUNT; side++)
    if (!find_strides(&sized.sides[side], strides[side], &layout->starts[side]))
      return error_invalid("it makes a tensor of too many elements");
  for (int axis = 0; axis < stored->rank; axis++) layout->dims[axis] = 1;
  for (int i = 0; i < stored->count; i++)
    layout->dims[stored->items[i].axis] *= stored->items[i].size;
  for (int i = 0; i < variable->count; i++) {
    const AxesFactor *factor = &variable->items[i];
    if (factor->taken == 1) continue;
    layout->count *= factor->taken;
    layout->loops[layout->loop_count++] = (LayoutLoop){
        factor->taken,
        {strides[SIDE_STORED][factor->twin], strides[SIDE_VARIABLE][i]},
        {parts_listed(axes, SIDE_STORED, factor->twin), parts_listed(axes, SIDE_VARIABLE, i)}};
  }
  return NULL;
}

typedef struct Copy {
  const Layout *layout;
  AxesSide to, from;
  size_t size;
  int64_t begin, end; /* of the innermost loop */
} Copy;

static size_t offset_of(const Copy *copy, const LayoutLoop *loop, AxesSide side, int64_t index) {
  return (loop->listed[side] ? loop->listed[side][index] : index) * loop->strides[side] *
         copy->size;
}

static bool is_contiguous(const LayoutLoop *loop) {
  return loop->strides[0] == 1 && loop->strides[1] == 1 && !loop->listed[0] && !loop->listed[1];
}

static void copy_innermost(Copy copy, LayoutLoop loop, char *to, const char *from) {
  if (is_contiguous(&loop)) {
    memcpy(to, from, loop.count * copy.size);
    return;
  }
  for (int64_t i = copy.begin; i < copy.end; i++) {
    char *target = to + offset_of(&copy, &loop, copy.to, i);
    const char *source = from + offset_of(&copy, &loop, copy.from, i);
    if (copy.size == sizeof(float))
      memcpy(target, source, sizeof(float)); /* which needs no call */
    else
      memcpy(target, source, copy.size);
  }
}

static void copy_loops(const Copy *copy, int depth, char *to, const char *from) {
  const LayoutLoop *loop = &copy->layout->loops[depth];
  if (depth + 1 == copy->layout->loop_count) {
    copy_innermost(*copy, *loop, to, from);
    return;
  }
  for (int64_t i = 0; i < loop->count; i++)
    copy_loops(copy, depth + 1, to + offset_of(copy, loop, copy->to, i),
               from + offset_of(copy, loop, copy->from, i));
}

static AxesSide opposite(AxesSide side) {
  return side == SIDE_STORED ? SIDE_VARIABLE : SIDE_STORED;
}

void layout_copy(const Layout *layout, AxesSide side, void *to, const void *from, size_t size) {
  if (!layout->count) return;
  Copy copy = {layout, side, opposite(side), .size = size};
  char *target = (char *)to + layout->starts[copy.to] * size;
  const char *source = (const char *)from + layout->starts[copy.from] * size;
  if (!layout->loop_count) {
    memcpy(target, source, size);
    return;
  }
  const LayoutLoop *inner = &layout->loops[layout->loop_count - 1];
  int64_t tile = is_contiguous(inner) ? inner->count : TILE;
  for (; copy.begin < inner->count; copy.begin = copy.end) {
    copy.end = inner->count - copy.begin < tile ? inner->count : copy.begin + tile;
    copy_loops(&copy, 0, target, source);
  }
}

void layout_mark(const Layout *layout, AxesSide side, char *marks) {
  Layout repeating = *layout;
  repeating.starts[opposite(side)] = 0;
  for (int i = 0; i < layout->loop_count; i++) repeating.loops[i].strides[opposite(side)] = 0;
  layout_copy(&repeating, side, marks, "\1", 1);
}
