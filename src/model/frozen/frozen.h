/* A model that was loaded with `frozen`. */
#ifndef MODEL_FROZEN_FROZEN_H
#define MODEL_FROZEN_FROZEN_H

#include <tfops/call.h>
#include <tfops/model.h>

#include "model/watch.h"

/* A call with more inputs and outputs than this allocates a list of them. */
enum { PORTS_ON_STACK = 512 };

typedef struct Frozen Frozen;

/* `options` are those of the model's session, or NULL. */
TFO_MUST_USE TfoError *frozen_new(const TfoSessionOptions *options, Frozen **frozen);
void frozen_free(Frozen *frozen);

/* The error for a call that needs the graph or the session. */
TFO_MUST_USE TfoError *frozen_refusal(const char *call);

/* A scope of no use, which has that error unless it has an earlier one. */
TfoScope *frozen_failed_scope(Frozen *frozen, const char *call);

/* One choice and order of a signature's inputs and outputs. */
typedef struct FrozenCall FrozenCall;

/* With the model's lock held. It is to be freed before the model's other parts. */
TFO_MUST_USE TfoError *frozen_call_new(TfoModel *model, TfoPorts inputs, TfoPorts outputs,
                                       FrozenCall **call);
void frozen_call_free(FrozenCall *call);

/* `original` is the same call on the graph as it was loaded, and takes whatever has no plan.
 * `inputs` fit their ports, and `results` are NULL. Any threads may call this at once. */
TFO_MUST_USE TfoError *frozen_call_run(FrozenCall *call, TfoCall *original, TfoTensors inputs,
                                       const Watch *watch, TfoTensor **results);

/* Has one plan write into tensors that have passed into_check. If it cannot, `is_done` stays false,
 * and the call is to be made the other way. */
TFO_MUST_USE TfoError *frozen_call_into(FrozenCall *call, TfoTensors inputs, const Watch *watch,
                                        TfoTensor **targets, bool *is_done);

/* What the engine runs of such a call, as a rule; NULL if one plan covers it. */
TfoCall *frozen_call_engine_part(const FrozenCall *call, TfoCall *original);

#endif
