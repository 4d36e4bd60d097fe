/* Sources and steps whose counts are values that the graph computes, or that are fed to
 * tfo_data_start. Each is the call without "_computed" (data.h, data_steps.h), with its options.
 *
 * A count is an int32 or int64 scalar. One that is out of range is an error: at the call if it is
 * known then, and otherwise when the dataset is computed. */
#ifndef TFOPS_DATA_COUNTS_H
#define TFOPS_DATA_COUNTS_H

#include <tfops/data_steps.h>

TFO_BEGIN_

TFO_API TfoData *tfo_data_range_computed(TfoScope *scope, TfoOutput start, TfoOutput stop,
                                         TfoOutput step);
TFO_API TfoData *tfo_data_repeat_computed(TfoScope *scope, const TfoData *input, TfoOutput count);
TFO_API TfoData *tfo_data_take_computed(TfoScope *scope, const TfoData *input, TfoOutput count);
TFO_API TfoData *tfo_data_skip_computed(TfoScope *scope, const TfoData *input, TfoOutput count);
TFO_API TfoData *tfo_data_shard_computed(TfoScope *scope, const TfoData *input, TfoOutput count,
                                         TfoOutput index);

TFO_API TfoData *tfo_data_batch_computed_with(TfoScope *scope, const TfoData *input, TfoOutput size,
                                              const TfoDataBatchOptions *options);
#define tfo_data_batch_computed(...) TFO_DATA_BATCH_COMPUTED_(__VA_ARGS__, )
#define TFO_DATA_BATCH_COMPUTED_(scope, input, size, ...) \
  TFO_CALL_(tfo_data_batch_computed_with(                 \
      TFO_HERE_(scope), input, size,                      \
      TFO_OPTIONS_(TfoDataBatchOptions, TFO_DATA_BATCH_FIELDS_, __VA_ARGS__)))

TFO_API TfoData *tfo_data_padded_batch_computed_with(TfoScope *scope, const TfoData *input,
                                                     TfoOutput size,
                                                     const TfoDataPaddedBatchOptions *options);
#define tfo_data_padded_batch_computed(...) TFO_DATA_PADDED_BATCH_COMPUTED_(__VA_ARGS__, )
#define TFO_DATA_PADDED_BATCH_COMPUTED_(scope, input, size, ...) \
  TFO_CALL_(tfo_data_padded_batch_computed_with(                 \
      TFO_HERE_(scope), input, size,                             \
      TFO_OPTIONS_(TfoDataPaddedBatchOptions, TFO_DATA_PADDED_BATCH_FIELDS_, __VA_ARGS__)))

/* This size cannot be TFO_DATA_ALL. */
TFO_API TfoData *tfo_data_shuffle_computed_with(TfoScope *scope, const TfoData *input,
                                                TfoOutput buffer_size,
                                                const TfoDataShuffleOptions *options);
#define tfo_data_shuffle_computed(...) TFO_DATA_SHUFFLE_COMPUTED_(__VA_ARGS__, )
#define TFO_DATA_SHUFFLE_COMPUTED_(scope, input, buffer_size, ...) \
  TFO_CALL_(tfo_data_shuffle_computed_with(                        \
      TFO_HERE_(scope), input, buffer_size,                        \
      TFO_OPTIONS_(TfoDataShuffleOptions, TFO_DATA_SHUFFLE_FIELDS_, __VA_ARGS__)))

TFO_END_

#endif
