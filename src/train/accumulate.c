/* Gradient accumulation. Each variable or table has a sum of its own shape, so that a checkpoint
 * between two updates holds all. If its gradients are rows, it also has a mark for each row. */
#include <string.h>
#include <tfops/flow.h>

#include "base/checksum.h"
#include "expr/shapes.h"
#include "train/optimizer.h"

typedef struct Sum {
  TfoOutput values;
  TfoOutput marks; /* .op is NULL for a dense one */
} Sum;

typedef struct Accumulation {
  const TfoOptimizer *optimizer;
  Targets targets; /* with a table only once */
  Sum *sums;
} Accumulation;

static Gradient joined_rows(TfoScope *s, Gradient a, Gradient b) {
  return (Gradient){joined(s, a.values, b.values), joined(s, as_dtype(s, a.indices, TFO_INT64),
                                                          as_dtype(s, b.indices, TFO_INT64))};
}

/* Turns all uses of a table into one target, whose gradient is rows. */
static Targets merge_tables(TfoScope *s, Targets targets) {
  Targets merged = {scope_alloc(s, targets.count, sizeof(Target)), 0};
  for (size_t i = 0; i < targets.count && scope_ok(s); i++) {
    Target target = targets.data[i], *end = merged.data + merged.count, *same = end;
    if (!target.variable) {
      if (!target.gradient.indices.op)
        target.gradient = tables_of(s)->rows(s, target.use, target.gradient.values);
      for (same = merged.data; same < end && same->use.table != target.use.table;) same++;
    }
    if (same < end)
      same->gradient = joined_rows(s, same->gradient, target.gradient);
    else
      merged.data[merged.count++] = target;
  }
  return merged;
}

/* One count decides when sums are applied, so a step that lacked a sum could leave it for ever. */
static bool check_same_targets(TfoScope *s, TfoOptimizer *optimizer, Targets targets) {
  uint64_t hash = 0;
  for (size_t i = 0; i < targets.count; i++) {
    const char *key = target_key(&targets.data[i]);
    hash += (uint64_t)checksum_of(key, strlen(key)) << !targets.data[i].gradient.indices.op;
  }
  if (!optimizer->has_step) optimizer->accumulated = hash;
  if (hash == optimizer->accumulated) return scope_ok(s);
  return scope_invalid(s,
                       "optimizer '%s' accumulates gradients, so all its steps must train the same "
                       "variables, and gather from the same ones: give this step another optimizer",
                       optimizer->options.name);
}

static Sum sum_for(TfoScope *s, const TfoOptimizer *optimizer, const Target *target) {
  TfoSpec spec = target->variable ? target->variable->spec : target->use.table->spec;
  if (spec.dtype != TFO_DOUBLE) spec.dtype = TFO_FLOAT;
  Sum sum = {.values = slot_of(s, optimizer, target, "gradient_sum", spec, 0)};
  if (target->gradient.indices.op)
    sum.marks = slot_of(s, optimizer, target, "gradient_rows",
                        (TfoSpec){TFO_INT32, {spec.shape.dims, 1}}, 0);
  return sum;
}

static TfoOp *add_to_sum(TfoScope *s, Sum sum, Gradient gradient) {
  gradient.values = widened(s, gradient.values);
  if (!sum.marks.op) return tfo_var_add(s, sum.values, gradient.values);

  /* The engine adds repeated rows in no fixed order. */
  gradient = with_distinct_rows(s, gradient);
  s = scope_beside(s, variable_of(sum.values));
  TfoOutput ones = tfo_fill(s, shape_of(s, gradient.indices), tfo_i32(s, 1));
  TfoOp *marked = tfo_resource_scatter_update(s, sum.marks, gradient.indices, ones);
  return tfo_resource_scatter_add(s, sum.values, gradient.indices, gradient.values,
                                  .control_inputs = TFO_OPS(marked));
}

/* Reads a sum and clears it. A body and an eager scope both keep those in order. */
static Gradient take_sum(TfoScope *s, Sum sum) {
  if (!sum.marks.op) {
    TfoOutput values = tfo_var_read(s, sum.values);
    tfo_var_assign(s, sum.values, tfo_zeros_like(s, values));
    return (Gradient){.values = values};
  }
  TfoOutput marks = tfo_var_read(s, sum.marks);
  TfoOutput rows = flattened(s, tfo_where(s, tfo_cast(s, marks, TFO_BOOL)));
  TfoOutput values = tfo_var_gather(s, sum.values, rows);
  tfo_var_assign(s, sum.marks, tfo_zeros_like(s, marks));
  tfo_resource_scatter_update(scope_beside(s, variable_of(sum.values)), sum.values, rows,
                              tfo_zeros_like(s, values));
  return (Gradient){values, rows};
}

static void apply_means(TfoScope *s, TfoOutputs args, void *user) {
  const Accumulation *job = user;
  int steps = job->optimizer->options.gradient_accumulation_steps;
  for (size_t i = 0; i < job->targets.count && scope_ok(s); i++) {
    Target *target = &job->targets.data[i];
    Gradient sum = take_sum(s, job->sums[i]);
    TfoOutput mean = over(s, sum.values, number(s, sum.values, steps));
    target->gradient = (Gradient){as_dtype_of(s, mean, target->gradient.values), sum.indices};
  }
  updates_build(s, s, job->optimizer, job->targets);
  tfo_function_return(s, args);
}

static void keep_adding(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, args);
}

TfoOp *accumulation_build(TfoScope *after, TfoOptimizer *optimizer, Targets targets) {
  TfoScope *s = after;
  targets = merge_tables(s, targets);
  Accumulation job = {optimizer, targets, scope_alloc(s, targets.count, sizeof(Sum))};
  TfoOp **added = scope_alloc(s, targets.count, sizeof *added);
  if (!added || !check_same_targets(s, optimizer, targets)) return NULL;
  for (size_t i = 0; i < targets.count; i++) {
    job.sums[i] = sum_for(s, optimizer, &targets.data[i]);
    if (!scope_ok(s)) return NULL;
    added[i] = add_to_sum(s, job.sums[i], targets.data[i].gradient);
  }
  s = tfo_scope_with_control_inputs(s, (TfoOps){added, targets.count});
  TfoOutput taken = shifted(s, 1, tfo_var_read(s, optimizer->steps->handle));
  TfoOutput place =
      tfo_floor_mod(s, taken, tfo_i64(s, optimizer->options.gradient_accumulation_steps));
  TfoOutputs done =
      tfo_flow_cond(s, is_zero(s, place), TFO_OUTPUTS(place), apply_means, keep_adding, &job);
  return tfo_at(done, 0).op;
}
