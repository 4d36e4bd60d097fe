/* Prepared calls: the fastest way to run the same feeds and fetches many times.
 *
 * The outputs and ops are resolved and checked once. A call that cannot block tries the caller's
 * thread as well as the session's pool in its first runs, and keeps the faster for inputs of that
 * size; the results are the same on either.
 *
 * Make a call while no other thread builds in its graph. Any number of threads may then run it at
 * once. It must be freed before its session. */
#ifndef TFOPS_CALL_H
#define TFOPS_CALL_H

#include <tfops/session.h>

TFO_BEGIN_

typedef struct TfoCall TfoCall;

TFO_API TFO_MUST_USE TfoError *tfo_call_new(TfoSession *session, TfoOutputs feeds,
                                            TfoOutputs fetches, TfoOps targets, TfoCall **call);

/* `inputs` has a tensor for each feed. `results` is as for tfo_session_run. */
TFO_API TFO_MUST_USE TfoError *tfo_call_run(TfoCall *call, TfoTensors inputs, TfoTensor **results);

TFO_API void tfo_call_free(TfoCall *call);

TFO_END_

#endif
