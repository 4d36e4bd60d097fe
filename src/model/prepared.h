/* Each choice of a signature's keys is resolved once, and each order of them. */
#ifndef MODEL_PREPARED_H
#define MODEL_PREPARED_H

#include "model/model.h"

/* One choice of inputs and outputs. Both are sorted by key, so callers of any order share it. */
typedef struct Callee {
  const TfoSignature *signature;
  TfoCall *call;
  FrozenCall *frozen; /* or NULL */
  TfoPorts inputs;
  TfoPorts outputs;
  TfoPorts fed;            /* the inputs, but each tensor once, though it may have two keys */
  size_t *slots;           /* where `fed` has each input */
  const TfoPort **sources; /* the signature's port for each input */
  TfoSpec *specs;
  size_t (*sparse)[SPARSE_PARTS]; /* positions in `inputs` */
  size_t sparse_count;
  Arena arena;
} Callee;

/* One order of a callee's keys. */
typedef struct Prepared {
  struct Prepared *next;
  Callee *callee;
  bool owns_callee;
  size_t places[]; /* where the callee has each of the caller's inputs, and then each output */
} Prepared;

/* The lists have been checked. Any threads may call this at once. The result is the model's. */
TFO_MUST_USE TfoError *model_prepare(TfoModel *model, const char *signature, TfoArguments inputs,
                                     TfoStrings outputs, const Prepared **prepared);

#endif
