#include "data/passes.h"

#include <string.h>
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "base/checksum.h"
#include "base/message.h"
#include "data/private.h"
#include "data/step_list.h"
#include "data_options.pb-c.h"
#include "graph/draft.h"
#include "graph/function.h"

static const char seed_role[] = "_tfops_drawn_seed", latch_role[] = "_tfops_latch";

/* Each step of a root gets a number of its own, which is never 0. */
static TfoOutput derived_seed(TfoScope *s, int64_t seed) {
  uint64_t *steps = scope_extension(s, "data.seeded_steps", sizeof *steps, NULL);
  if (!steps) return FAILED_OUTPUT;
  return tfo_i64(s, (int64_t)(++*steps << 32 | checksum_of(&seed, sizeof seed)));
}

TfoOutput data_drawn_seed(TfoScope *s) {
  int64_t seed;
  if (!scope_ok(s)) return FAILED_OUTPUT;
  if (scope_seed(s, &seed)) return derived_seed(s, seed);
  if (scope_function(s)) return tfo_i64(s, 0);
  s = scope_on_host(s);
  TfoOutputs range = TFO_OUTPUTS(tfo_i64s(s, TFO_NO_INTS), tfo_i64(s, 1), tfo_i64(s, INT64_MAX));
  return build_with_role(s, seed_role, "RandomUniformInt", range, NULL);
}

bool is_drawn_seed(TfoOutput value) {
  const TfoOp *op = function_origin(value).op;
  return op_is(op, "RandomUniformInt") && op_has_role(op, seed_role);
}

/* A take drops its input at the end. A body keeps the bare op, as it does for a cache. */
TfoData *data_latch(TfoScope *s, TfoData *data) {
  if (!data || scope_function(s)) return data;
  Chain input = chain_of(data);
  TfoOutput latch = build_with_role(s, latch_role, "TakeDataset",
                                    TFO_OUTPUTS(input.handle, tfo_i64(s, INT64_MAX)), &input);
  TfoData *latched = data_finish(s, data, data, latch);
  if (latched) latched->lineage = data->lineage;
  return latched;
}

bool is_latch(const TfoOp *op) { return op_is(op, "TakeDataset") && op_has_role(op, latch_role); }

static bool may_run_in_parallel(const TfoOp *op) {
  if (!op_is(op, "MapDataset")) return false;
  const TfoFunction *f = tfo_op_attr(op, "f").function;
  return f && function_effect(f) <= EFFECT_CHECKS &&
         tfo_op_attr(op, "use_inter_op_parallelism").b && !tfo_op_attr(op, "force_synchronous").b;
}

/* An eager step's own cache or generator is shared by its iterators, and a copy would have another.
 */
static bool must_stay(const TfoOp *op) {
  for (int i = 0; op_is_eager(op) && i < op_input_count(op); i++)
    if (strncmp(tfo_op_type(op_input(op, i).op), "Dummy", strlen("Dummy")) == 0) return true;
  return false;
}

static TfoOp *clone_in_parallel(const Copier *copier, TfoOp *op, TfoOutputs inputs, TfoOps none) {
  TfoScope *s = scope_unguarded(copier->scope);
  TfoOps controls =
      op_is_in(op, copier->scope) && !op_is_eager(op) ? tfo_op_control_inputs(op) : none;
  if (may_run_in_parallel(op))
    return tfo_parallel_map_dataset_v2(
               s, inputs.data[0], ((TfoOutputs){inputs.data + 1, inputs.count - 1}),
               tfo_i64(s, TFO_DATA_AUTOTUNE), tfo_op_attr(op, "f").function,
               tfo_op_attr(op, "output_types").dtypes, tfo_op_attr(op, "output_shapes").shapes,
               .deterministic = "true", .control_inputs = controls,
               .preserve_cardinality = tfo_op_attr(op, "preserve_cardinality").b)
        .op;
  for (size_t i = 0; i < inputs.count && !must_stay(op); i++)
    if (!output_equal(inputs.data[i], op_input(op, (int)i)))
      return op_clone(s, op, inputs, controls);
  return op;
}

/* The engine makes this rewrite only along with its autotuner. Its RewriteDataset op hides the
 * functions' bodies from the rewrite, which then takes them all for pure. */
Chain chain_parallelize(TfoScope *s, Chain input) {
  if (!input.handle.op || !scope_ok(s)) return input;
  StepList steps = steps_of(s, function_origin(input.handle));
  return chain_like(input, steps_rewrite(s, &steps, outputs_of(steps.values), clone_in_parallel));
}

/* The engine's rewrites take some 30 ms, and matter only to these steps. */
static bool gains_by_rewrites(const StepList *steps) {
  return steps &&
         (steps_include(steps, "*BatchDataset*") ||
          (steps_include(steps, "ShuffleDataset*") && steps_include(steps, "RepeatDataset")));
}

/* The autotuner's thread can miss the call to stop, and freeing the iterator then waits out its
 * sleep of up to a minute. Without it, a step that leaves its parallelism to the engine gets all of
 * the pool's threads, and a prefetch still sizes its own buffer. */
TfoOutput chain_untuned(TfoScope *s, Chain input, const StepList *steps) {
  Pb__DataOptions__Autotune autotune = PB__DATA_OPTIONS__AUTOTUNE__INIT;
  autotune.has_enabled = autotune.has_initial_parallelism = true;
  autotune.initial_parallelism = TFO_DATA_MAX_PARALLEL;
  Pb__DataOptions__Optimization optimization = PB__DATA_OPTIONS__OPTIMIZATION__INIT;
  optimization.has_apply_default_optimizations = !gains_by_rewrites(steps);
  Pb__DataOptions options = PB__DATA_OPTIONS__INIT;
  options.autotune = &autotune;
  options.optimization = &optimization;
  TfoBytes bytes = {0};
  scope_check(s, message_append((TfoBytes){0}, &options.base, &bytes));
  TfoOutput handle =
      tfo_options_dataset(scope_unguarded(s), input.handle, bytes, input.dtypes, input.shapes);
  tfo_bytes_free(&bytes);
  return handle;
}

static bool reads_ahead(const TfoOp *op) {
  return op_is(op, "PrefetchDataset") || (op && strstr(tfo_op_type(op), "Parallel"));
}

/* A cancelled prefetch says that it has ended, so the ending comes after the last one. */
TfoOutput chain_finalize(TfoScope *s, Chain input) {
  if (!input.handle.op || !scope_ok(s)) return FAILED_OUTPUT;
  s = scope_on_host(s);
  StepList steps = steps_of(s, function_origin(input.handle));
  if (steps_include(&steps, "OptionsDataset")) return input.handle; /* the program's own stand */
  Chain chain = chain_parallelize(s, input);
  if (!reads_ahead(chain.handle.op))
    chain.handle = tfo_prefetch_dataset(scope_unguarded(s), chain.handle,
                                        tfo_i64(s, TFO_DATA_AUTOTUNE), chain.dtypes, chain.shapes);
  return chain_untuned(s, chain_concatenate(s, chain, chain_ending(s, chain, NULL, NULL)), &steps);
}

TfoOutput data_finalize(TfoScope *s, const TfoData *data) {
  return chain_finalize(s, chain_of(data));
}

TfoOutput data_as_released(TfoScope *s, const TfoData *data) {
  if (!data || !scope_ok(s)) return FAILED_OUTPUT;
  StepList steps = steps_of(s, function_origin(tfo_data_handle(data)));
  if (!steps_have_guards(&steps)) return tfo_data_handle(data);
  return steps_copy_as_released(s, &steps, outputs_of(steps.values));
}
