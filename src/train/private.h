/* What the files of this layer share. */
#ifndef TRAIN_PRIVATE_H
#define TRAIN_PRIVATE_H

#include <string.h>
#include <tfops/constant.h>
#include <tfops/eager.h>
#include <tfops/ops.h>

#include "graph/op.h"
#include "tensor/shape.h"
#include "train/train.h"

#define OPTIMIZER_STATE "optimizer_state/"

static inline bool is_optimizer_state(const char *key) {
  return strncmp(key, OPTIMIZER_STATE, strlen(OPTIMIZER_STATE)) == 0;
}

struct State {
  StateSource source;
  struct State *next;
  struct Variable *variable; /* if it is one */
  TfoScope *home;

  /* In a graph. */
  TfoOutputs values;
  TfoOutputs feeds; /* placeholders, which `restore` writes */
  TfoOp *restore;
};

struct Variable {
  const char *key;
  TfoOutput handle;
  TfoSpec spec;
  bool trainable;
  TfoScope *home;     /* outside any function body, on its device */
  const State *state; /* in a graph, state->values.data[0] reads it */

  /* In a graph. An adopted variable has none of these. */
  TfoOutput initial;
  TfoOp *initializer;
  TfoOutput is_initialized;
};

/* A root's state. */
typedef struct Registry {
  State *first;
  State *last;
  size_t count;
  Map by_key;     /* of State */
  Map by_handle;  /* of Variable, by the handle's op */
  Map optimizers; /* by name */
  Map unclaimed;  /* the keys that an eager restore of everything had no variable for */
} Registry;

/* NULL after an error on the scope. */
Registry *registry_of(TfoScope *scope);

/* state_add, in a scope that is outside any function body already. */
State *state_add_at(TfoScope *home, const StateSource *source);

/* A variable with a full name, every element of which starts as `fill`; or the one of that name and
 * spec that exists already. */
const Variable *variable_for_state(TfoScope *scope, const char *key, TfoSpec spec, double fill);

/* variable_of, with an error on the scope that starts with `call` and names `what`. */
const Variable *variable_required(TfoScope *scope, TfoOutput handle, const char *call,
                                  const char *what);

/* Gives an op for each variable, and one run of them all initializes the variables in this order.
 * It adds ops to the graph. No initial value may write state or come from a cycle. */
TFO_MUST_USE TfoError *initializers_in_order(TfoScope *root, const Variable *const *variables,
                                             size_t count, TfoOp **initializers);

/* `scope`, moved to the variable's device if it has one. */
TfoScope *scope_beside(TfoScope *scope, const Variable *variable);

static inline bool spec_fits(TfoSpec a, TfoSpec b) {
  return a.dtype == b.dtype && shape_is_compatible(a.shape, b.shape);
}

TfoOutput initial_filled(TfoScope *scope, TfoSpec spec, double value);

#endif
