/* Building the nodes of a frozen graph as ops again. Errors are left on the scope. */
#ifndef MODEL_FROZEN_EMIT_H
#define MODEL_FROZEN_EMIT_H

#include <tfops/session.h>

#include "base/vector.h"
#include "rewrite/freeze/flat.h"

typedef struct Emitter {
  TfoScope *scope;
  Arena *arena;
  TfoOutput *values; /* by id */

  /* Large constants are fed, so that the graph holds no copy of them. */
  VECTOR(TfoFeed) constants;

  TfoOp *last_write;     /* which every op waits for, and a run must have as its target */
  VECTOR(TfoOp *) waits; /* the last write, if any, and the reads since */
} Emitter;

bool emitter_begin(Emitter *emitter, TfoScope *scope, Arena *arena, const FlatGraph *graph);

/* What stands for values that are constants, or that were built or bound before. */
TfoOutputs emit_values(Emitter *emitter, FlatValue *const *values, size_t count);

/* The same as ops of their own, since the engine does not fetch what is fed. */
TfoOutputs emit_fetches(Emitter *emitter, FlatValue *const *values, size_t count);

void emit_node(Emitter *emitter, const FlatNode *node);

/* What an op must wait for, and a note that it was built. */
TfoOps emitter_waits(const Emitter *emitter, bool writes);
void emitter_note(Emitter *emitter, TfoOp *op, bool reads, bool writes);

static inline TfoOps emitter_targets(const Emitter *emitter) {
  return (TfoOps){&emitter->last_write, emitter->last_write != NULL};
}

#endif
