/* What the layers above this one need of prepared calls. */
#ifndef EXEC_PREPARED_CALL_H
#define EXEC_PREPARED_CALL_H

#include "exec/call_limits.h"

TfoSession *call_session(const TfoCall *call);

/* In these two, `inputs` has a tensor for each feed, and `results` a NULL for each fetch. */
TFO_MUST_USE TfoError *call_run_limited(TfoCall *call, TfoTensors inputs, const Limits *limits,
                                        TfoTensor **results);
TFO_MUST_USE TfoError *call_run_on_pool(const TfoCall *call, TfoTensors inputs,
                                        const TfoRunOptions *options, TfoTensor **results);

/* Whether a run is sure to leave the session's variables, tables, queues and iterators alone. */
bool call_only_reads(const TfoCall *call);

/* Has the engine optimise the call's graph and make its kernels, as a first run does, but runs no
 * op. It does nothing for a call without feeds, or on a server. */
TFO_MUST_USE TfoError *call_rehearse(const TfoCall *call);

#endif
