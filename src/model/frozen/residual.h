/* A split graph as ops in the model's own graph, where each region is one op of ours. */
#ifndef MODEL_FROZEN_RESIDUAL_H
#define MODEL_FROZEN_RESIDUAL_H

#include "model/frozen/runner.h"

typedef struct Residual Residual;

/* `inputs` are what the split graph's inputs stand for. This builds in the scope. The residual
 * borrows everything, and is to be freed before the session. */
TFO_MUST_USE TfoError *residual_new(TfoScope *scope, TfoSession *session, Machine *machine,
                                    const Split *split, TfoOutputs inputs, Residual **residual);
void residual_free(Residual *residual);

/* Any threads may call this at once. */
TFO_MUST_USE TfoError *residual_run(Residual *residual, const TfoTensor *const *inputs,
                                    const Watch *watch, TfoTensor **results);

TfoCall *residual_call(const Residual *residual);

#endif
