#include "lowered.h"

#include <stdlib.h>

#include "random_graph.h"

Lowered lowered_begin(TfoScope *scope, TfoOutput x, TfoOutput y) {
  Lowered lowered = {.store = weight_store_new()};
  assert_scope_ok(scope);
  lowered.session = plain_session(scope);
  assert_ok(freezer_new(scope, lowered.session, TFO_OUTPUTS(y), &lowered.freezer));
  assert_ok(freeze(lowered.freezer, TFO_OUTPUTS(x), TFO_OUTPUTS(y), &lowered.frozen));
  return lowered;
}

TfoError *lowered_plan(Lowered *lowered, TfoShape shape) {
  plan_free(lowered->plan);
  lowered->plan = NULL;
  FlatGraph *specialized = NULL;
  TfoError *error = flat_specialize(lowered->frozen, &shape, &specialized);
  if (!error) error = plan_lower(specialized, lowered->store, &lowered->plan);
  flat_free(specialized);
  return error;
}

TfoError *lowered_run(const Lowered *lowered, const KernelSet *set, const TfoTensor *input,
                      TfoTensor **result) {
  const Plan *plan = lowered->plan;
  assert_ok(tfo_tensor_zeros(plan->outputs[0].dtype, plan->outputs[0].shape, result));
  size_t bytes = tfo_tensor_count(*result) * tfo_dtype_size(plan->outputs[0].dtype);
  size_t workspace_bytes = plan_workspace_bytes(plan, 1);
  const void *given = tfo_tensor_data(input);
  void *output = malloc(bytes ? bytes : 1), *workspace = malloc(workspace_bytes);
  assert_true(output && workspace);
  memset(output, 0x7B, bytes);
  memset(workspace, 0xFF, workspace_bytes);
  TfoError *error = plan_run(plan, set, &given, &output, workspace, NULL);
  if (bytes) memcpy(tfo_tensor_mutable_data(*result), output, bytes);
  free(output);
  free(workspace);
  return error;
}

void lowered_end(Lowered *lowered) {
  plan_free(lowered->plan);
  weight_store_free(lowered->store);
  flat_free(lowered->frozen);
  freezer_free(lowered->freezer);
  tfo_session_free(lowered->session);
}
