/* Products with packed weights, in blocks. */
#ifndef NATIVE_KERNELS_MULTIPLY_H
#define NATIVE_KERNELS_MULTIPLY_H

#include "native/kernels/activate.h"
#include "native/kernels/tile.h"
#include "native/share.h"

static const float zero_floats[WIDEST_TILE] = {0};

/* output = activation(input * weights[depth, columns] + bias + residual). The bias, the residual
 * and the activation may be NULL. The output and the residual start at column `first_column`. */
typedef struct Multiplication {
  const float *input, *weights, *bias, *residual;
  float *output;
  int64_t input_stride, residual_stride, output_stride;
  int64_t depth, columns, first_column;
  bool accumulates; /* adds to the output, in place of the bias */
  const Activation *activation;
} Multiplication;

/* How many panels the next strip takes of those that are left. One alone is slow. */
static inline int64_t strip_panels(int64_t left) {
  return TILE_PANELS > 2 && left == TILE_PANELS + 1 ? 2 : smaller(left, TILE_PANELS);
}

/* Points a strip at the weights for these depths, from a column on. Returns how many it takes. */
static inline int64_t aim_strip(Strip *strip, const Multiplication *m, int64_t depth,
                                int64_t column, int64_t end) {
  int64_t panels = strip_panels((end - column) / PANEL_COLUMNS);
  int64_t panel = column & -PANEL_COLUMNS, width = panels ? PANEL_COLUMNS : end - panel;
  strip->weights = m->weights + panel * m->depth + depth * width + (column - panel);
  strip->weights_stride = panels ? m->depth * PANEL_COLUMNS : width;
  return panels ? panels * PANEL_COLUMNS : smaller(end - column, LANES);
}

/* Adds the terms of a range of depths, at the first of which `input` points, to rows of the output.
 * The columns are whole panels. */
SEPARATE void multiply_block(const Multiplication *m, const float *input, Range rows, Range depths,
                             Range columns) {
  bool is_first = depths.first == 0 && !m->accumulates, is_last = depths.end == m->depth;
  int64_t kind = is_last && m->activation ? m->activation->kind : ACTIVATION_NONE;
  Tiling tiling = tiling_of(rows.end - rows.first);
  Strip strip = {.input = input,
                 .input_stride = m->input_stride,
                 .start_stride = is_first ? 0 : m->output_stride,
                 .residual_stride = m->residual_stride,
                 .output_stride = m->output_stride,
                 .depth = depths.end - depths.first,
                 .ahead_step = ahead_pace(&tiling, TILE_PANELS, 4 * PANEL_COLUMNS),
                 .clamps = kind == ACTIVATION_CLAMP};
  if (strip.clamps) {
    strip.lower = word_float(m->activation->first);
    strip.upper = word_float(m->activation->second);
  }
  int64_t unactivated = columns.first;
  for (int64_t column = columns.first, width; column < columns.end; column += width) {
    width = aim_strip(&strip, m, depths.first, column, columns.end);
    int64_t offset = column - m->first_column;
    strip.output = m->output + rows.first * m->output_stride + offset;
    strip.start = !is_first ? strip.output : m->bias ? m->bias + column : zero_floats;
    if (is_last && m->residual)
      strip.residual = m->residual + rows.first * m->residual_stride + offset;
    /* The next strip, or the first of the next block. */
    int64_t next = column + width < columns.end || depths.end - depths.first == m->depth
                       ? (column + width) * m->depth + depths.first * PANEL_COLUMNS
                       : columns.first * m->depth + depths.end % m->depth * PANEL_COLUMNS;
    if (width < PANEL_COLUMNS)
      multiply_narrow_strip(&strip, rows.end - rows.first, width);
    else
      multiply_strip(&strip, width / PANEL_COLUMNS, &tiling,
                     (uintptr_t)m->weights + next * sizeof(float), TILE_PANELS);
    /* An activation is quicker on longer rows than a strip has. */
    int64_t waiting = column + width - unactivated;
    if (kind <= ACTIVATION_CLAMP || (waiting < 128 && column + width < columns.end)) continue;
    float *sums = strip.output + width - waiting;
    activate_rows(m->activation, sums, sums, rows.end - rows.first, waiting, m->output_stride);
    unactivated += waiting;
  }
}

/* The size of the blocks that a product's rows and depths are cut into. */
typedef struct Blocking {
  int64_t rows, depth;
} Blocking;

static inline Blocking blocking_of(int64_t rows, int64_t depth) {
  depth = block_size(depth, BLOCK_DEPTH, LINE_FLOATS);
  return (Blocking){block_size(rows, smaller(BLOCK_FLOATS / depth, BLOCK_ROWS), 1), depth};
}

static inline Range block_at(int64_t first, int64_t size, int64_t end) {
  return (Range){first, smaller(first + size, end)};
}

SEPARATE void multiply(const Multiplication *m, Range rows, Range columns) {
  Blocking size = blocking_of(rows.end - rows.first, m->depth);
  for (int64_t row = rows.first; row < rows.end; row += size.rows)
    for (int64_t k = 0; k < m->depth; k += size.depth)
      multiply_block(m, m->input + row * m->input_stride + k, block_at(row, size.rows, rows.end),
                     block_at(k, size.depth, m->depth), columns);
}

#endif
