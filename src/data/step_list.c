#include "data/step_list.h"

#include <fnmatch.h>

#include "data/cache.h"
#include "data/combine.h"
#include "data/passes.h"
#include "graph/draft.h"

static bool is_step(const TfoOp *op) {
  if (op_is(op, "Identity"))
    return tfo_output_dtype(op_input(op, 0)) == TFO_VARIANT && is_step(op_input(op, 0).op);
  return op_has_trait(op, TRAIT_MAKES_DATASET) || op_is(op, "AnonymousSeedGenerator") ||
         op_is(op, "AnonymousMemoryCache") || is_part_of_pick(op);
}

static TfoOp *step_edge(TfoOp *op, int edge, void *user) {
  (void)user;
  TfoOp *source = edge_value(op, edge).op;
  return source && is_step(source) ? source : NULL;
}

static void add_value(TfoScope *s, StepList *steps, TfoOutput value) {
  if (!is_step(value.op) && outputs_find(outputs_of(steps->values), value) == steps->values.count)
    output_vector_push(s, &steps->values, value);
}

StepList steps_of(TfoScope *s, TfoOutput handle) {
  StepList steps = {.handle = handle};
  if (!handle.op || !scope_ok(s)) return steps;
  Walk walk = {.edge = step_edge};
  if (is_step(handle.op)) scope_check(s, walk_from(&walk, handle.op));
  steps.ops.data = scope_copy(s, walk.ops.data, walk.ops.count, sizeof(TfoOp *));
  steps.ops.count = steps.ops.data ? walk.ops.count : 0;
  walk_free(&walk);
  add_value(s, &steps, handle);
  for (size_t i = 0; i < steps.ops.count; i++)
    for (int k = 0; k < op_input_count(steps.ops.data[i]); k++)
      add_value(s, &steps, op_input(steps.ops.data[i], k));
  return scope_ok(s) ? steps : (StepList){0};
}

bool steps_include(const StepList *steps, const char *types) {
  for (size_t i = 0; i < steps->ops.count; i++)
    if (fnmatch(types, tfo_op_type(steps->ops.data[i]), 0) == 0) return true;
  return false;
}

OutputVector steps_seeds(TfoScope *s, const StepList *steps) {
  OutputVector seeds = {0};
  for (size_t i = 0; i < steps->values.count; i++)
    if (is_drawn_seed(steps->values.data[i])) output_vector_push(s, &seeds, steps->values.data[i]);
  return seeds;
}

TfoOutput steps_rewrite(TfoScope *s, const StepList *steps, TfoOutputs values, StepClone clone) {
  Copier copier;
  copier_begin(&copier, s);
  copier.awaits = copier_awaits_nothing;
  copier.clone = clone;
  for (size_t i = 0; i < steps->values.count; i++)
    copier_bind(&copier, steps->values.data[i], tfo_at(values, i));
  TfoOutput copy = copier_value(&copier, steps->handle);
  copier_end(&copier);
  return copy;
}

TfoOutput steps_copy(TfoScope *s, const StepList *steps, TfoOutputs values) {
  return steps_rewrite(s, steps, values, NULL);
}

bool steps_have_guards(const StepList *steps) {
  for (size_t i = 0; i < steps->ops.count; i++)
    if (is_latch(steps->ops.data[i]) || cache_input(steps->ops.data[i]).op) return true;
  return false;
}

static TfoOp *clone_as_released(const Copier *copier, TfoOp *op, TfoOutputs inputs,
                                TfoOps controls) {
  if (is_latch(op)) return inputs.data[0].op;
  TfoOutput cached = cache_input(op);
  if (!cached.op) return op_clone(copier->scope, op, inputs, controls);
  Chain input = {copier_find(copier, cached), tfo_op_attr(op, "output_types").dtypes,
                 tfo_op_attr(op, "output_shapes").shapes};
  return cache_bare(copier->scope, input).op;
}

TfoOutput steps_copy_as_released(TfoScope *s, const StepList *steps, TfoOutputs values) {
  return steps_rewrite(s, steps, values, clone_as_released);
}
