/* Rules for the plain dataset ops. dataset.c checks their functions and elements. */
#include "guard/rule.h"

/* clang-format off */
#define ELEMENT DECLARED(dataset, output_types)

/* A knob that is computed later is checked by the kernel, when an iterator starts. */
#define AUTOTUNES(x) EQUAL(VALUE(x), N(-1))
#define KNOB(x, holds, least, most) \
  EARLY_RULE(SHAPE(x), EQUAL(RANK(x), N(0)), "must be a scalar"), \
  EARLY_RULE(VALUE(x), holds, "must be at least " #least), \
  EARLY_RULE(VALUE(x), ORDERED(VALUE(x), N(most)), "must be at most " #most)
#define TUNABLE(x, least, most) KNOB(x, EITHER(ORDERED(N(least), VALUE(x)), AUTOTUNES(x)), least, most)
#define FIXED(x, least, most) \
  EARLY_RULE(VALUE(x), NOT(AUTOTUNES(x)), "must be at least " #least "; it cannot be autotuned"), \
  KNOB(x, ORDERED(N(least), VALUE(x)), least, most)

const RuleRow dataset_rule_rows[] = {
    ROW("InterleaveDataset|ParallelInterleaveDatasetV?", TUNABLE(cycle_length, 1, 2147483647),
        TUNABLE(buffer_output_elements, 1, 0x1p63), TUNABLE(prefetch_input_elements, 0, 2147483647)),
    /* The engine aborts when it cannot start a thread, and these start one for each open dataset. */
    ROW("*ParallelInterleaveDataset|LegacyParallelInterleaveDatasetV2", FIXED(cycle_length, 1, 4096),
        FIXED(buffer_output_elements, 1, 0x1p63), FIXED(prefetch_input_elements, 0, 4096)),
    ROW("*InterleaveDataset*", FIXED(block_length, 1, 0x1p63)),
    ROW("Parallel*Dataset*|*MapAndBatchDataset", TUNABLE(num_parallel_calls, 1, 2147483647)),
    ROW("?(Parallel)BatchDataset*|*MapAndBatchDataset", FIXED(batch_size, 1, 0x1p63)),
    ROW("ParallelBatchDataset",
        RULE(VALUE(num_parallel_calls), EITHER(ORDERED(N(1), VALUE(num_parallel_calls)), AUTOTUNES(num_parallel_calls)),
             "must be at least 1")),

    ROW("*ChooseFastestDataset", IS_AT_LEAST(num_experiments, 1)),
    ROW("RebatchDatasetV2", IS_NOT_EMPTY(batch_sizes), IS_AT_LEAST(batch_sizes, 0)),
    ROW("WeightedFlatMapDataset", HAS_ONE_VALUE(weights)),
    ROW("InitializeTableFromDataset",
        EARLY_RULE(ELEMENT,
                   BOTH(EQUAL(LENGTH(ELEMENT), N(2)),
                        BOTH(EQUAL(AT(ELEMENT, 0), DECLARED(table_handle, key_dtype)),
                             EQUAL(AT(ELEMENT, 1), DECLARED(table_handle, value_dtype)))),
                   "must hold a key and a value of the table's dtypes")),
    ROW("*MatchingFilesDataset", IS_NOT_EMPTY(patterns)),
    ROW("MultiDeviceIteratorInit", HAS_ONE_VALUE(max_buffer_size)),
    ROW("MultiDeviceIteratorGetNextFromShard", HAS_ONE_VALUE(shard_num), HAS_ONE_VALUE(incarnation_id),
        IS_AT_LEAST(shard_num, 0),
        RULE(VALUE(shard_num), BELOW(VALUE(shard_num), LENGTH(DECLARED(multi_device_iterator, devices))),
             "must stay below the number of devices")),
    ROW("*ParseExampleDataset*", HAS_ITEMS_OF(dense_shapes, dense_keys), HAS_ITEMS_OF(dense_defaults, dense_keys)),
    {0},
};
/* clang-format on */
