/* What a position must know of an iterator's steps, beyond the engine's own state. */
#include <string.h>
#include <tfops/constant.h>
#include <tfops/ops.h>

#include "base/checksum.h"
#include "data/chain.h"
#include "data/iterator.h"

/* Inputs that shape a step's state. The engine restores it under other values, and then crashes or
 * goes wrong. Positions hold their values in this order, so rows may be added only for new ops. */
static const struct {
  const char *type;
  int input;
} settings[] = {
    {"BatchDatasetV2", 1},
    {"MapAndBatchDataset", 2},
    {"ShuffleDatasetV3", 1},
    {"WindowDataset", 1},
    {"WindowDataset", 2},
    {"WindowDataset", 3},
    {"SlidingWindowDataset", 1},
    {"SlidingWindowDataset", 2},
    {"SlidingWindowDataset", 3},
    {"ShardDataset", 1},
    {"ShardDataset", 2},
    {"InterleaveDataset", 2},
    {"InterleaveDataset", 3},
    {"ParallelInterleaveDatasetV4", 2},
    {"ParallelInterleaveDatasetV4", 3},
};

/* With some counts these do nothing, and the engine leaves them out. */
static bool may_vanish(const TfoOp *op) {
  return op_is(op, "TakeDataset") || op_is(op, "SkipDataset") || op_is(op, "RepeatDataset") ||
         op_is(op, "PrefetchDataset") || op_is(op, "ShardDataset");
}

/* A batch has no state of its own, unless the engine joins it with a map. */
static bool is_setting(const TfoOp *op, size_t row) {
  if (!op_is(op, settings[row].type)) return false;
  if (!op_is(op, "BatchDatasetV2")) return true;
  do op = op_input(op, 0).op;
  while (may_vanish(op));
  return strstr(tfo_op_type(op), "MapDataset");
}

/* `names` may be NULL. It has room for all. */
static OutputVector find_settings(TfoScope *s, const StepList *steps, const char **names) {
  OutputVector values = {0};
  for (size_t i = 0; i < steps->ops.count; i++)
    for (size_t row = 0; row < COUNT_OF(settings); row++) {
      const TfoOp *op = steps->ops.data[i];
      if (!is_setting(op, row)) continue;
      if (names) names[values.count] = op_def(op)->inputs[settings[row].input].name;
      output_vector_push(s, &values, op_input_list(op, settings[row].input).data[0]);
    }
  return values;
}

OutputVector steps_settings(TfoScope *s, const StepList *steps) {
  return find_settings(s, steps, NULL);
}

static bool draws(const StepList *steps) {
  return steps_include(steps, "AnonymousSeedGenerator") || steps_include(steps, "RandomDatasetV2");
}

static bool is_probed(TfoScope *s, const TfoOp *op, Track track) {
  if (track == DRAWS) return op_is(op, "AnonymousSeedGenerator") || op_is(op, "RandomDatasetV2");
  if (!op_is(op, "CacheDatasetV2") || !op_is(op_input(op, 2).op, "AnonymousMemoryCache"))
    return false;
  StepList before = steps_of(s, op_input(op, 0));
  return draws(&before);
}

/* A probe on a step's resource needs none of the step's buffer or input. */
static TfoOutput build_probe(TfoScope *s, const TfoOp *op) {
  if (op_is(op, "RandomDatasetV2")) return op_output(op, 0);
  Chain none = chain_range(s, 0);
  if (op_is(op, "CacheDatasetV2"))
    return tfo_cache_dataset_v2(s, none.handle, tfo_str(s, ""), op_input(op, 2), none.dtypes,
                                none.shapes);
  TfoOutput one = tfo_i64(s, 1);
  return tfo_shuffle_dataset_v3(s, none.handle, one, one, one, op_output(op, 0), none.dtypes,
                                none.shapes);
}

OutputVector steps_probes(TfoScope *s, const StepList *steps, Track track) {
  OutputVector probes = {0};
  for (size_t i = 0; i < steps->ops.count; i++)
    if (is_probed(s, steps->ops.data[i], track))
      output_vector_push(s, &probes, build_probe(scope_unguarded(s), steps->ops.data[i]));
  return probes;
}

static uint32_t hash_step(uint32_t hash, const TfoOp *op) {
  const char *type = tfo_op_type(op);
  hash = checksum_extend(hash, type, strlen(type));
  TfoAttr shapes = tfo_op_attr(op, "output_shapes");
  for (size_t i = 0; shapes.kind == TFO_ATTR_SHAPES && i < shapes.shapes.count; i++) {
    TfoShape shape = shapes.shapes.data[i];
    hash = checksum_extend(hash, &shape.rank, sizeof shape.rank);
    if (shape.rank > 0) hash = checksum_extend(hash, shape.dims, shape.rank * sizeof *shape.dims);
  }
  return hash;
}

Outline outline_of(TfoScope *s, const StepList *steps) {
  Outline outline = {.seed_count = steps_seeds(s, steps).count,
                     .has_guards = steps_have_guards(steps),
                     .thread_count = steps_thread_count(steps)};
  const char **names = scope_alloc(s, steps_settings(s, steps).count, sizeof *names);
  if (names) outline.setting_names = (TfoStrings){names, find_settings(s, steps, names).count};
  for (size_t i = 0; i < steps->ops.count; i++) {
    const TfoOp *op = steps->ops.data[i];
    if (op_has_trait(op, TRAIT_MAKES_DATASET)) outline.layout = hash_step(outline.layout, op);
    outline.probe_counts[DRAWS] += is_probed(s, op, DRAWS);
    outline.probe_counts[CACHES] += is_probed(s, op, CACHES);
  }
  return outline;
}
