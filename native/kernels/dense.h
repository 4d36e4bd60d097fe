/* STEP_DENSE. */
#ifndef NATIVE_KERNELS_DENSE_H
#define NATIVE_KERNELS_DENSE_H

#include "native/kernels/multiply.h"

/* A single row uses each weight once, so it waits for memory, which several streams read faster
 * than one. */
enum { ROW_STREAMS = 4, NARROW_CHAINS = 4 };

SPECIALIZED void finish_row(const Multiplication *m, int64_t column, int64_t lanes, Vector sum) {
  if (m->bias) sum += load_up_to(m->bias + column, lanes);
  if (m->residual) sum += load_up_to(m->residual + column, lanes);
  store_up_to(m->output + column, lanes, sum);
}

/* Up to ROW_STREAMS panels. Where there are fewer, the last is repeated. */
static inline void row_times_panels(const Multiplication *m, int64_t column, int64_t count) {
  int64_t k = m->is_backward ? m->depth - 1 : 0, step = m->is_backward ? -1 : 1;
  const float *panels[ROW_STREAMS];
  Vector sums[ROW_STREAMS * PANEL_VECTORS], ends[ROW_STREAMS * PANEL_VECTORS];
  UNROLLED for (int p = 0; p < ROW_STREAMS; p++) {
    panels[p] = m->weights + (column + smaller(p, count - 1) * PANEL_COLUMNS) * m->depth;
  }
  UNROLLED for (int v = 0; v < ROW_STREAMS * PANEL_VECTORS; v++) sums[v] = splat(0);
  for (int64_t left = m->depth; left > 0; left--, k += step) {
    Vector input = splat(m->input[k]);
    UNROLLED for (int v = 0; v < ROW_STREAMS * PANEL_VECTORS; v++) {
      const float *weights = panels[v / PANEL_VECTORS] + k * PANEL_COLUMNS;
      sums[v] = multiply_add(input, load(weights + v % PANEL_VECTORS * LANES), sums[v]);
    }
  }
  UNROLLED for (int v = 0; v < ROW_STREAMS * PANEL_VECTORS; v++) ends[v] = sums[v];
  for (int64_t v = 0; v < count * PANEL_VECTORS; v++)
    finish_row(m, column + v * LANES, LANES, ends[v]);
}

/* Some lanes of the last panel, which has `width` columns. The depths take turns at several chains
 * of sums, since one would wait for itself. */
SPECIALIZED Vector row_times_lanes(const Multiplication *m, const float *weights, int64_t width,
                                   int64_t lanes) {
  Vector sums[NARROW_CHAINS];
  UNROLLED for (int c = 0; c < NARROW_CHAINS; c++) sums[c] = splat(0);
  int64_t k = 0;
  for (; k + NARROW_CHAINS <= m->depth; k += NARROW_CHAINS) {
    UNROLLED for (int c = 0; c < NARROW_CHAINS; c++, weights += width) {
      sums[c] = multiply_add(splat(m->input[k + c]), load_up_to(weights, lanes), sums[c]);
    }
  }
  for (; k < m->depth; k++, weights += width)
    sums[0] = multiply_add(splat(m->input[k]), load_up_to(weights, lanes), sums[0]);
  UNROLLED for (int c = NARROW_CHAINS - 1; c > 0; c--) sums[(c - 1) / 2] += sums[c];
  return sums[0];
}

SEPARATE void multiply_row(const Multiplication *m, Range columns) {
  int64_t panels = (columns.end - columns.first) / PANEL_COLUMNS;
  for (int64_t done = 0; done < panels; done += ROW_STREAMS) {
    int64_t count = smaller(panels - done, ROW_STREAMS);
    int64_t first = m->is_backward ? panels - done - count : done;
    row_times_panels(m, columns.first + first * PANEL_COLUMNS, count);
  }
  int64_t column = columns.first + panels * PANEL_COLUMNS, width = columns.end - column;
  for (int64_t i = 0; i < width; i += LANES)
    finish_row(m, column + i, width - i,
               row_times_lanes(m, m->weights + column * m->depth + i, width, width - i));
  float *output = m->output + columns.first;
  if (m->activation->kind != ACTIVATION_NONE)
    activate_rows(m->activation, output, output, 1, columns.end - columns.first, 0);
}

/* This task's part of a product of so many rows. */
static inline void multiply_part(const Multiplication *m, int64_t rows, const Task *task) {
  Share share = share_of_matrix(rows, m->columns, 1, task->part, task->parts);
  if (is_empty(share)) return;
  if (rows == 1)
    multiply_row(m, share.columns);
  else
    multiply(m, share.rows, share.columns);
}

static StepStatus run_dense(const Task *task) {
  const DenseStep *step = &task->step->dense;
  Multiplication m = {.input = task->memory[AT_INPUT],
                      .weights = task->memory[AT_WEIGHTS],
                      .bias = task->memory[AT_BIAS],
                      .residual = task->memory[AT_RESIDUAL],
                      .output = task->memory[AT_OUTPUT],
                      .input_stride = step->input_stride,
                      .residual_stride = step->residual_stride,
                      .output_stride = step->columns,
                      .depth = step->depth,
                      .columns = step->columns,
                      .is_backward = step->is_backward,
                      .activation = &step->activation};
  multiply_part(&m, step->rows, task);
  return STEP_OK;
}

#endif
