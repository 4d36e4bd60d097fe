/* A map runs its whole program on one chunk of positions at a time, so that the values between its
 * instructions stay in the first cache. A chunk is some rows of the last axis. */
#ifndef NATIVE_SCALAR_MAP_WALK_H
#define NATIVE_SCALAR_MAP_WALK_H

#include "native/base.h"
#include "native/step.h"

enum { MAP_CHUNK = 512, MAP_CROSSED_ROWS = 16 };

/* Each instruction has a slot of scratch memory for its values. An integer there is an int64, and
 * a bool an int32 of 0 or -1. The extra line keeps slots from falling on the same cache sets. */
enum { MAP_SLOT_BYTES = MAP_CHUNK * 8 + 64 };

typedef struct MapWalk {
  const MapStep *step;
  int64_t row_axis;           /* -1 if there is none */
  int64_t extents[MAP_RANK];  /* of a whole chunk */
  int64_t position[MAP_RANK]; /* where this chunk starts */
  int64_t rows, columns;      /* of this chunk */
  int64_t remaining;          /* chunks, with this one */
  bool is_reshaped;           /* it is the first, or not of the same size as the one before */
} MapWalk;

/* Where an operand has a chunk's elements. */
typedef struct MapTile {
  void *start;
  int64_t row, column; /* strides */
} MapTile;

/* An axis along which a transposed operand is contiguous, or -1. */
static inline int64_t map_crossed_axis(const MapStep *step) {
  int64_t last = step->rank - 1;
  for (int64_t i = 0; last && i < step->instruction_count; i++) {
    const MapInstruction *instruction = &step->instructions[i];
    if (instruction->op != MAP_LOAD && instruction->op != MAP_STORE) continue;
    const int64_t *strides = step->strides[instruction->immediate];
    for (int64_t axis = 0; strides[last] > 1 && axis < last; axis++)
      if (strides[axis] == 1 && step->sizes[axis] > 1) return axis;
  }
  return -1;
}

/* The axis before the last, unless that would make the chunks tiny. */
static inline int64_t map_row_axis(const MapStep *step) {
  int64_t last = step->rank - 1, best = last - 1;
  for (int64_t axis = best - 1; axis >= 0; axis--)
    if (step->sizes[best] * step->sizes[last] < 32 && step->sizes[axis] > step->sizes[best])
      best = axis;
  return best;
}

static inline void map_walk_measure(MapWalk *walk) {
  const int64_t *sizes = walk->step->sizes;
  int64_t last = walk->step->rank - 1, axis = walk->row_axis;
  int64_t rows = axis < 0 ? 1 : smaller(walk->extents[axis], sizes[axis] - walk->position[axis]);
  int64_t columns = smaller(walk->extents[last], sizes[last] - walk->position[last]);
  walk->is_reshaped = rows != walk->rows || columns != walk->columns;
  walk->rows = rows;
  walk->columns = columns;
}

SEPARATE void map_walk_start(MapWalk *walk, const MapStep *step, int part, int parts) {
  const int64_t *sizes = step->sizes;
  int64_t last = step->rank - 1, crossed = map_crossed_axis(step);
  int64_t axis = crossed < 0 ? map_row_axis(step) : crossed;
  walk->step = step;
  walk->row_axis = axis;
  walk->rows = walk->columns = 0;
  for (int64_t i = 0; i < MAP_RANK; i++) walk->extents[i] = 1, walk->position[i] = 0;
  int64_t widest = crossed < 0 ? MAP_CHUNK : MAP_CHUNK / smaller(sizes[axis], MAP_CROSSED_ROWS);
  walk->extents[last] = smaller(sizes[last], widest);
  if (axis >= 0 && sizes[axis] > 1)
    walk->extents[axis] = smaller(sizes[axis], MAP_CHUNK / walk->extents[last]);

  int64_t counts[MAP_RANK], total = 1;
  for (int64_t i = 0; i <= last; i++) {
    counts[i] = sizes[i] == walk->extents[i] ? 1 : divide_up(sizes[i], walk->extents[i]);
    total *= counts[i];
  }
  Range share = share_of(total, part, parts);
  walk->remaining = share.end - share.first;
  for (int64_t i = last; share.first && i >= 0; i--) {
    walk->position[i] = share.first % counts[i] * walk->extents[i];
    share.first /= counts[i];
  }
  map_walk_measure(walk);
}

static inline void map_walk_advance(MapWalk *walk) {
  if (!--walk->remaining) return;
  for (int64_t axis = walk->step->rank - 1; axis >= 0; axis--) {
    walk->position[axis] += walk->extents[axis];
    if (walk->position[axis] < walk->step->sizes[axis]) break;
    walk->position[axis] = 0;
  }
  map_walk_measure(walk);
}

/* Of a load or a store. */
SPECIALIZED MapTile map_tile(const MapWalk *walk, const MapInstruction *instruction,
                             void *const *memory) {
  const int64_t *strides = walk->step->strides[instruction->immediate];
  int64_t rank = walk->step->rank, offset = 0;
  for (int64_t axis = 0; axis < rank; axis++) offset += walk->position[axis] * strides[axis];
  return (MapTile){
      (char *)memory[instruction->immediate] + offset * element_bytes(instruction->type),
      walk->rows == 1 ? walk->columns : strides[walk->row_axis],
      walk->columns == 1 ? 1 : strides[rank - 1],
  };
}

SPECIALIZED bool map_tile_is_dense(const MapWalk *walk, MapTile tile) {
  return tile.column == 1 && tile.row == walk->columns;
}

#endif
