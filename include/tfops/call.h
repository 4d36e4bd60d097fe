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

/* A switch that cancels the calls that were given it. It must outlast them. */
typedef struct TfoCancel TfoCancel;

TFO_API TFO_MUST_USE TfoError *tfo_cancel_new(TfoCancel **cancel);
TFO_API void tfo_cancel_free(TfoCancel *cancel);

/* While it is on, those calls fail with TFO_CANCELLED. It starts off. This does not wait, and any
 * thread or signal handler may call it. */
TFO_API void tfo_cancel_set(TfoCancel *cancel, bool on);

/* What ends a call early. The steps of a frozen model heed both, from one step to the next. The
 * engine heeds only the deadline, and only in loops and waits: any other work runs to its end, and
 * the call fails then. Start from TFO_CALL_DEFAULTS. */
typedef struct TfoCallOptions {
  int field_count TFO_INIT_(3);
  int64_t timeout_ms TFO_INIT_(); /* from now, then TFO_DEADLINE_EXCEEDED; 0 is the session's */
  const TfoCancel *cancel TFO_INIT_();
} TfoCallOptions;

#define TFO_CALL_DEFAULTS TFO_DEFAULTS_((.field_count = 3))

/* NULL options are the defaults. */
TFO_API TFO_MUST_USE TfoError *tfo_call_run_with(TfoCall *call, TfoTensors inputs,
                                                 const TfoCallOptions *options,
                                                 TfoTensor **results);

/* The same into the caller's tensors, such as those of tfo_tensor_wrap. Each must have the dtype
 * and shape of its result. It may share memory with an input, but not with another result. After
 * an error their elements are unspecified. */
TFO_API TFO_MUST_USE TfoError *tfo_call_run_into(TfoCall *call, TfoTensors inputs,
                                                 const TfoCallOptions *options,
                                                 TfoTensor *const *results);

TFO_END_

#endif
