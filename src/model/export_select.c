/* Choosing the ops that an exported model keeps. */
#include <string.h>

#include "graph/function.h"
#include "graph/op.h"
#include "model/export.h"

TfoOutput export_follow(const Export *job, TfoOutput output) {
  int at = positions_find(&job->lookup_positions, output);
  return at < 0 ? output : job->embedding.replacements.data[at];
}

typedef struct Bounds {
  const Export *job;
  Map given; /* from outside, so what computes them is neither needed nor waited for */
} Bounds;

static TfoOp *needed_op(const Bounds *bounds, TfoOutput value) {
  value = export_follow(bounds->job, value);
  return positions_find(&bounds->given, value) >= 0 ? NULL : value.op;
}

/* A model that was exported before fills its tables with what they held then. */
static bool is_old_fill(const TfoOp *op) {
  return op_is(op, "LookupTableImportV2") && tfo_op_attr(op, FILL_MARK).kind;
}

static TfoOp *needed_edge(TfoOp *op, int edge, void *user) {
  const Bounds *bounds = user;
  TfoOutput value = edge_value(op, edge);
  if (value.op) return needed_op(bounds, value);
  TfoOp *control = edge_source(op, edge);
  return positions_come_from(&bounds->given, control) || is_old_fill(control) ? NULL : control;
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

static TfoError *keep(Export *job, const Walk *needed, const char *user) {
  for (size_t i = 0; i < needed->ops.count; i++) {
    TfoOp *op = needed->ops.data[i];
    if (op_has_trait(op, TRAIT_PLACEHOLDER))
      return error_invalid("%s needs the placeholder '%s', which is not among its inputs", user,
                           tfo_op_name(op));
    if (op_has_trait(op, TRAIT_ITERATOR) && !walk_has(&job->initializing, op))
      return error_invalid("%s reads from the iterator '%s'; make the values that it needs inputs",
                           user, tfo_op_name(op));
    TRY(walk_add(&job->kept, op));
  }
  return NULL;
}

static TfoError *keep_signature(Export *job, const TfoSignature *signature) {
  Bounds bounds = {.job = job};
  TfoOutputs inputs = values_and_assets(job, signature->inputs);
  TfoOutputs outputs = values_and_assets(job, signature->outputs);
  TRY(scope_status(job->target));
  Walk needed = {.edge = needed_edge, .user = &bounds, .nearest_first = true};
  TfoError *error = positions_add_all(&bounds.given, inputs);
  for (size_t i = 0; !error && i < outputs.count; i++)
    error = walk_from(&needed, needed_op(&bounds, outputs.data[i]));
  if (!error) error = keep(job, &needed, signature->key);
  walk_free(&needed);
  map_free(&bounds.given);
  return error;
}

static TfoError *keep_init_ops(Export *job) {
  Bounds bounds = {job, job->asset_positions};
  job->initializing = (Walk){.edge = needed_edge, .user = &bounds, .nearest_first = true};
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < job->init_ops.count; i++)
    error = walk_from(&job->initializing, job->init_ops.data[i].op);
  job->initializing.user = NULL;
  TRY(error);
  return keep(job, &job->initializing, "an init op");
}

/* A placeholder stays itself, with its default if that is a constant. A value that is computed for
 * one signature stays too, and is fed for another. */
static TfoError *keep_input(Export *job, TfoOutput input) {
  TfoOp *op = input.op;
  if (op_is(op, "PlaceholderWithDefault") && op_is(op_input(op, 0).op, "Const")) {
    TRY(walk_add(&job->kept, op_input(op, 0).op));
    return walk_add(&job->kept, op);
  }
  if (op_is(op, "Placeholder")) return walk_add(&job->kept, op);
  if (walk_has(&job->kept, op) || positions_find(&job->cut_positions, input) >= 0) return NULL;
  TRY(positions_add(&job->cut_positions, input, job->cuts.count));
  output_vector_push(job->target, &job->cuts, input);
  return scope_status(job->target);
}

static bool prefix_is_taken(const Export *job) {
  for (size_t i = 0; i < job->kept.ops.count; i++)
    if (strncmp(tfo_op_name(job->kept.ops.data[i]), job->prefix, strlen(job->prefix)) == 0)
      return true;
  return false;
}

TfoError *export_select(Export *job) {
  TfoSignatures all = job->signatures;
  TRY(positions_add_all(&job->lookup_positions, job->embedding.lookups));
  TRY(keep_init_ops(job));
  for (size_t i = 0; i < all.count; i++) TRY(keep_signature(job, &all.data[i]));
  for (size_t i = 0; i < all.count; i++)
    for (size_t j = 0; j < all.data[i].inputs.count; j++)
      TRY(keep_input(job, export_follow(job, all.data[i].inputs.data[j].output)));
  TRY(walk_sort(&job->kept));
  job->prefix = "saved_model";
  for (int number = 1; job->prefix && prefix_is_taken(job); number++)
    job->prefix = scope_format(job->target, "saved_model_%d", number);
  return scope_status(job->target);
}
