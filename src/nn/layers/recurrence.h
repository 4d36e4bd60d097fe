/* Running a recurrent cell over all steps. Values that have steps are [time, batch, width]. */
#ifndef NN_LAYERS_RECURRENCE_H
#define NN_LAYERS_RECURRENCE_H

#include "expr/shapes.h"

typedef enum CellKind { CELL_LSTM, CELL_GRU, CELL_GRU_RESET_BEFORE } CellKind;

/* A value that the cell lacks has no op. */
typedef struct Cell {
  CellKind kind;
  TfoOutput kernel, recurrent_kernel;
  TfoOutput bias, recurrent_bias; /* vectors */
  TfoOutput state_factors;        /* for dropout, [batch, units] */
  bool unroll;
} Cell;

/* Only an LSTM has the second. */
enum { HIDDEN_STATE, CELL_STATE, MAX_STATES };

typedef struct States {
  TfoOutput at[MAX_STATES];
} States;

static inline int state_count(CellKind kind) { return kind == CELL_LSTM ? 2 : 1; }

/* The states after each step. */
States recurrence_run(TfoScope *s, const Cell *cell, TfoOutput x, States initial);

#endif
