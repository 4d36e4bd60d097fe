/* STEP_LSTM_CELL. */
#ifndef NATIVE_KERNELS_LSTM_CELL_H
#define NATIVE_KERNELS_LSTM_CELL_H

#include "native/kernels/dense.h"

enum { GATE_IN, GATE_KEEP, GATE_FRESH, GATE_OUT, LSTM_GATES, CELL_STAGES };

/* One row. */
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

/* Its sigmoid is a third quicker than vector_sigmoid, and less exact only where a gate is shut. */
SPECIALIZED Vector open_gate(int gate, Vector x) {
  if (gate == GATE_FRESH) return vector_tanh(x);
  return 1 / (1 + exp2_of_product(clamp(x, splat(-88), splat(88)), -1.44269504F));
}

/* The first stages each open a gate, and the last one updates the cells. */
SPECIALIZED void run_stage(const Cells *cells, int stage, int64_t unit, int64_t lanes) {
  float *at = cells->gates + unit;
  if (stage < LSTM_GATES) {
    at += stage * cells->units;
    store_up_to(at, lanes, open_gate(stage, load_up_to(at, lanes)));
    return;
  }
  Vector gates[LSTM_GATES];
  UNROLLED for (int gate = 0; gate < LSTM_GATES; gate++) gates[gate] =
      load_up_to(at + gate * cells->units, lanes);
  Vector state = multiply_add(gates[GATE_KEEP], load_up_to(cells->before + unit, lanes),
                              gates[GATE_IN] * gates[GATE_FRESH]);
  store_up_to(cells->state + unit, lanes, state);
  store_up_to(cells->output + unit, lanes, gates[GATE_OUT] * vector_tanh(state));
}

/* The residual, which may be NULL, often comes from memory. So it is added here, where it is read
 * in order, and the next row's is prefetched. */
SEPARATE void update_cells(Cells cells, Range units, const float *residual,
                           int64_t residual_stride) {
  for (int gate = 0; gate < LSTM_GATES; gate++)
    for (int64_t i = gate * cells.units + units.first, left = units.end - units.first; left > 0;
         i += LANES, left -= LANES) {
      Vector x = load_up_to(cells.gates + i, left);
      if (residual) {
        x += load_up_to(residual + i, left);
        prefetch((uintptr_t)residual + (i + residual_stride) * sizeof(float));
      }
      store_up_to(cells.gates + i, left, open_gate(gate, x));
    }
  for (int64_t i = units.first; i < units.end; i += LANES)
    run_stage(&cells, LSTM_GATES, i, units.end - i);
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
  update_cells(cells, (Range){units.end - PANEL_COLUMNS, units.end}, NULL, 0);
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
    m.residual = NULL;
    if (step->rows == 1)
      multiply_row(&m, (Range){0, m.columns});
    else if (share.columns.end - share.columns.first == size)
      multiply(&m, rows, (Range){0, m.columns});
    else
      for (int64_t gate = 0; gate < m.columns; gate += size)
        multiply(&m, rows, (Range){gate + share.columns.first, gate + share.columns.end});
    for (int64_t r = 0; r < rows.end; r++)
      update_cells(cells_of(task, first + r, m.output + r * m.columns), share.columns,
                   whole.residual ? whole.residual + (first + r) * m.residual_stride : NULL,
                   m.residual_stride);
  }
  return STEP_OK;
}

#endif
