/* Choosing the ops that an exported model keeps. */
#include <string.h>

#include "core/function.h"
#include "model/export.h"

static Route route_of(const Export *export, TfoOutputs stops) {
  return (Route){export->embedding.lookups, export->embedding.replacements, stops};
}

TfoOutput export_follow(const Export *export, TfoOutput output) {
  return route_follow(route_of(export, (TfoOutputs){0}), output);
}

/* The values of some ports, and then the assets. */
static TfoOutputs values_and_assets(const Export *export, TfoPorts ports) {
  size_t count = ports.count + export->assets.count;
  TfoOutput *values = scope_alloc(export->target, count, sizeof *values);
  for (size_t i = 0; values && i < count; i++)
    values[i] = i < ports.count ? export_follow(export, ports.data[i].output)
                                : export->assets.data[i - ports.count];
  return (TfoOutputs){values, values ? count : 0};
}

static TfoError *keep(Export *export, const Reach *needed, const char *user) {
  for (size_t i = 0; i < needed->count; i++) {
    TfoOp *op = needed->ops[i];
    if (op_is(op, "Placeholder") || op_is(op, "PlaceholderV2"))
      return error_invalid("%s needs the placeholder '%s', which is not among its inputs", user,
                           tfo_op_name(op));
    if ((op_is(op, "IteratorV2") || op_is(op, "Iterator")) && !reach_has(&export->initializing, op))
      return error_invalid("%s reads from the iterator '%s'; make the values that it needs inputs",
                           user, tfo_op_name(op));
    TRY(reach_add(&export->kept, op));
  }
  return NULL;
}

static TfoError *keep_signature(Export *export, const TfoSignature *signature) {
  TfoOutputs stops = values_and_assets(export, signature->inputs);
  TfoOutputs outputs = values_and_assets(export, signature->outputs);
  TRY(scope_status(export->target));
  Reach needed = {0};
  TfoError *error = reach_expand(&needed, outputs, route_of(export, stops));
  if (!error) error = keep(export, &needed, signature->key);
  reach_free(&needed);
  return error;
}

static TfoError *keep_init_ops(Export *export) {
  for (size_t i = 0; i < export->init_ops.count; i++)
    TRY(reach_add(&export->initializing, export->init_ops.data[i].op));
  TfoOutputs assets = {export->assets.data, export->assets.count};
  TRY(reach_expand(&export->initializing, TFO_NO_OUTPUTS, route_of(export, assets)));
  return keep(export, &export->initializing, "an init op");
}

/* A placeholder stays itself, with its default if that is a constant. A value that is computed for
 * one signature stays too, and is fed for another. */
static TfoError *keep_input(Export *export, TfoOutput input) {
  TfoOp *op = input.op;
  if (op_is(op, "PlaceholderWithDefault") && op_is(op->inputs[0].op, "Const")) {
    TRY(reach_add(&export->kept, op->inputs[0].op));
    return reach_add(&export->kept, op);
  }
  if (op_is(op, "Placeholder")) return reach_add(&export->kept, op);
  TfoOutputs cuts = {export->cuts.data, export->cuts.count};
  if (!reach_has(&export->kept, op) && outputs_find(cuts, input) == cuts.count)
    output_vector_push(export->target, &export->cuts, input);
  return scope_status(export->target);
}

static bool prefix_is_taken(const Export *export) {
  for (size_t i = 0; i < export->kept.count; i++)
    if (strncmp(tfo_op_name(export->kept.ops[i]), export->prefix, strlen(export->prefix)) == 0)
      return true;
  return false;
}

TfoError *export_plan(Export *export) {
  TfoSignatures all = export->signatures;
  TRY(keep_init_ops(export));
  for (size_t i = 0; i < all.count; i++) TRY(keep_signature(export, &all.data[i]));
  for (size_t i = 0; i < all.count; i++)
    for (size_t j = 0; j < all.data[i].inputs.count; j++)
      TRY(keep_input(export, export_follow(export, all.data[i].inputs.data[j].output)));
  reach_sort(&export->kept);
  export->prefix = "saved_model";
  for (int number = 1; export->prefix && prefix_is_taken(export); number++)
    export->prefix = scope_format(export->target, "saved_model_%d", number);
  return scope_status(export->target);
}
