/* What other layers need of variables, optimizers and checkpoints. */
#ifndef TRAIN_TRAIN_H
#define TRAIN_TRAIN_H

#include <tfops/checkpoint.h>
#include <tfops/optimizer.h>
#include <tfops/var.h>

#include "graph/scope.h"

/* Tensors that checkpoints keep, and that are read and replaced together. In a graph each callback
 * is called once, by state_add; in an eager root, at each save or restore. */
typedef struct StateSource {
  TfoStrings keys;
  TfoSpecs specs; /* one for each key, with fully known shapes */
  TfoOutputs (*read)(TfoScope *scope, void *user);
  TfoOp *(*write)(TfoScope *scope, TfoOutputs values, void *user);

  /* May be NULL. Called by tfo_var_initialize, and before a restore in a session. It must leave
   * alone a session that it has prepared already. */
  TfoError *(*prepare)(TfoSession *session, void *user);
  void *user; /* lasts as long as the root */

  /* May be NULL. Whether a value stands for the first tensor among a checkpoint's `variables`. */
  bool (*is_named_by)(TfoOutput value, void *user);
} StateSource;

typedef struct State State;

/* Adds to the root's state, copying the lists. A key that is taken is an error. The callbacks build
 * outside any function body, on the device of `scope`. */
State *state_add(TfoScope *scope, const StateSource *source);

/* The key for `name` in a scope, as for variables; it lasts as long as the root. */
const char *state_key(TfoScope *scope, const char *name);

/* Whether an eager restore had a value for `name` in a scope, which still has no such state. */
bool state_missed_restore(TfoScope *scope, const char *name);

/* Whether a key is taken, and a check that it is free. */
bool state_has_key(TfoScope *scope, const char *key);
bool state_check_key(TfoScope *scope, const char *key);

/* A scope of the root's own graph and memory, on the device of `scope`, that waits for nothing. */
TfoScope *home_scope(TfoScope *scope);

/* Where to build what is needed only once. tfo_scope_free lets go of it in an eager root. */
TfoScope *passing_scope(TfoScope *home);

typedef struct Variable Variable;

const char *variable_key(const Variable *variable);
bool variable_is_trainable(const Variable *variable);

/* In a graph, the list of the one value that reads it. */
TfoOutputs variable_values(const Variable *variable);

/* The variable behind a handle, seen through captures, or NULL. tfo_var_all lists the handles. */
const Variable *variable_of(TfoOutput handle);

/* What a new variable starts as. The callback builds outside any function body. */
typedef struct Initial {
  TfoOutput (*build)(TfoScope *scope, const char *key, TfoSpec spec, const struct Initial *initial);
  TfoInitializer initializer;
  TfoVarOptions options; /* the callback finds the scope's seed added to its own */
  TfoShape drawn_shape;  /* if it has dims: values are drawn in this shape, and then reshaped */
} Initial;

/* The usual callback, which draws values as tfo_var_new does. */
TfoOutput initial_drawn(TfoScope *scope, const char *key, TfoSpec spec, const Initial *initial);

/* tfo_var_new, reuse included, with any initial value. */
TfoOutput variable_new(TfoScope *scope, const char *name, TfoSpec spec, Initial initial);

/* Moves a variable to momentum * variable + (1 - momentum) * value. In a function body or an eager
 * scope that happens at once. In a graph it is pending, and joins each step that needs `cause`. */
void variable_move_average(TfoScope *scope, TfoOutput variable, TfoOutput value, double momentum,
                           TfoOutput cause);

/* An op that makes the pending updates whose causes `needed` depends on, with its writes built in
 * `after`. NULL if there are none, and after an error. */
TfoOp *pending_updates(TfoScope *after, TfoOutputs needed);

/* Makes a VarHandleOp of the root's graph a variable under `key`, with no initial value. */
const Variable *variable_adopt(TfoScope *scope, TfoOutput handle, const char *key, bool trainable);

/* Writes tensors under distinct keys, with the guarantees of tfo_checkpoint_save. */
TFO_MUST_USE TfoError *checkpoint_write(const char *prefix, TfoStrings keys, TfoTensors tensors);

/* Gives a descriptor of the file with this name, which the caller closes. */
typedef TfoError *(*FileOpener)(const char *name, int *descriptor, void *user);

/* tfo_checkpoint_open for files that have no path. It takes at most 32 data files. */
TFO_MUST_USE TfoError *checkpoint_open_with(const char *prefix, FileOpener open_file, void *user,
                                            TfoCheckpoint **checkpoint);

/* A prefix by which RestoreV2, in this process, reads the open checkpoint, whatever its path. */
const char *checkpoint_held_prefix(const TfoCheckpoint *checkpoint);

#endif
