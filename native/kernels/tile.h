/* The innermost loop of every matrix product: a tile of sums that stays in registers.
 *
 * The set chooses TILE_ROWS and TILE_VECTORS to fill its registers, and unrolls by TILE_STEPS. Each
 * sum is one chain along the depth, so its bits are the same in a tile of any shape. */
#ifndef NATIVE_KERNELS_TILE_H
#define NATIVE_KERNELS_TILE_H

#include "native/kernels/vector.h"
#include "native/step.h"

enum { TILE_COLUMNS = TILE_VECTORS * LANES, TILE_PANELS = TILE_COLUMNS / PANEL_COLUMNS };

/* output = clamp(start + input * weights + residual), for as many columns as one tile has. */
typedef struct Strip {
  const float *input, *weights, *start, *residual; /* the last may be NULL */
  float *output;
  int64_t input_stride, start_stride, residual_stride, output_stride;
  int64_t depth;
  int64_t weights_stride; /* from panel to panel; in a narrow tile, from row to row */
  int64_t lanes;          /* that a narrow tile uses of its one vector */
  int64_t ahead_step;     /* bytes, from one prefetch to the next */
  bool clamps;
  float lower, upper;
} Strip;

typedef Vector TileSums[TILE_ROWS][TILE_VECTORS];

/* In these, 0 panels mean a narrow tile. */
SPECIALIZED int tile_vectors(int panels) { return panels ? panels * PANEL_COLUMNS / LANES : 1; }

SPECIALIZED Vector tile_load(int panels, const Strip *strip, const float *from) {
  return panels ? load(from) : load_up_to(from, strip->lanes);
}

SPECIALIZED void tile_step(int rows, int panels, const Strip *strip, const float *input,
                           const float *weights, TileSums sums) {
  Vector right[TILE_VECTORS];
  UNROLLED for (int v = 0; v < tile_vectors(panels); v++) {
    int64_t offset = v * LANES / PANEL_COLUMNS * strip->weights_stride + v * LANES % PANEL_COLUMNS;
    right[v] = tile_load(panels, strip, weights + offset);
  }
  UNROLLED for (int r = 0; r < rows; r++) {
    Vector left = splat(input[r * strip->input_stride]);
    UNROLLED for (int v = 0; v < tile_vectors(panels); v++) {
      sums[r][v] = multiply_add(left, right[v], sums[r][v]);
    }
  }
}

#define FOR_EACH_SUM(r, v) \
  UNROLLED for (int r = 0; r < rows; r++) UNROLLED for (int v = 0; v < tile_vectors(panels); v++)

SPECIALIZED void tile_finish(int rows, int panels, const Strip *strip, int64_t row, TileSums sums) {
  if (strip->residual) {
    const float *residual = strip->residual + row * strip->residual_stride;
    FOR_EACH_SUM(r, v) {
      sums[r][v] += tile_load(panels, strip, residual + r * strip->residual_stride + v * LANES);
    }
  }
  if (strip->clamps) {
    Vector lower = splat(strip->lower), upper = splat(strip->upper);
    FOR_EACH_SUM(r, v) { sums[r][v] = clamp(sums[r][v], lower, upper); }
  }
  int64_t stride = strip->output_stride, lanes = panels ? LANES : strip->lanes;
  float *output = strip->output + row * stride;
  FOR_EACH_SUM(r, v) { store_up_to(output + r * stride + v * LANES, lanes, sums[r][v]); }
}

/* On the way, it prefetches what a later strip will need, from `ahead` on. */
SPECIALIZED void tile_of(int rows, int panels, const Strip *strip, int64_t row, uintptr_t ahead) {
  TileSums sums;
  const float *start = strip->start + row * strip->start_stride;
  FOR_EACH_SUM(r, v) {
    sums[r][v] = tile_load(panels, strip, start + r * strip->start_stride + v * LANES);
  }
  const float *input = strip->input + row * strip->input_stride, *end = input + strip->depth;
  const float *weights = strip->weights;
  int64_t step = panels ? PANEL_COLUMNS : strip->weights_stride;
  if (2 * rows >= TILE_ROWS)
    for (const float *last = end - strip->depth % TILE_STEPS; input != last; input += TILE_STEPS) {
      prefetch_far(ahead);
      ahead += strip->ahead_step;
      UNROLLED for (int k = 0; k < TILE_STEPS; k++) {
        tile_step(rows, panels, strip, input + k, weights + k * step, sums);
      }
      weights += TILE_STEPS * step;
    }
  for (; input != end; input++, weights += step)
    tile_step(rows, panels, strip, input, weights, sums);
  tile_finish(rows, panels, strip, row, sums);
}

#define TILE_OF_HEIGHT(rows)                                         \
  case rows:                                                         \
    if (rows <= TILE_ROWS) tile_of(rows, panels, strip, row, ahead); \
    break

SPECIALIZED void tile_across(int panels, const Strip *strip, int64_t row, int64_t height,
                             uintptr_t ahead) {
  if (panels > TILE_PANELS) return;
  switch (height) {
    TILE_OF_HEIGHT(1);
    TILE_OF_HEIGHT(2);
    TILE_OF_HEIGHT(3);
    TILE_OF_HEIGHT(4);
    TILE_OF_HEIGHT(5);
    TILE_OF_HEIGHT(6);
    TILE_OF_HEIGHT(7);
    TILE_OF_HEIGHT(8);
    default: break;
  }
}

SEPARATE void narrow_tile(const Strip *strip, int64_t row, int64_t height, uintptr_t ahead) {
  tile_across(0, strip, row, height, ahead);
}

SEPARATE void tile_of_1_panel(const Strip *strip, int64_t row, int64_t height, uintptr_t ahead) {
  tile_across(1, strip, row, height, ahead);
}

SEPARATE void tile_of_2_panels(const Strip *strip, int64_t row, int64_t height, uintptr_t ahead) {
  tile_across(2, strip, row, height, ahead);
}

SEPARATE void tile_of_3_panels(const Strip *strip, int64_t row, int64_t height, uintptr_t ahead) {
  tile_across(3, strip, row, height, ahead);
}

/* The rows of a strip, cut into tiles whose heights differ by at most 1. */
typedef struct Tiling {
  int64_t count, height, taller; /* so many are one row higher */
} Tiling;

static inline Tiling tiling_of(int64_t rows) {
  int64_t count = divide_up(rows, TILE_ROWS);
  return (Tiling){count, rows / count, rows % count};
}

/* The ahead_step at which the tiles prefetch `runs` stretches of so many bytes a unit of depth. */
static inline int64_t ahead_pace(const Tiling *tiling, int64_t runs, int64_t bytes) {
  return smaller(64, divide_up(bytes * TILE_STEPS, larger(tiling->count / runs, 1)));
}

/* The tiles take turns at prefetching `runs` stretches from `ahead`, which are a panel apart. */
static inline void multiply_strip(const Strip *strip, int64_t panels, const Tiling *tiling,
                                  uintptr_t ahead, int64_t runs) {
  int64_t row = 0, run = 0;
  for (int64_t i = 0; i < tiling->count; i++) {
    int64_t height = tiling->height + (i < tiling->taller);
    uintptr_t next = ahead + run * strip->weights_stride * sizeof(float);
    if (panels == 0)
      narrow_tile(strip, row, height, next);
    else if (panels == 1 || TILE_PANELS == 1)
      tile_of_1_panel(strip, row, height, next);
    else if (panels == 2)
      tile_of_2_panels(strip, row, height, next);
    else
      tile_of_3_panels(strip, row, height, next);
    row += height;
    if (++run < runs) continue;
    run = 0;
    ahead += strip->depth / TILE_STEPS * strip->ahead_step;
  }
}

#endif
