/* Moving a root's state into tensors, and back. */
#ifndef TRAIN_TRANSFER_H
#define TRAIN_TRANSFER_H

#include "base/arena.h"
#include "train/train.h"

/* The state that one call moves. Its keys, specs and tensors are laid end to end. */
typedef struct Transfer {
  TfoScope *scope;     /* the root */
  TfoSession *session; /* NULL for an eager root */
  bool is_whole;       /* no variables were chosen */
  const State **states;
  size_t state_count;
  const char **keys;   /* NULL for a tensor that was not chosen */
  TfoSpec *specs;      /* where there is a key */
  TfoTensor **tensors; /* the transfer's own; those that are NULL are not assigned */
  TfoTensor **present; /* the values now of the states that are assigned only in part */
  size_t count;
  Arena arena;
} Transfer;

/* Chooses `variables`, under `keys` if there are any, or else all state. After an error too, the
 * transfer is to be freed. */
TFO_MUST_USE TfoError *transfer_begin(Transfer *transfer, TfoScope *scope, TfoSession *session,
                                      TfoOutputs variables, TfoStrings keys);

/* The same, but by default only the variables and embedding tables that no optimizer owns. */
TFO_MUST_USE TfoError *transfer_begin_weights(Transfer *transfer, TfoScope *scope,
                                              TfoSession *session, TfoOutputs variables);

/* In a session, each of these happens between two steps. */
TFO_MUST_USE TfoError *transfer_fetch(Transfer *transfer);
TFO_MUST_USE TfoError *transfer_assign(Transfer *transfer);

void transfer_free(Transfer *transfer);

#endif
