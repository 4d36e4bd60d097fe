/* Choosing the ops that an exported model keeps. */
#include <string.h>

#include "graph/function.h"
#include "model/export.h"

static Route route_of(const Export *job, TfoOutputs stops) {
  return (Route){job->embedding.lookups, job->embedding.replacements, stops};
}

TfoOutput export_follow(const Export *job, TfoOutput output) {
  return route_follow(route_of(job, (TfoOutputs){0}), output);
}

/* The values of some ports, and then the assets. */
static TfoOutputs values_and_assets(const Export *job, TfoPorts ports) {
  size_t count = ports.count + job->assets.count;
  TfoOutput *values = scope_alloc(job->target, count, sizeof *values);
  for (size_t i = 0; values && i < count; i++)
    values[i] = i < ports.count ? export_follow(job, ports.data[i].output)
                                : job->assets.data[i - ports.count];
  return (TfoOutputs){values, values ? count : 0};
}

static TfoError *keep(Export *job, const Reach *needed, const char *user) {
  for (size_t i = 0; i < needed->count; i++) {
    TfoOp *op = needed->ops[i];
    if (op_has_trait(op, TRAIT_PLACEHOLDER))
      return error_invalid("%s needs the placeholder '%s', which is not among its inputs", user,
                           tfo_op_name(op));
    if (op_has_trait(op, TRAIT_ITERATOR) && !reach_has(&job->initializing, op))
      return error_invalid("%s reads from the iterator '%s'; make the values that it needs inputs",
                           user, tfo_op_name(op));
    TRY(reach_add(&job->kept, op));
  }
  return NULL;
}

static TfoError *keep_signature(Export *job, const TfoSignature *signature) {
  TfoOutputs stops = values_and_assets(job, signature->inputs);
  TfoOutputs outputs = values_and_assets(job, signature->outputs);
  TRY(scope_status(job->target));
  Reach needed = {0};
  TfoError *error = reach_expand(&needed, outputs, route_of(job, stops));
  if (!error) error = keep(job, &needed, signature->key);
  reach_free(&needed);
  return error;
}

static TfoError *keep_init_ops(Export *job) {
  for (size_t i = 0; i < job->init_ops.count; i++)
    TRY(reach_add(&job->initializing, job->init_ops.data[i].op));
  TfoOutputs assets = {job->assets.data, job->assets.count};
  TRY(reach_expand(&job->initializing, TFO_NO_OUTPUTS, route_of(job, assets)));
  return keep(job, &job->initializing, "an init op");
}

/* A placeholder stays itself, with its default if that is a constant. A value that is computed for
 * one signature stays too, and is fed for another. */
static TfoError *keep_input(Export *job, TfoOutput input) {
  TfoOp *op = input.op;
  if (op_is(op, "PlaceholderWithDefault") && op_is(op->inputs[0].op, "Const")) {
    TRY(reach_add(&job->kept, op->inputs[0].op));
    return reach_add(&job->kept, op);
  }
  if (op_is(op, "Placeholder")) return reach_add(&job->kept, op);
  TfoOutputs cuts = {job->cuts.data, job->cuts.count};
  if (!reach_has(&job->kept, op) && outputs_find(cuts, input) == cuts.count)
    output_vector_push(job->target, &job->cuts, input);
  return scope_status(job->target);
}

static bool prefix_is_taken(const Export *job) {
  for (size_t i = 0; i < job->kept.count; i++)
    if (strncmp(tfo_op_name(job->kept.ops[i]), job->prefix, strlen(job->prefix)) == 0) return true;
  return false;
}

TfoError *export_select(Export *job) {
  TfoSignatures all = job->signatures;
  TRY(keep_init_ops(job));
  for (size_t i = 0; i < all.count; i++) TRY(keep_signature(job, &all.data[i]));
  for (size_t i = 0; i < all.count; i++)
    for (size_t j = 0; j < all.data[i].inputs.count; j++)
      TRY(keep_input(job, export_follow(job, all.data[i].inputs.data[j].output)));
  reach_sort(&job->kept);
  job->prefix = "saved_model";
  for (int number = 1; job->prefix && prefix_is_taken(job); number++)
    job->prefix = scope_format(job->target, "saved_model_%d", number);
  return scope_status(job->target);
}
