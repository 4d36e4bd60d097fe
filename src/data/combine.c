/* Steps that put datasets side by side or end to end. */
#include "data/combine.h"

#include <tfops/data_steps.h>

#include "data/chain.h"
#include "data/private.h"
#include "data/repack.h"
#include "expr/arithmetic.h"
#include "graph/draft.h"

bool data_check_all(TfoScope *s, TfoDatasets inputs, const char *step) {
  if (!inputs.data || !inputs.count) return scope_invalid(s, "%s: there are no datasets", step);
  if (inputs.count > OP_MAX_PORTS)
    return scope_invalid(s, "%s: %zu datasets are too many", step, inputs.count);
  for (size_t i = 0; i < inputs.count; i++)
    if (!data_check(s, inputs.data[i], step)) return false;
  return true;
}

TfoOutputs data_handles(TfoScope *s, TfoDatasets inputs) {
  TfoOutput *handles = scope_alloc(s, inputs.count, sizeof *handles);
  if (!handles) return failed_outputs();
  for (size_t i = 0; i < inputs.count; i++) handles[i] = inputs.data[i]->handle;
  return (TfoOutputs){handles, inputs.count};
}

TfoData *data_finish_all(TfoScope *s, TfoDatasets inputs, const TfoData *like, TfoOutput handle) {
  TfoData *data = data_finish(s, inputs.data[0], like, handle);
  for (size_t i = 1; i < inputs.count; i++) data_join(data, inputs.data[i]);
  return data;
}

static const char pick_role[] = "_tfops_pick";

bool is_part_of_pick(const TfoOp *op) {
  return (op_is(op, "Pack") || op_is(op, "Gather")) && op_has_role(op, pick_role);
}

TfoData *data_pick(TfoScope *s, TfoOutput condition, const TfoData *first, const TfoData *second) {
  s = scope_on_host(s);
  TfoDatasets both = TFO_DATASETS(second, first);
  TfoOutput index = tfo_cast(s, condition, TFO_INT32);
  TfoScope *bare = scope_unguarded(s);
  TfoAttrs role = TFO_ATTRS({pick_role, TFO_ATTR_BOOL, .b = true});
  TfoOp *pair = tfo_op_build(bare, "Pack", TFO_OUTPUT_LISTS(data_handles(s, both)), .attrs = role);
  TfoOutputLists operands = TFO_OUTPUT_LISTS(tfo_op_outputs(pair), TFO_OUTPUTS(index));
  TfoOutput picked = {tfo_op_build(bare, "Gather", operands, .attrs = role), 0};
  return picked.op ? data_finish_all(s, both, first, picked) : NULL;
}

TfoData *tfo_data_zip_all(TfoScope *s, TfoDatasets inputs) {
  const TfoData *like =
      data_check_all(s, inputs, "zip") ? data_describe_zip(s, inputs, "zip") : NULL;
  if (!like) return NULL;
  return data_finish_all(s, inputs, like,
                         tfo_zip_dataset(s, data_handles(s, inputs), like->dtypes, like->shapes));
}

TfoData *tfo_data_zip(TfoScope *s, const TfoData *first, const TfoData *second) {
  return tfo_data_zip_all(s, TFO_DATASETS(first, second));
}

TfoData *tfo_data_concatenate(TfoScope *s, const TfoData *first, const TfoData *second) {
  const char *step = "concatenate";
  TfoDatasets both = TFO_DATASETS(first, second);
  if (!data_check_all(s, both, step)) return NULL;
  both = data_ragged_alike(s, both);
  first = both.data[0];
  second = both.data[1];
  const TfoData *like =
      data_describe_either(s, first, "the first dataset", second, "the second", step);
  if (!like) return NULL;
  TfoOutput handle =
      tfo_concatenate_dataset(s, first->handle, second->handle, like->dtypes, like->shapes);
  return data_finish_all(s, both, like, handle);
}
