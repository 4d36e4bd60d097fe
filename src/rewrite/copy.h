/* Building the ops of a function body again, somewhere else. */
#ifndef REWRITE_COPY_H
#define REWRITE_COPY_H

#include "graph/walk.h"

/* Copies ops, and all that they need but for the values that are bound to others. */
typedef struct Copier {
  TfoScope *scope;
  uint64_t first_awaited; /* control inputs with lower ids are dropped, */
  bool awaits_asserts;    /* other than these */
  int inline_depth;       /* if not 0, calls are replaced by their bodies */
  TfoOp *(*clone)(TfoScope *, const TfoOp *, TfoOutputs, TfoOps); /* by default op_clone */
  Map copies;
  Walk walk;
  size_t done; /* how many of the walk's ops are copied */
} Copier;

void copier_begin(Copier *copier, TfoScope *scope);
void copier_end(Copier *copier);

/* Does nothing if either value is a failed one. */
void copier_bind(Copier *copier, TfoOutput from, TfoOutput to);

/* Adds what a value needs to the walk, and builds nothing yet. */
void copier_plan(Copier *copier, TfoOutput value);

/* These build what is planned too. A failed value or NULL gives the same. */
TfoOutput copier_value(Copier *copier, TfoOutput value);
TfoOp *copier_op(Copier *copier, TfoOp *op);

/* Copies the side effects and the results of a function that has records. */
void copier_body(Copier *copier, const TfoFunction *records, TfoOutput *results);

/* Builds the body of a function, side effects included, in the body of another. `results` has room
 * for all of them. */
bool function_expand(TfoScope *scope, TfoFunction *function, TfoOutputs args, TfoOutput *results);

/* A function with op records: this one, or if it was imported one that is made from its
 * FunctionDef, and is only for copying. NULL after an error. */
TfoFunction *function_records(TfoScope *scope, TfoFunction *function);

/* The function, or if XLA would refuse its branches and loops, a copy that declares all of its
 * parameters and captures nothing. */
TfoFunction *function_unlowered(TfoScope *scope, TfoFunction *function);

/* Whether an attr that starts with "_" still holds for a rebuilt op. */
bool attr_is_portable(const char *name);

/* Whether a call is to be compiled by XLA, so that it must stay as it is. */
bool op_is_compiled(const TfoOp *op);

#endif
