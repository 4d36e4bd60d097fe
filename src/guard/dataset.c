/* The guards of raw dataset ops: their functions, their elements and their knobs. */
#include "guard/dataset.h"

#include <inttypes.h>
#include <string.h>

#include "graph/op.h"
#include "tensor/tensor.h"

enum { AUTOTUNE = -1 };

/* The engine aborts when it cannot start a thread, and the legacy interleaves start one for each
 * dataset that is open or prefetched. */
enum { MAX_WORKERS = 4096 };

typedef struct Knob {
  const char *input;
  int64_t least;
  int64_t most;
  bool tunable;
} Knob;

static const Knob knobs[] = {
    {"cycle_length", 1, INT32_MAX, true},
    {"block_length", 1, INT64_MAX, false},
    {"buffer_output_elements", 1, INT64_MAX, true},
    {"prefetch_input_elements", 0, INT32_MAX, true},
    {"num_parallel_calls", 1, INT32_MAX, true},
    {"batch_size", 1, INT64_MAX, false},
    {0},
};

static const Knob legacy_knobs[] = {
    {"cycle_length", 1, MAX_WORKERS, false},
    {"block_length", 1, INT64_MAX, false},
    {"buffer_output_elements", 1, INT64_MAX, false},
    {"prefetch_input_elements", 0, MAX_WORKERS, false},
    {0},
};

static bool check_knob(Draft *draft, const Knob *knob, TfoOutput input) {
  if (tfo_output_shape(input).rank > 0)
    return draft_invalid(draft, "input '%s' must be a scalar", knob->input);
  TfoTensor *constant = output_constant(input);
  int64_t value = constant ? tensor_int(constant, 0) : knob->least;
  tfo_tensor_free(constant);
  if ((value >= knob->least && value <= knob->most) || (knob->tunable && value == AUTOTUNE))
    return true;
  bool low = value < knob->least;
  return draft_invalid(draft, "input '%s' is %" PRId64 ", but must be at %s %" PRId64 "%s",
                       knob->input, value, low ? "least" : "most", low ? knob->least : knob->most,
                       value == AUTOTUNE ? "; it cannot be autotuned" : "");
}

/* A knob that is computed later is checked by the kernel, when an iterator starts. */
static bool check_knobs(Draft *draft, const Knob *table) {
  for (int i = 0; i < draft_def(draft)->input_count; i++)
    for (const Knob *knob = table; knob->input; knob++)
      if (strcmp(knob->input, draft_def(draft)->inputs[i].name) == 0 &&
          !check_knob(draft, knob, draft_inputs_at(draft, i).data[0]))
        return false;
  if (def_attr_position(draft_def(draft), "deterministic") < 0) return true;
  const char *order = draft_attr(draft, "deterministic").string;
  return !strcmp(order, "default") || !strcmp(order, "true") || !strcmp(order, "false") ||
         draft_invalid(
             draft,
             "attr 'deterministic' is \"%s\", but must be \"default\", \"true\" or \"false\"",
             order);
}

/* Defines a guard from its table of knobs, and the way in which the op calls each function. */
#define DATASET_GUARD(name, table, ...)                   \
  static void name(TfoScope *scope, Draft *draft) {       \
    (void)scope;                                          \
    static const DatasetCall calls[] = {__VA_ARGS__};     \
    bool sound = check_knobs(draft, table);               \
    for (size_t i = 0; sound && i < COUNT_OF(calls); i++) \
      sound = guard_dataset_call(draft, calls[i]);        \
  }

/* clang-format off */
DATASET_GUARD(map,               knobs, {"f", "other_arguments", "e", GIVES_ELEMENT})
DATASET_GUARD(map_and_batch,     knobs, {"f", "other_arguments", "e", GIVES_DTYPES})
DATASET_GUARD(predicate,         knobs, {"predicate", "other_arguments", "e", GIVES_BOOL})
DATASET_GUARD(interleave,        knobs, {"f", "other_arguments", "e", GIVES_DATASET})
DATASET_GUARD(legacy_interleave, legacy_knobs, {"f", "other_arguments", "e", GIVES_DATASET})
DATASET_GUARD(scan,              knobs, {"f", "other_arguments", "se", GIVES_STATE_AND_ELEMENT})
DATASET_GUARD(reduce,            knobs, {"f", "other_arguments", "se", GIVES_DTYPES})
DATASET_GUARD(load,              knobs, {"reader_func", "reader_func_other_args", "d", GIVES_DATASET})
DATASET_GUARD(one_shot,          knobs, {"dataset_factory", NULL, "", GIVES_DATASET})
DATASET_GUARD(shards,            knobs, {"shard_func", "shard_func_other_args", "e", GIVES_KEY})
DATASET_GUARD(group_by_window, knobs,
              {"key_func",         "key_func_other_arguments",         "e",  GIVES_KEY},
              {"reduce_func",      "reduce_func_other_arguments",      "kd", GIVES_DATASET},
              {"window_size_func", "window_size_func_other_arguments", "k",  GIVES_KEY})
DATASET_GUARD(group_by_reducer, knobs,
              {"key_func",      "key_func_other_arguments",      "e", GIVES_KEY},
              {"init_func",     "init_func_other_arguments",     "k", GIVES_ANYTHING},
              {"reduce_func",   "reduce_func_other_arguments",   "?", GIVES_ANYTHING},
              {"finalize_func", "finalize_func_other_arguments", "?", GIVES_ELEMENT})
DATASET_GUARD(generator, knobs,
              {"init_func",     "init_func_other_args",     "",  GIVES_ANYTHING},
              {"next_func",     "next_func_other_args",     "?", GIVES_ELEMENT},
              {"finalize_func", "finalize_func_other_args", "?", GIVES_ANYTHING})
DATASET_GUARD(index_flat_map, knobs,
              {"map_func",       "map_func_other_args",       "e", GIVES_DTYPES},
              {"index_map_func", "index_map_func_other_args", "k", GIVES_ANYTHING})
/* clang-format on */

static void same_elements(TfoScope *scope, Draft *draft) {
  (void)scope;
  guard_same_elements(draft);
}

static void filter(TfoScope *scope, Draft *draft) {
  if (guard_same_elements(draft)) predicate(scope, draft);
}

static void save(TfoScope *scope, Draft *draft) {
  if (draft_attr(draft, "use_shard_func").b) shards(scope, draft);
}

static void batch(TfoScope *scope, Draft *draft) {
  (void)scope;
  Elements input = elements_of(draft_inputs_at(draft, 0).data[0]);
  if (check_knobs(draft, knobs))
    guard_elements(draft, (Elements){.dtypes = input.dtypes}, "the input");
}

static void make_iterator(TfoScope *scope, Draft *draft) {
  (void)scope;
  draft_check(draft, elements_compare(elements_of(draft_input(draft, "iterator")), "the iterator",
                                      elements_of(draft_input(draft, "dataset")), "the dataset"));
}

static void choose_branch(TfoScope *scope, Draft *draft) {
  (void)scope;
  TfoFunctions branches = draft_attr(draft, "branches").functions;
  TfoInts lengths = draft_attr(draft, "other_arguments_lengths").ints;
  TfoOutputs rest = draft_inputs(draft, "other_arguments");
  for (size_t i = 0; i < branches.count; i++) {
    if (lengths.count != branches.count || (uint64_t)lengths.data[i] > rest.count) {
      draft_invalid(draft, "other_arguments_lengths must share other_arguments among the branches");
      return;
    }
    TfoOutputs captures = {rest.data, lengths.data[i]};
    DatasetCall call = {"branches", "other_arguments", "d", GIVES_DATASET};
    if (!guard_dataset_function(draft, call, branches.data[i], captures)) return;
    if (captures.count)
      rest = (TfoOutputs){rest.data + captures.count, rest.count - captures.count};
  }
}

const GuardRow dataset_guards[] = {
    {"MapDataset", map},
    {"ExperimentalMapDataset", map},
    {"ParallelMapDataset", map},
    {"ParallelMapDatasetV2", map},
    {"MapAndBatchDataset", map_and_batch},
    {"ExperimentalMapAndBatchDataset", map_and_batch},
    {"FilterDataset", filter},
    {"ParallelFilterDataset", filter},
    {"TakeWhileDataset", filter},
    {"ExperimentalTakeWhileDataset", filter},
    {"FlatMapDataset", interleave},
    {"InterleaveDataset", interleave},
    {"ParallelInterleaveDatasetV2", interleave},
    {"ParallelInterleaveDatasetV3", interleave},
    {"ParallelInterleaveDatasetV4", interleave},
    {"LegacyParallelInterleaveDatasetV2", legacy_interleave},
    {"ParallelInterleaveDataset", legacy_interleave},
    {"ExperimentalParallelInterleaveDataset", legacy_interleave},
    {"ScanDataset", scan},
    {"ExperimentalScanDataset", scan},
    {"ReduceDataset", reduce},
    {"LoadDataset", load},
    {"SaveDataset", save},
    {"SaveDatasetV2", save},
    {"OneShotIterator", one_shot},
    {"GroupByWindowDataset", group_by_window},
    {"ExperimentalGroupByWindowDataset", group_by_window},
    {"GroupByReducerDataset", group_by_reducer},
    {"ExperimentalGroupByReducerDataset", group_by_reducer},
    {"GeneratorDataset", generator},
    {"IndexFlatMapDataset", index_flat_map},
    {"ChooseFastestBranchDataset", choose_branch},
    {"BatchDataset", batch},
    {"BatchDatasetV2", batch},
    {"ParallelBatchDataset", batch},
    {"UnbatchDataset", batch},
    {"MakeIterator", make_iterator},
    {"CacheDataset", same_elements},
    {"CacheDatasetV2", same_elements},
    {"PrefetchDataset", same_elements},
    {"RepeatDataset", same_elements},
    {"ShardDataset", same_elements},
    {"ShuffleDataset", same_elements},
    {"ShuffleDatasetV2", same_elements},
    {"ShuffleDatasetV3", same_elements},
    {"SkipDataset", same_elements},
    {"TakeDataset", same_elements},
    {"DatasetToSingleElement", same_elements},
    {"IteratorGetNext", same_elements},
    {"IteratorGetNextAsOptional", same_elements},
    {"IteratorGetNextSync", same_elements},
    {0},
};
