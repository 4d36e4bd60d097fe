/* Prepared calls: the fastest way to run the same feeds and fetches many times.
 *
 * The outputs and ops are resolved and checked once. A call that is cheap and cannot block runs on
 * the caller's thread; any other uses the session's pool. Any number of threads may run one call at
 * once. A call must be freed before its session. */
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
