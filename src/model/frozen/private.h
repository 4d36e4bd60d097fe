/* The inside of a frozen model. */
#ifndef MODEL_FROZEN_PRIVATE_H
#define MODEL_FROZEN_PRIVATE_H

#include "model/frozen/frozen.h"
#include "model/frozen/residual.h"

struct Frozen {
  Machine machine;
  TfoScope *failed_scope;
  bool is_remote;
};

/* A call has a runner, or a residual, or neither if all of it is left to the engine. */
struct FrozenCall {
  FlatGraph *graph;   /* NULL if it cannot be frozen */
  TfoError *obstacle; /* why it cannot be frozen, or built again; or NULL */
  Split split;
  Runner *runner;
  Residual *residual;
  Arena arena;
};

/* Freezes and splits, which is all that a description needs. */
TFO_MUST_USE TfoError *frozen_call_split(TfoModel *model, TfoPorts inputs, TfoPorts outputs,
                                         FrozenCall **call);

#endif
