/* What the files of this layer share. */
#ifndef TRAIN_STATE_REGISTRY_H
#define TRAIN_STATE_REGISTRY_H

#include <tfops/constant.h>
#include <tfops/eager.h>
#include <tfops/ops.h>

#include "graph/op.h"
#include "tensor/shape.h"
#include "train/train.h"

#define OPTIMIZER_STATE "optimizer_state/"

typedef struct TraineeLink {
  Trainee trainee;
  struct TraineeLink *next;
} TraineeLink;

/* A root's state. */
typedef struct Registry {
  State *first;
  State *last;
  size_t count;
  Map by_key;     /* of State */
  Map by_handle;  /* of Variable, by the id of the handle's op */
  Map optimizers; /* by name */
  TraineeLink *trainees;
} Registry;

/* NULL after an error on the scope. */
Registry *registry_of(TfoScope *scope);

/* A scope of the root's own graph and memory, on the device of `scope`, that waits for nothing. */
TfoScope *home_scope(TfoScope *scope);

/* Where to build what is needed only once. tfo_scope_free lets go of it in an eager root. */
TfoScope *passing_scope(TfoScope *home);

/* Checks that a key is free. */
bool state_check_key(TfoScope *scope, const char *key);

/* state_add, in a scope that is outside any function body already. */
State *state_add_at(TfoScope *home, const StateSource *source);

/* A variable with a full name, every element of which starts as `fill`; or the one of that name and
 * spec that exists already. */
const Variable *variable_for_state(TfoScope *scope, const char *key, TfoSpec spec, double fill);

/* variable_of, with an error on the scope that starts with `call` and names `what`. */
const Variable *variable_required(TfoScope *scope, TfoOutput handle, const char *call,
                                  const char *what);

/* `scope`, moved to the variable's device if it has one. */
TfoScope *scope_beside(TfoScope *scope, const Variable *variable);

static inline bool spec_fits(TfoSpec a, TfoSpec b) {
  return a.dtype == b.dtype && shape_is_compatible(a.shape, b.shape);
}

/* "float[2,3]". Use as spec_text(spec).text within one call. */
typedef struct SpecText {
  char text[sizeof(ShapeText) + 16];
} SpecText;
SpecText spec_text(TfoSpec spec);

TfoOutput initial_filled(TfoScope *scope, TfoSpec spec, double value);
TfoOutput initial_value(TfoScope *scope, const char *key, TfoSpec spec, TfoInitializer initializer,
                        const TfoVarOptions *options);

#endif
