/* STEP_LSTM_CELL. */
#ifndef NATIVE_KERNELS_LSTM_CELL_H
#define NATIVE_KERNELS_LSTM_CELL_H

#include "native/kernels/dense.h"

enum { GATE_IN, GATE_KEEP, GATE_FRESH, GATE_OUT, LSTM_GATES, CELL_STAGES };

/* One row. Its gates have room for a vector more. */
typedef struct Cells {
  float *gates, *state, *output;
  const float *before;
  int64_t units;
} Cells;

static inline Cells cells_of(const Task *task, int64_t row, float *gates) {
  int64_t units = task->step->dense.columns / LSTM_GATES;
  float *state = (float *)task->memory[AT_OUTPUT] + row * units;
  return (Cells){gates, state, state + task->step->dense.rows * units,
                 (const float *)task->memory[AT_STATE] + row * units, units};
}

/* The first stages each activate a gate, and the last one updates the cells. */
SPECIALIZED void run_stage(const Cells *cells, int stage, int64_t unit, int64_t lanes) {
  float *gates = cells->gates + unit;
  if (stage < LSTM_GATES) {
    Vector x = load_up_to(gates + stage * cells->units, lanes);
    store_up_to(gates + stage * cells->units, lanes,
                stage == GATE_FRESH ? vector_tanh(x) : vector_sigmoid(x));
    return;
  }
  Vector added = load(gates) * load(gates + GATE_FRESH * cells->units);
  Vector state = multiply_add(load(gates + GATE_KEEP * cells->units),
                              load_up_to(cells->before + unit, lanes), added);
  store_up_to(cells->state + unit, lanes, state);
  store_up_to(cells->output + unit, lanes,
              load(gates + GATE_OUT * cells->units) * vector_tanh(state));
}

SEPARATE void update_cells(Cells cells, Range units) {
  for (int stage = 0; stage < CELL_STAGES; stage++)
    for (int64_t i = units.first; i < units.end; i += LANES)
      run_stage(&cells, stage, i, units.end - i);
}

/* The four gates of a panel of units are the four streams. Those wait for memory, so the panel
 * before is updated meanwhile, a stage at a time. */
SEPARATE void run_cell_row(const Multiplication *m, Cells cells, Range units) {
  int64_t chunk = m->depth / CELL_STAGES + 1;
  for (int64_t unit = units.first; unit < units.end; unit += PANEL_COLUMNS) {
    Streams streams;
    streams_start(&streams, m, unit, LSTM_GATES, cells.units);
    for (int stage = 0; stage < CELL_STAGES; stage++) {
      streams_add(&streams, m->input, block_at(stage * chunk, chunk, m->depth));
      for (int64_t i = larger(unit - PANEL_COLUMNS, units.first); i < unit; i += LANES)
        run_stage(&cells, stage, i, LANES);
    }
    streams_finish(&streams, m, unit, LSTM_GATES, cells.units);
  }
  update_cells(cells, (Range){units.end - PANEL_COLUMNS, units.end});
}

static StepStatus run_lstm_cell(const Task *task) {
  const DenseStep *step = &task->step->dense;
  int64_t size = step->columns / LSTM_GATES;
  bool has_panels = size % PANEL_COLUMNS == 0;
  Share share = {share_of(step->rows, task->part, task->parts), {0, size}};
  if (has_panels) share = share_of_product(step->rows, step->depth, size, task);
  if (is_empty(share)) return STEP_OK;
  Multiplication whole = dense_product(task);
  whole.output = task->scratch;
  if (step->rows == 1 && has_panels) {
    run_cell_row(&whole, cells_of(task, 0, whole.output), share.columns);
    return STEP_OK;
  }
  int64_t height = block_size(share.rows.end - share.rows.first, CELL_ROWS, 1);
  for (int64_t first = share.rows.first; first < share.rows.end; first += height) {
    Multiplication m = whole;
    Range rows = {0, smaller(height, share.rows.end - first)};
    m.input += first * m.input_stride;
    if (m.residual) m.residual += first * m.residual_stride;
    if (step->rows == 1)
      multiply_row(&m, (Range){0, m.columns});
    else if (share.columns.end - share.columns.first == size)
      multiply(&m, rows, (Range){0, m.columns});
    else
      for (int64_t gate = 0; gate < m.columns; gate += size)
        multiply(&m, rows, (Range){gate + share.columns.first, gate + share.columns.end});
    for (int64_t r = 0; r < rows.end; r++)
      update_cells(cells_of(task, first + r, m.output + r * m.columns), share.columns);
  }
  return STEP_OK;
}

#endif
