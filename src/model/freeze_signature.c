/* The frozen graphs of a loaded model. */
#include "model/model.h"
#include "model/objects/functions.h"
#include "rewrite/freeze/freeze.h"

static TfoOutputs signatures_outputs(TfoModel *model) {
  OutputVector served = {0};
  Arena arena = {0};
  for (size_t i = 0; i < model->signatures.count; i++) {
    TfoOutputs ends = model_ends(&arena, model, &model->signatures.data[i]);
    if (!ends.data) scope_check(model->scope, error_no_memory());
    for (size_t j = 0; ends.data && j < ends.count; j++)
      output_vector_push(model->scope, &served, ends.data[j]);
  }
  arena_free(&arena);
  for (const BuiltTrace *trace = model->traces; trace; trace = trace->next)
    if (trace->is_from_load) output_vector_push(model->scope, &served, (TfoOutput){trace->call, 0});
  return outputs_of(served);
}

static TfoError *open_freezer(TfoModel *model) {
  TfoError *error =
      freezer_new(model->scope, model->session, signatures_outputs(model), &model->freezer);
  tfo_error_free(tfo_scope_take_error(model->scope));
  return error;
}

TfoError *model_freeze_also(TfoModel *model, TfoOp *op) {
  if (!model->freezer) TRY(open_freezer(model));
  return freezer_serve(model->freezer, model->session, signatures_outputs(model), op);
}

TfoError *model_freeze(TfoModel *model, TfoPorts inputs, TfoPorts outputs, FlatGraph **frozen) {
  *frozen = NULL;
  if (!model->freezer) TRY(open_freezer(model));
  Arena arena = {0};
  TfoOutputs feeds = ports_outputs(&arena, inputs);
  TfoOutputs fetches = ports_outputs(&arena, outputs);
  TfoError *error = feeds.data && fetches.data ? freeze(model->freezer, feeds, fetches, frozen)
                                               : error_no_memory();
  arena_free(&arena);
  return error;
}
