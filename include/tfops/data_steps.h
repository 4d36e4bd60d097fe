/* Steps, which make one dataset from others. Each gives the elements of its namesake in tf.data.
 *
 * A callback builds ops, once, from the components of an element, and may use outer values (see
 * function.h). Options are named arguments: tfo_data_batch(s, d, 32, .drop_remainder = true). */
#ifndef TFOPS_DATA_STEPS_H
#define TFOPS_DATA_STEPS_H

#include <tfops/data.h>
#include <tfops/function.h>

TFO_BEGIN_

/* Lets the engine choose a buffer size or a degree of parallelism. */
#define TFO_DATA_AUTOTUNE (-1)

/* A count without an end, for repeat, take, skip and shuffle. */
#define TFO_DATA_ALL (-1)

/* The most inputs that an interleave keeps open, and the most calls that a step runs at once. */
#define TFO_DATA_MAX_PARALLEL 1024

/* The most elements in a batch or a buffer. */
#define TFO_DATA_MAX_BUFFER (INT64_C(1) << 26)

typedef struct TfoDataMapOptions {
  int field_count TFO_INIT_(3);
  int64_t parallel TFO_INIT_(); /* calls at once, or TFO_DATA_AUTOTUNE */
  bool unordered TFO_INIT_();   /* parallel results may come as they are ready */
} TFO_NAMED_ TfoDataMapOptions;

#define TFO_DATA_MAP_FIELDS_ (.field_count = 3, .unordered = false)
#define TFO_DATA_MAP_DEFAULTS TFO_DEFAULTS_(TFO_DATA_MAP_FIELDS_)

/* Replaces each element with what `map` gives to tfo_function_return. */
TFO_API TfoData *tfo_data_map_with(TfoScope *scope, const TfoData *input, TfoBody map, void *user,
                                   const TfoDataMapOptions *options);
#define tfo_data_map(...) TFO_DATA_MAP_(__VA_ARGS__, )
#define TFO_DATA_MAP_(scope, input, map, user, ...)               \
  TFO_CALL_(tfo_data_map_with(TFO_HERE_(scope), input, map, user, \
                              TFO_OPTIONS_(TfoDataMapOptions, TFO_DATA_MAP_FIELDS_, __VA_ARGS__)))

/* Keeps the elements for which `test` returns true, as a bool scalar. */
TFO_API TfoData *tfo_data_filter(TfoScope *scope, const TfoData *input, TfoBody test, void *user);

/* Ends at the first element for which `test` returns false. */
TFO_API TfoData *tfo_data_take_while(TfoScope *scope, const TfoData *input, TfoBody test,
                                     void *user);

/* Sets the result of a callback that gives a dataset, in place of tfo_function_return: an `expand`
 * callback, or a body that is no step's, such as a branch or the function of a raw dataset op. */
TFO_API void tfo_data_return(TfoScope *body, const TfoData *data);

/* Makes a dataset of each element, and reads them one after another. */
TFO_API TfoData *tfo_data_flat_map(TfoScope *scope, const TfoData *input, TfoBody expand,
                                   void *user);

typedef struct TfoDataInterleaveOptions {
  int field_count TFO_INIT_(4);
  int64_t block_length TFO_INIT_(1); /* elements taken from each dataset in its turn */
  int64_t parallel TFO_INIT_();      /* datasets read at once, or TFO_DATA_AUTOTUNE */
  bool unordered TFO_INIT_();        /* a slow dataset may lose its turn */
} TFO_NAMED_ TfoDataInterleaveOptions;

#define TFO_DATA_INTERLEAVE_FIELDS_ (.field_count = 4, .block_length = 1, .unordered = false)
#define TFO_DATA_INTERLEAVE_DEFAULTS TFO_DEFAULTS_(TFO_DATA_INTERLEAVE_FIELDS_)

/* Makes a dataset of each element, and reads `cycle_length` of them in turns. */
TFO_API TfoData *tfo_data_interleave_with(TfoScope *scope, const TfoData *input, TfoBody expand,
                                          void *user, int64_t cycle_length,
                                          const TfoDataInterleaveOptions *options);
#define tfo_data_interleave(...) TFO_DATA_INTERLEAVE_(__VA_ARGS__, )
#define TFO_DATA_INTERLEAVE_(scope, input, expand, user, cycle_length, ...) \
  TFO_CALL_(tfo_data_interleave_with(                                       \
      TFO_HERE_(scope), input, expand, user, cycle_length,                  \
      TFO_OPTIONS_(TfoDataInterleaveOptions, TFO_DATA_INTERLEAVE_FIELDS_, __VA_ARGS__)))

typedef struct TfoDataParallelInterleaveOptions {
  int field_count TFO_INIT_(5);
  int64_t block_length TFO_INIT_(1);
  int64_t buffer_output_elements TFO_INIT_(-1);  /* read ahead in each; -1 is two blocks */
  int64_t prefetch_input_elements TFO_INIT_(-1); /* datasets opened early; -1 is two cycles */
  bool unordered TFO_INIT_();
} TFO_NAMED_ TfoDataParallelInterleaveOptions;

#define TFO_DATA_PARALLEL_INTERLEAVE_FIELDS_                          \
  (.field_count = 5, .block_length = 1, .buffer_output_elements = -1, \
   .prefetch_input_elements = -1, .unordered = false)
#define TFO_DATA_PARALLEL_INTERLEAVE_DEFAULTS TFO_DEFAULTS_(TFO_DATA_PARALLEL_INTERLEAVE_FIELDS_)

/* The same with a thread for each open dataset: LegacyParallelInterleaveDatasetV2. Once the input
 * has run out, a dataset that ends within a block may shorten the next block, as timing has it. */
TFO_API TfoData *tfo_data_parallel_interleave_with(TfoScope *scope, const TfoData *input,
                                                   TfoBody expand, void *user, int64_t cycle_length,
                                                   const TfoDataParallelInterleaveOptions *options);
#define tfo_data_parallel_interleave(...) TFO_DATA_PARALLEL_INTERLEAVE_(__VA_ARGS__, )
#define TFO_DATA_PARALLEL_INTERLEAVE_(scope, input, expand, user, cycle_length, ...)       \
  TFO_CALL_(tfo_data_parallel_interleave_with(                                             \
      TFO_HERE_(scope), input, expand, user, cycle_length,                                 \
      TFO_OPTIONS_(TfoDataParallelInterleaveOptions, TFO_DATA_PARALLEL_INTERLEAVE_FIELDS_, \
                   __VA_ARGS__)))

typedef struct TfoDataBatchOptions {
  int field_count TFO_INIT_(2);
  bool drop_remainder TFO_INIT_(); /* leave out a short last batch, so that the size is static */
} TFO_NAMED_ TfoDataBatchOptions;

#define TFO_DATA_BATCH_FIELDS_ (.field_count = 2, .drop_remainder = false)
#define TFO_DATA_BATCH_DEFAULTS TFO_DEFAULTS_(TFO_DATA_BATCH_FIELDS_)

/* Stacks elements, whose shapes must be equal, along a new first dimension. */
TFO_API TfoData *tfo_data_batch_with(TfoScope *scope, const TfoData *input, int64_t size,
                                     const TfoDataBatchOptions *options);
#define tfo_data_batch(...) TFO_DATA_BATCH_(__VA_ARGS__, )
#define TFO_DATA_BATCH_(scope, input, size, ...)         \
  TFO_CALL_(                                             \
      tfo_data_batch_with(TFO_HERE_(scope), input, size, \
                          TFO_OPTIONS_(TfoDataBatchOptions, TFO_DATA_BATCH_FIELDS_, __VA_ARGS__)))

typedef struct TfoDataPaddedBatchOptions {
  int field_count TFO_INIT_(4);
  TfoShapes shapes TFO_INIT_(); /* for each component; -1 is the largest size in the batch */
  TfoOutputs fill TFO_INIT_();  /* a scalar for each component; zero or "" if omitted */
  bool drop_remainder TFO_INIT_();
} TFO_NAMED_ TfoDataPaddedBatchOptions;

#define TFO_DATA_PADDED_BATCH_FIELDS_ (.field_count = 4, .drop_remainder = false)
#define TFO_DATA_PADDED_BATCH_DEFAULTS TFO_DEFAULTS_(TFO_DATA_PADDED_BATCH_FIELDS_)

/* Pads elements to one shape, and stacks them. Without `shapes` their ranks must be known. Sparse
 * and ragged components are stacked as by a plain batch; give them TFO_UNKNOWN_SHAPE in `shapes`,
 * and {0} in `fill`. */
TFO_API TfoData *tfo_data_padded_batch_with(TfoScope *scope, const TfoData *input, int64_t size,
                                            const TfoDataPaddedBatchOptions *options);
#define tfo_data_padded_batch(...) TFO_DATA_PADDED_BATCH_(__VA_ARGS__, )
#define TFO_DATA_PADDED_BATCH_(scope, input, size, ...) \
  TFO_CALL_(tfo_data_padded_batch_with(                 \
      TFO_HERE_(scope), input, size,                    \
      TFO_OPTIONS_(TfoDataPaddedBatchOptions, TFO_DATA_PADDED_BATCH_FIELDS_, __VA_ARGS__)))

/* A batch in which each dense component with a size that is not static becomes ragged. */
TFO_API TfoData *tfo_data_ragged_batch_with(TfoScope *scope, const TfoData *input, int64_t size,
                                            const TfoDataBatchOptions *options);
#define tfo_data_ragged_batch(...) TFO_DATA_RAGGED_BATCH_(__VA_ARGS__, )
#define TFO_DATA_RAGGED_BATCH_(scope, input, size, ...) \
  TFO_CALL_(tfo_data_ragged_batch_with(                 \
      TFO_HERE_(scope), input, size,                    \
      TFO_OPTIONS_(TfoDataBatchOptions, TFO_DATA_BATCH_FIELDS_, __VA_ARGS__)))

/* Splits each element along its first dimension; a sparse or ragged value into its rows. */
TFO_API TfoData *tfo_data_unbatch(TfoScope *scope, const TfoData *input);

typedef struct TfoDataShuffleOptions {
  int field_count TFO_INIT_(3);
  int64_t seed TFO_INIT_(-1);     /* -1 is a random one; any other gives Python's order */
  bool reshuffle TFO_INIT_(true); /* a new order for each repeat and restart */
} TFO_NAMED_ TfoDataShuffleOptions;

#define TFO_DATA_SHUFFLE_FIELDS_ (.field_count = 3, .seed = -1, .reshuffle = true)
#define TFO_DATA_SHUFFLE_DEFAULTS TFO_DEFAULTS_(TFO_DATA_SHUFFLE_FIELDS_)

/* Draws elements at random from a buffer of the next `buffer_size`, or of TFO_DATA_ALL. */
TFO_API TfoData *tfo_data_shuffle_with(TfoScope *scope, const TfoData *input, int64_t buffer_size,
                                       const TfoDataShuffleOptions *options);
#define tfo_data_shuffle(...) TFO_DATA_SHUFFLE_(__VA_ARGS__, )
#define TFO_DATA_SHUFFLE_(scope, input, buffer_size, ...) \
  TFO_CALL_(tfo_data_shuffle_with(                        \
      TFO_HERE_(scope), input, buffer_size,               \
      TFO_OPTIONS_(TfoDataShuffleOptions, TFO_DATA_SHUFFLE_FIELDS_, __VA_ARGS__)))

/* `count` passes, the first `count` elements, and all but those. It may be TFO_DATA_ALL. */
TFO_API TfoData *tfo_data_repeat(TfoScope *scope, const TfoData *input, int64_t count);
TFO_API TfoData *tfo_data_take(TfoScope *scope, const TfoData *input, int64_t count);
TFO_API TfoData *tfo_data_skip(TfoScope *scope, const TfoData *input, int64_t count);

/* Elements index, index + count, index + 2 * count and so on. */
TFO_API TfoData *tfo_data_shard(TfoScope *scope, const TfoData *input, int64_t count,
                                int64_t index);

/* Elements with the components of `first` and then of `second`, until either ends. */
TFO_API TfoData *tfo_data_zip(TfoScope *scope, const TfoData *first, const TfoData *second);

/* The same for any number of datasets, from one up. */
TFO_API TfoData *tfo_data_zip_all(TfoScope *scope, TfoDatasets inputs);

/* The elements of `first` and then of `second`, which must have the same dtypes. Components are
 * matched by position, and one that has another name in each dataset has none in the result. */
TFO_API TfoData *tfo_data_concatenate(TfoScope *scope, const TfoData *first, const TfoData *second);

/* Keeps the first whole pass in memory, for repeats and restarts. To keep it on disk, see
 * snapshot.h. */
TFO_API TfoData *tfo_data_cache(TfoScope *scope, const TfoData *input);

/* Makes up to `count` elements, or TFO_DATA_AUTOTUNE, ahead of the reader on another thread. */
TFO_API TfoData *tfo_data_prefetch(TfoScope *scope, const TfoData *input, int64_t count);

TFO_END_

#endif
