/* The guards of raw dataset ops: their functions and their elements. */
#include "guard/dataset.h"

#include <string.h>

#include "graph/op.h"

static bool check_order(Draft *draft) {
  if (def_attr_position(draft_def(draft), "deterministic") < 0) return true;
  const char *order = draft_attr(draft, "deterministic").string;
  return !strcmp(order, "default") || !strcmp(order, "true") || !strcmp(order, "false") ||
         draft_invalid(
             draft,
             "attr 'deterministic' is \"%s\", but must be \"default\", \"true\" or \"false\"",
             order);
}

/* Defines a guard from the way in which the op calls each function. */
#define DATASET_GUARD(name, ...)                          \
  static void name(TfoScope *scope, Draft *draft) {       \
    (void)scope;                                          \
    static const DatasetCall calls[] = {__VA_ARGS__};     \
    bool sound = check_order(draft);                      \
    for (size_t i = 0; sound && i < COUNT_OF(calls); i++) \
      sound = guard_dataset_call(draft, calls[i]);        \
  }

/* clang-format off */
DATASET_GUARD(map,               {"f", "other_arguments", "e", GIVES_ELEMENT})
DATASET_GUARD(map_and_batch,     {"f", "other_arguments", "e", GIVES_DTYPES})
DATASET_GUARD(predicate,         {"predicate", "other_arguments", "e", GIVES_BOOL})
DATASET_GUARD(interleave,        {"f", "other_arguments", "e", GIVES_DATASET})
DATASET_GUARD(scan,              {"f", "other_arguments", "se", GIVES_STATE_AND_ELEMENT})
DATASET_GUARD(reduce,            {"f", "other_arguments", "se", GIVES_DTYPES})
DATASET_GUARD(load,              {"reader_func", "reader_func_other_args", "d", GIVES_DATASET})
DATASET_GUARD(one_shot,          {"dataset_factory", NULL, "", GIVES_DATASET})
DATASET_GUARD(shards,            {"shard_func", "shard_func_other_args", "e", GIVES_KEY})
DATASET_GUARD(group_by_window,
              {"key_func",         "key_func_other_arguments",         "e",  GIVES_KEY},
              {"reduce_func",      "reduce_func_other_arguments",      "kd", GIVES_DATASET},
              {"window_size_func", "window_size_func_other_arguments", "k",  GIVES_KEY})
DATASET_GUARD(group_by_reducer,
              {"key_func",      "key_func_other_arguments",      "e", GIVES_KEY},
              {"init_func",     "init_func_other_arguments",     "k", GIVES_ANYTHING},
              {"reduce_func",   "reduce_func_other_arguments",   "?", GIVES_ANYTHING},
              {"finalize_func", "finalize_func_other_arguments", "?", GIVES_ELEMENT})
DATASET_GUARD(generator,
              {"init_func",     "init_func_other_args",     "",  GIVES_ANYTHING},
              {"next_func",     "next_func_other_args",     "?", GIVES_ELEMENT},
              {"finalize_func", "finalize_func_other_args", "?", GIVES_ANYTHING})
DATASET_GUARD(index_flat_map,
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
  if (check_order(draft)) guard_elements(draft, (Elements){.dtypes = input.dtypes}, "the input");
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
    {"LegacyParallelInterleaveDatasetV2", interleave},
    {"ParallelInterleaveDataset", interleave},
    {"ExperimentalParallelInterleaveDataset", interleave},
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
