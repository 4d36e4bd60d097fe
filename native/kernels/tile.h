/* The innermost loop of every matrix product: a tile of sums that stays in registers.
 *
 * The set chooses TILE_ROWS and TILE_VECTORS to fill its registers, and unrolls by TILE_STEPS. Each
 * sum is one chain along the depth, so its bits are the same in a tile of any shape. */
#ifndef NATIVE_KERNELS_TILE_H
#define NATIVE_KERNELS_TILE_H

#include "native/kernels/vector.h"
#include "native/step.h"

enum {
  PANEL_VECTORS = PANEL_COLUMNS / LANES,
  TILE_COLUMNS = TILE_VECTORS * LANES,
  TILE_PANELS = TILE_COLUMNS / PANEL_COLUMNS,
  NARROW_ROWS = 8
};

/* output = clamp(start + input * weights + residual), for as many columns as one tile has. */
typedef struct Strip {
  const float *input, *weights, *start, *residual; /* the last may be NULL */
  float *output;
  int64_t input_stride, start_stride, residual_stride, output_stride;
  int64_t depth;
  int64_t weights_stride; /* from panel to panel; in a narrow strip, from row to row */
  int64_t ahead_step;     /* bytes, from one prefetch to the next */
  bool clamps;
  float lower, upper;
} Strip;

typedef Vector TileSums[TILE_ROWS][TILE_VECTORS];

/* How far a tile has come along each row of the input, and each panel of the weights. */
typedef struct TileCursor {
  const float *inputs[TILE_ROWS], *panels[TILE_PANELS];
} TileCursor;

SPECIALIZED void tile_steps(int rows, int vectors, int steps, TileCursor *at, TileSums sums) {
  UNROLLED_FOR (k, steps, TILE_STEPS) {
    Vector right[TILE_VECTORS];
    UNROLLED_FOR (v, vectors, TILE_VECTORS) {
      right[v] =
          load(at->panels[v / PANEL_VECTORS] + k * PANEL_COLUMNS + v % PANEL_VECTORS * LANES);
    }
    UNROLLED_FOR (r, rows, TILE_ROWS) {
      Vector left = splat(at->inputs[r][k]);
      UNROLLED_FOR (v, vectors, TILE_VECTORS) sums[r][v] = accumulate(sums[r][v], left, right[v]);
    }
  }
  UNROLLED_FOR (r, rows, TILE_ROWS) at->inputs[r] = opaque(at->inputs[r] + steps);
  UNROLLED_FOR (p, vectors / PANEL_VECTORS, TILE_PANELS) {
    at->panels[p] = opaque(at->panels[p] + steps * PANEL_COLUMNS);
  }
}

SPECIALIZED void tile_finish(int rows, int vectors, const Strip *strip, int64_t row,
                             TileSums sums) {
  if (strip->residual) {
    const float *residual = strip->residual + row * strip->residual_stride;
    UNROLLED_FOR (r, rows, TILE_ROWS) {
      if (r) residual = opaque(residual + strip->residual_stride);
      UNROLLED_FOR (v, vectors, TILE_VECTORS) sums[r][v] += load(residual + v * LANES);
    }
  }
  if (strip->clamps) {
    Vector lower = splat(strip->lower), upper = splat(strip->upper);
    UNROLLED_FOR (r, rows, TILE_ROWS) {
      UNROLLED_FOR (v, vectors, TILE_VECTORS) sums[r][v] = clamp(sums[r][v], lower, upper);
    }
  }
  int64_t stride = strip->output_stride;
  float *output = strip->output + row * stride;
  UNROLLED_FOR (r, rows, TILE_ROWS) {
    if (r) output = opaque(output + stride);
    UNROLLED_FOR (v, vectors, TILE_VECTORS) store(output + v * LANES, sums[r][v]);
  }
}

/* On the way, it prefetches what a later strip will need, from `ahead` on. */
SPECIALIZED void tile_of(int rows, int vectors, const Strip *strip, int64_t row, uintptr_t ahead) {
  TileSums sums;
  const float *start = strip->start + row * strip->start_stride;
  UNROLLED_FOR (r, rows, TILE_ROWS) {
    if (r) start = opaque(start + strip->start_stride);
    UNROLLED_FOR (v, vectors, TILE_VECTORS) sums[r][v] = load(start + v * LANES);
  }
  const float *input = strip->input + row * strip->input_stride;
  const float *end = input + strip->depth, *last = input + (strip->depth & -TILE_STEPS);
  TileCursor at;
  UNROLLED_FOR (r, rows, TILE_ROWS) at.inputs[r] = input + r * strip->input_stride;
  UNROLLED_FOR (p, vectors / PANEL_VECTORS, TILE_PANELS) {
    at.panels[p] = strip->weights + p * strip->weights_stride;
  }
  /* Low tiles are rare, and not worth the code. */
  for (int64_t pace = strip->ahead_step; 3 * rows >= 2 * TILE_ROWS && at.inputs[0] != last;
       ahead += pace) {
    prefetch_far(ahead);
    tile_steps(rows, vectors, TILE_STEPS, &at, sums);
  }
  while (at.inputs[0] != end) tile_steps(rows, vectors, 1, &at, sums);
  tile_finish(rows, vectors, strip, row, sums);
}

#define TILE_OF_HEIGHT(rows)                                          \
  case rows:                                                          \
    if (rows <= TILE_ROWS) tile_of(rows, vectors, strip, row, ahead); \
    break

SPECIALIZED void tile_across(int panels, const Strip *strip, int64_t row, int64_t height,
                             uintptr_t ahead) {
  if (panels > TILE_PANELS) return;
  const int vectors = panels * PANEL_VECTORS;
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
    if (panels == 1 || TILE_PANELS == 1)
      tile_of_1_panel(strip, row, height, next);
    else if (panels == 2)
      tile_of_2_panels(strip, row, height, next);
    else
      tile_of_3_panels(strip, row, height, next);
    row += height;
    if (++run < runs) continue;
    run = 0;
    ahead += (uint64_t)strip->depth / TILE_STEPS * strip->ahead_step;
  }
}

SPECIALIZED void narrow_steps(const Strip *strip, const float *const *lefts, int64_t lanes,
                              Vector *sums) {
  const float *weights = strip->weights;
  for (int64_t k = 0; k < strip->depth; k++, weights += strip->weights_stride) {
    Vector right = load_up_to(weights, lanes);
    UNROLLED for (int r = 0; r < NARROW_ROWS; r++) {
      sums[r] = multiply_add(splat(lefts[r][k]), right, sums[r]);
    }
  }
}

/* Up to one vector of the last panel, if that is not whole. A low tile repeats its last row. */
SEPARATE void multiply_narrow_strip(const Strip *strip, int64_t rows, int64_t lanes) {
  for (int64_t first = 0; first < rows; first += NARROW_ROWS) {
    const float *lefts[NARROW_ROWS];
    Vector sums[NARROW_ROWS], ends[NARROW_ROWS];
    int64_t height = smaller(rows - first, NARROW_ROWS);
    for (int64_t r = 0; r < NARROW_ROWS; r++) {
      int64_t row = first + smaller(r, height - 1);
      lefts[r] = strip->input + row * strip->input_stride;
      ends[r] = load_up_to(strip->start + row * strip->start_stride, lanes);
    }
    UNROLLED for (int r = 0; r < NARROW_ROWS; r++) sums[r] = ends[r];
    if (lanes == LANES)
      narrow_steps(strip, lefts, LANES, sums);
    else
      narrow_steps(strip, lefts, lanes & (LANES - 1), sums);
    UNROLLED for (int r = 0; r < NARROW_ROWS; r++) ends[r] = sums[r];
    for (int64_t row = first; row < first + height; row++) {
      Vector sum = ends[row - first];
      if (strip->residual) sum += load_up_to(strip->residual + row * strip->residual_stride, lanes);
      if (strip->clamps) sum = clamp(sum, splat(strip->lower), splat(strip->upper));
      store_up_to(strip->output + row * strip->output_stride, lanes, sum);
    }
  }
}

#endif
