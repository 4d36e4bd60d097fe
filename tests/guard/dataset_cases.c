/* Raw dataset ops. `numbers` has int64 scalars, `pairs` vectors of them, and `words` strings. */
#include "cases.h"

/* clang-format off */
/* An op that gives int64 scalars, or vectors. The flaws are in what it declares. */
#define SCALARS " output_types={int64}|{float} output_shapes={[]}|{[2]}"
#define SCALARS_FROM(source) \
  "component 0 is float in output_types, but int64 in " source, \
  "component 0 is [2] in output_shapes, but [] in " source
#define VECTORS " output_types={int64}|{float} output_shapes={[-1]}"
#define VECTORS_FROM(source) "component 0 is float in output_types, but int64 in " source

#define INPUT "the input"
#define RESULTS "the function's results"
#define DATASET "the function's dataset"

#define BELOW_1(input) "input '" input "' is 0, but must be at least 1"
#define TAKES_FLOAT(attr) "function '" attr "' takes float as value 0, but gets int64"
#define NO_KEY(attr) "'" attr "' must return one int64 scalar"
#define NO_DATASET(attr) "'" attr "' must return one dataset"

#define MAP " f=int64>int64|float>int64"
#define FILTER " predicate=int64>bool|int64>int64" SCALARS
#define FILTER_ERRORS "'predicate' must return one bool scalar", SCALARS_FROM(INPUT)
#define FLAT_MAP " f=int64>dataset|int64>int64" SCALARS
#define FLAT_MAP_ERRORS NO_DATASET("f"), SCALARS_FROM(DATASET)

#define MAP_AND_BATCH "numbers - 2|0 -1|0 bool[]" MAP VECTORS
#define MAP_AND_BATCH_ERRORS \
  BELOW_1("batch_size"), BELOW_1("num_parallel_calls"), TAKES_FLOAT("f"), VECTORS_FROM(RESULTS)

#define PARALLEL_ERRORS \
  BELOW_1("cycle_length"), BELOW_1("block_length"), BELOW_1("num_parallel_calls"), FLAT_MAP_ERRORS

/* The legacy interleaves start a thread for each dataset, and cannot be autotuned. */
#define LEGACY_ERRORS \
  "input 'cycle_length' is 4097, but must be at most 4096", BELOW_1("block_length"), \
  "input 'buffer_output_elements' is -1, but must be at least 1; it cannot be autotuned", \
  "input 'prefetch_input_elements' is 4097, but must be at most 4096", FLAT_MAP_ERRORS

#define SCAN "numbers float[]|int32[] - f=float,int64>float,int64|float,int64>bool,int64" SCALARS
#define SCAN_ERRORS \
  "function 'f' takes float as value 0, but gets int32", \
  "component 0 is float in the state, but bool in " RESULTS, SCALARS_FROM(RESULTS)

#define WINDOW "numbers - - - key_func=int64>int64|int64>int32 " \
  "reduce_func=int64,variant>dataset|int64,int64>dataset " \
  "window_size_func=int64>int64|int64>int32" SCALARS
#define WINDOW_ERRORS \
  NO_KEY("key_func"), "function 'reduce_func' takes int64 as value 1, but gets variant", \
  NO_KEY("window_size_func"), SCALARS_FROM(DATASET)

#define REDUCER "numbers - - -|bool[] - key_func=int64>int64|int64>int32 " \
  "init_func=int64>float|float>float reduce_func=float,int64>float " \
  "finalize_func=float>int64|float>" SCALARS
#define REDUCER_ERRORS \
  "function 'reduce_func' takes int64 as value 1, but gets bool", NO_KEY("key_func"), \
  TAKES_FLOAT("init_func"), "'finalize_func' returns nothing", SCALARS_FROM(RESULTS)

#define SHARD " shard_func=int64>int64|int64>float"

const GuardCase dataset_cases[] = {
    {"MapDataset", "numbers|pairs -" MAP SCALARS,
     {"parameter 0 of 'f' is [], but the input's component is [?]", TAKES_FLOAT("f"),
      SCALARS_FROM(RESULTS)}},
    {"ExperimentalMapDataset", "numbers -" MAP SCALARS, {TAKES_FLOAT("f"), SCALARS_FROM(RESULTS)}},
    {"ParallelMapDataset", "numbers - int32[](-1)|int32[](0)" MAP SCALARS,
     {BELOW_1("num_parallel_calls"), TAKES_FLOAT("f"), SCALARS_FROM(RESULTS)}},
    {"ParallelMapDatasetV2", "numbers - 2|int64(2) deterministic='true'|'yes'" MAP SCALARS,
     {"input 'num_parallel_calls' has shape [1], but must be a scalar", "attr 'deterministic' is \"yes\"",
      TAKES_FLOAT("f"), SCALARS_FROM(RESULTS)}},
    {"MapAndBatchDataset", MAP_AND_BATCH, {MAP_AND_BATCH_ERRORS}},
    {"ExperimentalMapAndBatchDataset", MAP_AND_BATCH, {MAP_AND_BATCH_ERRORS}},

    {"FilterDataset", "numbers -" FILTER, {FILTER_ERRORS}},
    {"ParallelFilterDataset", "numbers - -1|0" FILTER,
     {BELOW_1("num_parallel_calls"), FILTER_ERRORS}},
    {"TakeWhileDataset", "numbers -" FILTER, {FILTER_ERRORS}},
    {"ExperimentalTakeWhileDataset", "numbers -" FILTER, {FILTER_ERRORS}},

    {"FlatMapDataset", "numbers -" FLAT_MAP, {FLAT_MAP_ERRORS}},
    {"InterleaveDataset", "numbers - -1|0 1|0" FLAT_MAP,
     {BELOW_1("cycle_length"), BELOW_1("block_length"), FLAT_MAP_ERRORS}},
    {"ParallelInterleaveDatasetV2", "numbers - -1|0 1|0 -1|0" FLAT_MAP, {PARALLEL_ERRORS}},
    {"ParallelInterleaveDatasetV3", "numbers - -1|0 1|0 -1|0" FLAT_MAP, {PARALLEL_ERRORS}},
    {"ParallelInterleaveDatasetV4", "numbers - 2147483647|2147483648 1 -1|0 0|-2 -1" FLAT_MAP,
     {"input 'cycle_length' is 2147483648, but must be at most 2147483647",
      BELOW_1("buffer_output_elements"),
      "input 'prefetch_input_elements' is -2, but must be at least 0", FLAT_MAP_ERRORS}},
    {"LegacyParallelInterleaveDatasetV2", "numbers - 4096|4097 1|0 1|-1 4096|4097" FLAT_MAP,
     {LEGACY_ERRORS}},
    {"ParallelInterleaveDataset", "numbers - 4096|4097 1|0 bool[] 1|-1 0|4097" FLAT_MAP,
     {LEGACY_ERRORS}},
    {"ExperimentalParallelInterleaveDataset", "numbers - 4096|4097 1|0 bool[] 1|-1 0|4097" FLAT_MAP,
     {LEGACY_ERRORS}},

    {"ScanDataset", SCAN, {SCAN_ERRORS}},
    {"ExperimentalScanDataset", SCAN, {SCAN_ERRORS}},
    {"ReduceDataset", "numbers|words int64[] - f=int64,int64>int64|float,int64>int64" VECTORS,
     {"function 'f' takes int64 as value 1, but gets string", TAKES_FLOAT("f"),
      VECTORS_FROM(RESULTS)}},

    {"LoadDataset", "'folder' - reader_func=variant>dataset|int64>dataset" SCALARS,
     {"function 'reader_func' takes int64 as value 0, but gets variant", SCALARS_FROM(DATASET)}},
    {"SaveDataset", "numbers 'folder' -" SHARD, {NO_KEY("shard_func")}},
    {"SaveDatasetV2", "numbers 'folder' - output_types={int64} output_shapes={[]}" SHARD,
     {NO_KEY("shard_func")}},
    {"OneShotIterator", "dataset_factory=>dataset|>int64" SCALARS,
     {NO_DATASET("dataset_factory"), SCALARS_FROM(DATASET)}},

    {"GroupByWindowDataset", WINDOW, {WINDOW_ERRORS}},
    {"ExperimentalGroupByWindowDataset", WINDOW, {WINDOW_ERRORS}},
    {"GroupByReducerDataset", REDUCER, {REDUCER_ERRORS}},
    {"ExperimentalGroupByReducerDataset", REDUCER, {REDUCER_ERRORS}},
    {"GeneratorDataset",
     "-|bool[] - -|bool[] init_func=>float next_func=float>int64|float> finalize_func=float>float"
     SCALARS,
     {"function 'init_func' takes 0 values, but gets 1",
      "function 'finalize_func' takes float as value 0, but gets bool",
      "'next_func' returns nothing", SCALARS_FROM(RESULTS)}},
    {"IndexFlatMapDataset",
     "numbers - - 4 map_func=int64>int64|float>int64 "
     "index_map_func=int64>int64,int64|float>int64,int64" VECTORS,
     {TAKES_FLOAT("map_func"), TAKES_FLOAT("index_map_func"), VECTORS_FROM(RESULTS)}},
    {"ChooseFastestBranchDataset",
     "numbers 1 1 float[]+bool[]|float[]+float[] num_elements_per_branch=1 "
     "branches={variant,float>dataset+variant,bool>dataset} other_arguments_lengths=(1,1)|(1,2)"
     SCALARS,
     {"function 'branches' takes bool as value 1, but gets float",
      "other_arguments_lengths must share other_arguments among the branches",
      SCALARS_FROM(DATASET)}},

    {"BatchDataset", "numbers 1|0" VECTORS, {BELOW_1("batch_size"), VECTORS_FROM(INPUT)}},
    {"BatchDatasetV2", "numbers 1|0 bool[]" VECTORS, {BELOW_1("batch_size"), VECTORS_FROM(INPUT)}},
    {"ParallelBatchDataset", "numbers 1|0 -1|0 bool[]" VECTORS,
     {BELOW_1("batch_size"), BELOW_1("num_parallel_calls"), VECTORS_FROM(INPUT)}},
    {"UnbatchDataset", "pairs output_types={int64}|{float} output_shapes={[]}|{[]+[]}",
     {VECTORS_FROM(INPUT), "output_shapes has 2 items, but output_types has 1"}},
    {"MakeIterator", "numbers|words number_iterator",
     {"component 0 is int64 in the iterator, but string in the dataset"}},

    {"CacheDataset", "numbers ''" SCALARS, {SCALARS_FROM(INPUT)}},
    {"CacheDatasetV2", "numbers '' resource[]" SCALARS, {SCALARS_FROM(INPUT)}},
    {"PrefetchDataset", "numbers 1" SCALARS, {SCALARS_FROM(INPUT)}},
    {"RepeatDataset", "numbers 2" SCALARS, {SCALARS_FROM(INPUT)}},
    {"ShardDataset", "numbers 2 0" SCALARS, {SCALARS_FROM(INPUT)}},
    {"ShuffleDataset", "numbers 4 1 2" SCALARS, {SCALARS_FROM(INPUT)}},
    {"ShuffleDatasetV2", "numbers 4 resource[]" SCALARS, {SCALARS_FROM(INPUT)}},
    {"ShuffleDatasetV3", "numbers 4 1 2 resource[]" SCALARS, {SCALARS_FROM(INPUT)}},
    {"SkipDataset", "numbers 1" SCALARS, {SCALARS_FROM(INPUT)}},
    {"TakeDataset", "numbers 1" SCALARS, {SCALARS_FROM(INPUT)}},
    {"DatasetToSingleElement", "numbers" SCALARS, {SCALARS_FROM(INPUT)}},
    {"IteratorGetNext", "number_iterator" SCALARS, {SCALARS_FROM(INPUT)}},
    {"IteratorGetNextAsOptional", "number_iterator" SCALARS, {SCALARS_FROM(INPUT)}},
    {"IteratorGetNextSync", "number_iterator" SCALARS, {SCALARS_FROM(INPUT)}},

    {"SnapshotDataset",
     "numbers 'folder'|'' mode='read'|'append' num_reader_threads=4096|4097 "
     "snapshot_name='a'|'a*' writer_path_prefix=''|'a'" SCALARS,
     {"input 'path' is empty", "attr 'mode' is \"append\"",
      "attr 'num_reader_threads' is 4097, but must be from 1 to 4096",
      "attr 'snapshot_name' has one of", "attr 'writer_path_prefix' must be empty",
      SCALARS_FROM(INPUT)}},
    {"SnapshotDatasetV2",
     "numbers 'folder'|'a?' - - compression='ZLIB'|'LZ4' reader_func=variant>dataset|variant>int64"
     SHARD SCALARS,
     {"input 'path' has a '?'", "attr 'compression' is \"LZ4\"",
      "function 'reader_func' returns int64 as value 0, but a dataset has variant",
      "function 'shard_func' returns float as value 0, but a shard number has int64",
      SCALARS_FROM(INPUT)}},
    {0},
};
/* clang-format on */
