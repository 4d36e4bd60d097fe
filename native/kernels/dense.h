/* STEP_DENSE. */
#ifndef NATIVE_KERNELS_DENSE_H
#define NATIVE_KERNELS_DENSE_H

#include "native/kernels/multiply.h"

enum { ROW_CHAINS = 8 / PANEL_VECTORS };

/* One row times some vectors of a panel, which has `width` columns. The depths take turns at
 * several chains of sums, since one would wait for itself. */
SPECIALIZED void row_times_panel(int vectors, const float *input, const float *weights,
                                 int64_t depth, int64_t width, int64_t lanes, Vector *totals) {
  Vector sums[ROW_CHAINS][PANEL_VECTORS];
  UNROLLED for (int c = 0; c < ROW_CHAINS; c++) {
    UNROLLED for (int v = 0; v < vectors; v++) sums[c][v] = splat(0);
  }
  const float *end = input + depth, *last = end - depth % ROW_CHAINS;
  for (; input != last; input += ROW_CHAINS) {
    UNROLLED for (int c = 0; c < ROW_CHAINS; c++, weights += width) {
      UNROLLED for (int v = 0; v < vectors; v++) {
        Vector right = load_up_to(weights + v * LANES, lanes);
        sums[c][v] = multiply_add(splat(input[c]), right, sums[c][v]);
      }
    }
  }
  for (; input != end; input++, weights += width) {
    UNROLLED for (int v = 0; v < vectors; v++) {
      sums[0][v] = multiply_add(splat(*input), load_up_to(weights + v * LANES, lanes), sums[0][v]);
    }
  }
  UNROLLED for (int v = 0; v < vectors; v++) {
    UNROLLED for (int c = ROW_CHAINS - 1; c > 0; c--) sums[(c - 1) / 2][v] += sums[c][v];
    totals[v] = sums[0][v];
  }
}

SPECIALIZED void finish_row(const Multiplication *m, int64_t column, int64_t lanes, Vector sum) {
  if (m->bias) sum += load_up_to(m->bias + column, lanes);
  if (m->residual) sum += load_up_to(m->residual + column, lanes);
  store_up_to(m->output + column, lanes, sum);
}

/* A single row uses each weight once, so it reads them in the order that they lie in. */
SEPARATE void multiply_row(const Multiplication *m, Range columns) {
  Vector sums[PANEL_VECTORS];
  int64_t column = columns.first;
  for (; column + PANEL_COLUMNS <= columns.end; column += PANEL_COLUMNS) {
    row_times_panel(PANEL_VECTORS, m->input, m->weights + column * m->depth, m->depth,
                    PANEL_COLUMNS, LANES, sums);
    UNROLLED for (int v = 0; v < PANEL_VECTORS; v++) {
      finish_row(m, column + v * LANES, LANES, sums[v]);
    }
  }
  for (int64_t i = 0, width = columns.end - column; i < width; i += LANES) {
    row_times_panel(1, m->input, m->weights + column * m->depth + i, m->depth, width, width - i,
                    sums);
    finish_row(m, column + i, width - i, sums[0]);
  }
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
                      .activation = &step->activation};
  multiply_part(&m, step->rows, task);
  return STEP_OK;
}

#endif
