/* Holding a session's steps back, so that its state can be read or replaced between two of them.
 *
 * A run that writes lists itself while it lasts. Only when someone holds the gate does anyone look
 * at what the listed runs do. */
#ifndef EXEC_STEP_GATE_H
#define EXEC_STEP_GATE_H

#include <pthread.h>
#include <stdbool.h>

struct CheckedRun;

typedef enum RunKind {
  RUN_UNKNOWN,
  RUN_HARMLESS, /* changes no variable or table, as when it fills a queue */
  RUN_STEP,
  RUN_WAITING_STEP /* a step that may wait for input */
} RunKind;

/* A run's entry in the list. Its caller sets `run`, and zeroes the rest. */
typedef struct Passage {
  const struct CheckedRun *run;
  RunKind kind;
  struct Passage *next;
} Passage;

typedef struct StepGate {
  pthread_mutex_t lock; /* guards the rest, and the listed passages */
  pthread_cond_t changed;
  Passage *running;
  bool is_held;
  pthread_t holder;
} StepGate;

void gate_init(StepGate *gate);
void gate_destroy(StepGate *gate);

/* Waits if the run is a step and another thread holds the gate. */
void gate_enter(StepGate *gate, Passage *passage);
void gate_leave(StepGate *gate, const Passage *passage);

#endif
