#include <stdlib.h>
#include <tfops/call.h>

#include "core/error.h"
#include "core/session.h"

struct TfoCall {
  RunPlan plan;
  Arena arena;
};

TfoError *tfo_call_new(TfoSession *session, TfoOutputs feeds, TfoOutputs fetches, TfoOps targets,
                       TfoCall **call) {
  if (!call) return error_invalid("the pointer to receive the call is NULL");
  TfoCall *made = *call = calloc(1, sizeof *made);
  if (!made) return error_no_memory();
  TfoError *error = plan_make(&made->arena, session, feeds, fetches, targets, &made->plan);
  if (error) {
    tfo_call_free(made);
    *call = NULL;
  }
  return error;
}

TfoError *tfo_call_run(TfoCall *call, TfoTensors inputs, TfoTensor **results) {
  if (!call) return error_invalid("the call is NULL");
  const RunPlan *plan = &call->plan;
  for (size_t i = 0; results && i < plan->fetch_count; i++) results[i] = NULL;
  if (inputs.count != plan->feeds.count || (inputs.count && !inputs.data))
    return error_invalid("the call has %zu feeds, but was given %zu tensors", plan->feeds.count,
                         inputs.data ? inputs.count : 0);
  return plan_run(plan, inputs.data, NULL, results);
}

void tfo_call_free(TfoCall *call) {
  if (!call) return;
  arena_free(&call->arena);
  free(call);
}
