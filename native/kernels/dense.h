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

typedef struct Streams {
  const float *panels[ROW_STREAMS];
  Vector sums[ROW_STREAMS * PANEL_VECTORS];
} Streams;

/* For panels that are `apart` columns from each other. Where there are few, the last is repeated.
 */
SPECIALIZED void streams_start(Streams *s, const Multiplication *m, int64_t column, int64_t count,
                               int64_t apart) {
  UNROLLED for (int p = 0; p < ROW_STREAMS; p++) {
    s->panels[p] = m->weights + (column + smaller(p, count - 1) * apart) * m->depth;
  }
  UNROLLED for (int v = 0; v < ROW_STREAMS * PANEL_VECTORS; v++) s->sums[v] = splat(0);
}

SPECIALIZED void streams_add(Streams *s, const float *input, Range depths) {
  for (int64_t k = depths.first; k < depths.end; k++) {
    Vector left = splat(input[k]);
    UNROLLED for (int v = 0; v < ROW_STREAMS * PANEL_VECTORS; v++) {
      const float *weights = s->panels[v / PANEL_VECTORS] + k * PANEL_COLUMNS;
      s->sums[v] = multiply_add(left, load(weights + v % PANEL_VECTORS * LANES), s->sums[v]);
    }
  }
}

SPECIALIZED void streams_finish(const Streams *s, const Multiplication *m, int64_t column,
                                int64_t count, int64_t apart) {
  Vector sums[ROW_STREAMS * PANEL_VECTORS];
  UNROLLED for (int v = 0; v < ROW_STREAMS * PANEL_VECTORS; v++) sums[v] = s->sums[v];
  for (int64_t p = 0; p < count; p++) {
    UNROLLED for (int v = 0; v < PANEL_VECTORS; v++) {
      finish_row(m, column + p * apart + v * LANES, LANES, sums[p * PANEL_VECTORS + v]);
    }
  }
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
  for (int64_t p = 0; p < panels; p += ROW_STREAMS) {
    int64_t first = columns.first + p * PANEL_COLUMNS, count = smaller(panels - p, ROW_STREAMS);
    Streams streams;
    streams_start(&streams, m, first, count, PANEL_COLUMNS);
    streams_add(&streams, m->input, (Range){0, m->depth});
    streams_finish(&streams, m, first, count, PANEL_COLUMNS);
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
  Share share = share_of_product(rows, m->depth, m->columns, task);
  if (is_empty(share)) return;
  if (rows == 1)
    multiply_row(m, share.columns);
  else
    multiply(m, share.rows, share.columns);
}

static inline Multiplication dense_product(const Task *task) {
  const DenseStep *step = &task->step->dense;
  return (Multiplication){.input = task->memory[AT_INPUT],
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
}

static StepStatus run_dense(const Task *task) {
  Multiplication m = dense_product(task);
  multiply_part(&m, task->step->dense.rows, task);
  return STEP_OK;
}

#endif
